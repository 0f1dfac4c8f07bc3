package executor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"rouse/executor/git"
	"rouse/model"
)

const needGit = "rouse needs git 2.38 or later"

// Repo is a git repository, seen from one of its checkouts.
type Repo struct {
	// Root is the checkout whose ignored files, attributes, hooks and submodules count.
	Root string
	// CommonDir is the git directory that all its worktrees share.
	CommonDir string

	*shared
	// gone is the checkout that was asked for, if Root only stands in for it.
	gone string
	// driverless is set by [Repo.WithoutDrivers].
	driverless bool
}

// shared is the same from every checkout.
type shared struct {
	registry sync.Mutex // held while a worktree is added or removed
	// treeNames, under that lock, has the folder's name for each id of a tree.
	treeNames map[string]string
	code      codeLog
	stacks    stackMemo
	landing   chan struct{} // full during a landing
	// firstTree is full while the first of some new trees is written.
	firstTree   chan struct{}
	bareFolders cache[map[folderState]bool]
	branches    cache[heldBranches]
	includes    cache[includeList]
	residents   git.Residents
	bootedAt    time.Time
}

func newShared(commonDir string) *shared {
	s := &shared{treeNames: map[string]string{}, landing: make(chan struct{}, 1), firstTree: make(chan struct{}, 1), bootedAt: bootTime()}
	// A git that has a pack open goes on finding what a gc has pruned from it.
	s.residents.Era = func() string {
		changed, _ := changedAt(filepath.Join(commonDir, "objects", "pack")) // without the folder there is no pack
		return strconv.FormatInt(changed, 10)
	}
	return s
}

// Locate finds the repository from any subfolder or linked worktree.
func Locate(dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, model.Errorf(model.InvalidInput, "%s is not a folder; name one inside a git repository", dir)
	}
	out, err := git.Plumbing(dir).Line(context.Background(), "rev-parse",
		"--is-inside-git-dir", "--path-format=absolute", "--git-common-dir", "--show-toplevel")
	lines := strings.Split(out, "\n/")
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, model.Errorf(model.InvalidInput, "%s; install it, or put it on PATH", needGit)
	case lines[0] == "true":
		return nil, model.Errorf(model.InvalidInput, "%s is a bare repository or a git directory; run rouse in a checkout", dir)
	case err != nil && strings.Contains(err.Error(), "not a git repository"):
		return nil, model.Errorf(model.InvalidInput, "%s is not a git repository; go to one, or run `git init` and commit", dir)
	case err != nil:
		return nil, model.Errorf(model.InvalidInput, "cannot open the repository at %s: %v", dir, err)
	case len(lines) != 3 || lines[0] != "false":
		return nil, model.Errorf(model.InvalidInput, "%s; upgrade it", needGit)
	}
	return &Repo{CommonDir: "/" + lines[1], Root: "/" + lines[2], shared: newShared("/" + lines[1])}, nil
}

// Unbind returns env without what ties a child to the caller's git repository.
func Unbind(env []string) []string { return git.Unbind(env) }

// git runs plumbing on the repository. It runs in the checkout, for the sake
// of its .gitattributes, unless that was a linked worktree which has since gone.
func (r *Repo) git() git.Runner {
	dir := r.Root
	if !isDir(dir) {
		dir = r.CommonDir
	}
	return git.Plumbing(dir).Unflushed(r.CommonDir).Options("--git-dir=" + r.CommonDir).Among(&r.residents)
}

// Checkout returns dir, or the root if the repository has moved away from there.
func (r *Repo) Checkout(dir string) string {
	if exists(dir) {
		return dir
	}
	return r.Root
}

// From is the repository as seen from the root of another of its checkouts, if one is named.
func (r *Repo) From(checkout string) *Repo {
	view := *r
	if exists(checkout) {
		view.Root, view.gone = checkout, ""
	} else if checkout != "" {
		view.gone = checkout
	}
	return &view
}

// CheckPresent fails if the repository has been moved or deleted since it was located.
func (r *Repo) CheckPresent() error {
	if exists(filepath.Join(r.CommonDir, "HEAD")) {
		return nil
	}
	return model.Errorf(model.Unavailable, "the repository is no longer at %s; if it has moved, run `rouse shutdown` there, and then go on", r.Root)
}

// Base is where a graph begins.
type Base struct {
	Commit string
	// Branch is the local branch to land on, or "" if there is none.
	Branch string
	// Uncommitted names the checkout's changes that Commit leaves out, untracked files included.
	Uncommitted []string
}

// Base is [Repo.Resolve] with the checkout's uncommitted changes, which take a scan of it.
func (r *Repo) Base(ctx context.Context, dir, rev string) (Base, error) {
	base, err := r.Resolve(ctx, dir, rev)
	if err != nil {
		return base, err
	}
	edits, err := status(ctx, git.Plumbing(dir))
	for _, edit := range edits {
		base.Uncommitted = append(base.Uncommitted, edit.path)
	}
	return base, err
}

// Resolve finds rev, or HEAD if it is empty, in the checkout dir. The branch
// is the one that rev names, or else the one checked out.
func (r *Repo) Resolve(ctx context.Context, dir, rev string) (Base, error) {
	g := git.Plumbing(dir)
	if err := checkVersion(ctx, g); err != nil {
		return Base{}, err
	}
	name := "HEAD"
	if rev != "" {
		name = rev
	}
	id, err := g.Line(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{commit}")
	switch {
	case ctx.Err() != nil:
		return Base{}, ctx.Err()
	case err != nil && rev == "":
		return Base{}, model.Errorf(model.InvalidInput, "%s has no commit yet; make one, so that work has somewhere to start", dir)
	case err != nil || strings.HasPrefix(id, "^"):
		return Base{}, model.Errorf(model.InvalidInput, "base %q is not a commit; name a branch, a tag or a commit id", rev)
	}
	base := Base{Commit: id}
	for _, name := range []string{name, "HEAD"} {
		// A name that is no ref leaves the output empty.
		ref, _ := g.Line(ctx, "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", name)
		if branch, ok := strings.CutPrefix(ref, heads); ok {
			base.Branch = branch
			break
		}
	}
	return base, ctx.Err()
}

func checkVersion(ctx context.Context, g git.Runner) error {
	version, err := g.Line(ctx, "version")
	if err != nil {
		return err
	}
	var major, minor int
	if _, err := fmt.Sscanf(version, "git version %d.%d", &major, &minor); err != nil || major < 2 || major == 2 && minor < 38 {
		return model.Errorf(model.InvalidInput, "%s and found %s; upgrade it", needGit, version)
	}
	return nil
}

// GraphRefsFree refuses a graph whose branches exist or could not be made.
func (r *Repo) GraphRefsFree(ctx context.Context, graphID string) error {
	if tip, err := r.Tip(ctx, "rouse"); err != nil {
		return err
	} else if tip != "" {
		return model.Errorf(model.Refused,
			"a branch named rouse keeps git from making branches under rouse/; rename it: git branch -m rouse NEW-NAME")
	}
	taken, err := r.git().Line(ctx, "for-each-ref", "--count=1", "--format=%(refname:lstrip=2)", heads+"rouse/"+model.Slug(graphID))
	if err == nil && taken != "" {
		return model.Errorf(model.Refused,
			"the branch %s already exists; give the graph another name, or rename or delete the old branches", taken)
	}
	return err
}
