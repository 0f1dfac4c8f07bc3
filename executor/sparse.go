package executor

import (
	"cmp"
	"context"
	"path"
	"path/filepath"

	"rouse/executor/git"
)

// hidden says of each file in g's index whether a sparse checkout leaves it out.
func (w *worktree) hidden(ctx context.Context, g git.Runner) (set, error) {
	entries, err := g.Records(ctx, "ls-files", "-z", "-t")
	hidden := make(set, len(entries))
	for _, entry := range entries {
		hidden[entry[2:]] = entry[0] == 'S' && !exists(filepath.Join(w.Path, entry[2:]))
	}
	return hidden, err
}

func (w *worktree) unhide(ctx context.Context, g git.Runner, files []string) error {
	if len(files) == 0 {
		return nil
	}
	return w.smudging(g).Input("\x00", files...).Run(ctx, "checkout-index", "--ignore-skip-worktree-bits", "-z", "--stdin")
}

// showWork adds to a sparse tree the folders in which the files of tree differ
// from the user's, so that no run or check overlooks an item's work.
func (w *worktree) showWork(ctx context.Context, g git.Runner, tip, tree string) error {
	if !w.notes.Inherited.Sparse {
		return nil
	}
	fork, err := mergeBase(ctx, git.Plumbing(w.repo.Root), "HEAD", tip)
	if err != nil {
		return err
	}
	changed, err := git.Plumbing(w.repo.Root).Records(ctx, "diff-tree", "-r", "-z", "--name-only", everySubmodule, cmp.Or(fork, "HEAD"), tree, "--")
	if err != nil || len(changed) == 0 {
		return err
	}
	folders := set{}
	for _, file := range changed {
		folders.add(path.Dir(file))
	}
	hidden, err := w.hidden(ctx, g)
	if err != nil {
		return err
	}
	var files []string
	for file, isHidden := range hidden {
		if isHidden && folders[path.Dir(file)] {
			files = append(files, file)
		}
	}
	return w.unhide(ctx, g, files)
}

// followSparseness keeps hiding apart from deleting, where the run has changed
// what is checked out. A file that only the run hid comes back, and one that it
// brought in may since have been deleted.
func (w *worktree) followSparseness(ctx context.Context) error {
	runs, err := w.hidden(ctx, w.runsGit())
	if err != nil {
		return unlessRuined(ctx, err)
	}
	var own set
	if w.notes.Inherited.Sparse {
		if own, err = w.hidden(ctx, w.git); err != nil {
			return err
		}
	}
	var hid, brought []string
	for file, hidden := range runs {
		if hidden && !own[file] {
			hid = append(hid, file)
		} else if !hidden && own[file] {
			brought = append(brought, file)
		}
	}
	return cmp.Or(w.unhide(ctx, w.runsGit(), hid), w.updateIndex(ctx, brought, "--no-skip-worktree", "--stdin"))
}

// rebuildIndex makes rouse's index that of a commit. In a sparse tree nothing
// then tells a deleted file from a hidden one, so the patterns decide.
func (w *worktree) rebuildIndex(ctx context.Context, commit string) error {
	if err := w.git.Run(ctx, "read-tree", commit); err != nil || !w.notes.Inherited.Sparse {
		return err
	}
	return w.git.Run(ctx, "sparse-checkout", "reapply")
}
