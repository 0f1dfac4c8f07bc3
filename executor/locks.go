package executor

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// git's lock files name no owner, and git never removes one that a killed git
// left. So a lock on a ref of ours is removed only if it has outlasted git's own
// wait, which lets a `git gc` or an agent's commit pass, and no git of ours that
// updates refs is alive. Each of those holds a shared flock on the refs folder,
// which lasts until it ends even if its host was killed.
const refLockTimeout = "core.filesRefLockTimeout=3000"

// A refLock is a lock file as it was found before an update.
type refLock struct {
	path  string
	found os.FileInfo
}

// refLocks returns the locks that are now on those of the updated refs that are ours.
func (r *Repo) refLocks(updates []refUpdate) (locks []refLock) {
	for _, update := range updates {
		path := filepath.Join(r.CommonDir, update.ref+".lock")
		if found, err := os.Lstat(path); err == nil && isOurs(update.ref) {
			locks = append(locks, refLock{path, found})
		}
	}
	return locks
}

func (l refLock) remains() bool {
	now, err := os.Lstat(l.path)
	return err == nil && os.SameFile(now, l.found) && now.ModTime().Equal(l.found.ModTime())
}

// withRefs calls do with the refs folder locked, or with nil if it cannot be.
func (r *Repo) withRefs(ctx context.Context, how int, do func(held *os.File) error) error {
	refs, err := os.Open(filepath.Join(r.CommonDir, "refs"))
	if err != nil {
		return err
	}
	defer refs.Close()
	switch held, err := flock(ctx, refs, how); {
	case err != nil:
		return err
	case !held:
		return do(nil)
	}
	return do(refs)
}

// flock waits for a lock. It is not held if the wait runs out, or the file system has none.
func flock(ctx context.Context, file *os.File, how int) (held bool, err error) {
	err = poll(ctx, 2*time.Minute, func() bool {
		err := syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB)
		held = err == nil
		return !errors.Is(err, syscall.EWOULDBLOCK)
	})
	return held, err
}

// clearLock is for the index and HEAD of a tree whose flock shows that no git of
// ours is at work in it. Such a lock is an ended run's, unless it is so young
// that it may be someone's who is looking at the tree: git has no wait for an index.
func clearLock(ctx context.Context, file string) error {
	const staleAfter = 3 * time.Second
	lock := file + ".lock"
	err := poll(ctx, staleAfter, func() bool {
		info, err := os.Lstat(lock)
		return err != nil || time.Since(info.ModTime()) > staleAfter
	})
	if err != nil || !exists(lock) {
		return err
	}
	return os.RemoveAll(lock)
}

// poll returns once done says so or patience has run out.
func poll(ctx context.Context, patience time.Duration, done func() bool) error {
	for deadline := time.Now().Add(patience); !done() && time.Now().Before(deadline); {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}
