package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rouse/executor/git"
)

// populatedRef marks, inside a submodule, the commit that rouse checked out.
const populatedRef = "refs/rouse/populated"

// A submodule is a gitlink in an index.
type submodule struct{ path, commit string }

func (w *worktree) populateSubmodules(ctx context.Context) error {
	return w.populate(ctx, w.git, "")
}

// emptyOutdatedSubmodules empties the submodules that next moves or removes,
// unless they hold work. git would leave the files of a removed one behind.
func (w *worktree) emptyOutdatedSubmodules(ctx context.Context, next commit) error {
	found, err := w.list(ctx)
	if err != nil || len(found.submodules) == 0 {
		return err
	}
	changed, err := w.repo.Files(ctx, w.notes.Head, next.id)
	for _, module := range found.submodules {
		if slices.Contains(changed, module.path) && !w.holdsWork(ctx, module.path) {
			err = errors.Join(err, emptyDir(filepath.Join(w.Path, module.path)))
		}
	}
	return err
}

// populate checks out the submodules of the repository that g runs in, at dir
// within the tree. It leaves alone one that holds work.
func (w *worktree) populate(ctx context.Context, g git.Runner, dir string) error {
	declared, err := declaredSubmodules(ctx, g, filepath.Join(w.Path, dir))
	if err != nil || len(declared) == 0 {
		return err
	}
	entries, err := g.Records(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		mode, id, path := parseEntry(entry)
		if hidden := !isDir(filepath.Join(w.Path, dir, path)); mode != gitlinkMode || !declared[path] || hidden {
			continue
		}
		if err := w.populateOne(ctx, g, dir, submodule{path, id}); err != nil {
			return fmt.Errorf("populate the submodule %s: %w", filepath.Join(dir, path), err)
		}
	}
	return nil
}

// populateOne clones the user's own copy if it can, which needs no network and
// has their unpushed commits. Otherwise it clones what .gitmodules names.
func (w *worktree) populateOne(ctx context.Context, super git.Runner, dir string, module submodule) error {
	path := filepath.Join(dir, module.path)
	users, ours := filepath.Join(w.repo.Root, path), filepath.Join(w.Path, path)
	inside := w.inSubmodule(path)
	if exists(filepath.Join(ours, ".git")) {
		if head, _ := inside.Line(ctx, "rev-parse", "HEAD"); head == module.commit || w.holdsWork(ctx, path) {
			return nil
		}
	}
	if err := emptyDir(ours); err != nil {
		return err
	}
	userHasIt := exists(filepath.Join(users, ".git"))
	if !userHasIt || w.cloneAt(ctx, users, path, module.commit) != nil {
		if err := emptyDir(ours); err != nil {
			return err
		}
		// Unlike --init, submodule.active writes nothing to the repository's config.
		err := super.Config("submodule.active=.").Options("--literal-pathspecs").
			Run(ctx, "submodule", "update", "--quiet", "--force", "--", module.path)
		if err != nil && !userHasIt && isDir(users) {
			return ctx.Err() // the user does without it too
		} else if err != nil || !exists(filepath.Join(ours, ".git")) { // its update may be "none"
			return err
		}
	}
	if err := inside.Run(ctx, "update-ref", populatedRef, module.commit); err != nil {
		return err
	}
	return w.populate(ctx, inside, path)
}

func (w *worktree) cloneAt(ctx context.Context, source, path, commit string) error {
	if err := git.Plumbing(w.Path).Holding(w.lock).Run(ctx, "clone", "--quiet", "--no-checkout", "--", source, path); err != nil {
		return err
	}
	if err := w.inSubmodule(path).Run(ctx, "checkout", "--quiet", "--force", "--detach", commit); err != nil {
		return err
	}
	return adoptOrigin(ctx, w.inSubmodule(path), source)
}

// adoptOrigin gives a clone the origin of its source, so that a run fetches from
// upstream and cannot push into the user's copy.
func adoptOrigin(ctx context.Context, clone git.Runner, source string) error {
	const origin = "refs/remotes/origin/"
	url, _ := git.Plumbing(source).Line(ctx, "config", "remote.origin.url") // it need have none
	if url == "" {
		return clone.Run(ctx, "config", "--remove-section", "remote.origin")
	}
	// The user's own branches stay known, or their commits would count as the run's.
	err := clone.Run(ctx, "fetch", "--quiet", "--prune", "--no-write-fetch-head", "--no-recurse-submodules", "--", source,
		"+"+heads+"*:refs/remotes/checkout/*", "+"+origin+"*:"+origin+"*", "^"+origin+"HEAD")
	if head, _ := git.Plumbing(source).Line(ctx, "symbolic-ref", "--quiet", origin+"HEAD"); err == nil && head != "" {
		err = clone.Run(ctx, "symbolic-ref", origin+"HEAD", head)
	}
	return cmp.Or(err, clone.Run(ctx, "config", "remote.origin.url", url))
}

// inSubmodule names the git directory, or a broken one would lead git to the tree's.
func (w *worktree) inSubmodule(path string) git.Runner {
	return git.Plumbing(filepath.Join(w.Path, path)).Options("--git-dir=.git").Holding(w.lock)
}

// holdsWork reports whether a submodule may have edits or commits that exist nowhere else.
func (w *worktree) holdsWork(ctx context.Context, path string) bool {
	if dir := filepath.Join(w.Path, path); !exists(filepath.Join(dir, ".git")) {
		files, _ := os.ReadDir(dir)
		return len(files) > 0
	}
	edits, err := status(ctx, w.inSubmodule(path))
	return err != nil || len(edits) > 0 || w.ownCommits(ctx, path, "--all")
}

// atOwnCommit reports whether a submodule is at a commit that exists nowhere
// else. Nobody could check out a commit that points to it.
func (w *worktree) atOwnCommit(ctx context.Context, path string) bool {
	return exists(filepath.Join(w.Path, path, ".git")) && w.ownCommits(ctx, path, "HEAD")
}

func (w *worktree) ownCommits(ctx context.Context, path, tips string) bool {
	own, err := w.inSubmodule(path).Line(ctx, "rev-list", "--max-count=1", tips, "--not", "--remotes", "--tags", "--glob="+populatedRef+"*", "--")
	return err != nil || own != ""
}

// declaredSubmodules returns the paths that .gitmodules in dir names.
func declaredSubmodules(ctx context.Context, g git.Runner, dir string) (set, error) {
	file := filepath.Join(dir, ".gitmodules")
	if !exists(file) {
		return nil, nil
	}
	// A .gitmodules that cannot be read, because it is in conflict say, declares nothing.
	settings, _ := g.Matches(ctx, "config", "-z", "--file", file, "--get-regexp", `^submodule\..*\.path$`)
	paths := set{}
	for _, setting := range settings {
		_, path, _ := strings.Cut(setting, "\n")
		paths[path] = true
	}
	return paths, ctx.Err()
}
