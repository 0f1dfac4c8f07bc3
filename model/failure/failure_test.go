package failure

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"rouse/model"
)

func read(output string, tracked ...string) model.Failure {
	return Read(strings.Lines(output), tracked)
}

func passing(n int) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, "ok  \texample.com/shop/p%d\t0.012s\n", i)
	}
	return lines.String()
}

const failedCarry = "--- FAIL: TestCarry (0.00s)\n    sum_test.go:9: got 3, want 2\nFAIL\texample.com/shop/sum\t0.012s\n"

func TestAFailureAmongPassingLinesIsFound(t *testing.T) {
	got := read(passing(500)+failedCarry+passing(500)+"FAIL\n", "sum/sum_test.go", "p1/sum_test.go")
	if got.Headline != "--- FAIL: TestCarry (0.00s)" || !slices.Equal(got.Files, []string{"sum/sum_test.go"}) || !slices.Equal(got.Folders, []string{"sum"}) {
		t.Errorf("got %q, naming %q and %q", got.Headline, got.Files, got.Folders)
	}
	if !strings.HasPrefix(got.Excerpt, "[… 500 lines …]\n"+failedCarry+"[… ") || !strings.HasSuffix(got.Excerpt, "p499\t0.012s\nFAIL") {
		t.Errorf("the excerpt is\n%s", got.Excerpt)
	}
}

func TestOutputOfNoKnownFormNamesFiles(t *testing.T) {
	for output, want := range map[string]string{
		"checking src/w3\nbroken: src/w4\nok src/w5\n": "src/w4",
		"c09: undefined: Old\n":                        "c09",
	} {
		if got := read(output, "src/w3", "src/w4", "src/w5", "c09"); !slices.Equal(got.Files, []string{want}) {
			t.Errorf("%q names %q", output, got.Files)
		}
	}
}
