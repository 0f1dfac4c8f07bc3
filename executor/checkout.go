package executor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"rouse/executor/git"
)

// update changes the files that differ in c.
func (w *worktree) update(ctx context.Context, c commit) error {
	if err := w.emptyOutdatedSubmodules(ctx, c); err != nil {
		return err
	}
	if _, _, err := w.removeOutdated(ctx, c); err != nil {
		return err
	}
	if err := w.checkOut(ctx, c); err != nil {
		return err
	}
	return w.populateSubmodules(ctx)
}

// renew leaves nothing in the tree but c and the caches to keep. If the index is
// known to be that of its last commit, only what differs is written, and touched.
func (w *worktree) renew(ctx context.Context, c commit, known bool, touched []string) error {
	if err := w.forget(); err != nil {
		return err
	}
	if err := w.inherit(ctx); err != nil {
		return err
	}
	w.removeFiles(git.Split(string(w.notes.Copied))) // even from a cache that is kept
	// A tree that git cannot tidy is cheaper to replace than to understand.
	err := fs.ErrNotExist
	if isDir(w.Path) {
		err = w.recycle(ctx, c, known, touched)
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
	err := w.onIndex(func(g git.Runner) error {
		return w.smudging(g).Run(ctx, "read-tree", "--reset", "-u", c.id)
	})
	if err != nil {
		return err
	}
	w.notes.SkipLFS = w.Settings.SkipLFS
	return w.showWork(ctx, w.git, c.id, c.tree)
}

// smudging sets up g for writing files.
func (w *worktree) smudging(g git.Runner) git.Runner {
	if w.Settings.SkipLFS {
		return g.Config("filter.lfs.smudge=", "filter.lfs.process=", "filter.lfs.required=false")
	}
	return g
}

func (w *worktree) recycle(ctx context.Context, c commit, known bool, touched []string) (err error) {
	seen := w.clean
	if seen == nil {
		if seen, err = w.scan(ctx); err != nil {
			return err
		}
	}
	changes, removed, err := w.removeOutdated(ctx, c)
	if err != nil {
		return err
	}
	// git would go by attributes that a run left behind.
	w.removeFiles(slices.DeleteFunc(slices.Clone(seen.others), func(file string) bool { return !isAttributes(file) }))
	plain := !seen.tangled && len(seen.submodules) == 0
	if !plain || !known || removed || !w.restore(ctx, c, seen, changes, touched) {
		if err := w.checkOut(ctx, c); err != nil {
			return err
		}
	}
	// git only warns of a file that it cannot delete, as in a read-only folder. A sweep fails.
	stays := func(c fileChange) bool { return c.to.mode == noMode && exists(filepath.Join(w.Path, c.path)) }
	if !plain || removed || len(seen.others) > 0 || slices.ContainsFunc(changes, stays) {
		if err := w.sweep(ctx); err != nil {
			return err
		}
	}
	if dotGit := filepath.Join(w.Path, ".git"); isDir(dotGit) {
		err = RemoveAll(dotGit)
	}
	return errors.Join(err, w.link())
}

// restore writes the files that were touched, edited or changed on the way to c,
// without git's look at all the others. It declines any but a few plain files.
func (w *worktree) restore(ctx context.Context, c commit, seen *scan, changes []fileChange, touched []string) (done bool) {
	files := slices.Concat(touched, seen.touched, seen.unsure, seen.resized)
	var folders []string
	for _, change := range changes {
		if change.to.mode == gitlinkMode || change.to.mode == noMode && w.notes.Inherited.IgnoresCase {
			return false
		}
		files, folders = append(files, change.path), append(folders, path.Dir(change.path))
	}
	// What stands where a folder has to be may be a link, and lead to other files.
	files, isFolder := sortedUnion(files), withFolders(folders)
	if len(files) > maxNarrowed || w.notes.Inherited.Sparse ||
		slices.ContainsFunc(files, isAttributes) || slices.ContainsFunc(slices.Concat(files, seen.others), isFolder.has) {
		return false
	}
	w.removeFiles(files) // git would leave one that has only been touched out of step with the index
	return len(files) == 0 || w.onIndex(func(g git.Runner) error {
		return w.smudging(g).Options("--literal-pathspecs").Run(ctx, append([]string{"restore", "--quiet", "--staged", "--worktree", "--source=" + c.id, "--"}, files...)...)
	}) == nil
}

// sweep removes all that is untracked, apart from the caches to keep.
func (w *worktree) sweep(ctx context.Context) error {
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
	return err
}

func (w *worktree) create(ctx context.Context, c commit) (err error) {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	defer w.awaitFirstTree(ctx)()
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

// awaitFirstTree lets the first of several new trees have the machine to itself,
// so that its run need not wait for them all. The rest are then made side by side.
func (w *worktree) awaitFirstTree(ctx context.Context) (done func()) {
	const patience, maxWorkers = time.Minute, 8
	first := w.repo.firstTree
	select {
	case first <- struct{}{}:
		w.git = w.git.Config(fmt.Sprint("checkout.workers=", min(runtime.GOMAXPROCS(0), maxWorkers)))
		// What that run has yet to do before it starts grows with the tree too.
		began := time.Now()
		return func() { time.AfterFunc(time.Since(began)/4, func() { <-first }) }
	default:
	}
	select {
	case first <- struct{}{}:
		<-first
	case <-time.After(patience):
	case <-ctx.Done():
	}
	return func() {}
}
