package executor

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"rouse/executor/git"
	"rouse/model"
)

// MaxDiffBytes bounds a patch.
const MaxDiffBytes = 4 << 20

// Diff returns the patch between two commits. One that is cut says so at its end.
func (r *Repo) Diff(ctx context.Context, from, to string) (string, error) {
	return patch(ctx, r.git(), from, to, "git diff "+from+" "+to)
}

// DiffTree returns the patch from a commit to the files of a tree in use. It
// works on a scratch index and object store, so it takes none of the tree's locks.
func (r *Repo) DiffTree(ctx context.Context, t Tree, from string) (string, error) {
	w := r.worktree(t)
	if !isDir(w.Path) || w.notes.Head == "" {
		return "", model.Errorf(model.Refused, "there is no worktree at %s", w.Path)
	}
	scratch, err := os.MkdirTemp("", "rouse-diff-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	w.index = filepath.Join(scratch, "index")
	if err := copyIndex(w.file(ownIndex), w.index); err != nil {
		return "", err
	}
	w.git = w.git.Config("core.fsync=none").
		Env("GIT_INDEX_FILE="+w.index, "GIT_OBJECT_DIRECTORY="+scratch, alternate(filepath.Join(r.CommonDir, "objects")))
	secrets, err := w.secrets(ctx)
	if err != nil {
		return "", err
	}
	// A file can vanish or shrink just as git reads it.
	for range 3 {
		if _, err = w.stage(ctx, w.notes.Head, secrets); err == nil {
			break
		}
	}
	if err != nil {
		return "", err
	}
	tree, err := w.git.Line(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	// Given an index, git would read the live files once more.
	return patch(ctx, w.git.Env("GIT_INDEX_FILE="+filepath.Join(scratch, "no-index")), from, tree, "git -C "+model.Quote(t.Path)+" diff "+from)
}

// patch names the command that shows the rest, if it has to cut.
func patch(ctx context.Context, g git.Runner, from, to, rest string) (string, error) {
	var out boundedPatch
	_, err := g.Stream(ctx, &out, "diff-tree", "--patch", "--find-renames", "--no-color", "--no-ext-diff", "--no-textconv", everySubmodule, "--end-of-options", from, to, "--")
	text := out.text.String()
	if len(text) <= MaxDiffBytes {
		return text, err
	}
	whole := text[:strings.LastIndexByte(text[:MaxDiffBytes], '\n')+1]
	return fmt.Sprintf("%s[cut at %d MiB; see the rest with: %s]\n", whole, MaxDiffBytes>>20, rest), nil
}

// A boundedPatch fails once it is past the bound, which stops git.
type boundedPatch struct{ text strings.Builder }

func (b *boundedPatch) Write(p []byte) (int, error) {
	if b.text.Len() > MaxDiffBytes {
		return 0, errors.New("the patch is too long")
	}
	return b.text.Write(p)
}

// Fingerprint changes when the checkout at dir is edited or its HEAD moves.
func (r *Repo) Fingerprint(ctx context.Context, dir string) (string, error) {
	g := git.Plumbing(dir)
	root, err := g.Line(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return "", err
	}
	head, _ := g.Output(ctx, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD") // an unborn HEAD is a state too
	edits, err := status(ctx, g)
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	fmt.Fprint(sum, head)
	for _, edit := range edits {
		fmt.Fprintf(sum, "%s%q", edit.state, edit.path)
		if info, err := os.Lstat(filepath.Join(root, edit.path)); err == nil && !info.IsDir() {
			fmt.Fprintln(sum, info.Size(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%.16x", sum.Sum(nil)), nil
}

// An edit is a line of `git status --porcelain`.
type edit struct{ state, path string }

func (e edit) unstaged() bool { return e.state[1] != ' ' }

func status(ctx context.Context, g git.Runner, paths ...string) (edits []edit, err error) {
	records, err := g.Records(ctx, append([]string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--"}, paths...)...)
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		edits = append(edits, edit{state: record[:2], path: record[3:]})
	}
	return edits, nil
}
