package executor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"rouse/executor/git"
)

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

// renew leaves nothing in the tree but c and the caches to keep.
func (w *worktree) renew(ctx context.Context, c commit) error {
	if err := w.forget(); err != nil {
		return err
	}
	if err := w.inherit(ctx); err != nil {
		return err
	}
	w.removeIncludes()
	// A tree that git cannot tidy is cheaper to replace than to understand.
	err := fs.ErrNotExist
	if isDir(w.Path) {
		err = w.recycle(ctx, c)
	}
	if err != nil && shortage(err) == "" {
		err = w.create(ctx, c)
	}
	if err != nil {
		return err
	}
	return w.populateSubmodules(ctx)
}

func (w *worktree) checkOut(ctx context.Context, c commit) error {
	if err := w.smudging(w.git).Run(ctx, "read-tree", "--reset", "-u", c.id); err != nil {
		return err
	}
	return w.showWork(ctx, w.git, c.id, c.tree)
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

func (w *worktree) create(ctx context.Context, c commit) (err error) {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := os.RemoveAll(w.file(ownIndex)); err != nil {
		return err
	}
	if w.movedTo, err = Clear(w.Path, w.Attic); err != nil {
		return err
	}
	if err := os.Mkdir(w.Path, 0o777); err != nil {
		return err
	}
	if err := w.link(); err != nil {
		return err
	}
	return w.checkOut(ctx, c)
}
