package executor

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"rouse/model"
)

// A tree's files are not synced, so a power cut leaves empty those that were
// written just before it. Their times do last, and show that nobody edited them.

// matchedFile, in the git directory, has the time at which the tree's files last
// matched its commit. It has no content to lose.
const matchedFile = "rouse-matched"

// bootTime is the zero time if it is not known.
func bootTime() time.Time {
	var up unix.Timespec
	if unix.ClockGettime(sinceBoot, &up) != nil {
		return time.Time{}
	}
	return time.Now().Add(-time.Duration(up.Nano()))
}

func (w *worktree) noteMatch(matches bool) error {
	if !matches {
		return os.RemoveAll(w.file(matchedFile))
	}
	file, err := os.OpenFile(w.file(matchedFile), os.O_RDONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	return cmp.Or(file.Close(), os.Chtimes(file.Name(), time.Time{}, time.Now()))
}

// refill writes again the files of the tree's commit that a power cut has emptied.
func (s *saving) refill(ctx context.Context, commit string) error {
	matched, err := os.Stat(s.file(matchedFile))
	if err != nil || matched.ModTime().After(s.repo.bootedAt) {
		return nil //nolint:nilerr // without the time, any difference is an edit
	}
	// Neither of the tree's indexes need have lasted.
	g := s.smudging(s.git).Env("GIT_INDEX_FILE=" + s.file("rouse-refill"))
	if err := cmp.Or(os.RemoveAll(s.file("rouse-refill.lock")), g.Run(ctx, "read-tree", "--no-sparse-checkout", commit)); err != nil {
		return err
	}
	entries, err := g.Records(ctx, "ls-files", "-z", "--stage")
	var attributes, others []string
	for _, entry := range entries {
		var now unix.Stat_t
		mode, id, file := parseEntry(entry)
		switch full := filepath.Join(s.Path, file); {
		case unix.Lstat(full, &now) != nil, now.Mode&unix.S_IFMT != unix.S_IFREG, now.Size > 0, now.Ctim.Nano() > matched.ModTime().UnixNano():
		case holdsExactly(full, treeEntry{mode, id}), s.asSetupLeft(file):
		case isAttributes(file):
			attributes = append(attributes, file)
		default:
			others = append(others, file)
		}
	}
	if err != nil || len(attributes)+len(others) == 0 {
		return err
	}
	s.flag("a power cut emptied %s in the worktree, which rouse has written again", model.List(sortedUnion(attributes, others)))
	s.notes.Setup.Succeeded = "" // its output is no older
	write := func(files []string) error {
		return g.Input("\x00", files...).Run(ctx, "checkout-index", "--force", "-z", "--stdin")
	}
	return cmp.Or(write(attributes), write(others))
}
