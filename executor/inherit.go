package executor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"rouse/executor/git"
)

const (
	sparsePatterns = "info/sparse-checkout"
	// cryptFolder is where git-crypt looks for its keys, in each worktree's own git directory.
	cryptFolder = "git-crypt"
)

// inherited is what a tree takes over from the user's checkout.
type inherited struct {
	IgnoresCase  bool
	Sparse, Cone bool
	Patterns     []byte
}

// gitDir is the checkout's own git directory.
func (r *Repo) gitDir() string {
	dir, linked := strings.CutPrefix(readLine(r.Root, ".git"), "gitdir: ")
	if !linked {
		return r.CommonDir
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(r.Root, dir)
	}
	return dir
}

// inherit makes the tree as sparse as the checkout is now, and as well able to decrypt.
func (w *worktree) inherit(ctx context.Context) error {
	checkout := w.repo.gitDir()
	if w.notes.Head != "" && !w.notes.Inherited.Sparse && !exists(filepath.Join(checkout, sparsePatterns)) {
		return w.furnish() // whether a disk ignores case does not change
	}
	settings, err := git.Plumbing(checkout).Options("--git-dir=.").
		Matches(ctx, "config", "-z", "--type=bool", "--get-regexp", `^core\.(ignorecase|sparsecheckout|sparsecheckoutcone)$`)
	if err != nil {
		return err
	}
	on := set{}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "\n")
		on[key] = value == "true"
	}
	now := inherited{IgnoresCase: on["core.ignorecase"], Cone: on["core.sparsecheckoutcone"]}
	if now.Sparse = on["core.sparsecheckout"] && exists(filepath.Join(checkout, sparsePatterns)); now.Sparse {
		if now.Patterns, err = os.ReadFile(filepath.Join(checkout, sparsePatterns)); err != nil {
			return err
		}
	}
	was := w.notes.Inherited
	if was.Sparse && !now.Sparse { // git would go on hiding what the index hides
		w.clean = nil
		if err := os.RemoveAll(w.file(ownIndex)); err != nil {
			return err
		}
	}
	if w.notes.Inherited = now; was.Sparse != now.Sparse {
		err = w.writeNotes()
	}
	w.git = w.git.Config(now.settings()...)
	return errors.Join(err, w.furnish())
}

func (i inherited) settings() []string {
	return []string{fmt.Sprint("core.sparseCheckout=", i.Sparse), fmt.Sprint("core.sparseCheckoutCone=", i.Cone)}
}

// furnish puts in the tree's git directory what the run's own git needs there.
func (w *worktree) furnish() (err error) {
	if i := w.notes.Inherited; i.Sparse {
		err = errors.Join(os.MkdirAll(filepath.Dir(w.file(sparsePatterns)), 0o777), writeLine(w.gitDir, sparsePatterns, string(i.Patterns)),
			writeLine(w.gitDir, "config.worktree", fmt.Sprint("[core]\nsparseCheckout = true\nsparseCheckoutCone = ", i.Cone)))
	}
	// The keys are copied: through a link, `git-crypt lock` in a tree would delete the user's.
	for _, gitDir := range []string{w.repo.gitDir(), w.repo.CommonDir} {
		if keys := filepath.Join(gitDir, cryptFolder); exists(keys) && !exists(w.file(cryptFolder)) {
			err = errors.Join(err, os.Mkdir(w.file(cryptFolder), 0o700), os.CopyFS(w.file(cryptFolder), os.DirFS(keys)))
		}
	}
	return err
}
