package executor

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"rouse/executor/git"
	"rouse/internal/sys/crashpoint"
	"rouse/model"
)

// Start is the state in which a run finds its tree.
type Start struct {
	// Commit is what the run's own change is measured from.
	Commit string
	// Conflicts are the files that the run has to resolve.
	Conflicts []string
}

// Fresh makes a tree as good as new at the merge of commits. It creates the
// tree, or recycles whatever is at its path, which the caller has saved.
func (r *Repo) Fresh(ctx context.Context, t Tree, commits []string) (Start, error) {
	if len(commits) == 0 {
		return Start{}, model.Errorf(model.InvalidInput, "a worktree needs a commit to start from")
	}
	w, err := r.open(ctx, t)
	if err != nil {
		return Start{}, err
	}
	defer w.close()
	return w.start(ctx, commits, w.renew)
}

// Bring merges commits into the present state of a tree, keeping its ignored files.
func (r *Repo) Bring(ctx context.Context, t Tree, commits []string) (Start, error) {
	w, err := r.open(ctx, t)
	if err != nil {
		return Start{}, err
	}
	defer w.close()
	if !isDir(w.Path) {
		return Start{}, model.Errorf(model.Refused, "the worktree %s is gone; retry the item in a new one", w.Path)
	}
	if err := w.link(); err != nil {
		return Start{}, err
	}
	if _, err := w.saveEdits(ctx, ""); err != nil {
		return Start{}, err
	}
	return w.start(ctx, append([]string{w.notes.Head}, commits...), w.update)
}

// start merges commits, has checkOut write the files, and moves HEAD there.
func (w *worktree) start(ctx context.Context, commits []string, checkOut func(context.Context, commit) error) (Start, error) {
	found, err := readCommits(ctx, w.refs(), append([]string{heads + w.Branch, "refs/stash"}, commits...)...)
	if err != nil {
		return Start{}, err
	}
	tip, stash, inputs := found[0], found[1], found[2:]
	if i := slices.IndexFunc(inputs, commit.missing); i >= 0 {
		return Start{}, errNoCommit(commits[i])
	}
	joined, err := w.repo.join(ctx, inputs)
	if err != nil {
		return Start{}, err
	}
	if err := w.repo.keep(ctx, joined.id, tip.id); err != nil {
		return Start{}, err
	}
	if err := w.beginChange(); err != nil {
		return Start{}, err
	}
	if err := checkOut(ctx, joined); err != nil {
		return Start{}, err
	}
	crashpoint.At("tree-written")
	branch, err := w.freeBranch(ctx)
	if err != nil {
		return Start{}, err
	}
	w.notes.BeforeEdits = ""
	w.notes.Stash, w.notes.Ref, w.notes.Flags = stash.id, "", nil
	return Start{Commit: joined.id, Conflicts: joined.conflicts}, w.settle(ctx, branch, tip.id, joined.id)
}

// update changes the files that differ in c.
func (w *worktree) update(ctx context.Context, c commit) error {
	if err := w.emptyOutdatedSubmodules(ctx, c); err != nil {
		return err
	}
	if err := w.checkOut(ctx, c); err != nil {
		return err
	}
	return w.populateSubmodules(ctx)
}

// renew leaves nothing in the tree but c, the caches to keep and the includes.
func (w *worktree) renew(ctx context.Context, c commit) error {
	if err := w.forget(); err != nil {
		return err
	}
	// A tree that git cannot tidy is cheaper to replace than to understand.
	if !isDir(w.Path) || w.recycle(ctx, c) != nil {
		if err := w.create(ctx, c); err != nil {
			return err
		}
	}
	if err := w.populateSubmodules(ctx); err != nil {
		return err
	}
	return w.copyIncludes(ctx)
}

func (w *worktree) checkOut(ctx context.Context, c commit) error {
	return w.smudging(w.git).Run(ctx, "read-tree", "--reset", "-u", c.id)
}

// smudging sets up g for writing files.
func (w *worktree) smudging(g git.Runner) git.Runner {
	if w.Settings.SkipLFS {
		return g.Config("filter.lfs.smudge=", "filter.lfs.process=", "filter.lfs.required=false")
	}
	return g
}

func (w *worktree) recycle(ctx context.Context, c commit) error {
	if err := w.checkOut(ctx, c); err != nil {
		return err
	}
	clean := []string{"clean", "-ffdxq"}
	for _, pattern := range w.Settings.Keep {
		clean = append(clean, "--exclude="+pattern)
	}
	if err := w.git.Run(ctx, clean...); err != nil {
		return err
	}
	// git clean sees neither into a submodule nor a .git in a tracked folder.
	found, err := w.list(ctx)
	if err != nil {
		return err
	}
	for _, dir := range found.nested {
		err = errors.Join(err, RemoveAll(filepath.Join(w.Path, dir, ".git")))
	}
	for _, module := range found.submodules {
		err = errors.Join(err, emptyDir(filepath.Join(w.Path, module.path)))
	}
	if dotGit := filepath.Join(w.Path, ".git"); isDir(dotGit) {
		err = errors.Join(err, RemoveAll(dotGit))
	}
	return errors.Join(err, w.link())
}

func (w *worktree) create(ctx context.Context, c commit) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := os.RemoveAll(w.file(ownIndex)); err != nil {
		return err
	}
	if err := emptyDir(w.Path); err != nil {
		return err
	}
	if err := w.link(); err != nil {
		return err
	}
	return w.checkOut(ctx, c)
}
