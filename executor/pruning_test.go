package executor

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

func TestASaveOutlivesAGCThatLookedBeforeItHadARef(t *testing.T) {
	f := newFixture(t)
	tree := f.tree("one")
	f.fresh(tree)
	blob := f.sh(tree.Path, "echo A >a; git hash-object a")
	gc := exec.CommandContext(f.ctx, "sh", "-ec", fmt.Sprintf(`until [ "$(git for-each-ref refs/rouse)" ]; do :; done
		rm -f .git/objects/%s/%s; rm .git/gc.pid`, blob[:2], blob[2:]))
	gc.Dir = f.Root
	f.user("mkdir -p .git/objects/info; touch .git/objects/info/packs .git/objects/pack; echo %d here >.git/gc.pid", os.Getpid())
	f.ok(gc.Start())
	saved := f.run(tree, f.base, ":")
	f.ok(gc.Wait())
	f.equal(f.files(saved.Commit), "a:A b:b dir/c:c")
	f.equal(f.user("git fsck --no-dangling; git for-each-ref "+pendingRefs), "")
}

func TestOnlyWhatWillPassIsAHindrance(t *testing.T) {
	f := newFixture(t)
	other := errors.New("no")
	f.mentions(f.Hindrance(&os.PathError{Op: "open", Err: syscall.EMFILE}), "ulimit -n")
	f.mentions(f.Hindrance(errors.New("git read-tree: unable to create file a: No space left on device")), "inodes")
	f.user("echo $$ here >.git/gc.pid") // its gc has died
	f.equal(f.Hindrance(other), "")
	f.user("echo %d here >.git/gc.pid", os.Getpid())
	f.mentions(f.Hindrance(other), "git gc")
	f.equal(f.Hindrance(nil), "")
}

func TestAPrunedTreeIsNotMergedAsAnEmptyOne(t *testing.T) {
	f := newFixture(t)
	layers := f.layers("echo >first", "echo >second")
	below := f.stack(f.base, layers[0])
	f.user("rm -f .git/objects/%s/%s", below.Tree[:2], below.Tree[2:])
	if built, err := f.Stack(f.ctx, below.Commits[0], layers[1:]); err == nil {
		t.Errorf("built a commit of %q", must(f.Tracked(f.ctx, built.Tree)))
	}
}
