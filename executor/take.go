package executor

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rouse/model"
)

// Side is one side of a conflict: a path as it is in a commit, which may lack it.
type Side struct{ Path, Commit string }

// take makes a path as it is on one side.
func (w *worktree) take(ctx context.Context, side Side) error {
	if !filepath.IsLocal(side.Path) || slices.Contains(strings.Split(filepath.Clean(side.Path), "/"), ".git") {
		return model.Errorf(model.InvalidInput, "%q is not a file of the worktree", side.Path)
	}
	entries, err := w.git.Options("--literal-pathspecs").Records(ctx, "ls-tree", "-r", "-z", "--end-of-options", side.Commit, side.Path)
	if err != nil {
		return err
	}
	tree, err := os.OpenRoot(w.Path)
	if err != nil {
		return err
	}
	defer tree.Close()
	if exists(filepath.Join(w.Path, side.Path, ".git")) && w.holdsWork(ctx, side.Path) {
		return model.Errorf(model.Refused, "the submodule %s holds changes, which taking one side of it would lose", side.Path)
	}
	if exists(filepath.Join(w.Path, side.Path)) {
		if err := tree.RemoveAll(side.Path); err != nil {
			return err
		}
	}
	if len(entries) == 0 {
		return nil
	}
	if err := w.updateIndex(ctx, entries, "--index-info"); err != nil {
		return err
	}
	for i, entry := range entries {
		_, _, entries[i] = parseEntry(entry)
	}
	return w.smudging(w.git).Input("\x00", entries...).Run(ctx, "checkout-index", "--force", "-z", "--stdin")
}
