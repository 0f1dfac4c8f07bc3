package executor

import (
	"context"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"rouse/internal/testkit/quick"
)

func TestARefLockIsRemovedOnlyOnceOurGitIsDead(t *testing.T) {
	quick.SkipSlow(t)
	f := newFixture(t)
	if isDir(filepath.Join(f.CommonDir, "reftable")) {
		t.Skip("a reftable has no lock for each ref")
	}
	const ref = "refs/rouse/g/pin"
	lock := filepath.Join(f.CommonDir, ref+".lock")
	// This git stops half way through an update, and its host is gone.
	var end func()
	f.ok(f.withRefs(f.ctx, syscall.LOCK_SH, func(held *os.File) error {
		dialog := f.git().Holding(held).Dialog(f.ctx, "update-ref", "--stdin")
		end = dialog.Close
		f.equal(must(dialog.Ask(f.ctx, "start")), "start: ok")
		f.equal(must(dialog.Ask(f.ctx, "update "+ref+" "+f.base+"\nprepare")), "prepare: ok")
		return nil
	}))
	f.user("touch -t 200001010000 %s", lock)
	ctx, cancel := context.WithTimeout(f.ctx, 4500*time.Millisecond) // past git's own wait
	defer cancel()
	f.equal(f.Pin(ctx, ref, f.base), context.DeadlineExceeded)
	f.equal(exists(lock), true)

	end()
	f.user("mkdir -p %s; touch %s", filepath.Dir(lock), lock)
	f.ok(f.Pin(f.ctx, ref, f.base))
	f.equal(f.user("git rev-parse %s", ref), f.base)
}

func TestALockOnTheUsersBranchStays(t *testing.T) {
	quick.SkipSlow(t)
	f := newFixture(t)
	if isDir(filepath.Join(f.CommonDir, "reftable")) {
		t.Skip("a reftable has no lock for each ref")
	}
	f.user("git branch other; touch -t 200001010000 .git/refs/heads/other.lock")
	l := f.twoLayers()
	l.Branch = "other"
	_, err := f.tryLanding(l)
	f.mentions(err.Error(), "other.lock")
	f.equal(exists(filepath.Join(f.CommonDir, "refs/heads/other.lock")), true)
}
