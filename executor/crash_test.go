package executor

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rouse/internal/sys/crashpoint"
	"rouse/model"
)

// victimVariable makes the test binary play one step and exit.
const victimVariable = "EXECUTOR_TEST_VICTIM"

// playVictim takes one step of an item's life in the current repository.
func playVictim(step string) {
	ctx, r := context.Background(), must(Locate("."))
	base := must(r.Tip(ctx, "base"))
	tree := Tree{Path: filepath.Join(r.Root, "../trees/one"), Branch: "rouse/g/work/one"}
	layers := []model.Layer{layerOf("one", model.Patch{Base: base, Commit: tree.Branch})}
	switch step {
	case "place":
		must(r.Place(ctx, tree, Placement{Commit: base, RescueRef: "refs/rouse/g/rescued"}))
	case "save":
		must(r.Save(ctx, tree, SaveRequest{Ref: "refs/rouse/g/runs/1", Start: base, Message: "Save"}))
	case "land":
		scratch := Tree{Path: tree.Path + "-land"}
		must(r.LockLanding(ctx))
		committed := must(r.CommitLanding(ctx, LandRequest{Branch: "main", Layers: layers, Refs: "refs/rouse/landed", Tree: scratch}))
		must(0, r.FastForward(ctx, committed.Landing, nil))
	case "remove":
		must(0, r.Remove(ctx, tree, "refs/rouse/g/removed"))
	}
	os.Exit(0)
}

func (f *fixture) victim(step, point string) (string, error) {
	cmd := exec.Command(must(os.Executable()))
	cmd.Dir, cmd.Env = f.Root, append(userEnv(), victimVariable+"="+step, crashpoint.Variable+"="+point, "GORACE=atexit_sleep_ms=0")
	cmd.Stderr = f.Output()
	out, err := cmd.Output()
	return string(out), err
}

// survive kills a step at each point in turn, then lets it finish.
func (f *fixture) survive(step string, points ...string) {
	f.Helper()
	for _, point := range points {
		if out, err := f.victim(step, point); err == nil || !strings.Contains(err.Error(), "killed") {
			f.Fatalf("%s was not killed at %s: %v\n%s", step, point, err, out)
		}
	}
	if out, err := f.victim(step, ""); err != nil {
		f.Fatalf("%s: %v\n%s", step, err, out)
	}
}

func TestEveryStepSurvivesACrashAndDoesNothingTwice(t *testing.T) {
	f := newFixture(t)
	f.user("git branch base")
	f.survive("place", "tree-drafted", "tree-written", "tree-ref-moved")
	f.sh(f.tree("one").Path, "echo A >a")
	f.survive("save", "save-committed", "tree-ref-moved")
	f.hook("pre-commit", ":")
	f.survive("land", "tree-written", "land-committed", "land-moved")
	f.survive("remove", "tree-emptied")
	f.equal(f.user("git log --topo-order --format=%%s %s | xargs", f.tree("one").Branch), "Save base")
	f.equal(f.subjects(), "base one")
	f.equal(f.user("cat a; git status --porcelain; git for-each-ref --format='%%(refname)' refs/rouse/g; git fsck --no-dangling"), "A\nrefs/rouse/g/runs/1")
}

func TestTheGitOfAKilledHostFinishesBeforeItsTreeIsReused(t *testing.T) {
	f := newFixture(t, "echo 'a filter=slow' >.gitattributes")
	// The filter kills the host during its first checkout, and then outlasts it.
	f.user(`git branch base; cat >../filter <<'END'
if mkdir %[1]s/once 2>/dev/null; then kill -9 $(cat %[1]s/host); sleep 0.3; echo orphan; else echo successor; fi >>%[1]s/order
cat
END
		git config filter.slow.smudge 'sh %[1]s/filter'`, f.dir)
	f.user(`! %s=place sh -c 'echo $$ >../host; exec "$0"' '%s'`, victimVariable, must(os.Executable()))
	f.fresh(f.tree("one"))
	f.mentions(f.user("xargs <../order"), "orphan")
	f.equal(f.user("head -n 1 ../order; git -C ../trees/one status --porcelain"), "orphan")
}
