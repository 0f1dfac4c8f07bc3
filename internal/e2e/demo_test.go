package e2e

import (
	"os"
	"strings"
	"testing"

	"rouse/internal/testkit/quick"
)

func TestTheDemoMendsABadCallerAndLeavesNothing(t *testing.T) {
	quick.SkipSlow(t)
	t.Parallel()
	r := newRig(t)
	r.sh("mkdir $T/tmp")
	r.Env = append(r.Env, "TMPDIR="+r.T+"/tmp")

	output := r.rouse("-C", r.T, "demo", "--headless")

	rest := output
	for _, step := range []string{
		"scripted", "web/main.sh", "callers-web: repair", "waits for the supervisor to be idle", "wake 1 delivered", "check passed",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, step); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", step, output)
		}
	}
	equal(t, "repairs", strings.Count(output, ": repair"), 1)
	left, _ := os.ReadDir(r.T + "/tmp")
	equal(t, "files left behind", len(left), 0)
}

func TestAGatedItemRunsUntilItIsLetThrough(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	gate := r.gate("go")
	r.rouse("run", "--detach", r.plan("work: [{id: a, run: 'read _ <$T/go; echo done >a'}]"))
	open := gate.reached()
	equal(t, "status", r.status("g").item("a").Status, "running")
	open()
	r.untilItem("g", "a", "succeeded")
	r.rouse("wait", "g")
	equal(t, "result", r.sh("git show rouse/g/result:a"), "done")
}
