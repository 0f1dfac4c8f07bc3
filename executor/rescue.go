package executor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"rouse/internal/sys/crashpoint"
	"rouse/model"
)

const rescueMessage = "Save edits made outside a run"

// Remove saves under ref whatever has changed in a tree since it was last saved,
// and then removes it. A tree stays if it holds work that a ref cannot hold.
func (r *Repo) Remove(ctx context.Context, t Tree, ref string) error {
	if !exists(t.Path) && !exists(r.worktree(t).gitDir) {
		return nil
	}
	w, err := r.open(ctx, t)
	if err != nil {
		return err
	}
	defer w.close()
	if err := w.rescue(ctx, ref, true); err != nil {
		return err
	}
	return w.remove()
}

// TreesIn names the trees that git has on record in a folder, even those that are gone from it.
func (r *Repo) TreesIn(dir string) (names []string) {
	linked, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees")) // there may never have been one
	for _, entry := range linked {
		if name := r.treeName(entry.Name()); entry.Name() == treeID(filepath.Join(dir, name)) {
			names = append(names, name)
		}
	}
	return names
}

// treeName reads the last part of a tree's path once, since its id goes by that path.
func (r *Repo) treeName(id string) string {
	r.registry.Lock()
	defer r.registry.Unlock()
	if r.treeNames[id] == "" {
		if link := readLine(r.CommonDir, filepath.Join("worktrees", id, "gitdir")); link != "" {
			r.treeNames[id] = filepath.Base(filepath.Dir(link))
		}
	}
	return r.treeNames[id]
}

// Discard removes a tree that never holds work, with whatever a check left in it.
func (r *Repo) Discard(ctx context.Context, t Tree) error {
	w, err := r.open(ctx, t)
	if err != nil {
		return err
	}
	defer w.close()
	return w.remove()
}

func (w *worktree) remove() error {
	if err := w.beginChange(); err != nil {
		return err
	}
	if w.Attic != "" {
		_, _ = Shelve(w.Path, w.Attic) // what cannot be moved is deleted here
	}
	if _, err := Clear(w.Path, w.Attic); err != nil {
		return err
	}
	crashpoint.At("tree-emptied")
	w.repo.code.forget(w.Path)
	w.repo.bareFolders.forget(w.Path)
	w.repo.includes.forget(w.Path)
	w.repo.branches.forget(w.gitDir)
	return w.unregister()
}

// rescue saves the last tenant's edits. With whole, it refuses a tree that also
// holds work which no ref can.
func (w *worktree) rescue(ctx context.Context, ref string, whole bool) error {
	if next := w.Branch; w.notes.Head != "" {
		if w.notes.Branch == "" {
			return nil // a tree with no branch never holds work
		}
		w.Branch = w.notes.Branch
		defer func() { w.Branch = next }()
	}
	found, err := w.saveEdits(ctx, ref)
	if err != nil {
		return fmt.Errorf("%s stays until it can be saved: %w", w.Path, err)
	}
	if !whole {
		return nil
	}
	if what := w.unsavable(ctx, found); len(what) > 0 {
		return cmp.Or(ctx.Err(), model.Errorf(model.Refused,
			"%s stays, because no ref can hold %s; move or delete that first", w.Path, strings.Join(what, ", or ")))
	}
	return nil
}

// unsavable describes the work in a tree that no ref of the repository can hold.
func (w *worktree) unsavable(ctx context.Context, found listing) (what []string) {
	for _, dir := range found.nested {
		what = append(what, "a nested repository in "+dir)
	}
	for _, module := range found.submodules {
		if w.holdsWork(ctx, module.path) {
			what = append(what, "changes inside the submodule "+module.path)
		}
	}
	return what
}

// saveEdits saves the tree if anyone has touched it since rouse did.
func (w *worktree) saveEdits(ctx context.Context, ref string) (listing, error) {
	if neverUsed := w.notes.Head == "" && !exists(w.Path); neverUsed || w.notes.Changing {
		return listing{}, nil
	}
	if w.notes.Head != "" && !w.usedGit() && isDir(w.Path) && !isDir(filepath.Join(w.Path, ".git")) {
		secrets, err := w.secrets(ctx)
		if err != nil {
			return listing{}, err
		}
		if found, err := w.changes(ctx, secrets); err == nil && found.clean() {
			w.clean = found.scan
			return found, nil
		}
	}
	// Without notes, any commit will do as a parent of what is found.
	known, err := readCommits(ctx, w.repo.git(), w.notes.Head, heads+w.Branch, "HEAD")
	if err != nil {
		return listing{}, err
	}
	req := SaveRequest{Ref: ref, Start: cmp.Or(idsOf(known)...), Message: rescueMessage}
	if _, err := (&saving{worktree: w, SaveRequest: req, rescuing: true}).save(ctx); err != nil || !isDir(w.Path) {
		return listing{}, err
	}
	return w.list(ctx)
}
