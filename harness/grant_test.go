package harness_test

import (
	"errors"
	"os"
	"testing"

	"rouse/harness"
)

func TestOnlyAPlainCatOfAHandoutIsGranted(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("ROUSE_INPUTS", ".rouse-repair/inputs.json")
	err := errors.Join(os.Mkdir(".rouse-repair", 0o700), os.WriteFile(".rouse-repair/a.log", nil, 0o600),
		os.WriteFile("secret", nil, 0o600), os.Symlink("../secret", ".rouse-repair/link"))
	if err != nil {
		t.Fatal(err)
	}
	for command, want := range map[string]bool{
		`cat $ROUSE_INPUTS`:                     true,
		`cat "$ROUSE_INPUTS"`:                   true,
		`cat .rouse-repair/a.log`:               true,
		`cat $ROUSE_INPUTS > secret`:            false,
		`cat .rouse-repair/link`:                false,
		`cat .rouse-repair/../secret`:           false,
		`cat $(true)/../.rouse-repair/a.log`:    false,
		"cat .rouse-repair/a.log\nrm -f secret": false,
		`cat ""`:                                false,
	} {
		if got := harness.PrintsHandout(command); got != want {
			t.Errorf("%q is granted: %v, want %v", command, got, want)
		}
	}
}
