package executor

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rouse/executor/git"
)

// flushRef makes the ref that was set last outlast a power cut, with the refs and objects before it.
func flushRef(gitDir, ref string) error {
	reftable := filepath.Join(gitDir, "reftable")
	tables, err := os.ReadDir(reftable)
	if err != nil {
		return git.Flush(filepath.Join(gitDir, filepath.Dir(ref)))
	}
	// git writes the end of a table after it has synced that, and reads no ref at all if one is torn.
	for _, table := range tables {
		if filepath.Ext(table.Name()) == ".ref" {
			err = cmp.Or(err, git.Flush(filepath.Join(reftable, table.Name())))
		}
	}
	return cmp.Or(err, git.Flush(reftable))
}

// flush is [flushRef] for a tree, whose HEAD is in a git directory of its own.
func (w *worktree) flush(updates []refUpdate) error {
	switch last := updates[len(updates)-1]; {
	case w.hasReftable():
		return cmp.Or(flushRef(w.repo.CommonDir, last.ref), flushRef(w.gitDir, "HEAD"))
	case len(updates) == 1 && last.to == w.notes.Start:
		return nil // going back to where the tree began costs no sync
	case last.ref == "HEAD":
		return flushRef(w.gitDir, last.ref)
	default:
		return flushRef(w.repo.CommonDir, last.ref)
	}
}

// writeOut is for what the run's own git stored on the way to some commits. By
// default git syncs none of that, and no later git writes it again.
func (s *saving) writeOut(ctx context.Context, commits []string) error {
	if slices.Equal(commits, []string{s.start.id}) {
		return nil
	}
	ids, err := s.refs().Input("\n", append(commits, "^"+s.start.id)...).
		Output(ctx, "rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--stdin")
	for id := range strings.FieldsSeq(ids) {
		err = cmp.Or(err, git.WriteOut(filepath.Join(s.repo.CommonDir, "objects", id[:2], id[2:])))
	}
	if err != nil || s.tip.missing() || s.hasReftable() {
		return err
	}
	return git.WriteOut(filepath.Join(s.repo.CommonDir, heads, s.branch))
}
