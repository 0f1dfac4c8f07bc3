package executor

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"rouse/executor/git"

	"golang.org/x/sys/unix"
)

// git compares file times in whole seconds, so it reads every file that was
// written in the same second as the index, and again each time it writes that. In
// a new tree that is all of them. A finer time tells which few need reading.

// changedAt is when a file last changed in any way, by its own disk's clock.
func changedAt(file string) (nanoseconds int64, err error) {
	var stat unix.Stat_t
	err = unix.Lstat(file, &stat)
	return stat.Ctim.Nano(), err
}

// stamp notes a time that no later edit of the tree can precede, or none if it cannot.
func (w *worktree) stamp() {
	if link := filepath.Join(w.Path, ".git"); os.Chtimes(link, time.Now(), time.Now()) == nil {
		w.notes.Written, _ = changedAt(link)
	}
}

// vouch has git read the files that have changed since the stamp, and go by
// the times of the rest, until done is called.
func (w *worktree) vouch(ctx context.Context) (done func(), err error) {
	if w.notes.Written == 0 {
		return func() {}, nil
	}
	entries, err := w.git.Records(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	var changed []string
	for _, entry := range entries {
		mode, _, file := parseEntry(entry)
		if at, err := changedAt(filepath.Join(w.Path, file)); err == nil && at >= w.notes.Written && mode != gitlinkMode {
			changed = append(changed, entry)
		}
	}
	w.vouched = true
	done = func() { w.vouched = false; w.dateIndex(time.Now()) }
	// Entered anew, a file has no times for git to go by.
	if err := w.updateIndex(ctx, changed, "--index-info"); err != nil {
		done()
		return nil, err
	}
	return done, nil
}

// index runs git on rouse's index.
func (w *worktree) index() git.Runner {
	if w.vouched {
		w.dateIndex(time.Now().Add(2 * time.Second))
	}
	return w.git
}

func (w *worktree) dateIndex(at time.Time) {
	_ = os.Chtimes(w.file(ownIndex), time.Time{}, at) // rouse made the file, so it may
}
