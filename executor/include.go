package executor

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rouse/executor/git"
)

// Includes lists a checkout's ignored files that match its .worktreeinclude.
func Includes(ctx context.Context, checkout string) ([]string, error) {
	const patterns = ".worktreeinclude"
	if !exists(filepath.Join(checkout, patterns)) {
		return nil, nil
	}
	g := git.Plumbing(checkout)
	matches, err := g.Records(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+patterns)
	if err != nil {
		return nil, err
	}
	for i, path := range matches {
		matches[i] = "./" + path // or a leading colon would be read as pathspec magic
	}
	ignored, err := g.Input("\x00", matches...).Matches(ctx, "check-ignore", "-z", "--stdin")
	for i, path := range ignored {
		ignored[i] = strings.TrimPrefix(path, "./")
	}
	return slices.DeleteFunc(ignored, isNestedRepo), err
}

// An includeList is what [Includes] found, when it was called at some time.
type includeList struct {
	paths []string
	at    time.Time
}

// IncludesOf is [Includes] as it was when a tree was placed, if that was here and
// after since. That spares a second walk of the checkout.
func (r *Repo) IncludesOf(ctx context.Context, tree string, since time.Time) ([]string, error) {
	if known := r.includes.get(tree); known.at.After(since) {
		return slices.Clone(known.paths), nil
	}
	return Includes(ctx, r.Root)
}

// copyIncludes copies those files in, and notes them so that no save takes them.
// Another checkout's never stand in for them: its keys may open other doors.
func (p *placing) copyIncludes(ctx context.Context) error {
	p.notes.Copied, p.notes.Handouts = nil, nil
	began := time.Now()
	paths, err := Includes(ctx, p.repo.Root)
	if err != nil {
		return err
	}
	if p.repo.includes.put(p.Path, includeList{slices.Clone(paths), began}); len(paths) == 0 {
		return nil
	}
	if p.repo.gone != "" {
		p.Flags = append(p.Flags, "the checkout "+p.repo.gone+" is gone, so new worktrees lack the files of its .worktreeinclude")
		return nil
	}
	tracked, err := p.git.Records(ctx, "ls-files", "-z")
	if err != nil {
		return err
	}
	paths = slices.DeleteFunc(paths, setOf(tracked).has)
	p.notes.Copied = []byte(strings.Join(paths, "\x00"))
	tree, err := os.OpenRoot(p.Path) // a tracked link must not lead a secret out of the tree
	if err != nil {
		return err
	}
	defer tree.Close()
	for _, path := range paths {
		if err := copyInto(tree, p.repo.Root, path); err != nil {
			return fmt.Errorf("copy %s, which .worktreeinclude lists: %w", path, err)
		}
	}
	return nil
}

func copyInto(tree *os.Root, checkout, path string) error {
	from := filepath.Join(checkout, path)
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if err := tree.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := tree.RemoveAll(path); err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		if !filepath.IsAbs(target) && !filepath.IsLocal(filepath.Join(filepath.Dir(path), target)) {
			target = filepath.Join(filepath.Dir(from), target)
		}
		return tree.Symlink(target, path)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	file, err := tree.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	return fill(file, source)
}

// secrets are the files that were copied in. If the notes are lost or
// stale, they are those that would be copied now.
func (w *worktree) secrets(ctx context.Context) (set, error) {
	if w.notes.Head == "" || w.notes.Changing {
		paths, err := Includes(ctx, w.repo.Root)
		if err != nil {
			return nil, err
		}
		w.notes.Copied = []byte(strings.Join(paths, "\x00"))
	}
	return setOf(append(git.Split(string(w.notes.Copied)), w.notes.Handouts...)), nil
}

// leaks reports whether a commit in start..tip touches one of secrets.
func leaks(ctx context.Context, g git.Runner, secrets set, start, tip string) (bool, error) {
	if len(secrets) == 0 || tip == "" || tip == start {
		return false, nil
	}
	ids, err := commitsSince(ctx, g, start, tip)
	if err != nil {
		return false, err
	}
	touched, err := g.Input("\n", ids...).Records(ctx, "diff-tree", "--stdin", "-z", "-r", "-m", "--root", "--name-only", "--no-commit-id")
	return slices.ContainsFunc(touched, secrets.has), err
}
