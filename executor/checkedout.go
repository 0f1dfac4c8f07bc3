package executor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rouse/executor/git"
)

// CheckedOutError says that a branch was not moved because someone is on it.
type CheckedOutError struct {
	Branch, Dir string
	// HeadFile changes when that worktree leaves the branch.
	HeadFile string
}

func (e *CheckedOutError) Error() string {
	return fmt.Sprintf("%s is checked out in %s; switch to another branch there, or run `git switch --detach`", e.Branch, e.Dir)
}

// Holds reports whether the worktree that an error named is still on its branch.
func (r *Repo) Holds(ctx context.Context, was *CheckedOutError) bool {
	now, held := errors.AsType[*CheckedOutError](r.refuseCheckedOut(ctx, was.Branch, ""))
	return held && *now == *was
}

// refuseCheckedOut returns a *CheckedOutError if a worktree is on branch,
// other than the one whose git directory is except.
//
// It reads git's files, since neither `for-each-ref --format=%(worktreepath)`
// nor `worktree list` sees a branch that is being rebased or bisected. They
// would also add a process to every save and every move of a branch.
func (r *Repo) refuseCheckedOut(ctx context.Context, branch, except string) error {
	gitDirs, err := r.gitDirs()
	if err != nil {
		return err
	}
	for _, gitDir := range gitDirs {
		if gitDir == except || !slices.Contains(r.branchesOf(ctx, gitDir), branch) {
			continue
		}
		dir, err := r.checkoutOf(ctx, gitDir)
		if err != nil {
			return err
		}
		if dir != "" {
			return &CheckedOutError{Branch: branch, Dir: dir, HeadFile: headFile(gitDir)}
		}
	}
	return ctx.Err()
}

// gitDirs lists the git directory of each worktree.
func (r *Repo) gitDirs() ([]string, error) {
	linked, err := os.ReadDir(filepath.Join(r.CommonDir, "worktrees"))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	gitDirs := []string{r.CommonDir}
	for _, entry := range linked {
		gitDirs = append(gitDirs, filepath.Join(r.CommonDir, "worktrees", entry.Name()))
	}
	return gitDirs, nil
}

// reftableHead is all that the HEAD file says when refs are kept in a reftable.
const reftableHead = "ref: " + heads + ".invalid"

func headFile(gitDir string) string {
	if tables := filepath.Join(gitDir, "reftable", "tables.list"); exists(tables) {
		return tables
	}
	return filepath.Join(gitDir, "HEAD")
}

// headBranch names the branch that a worktree is on, or "" if it is detached.
func headBranch(ctx context.Context, gitDir string) string {
	return branchAt(ctx, gitDir, readLine(gitDir, "HEAD"))
}

// branchAt is [headBranch] for a HEAD file that has been read.
func branchAt(ctx context.Context, gitDir, head string) string {
	if head == reftableHead {
		ref, _ := git.Plumbing(gitDir).Options("--git-dir=.").Line(ctx, "symbolic-ref", "--quiet", "HEAD")
		head = "ref: " + ref
	}
	if branch, ok := strings.CutPrefix(head, "ref: "+heads); ok {
		return branch
	}
	return ""
}

// heldBranches are those of a worktree, as of the last change to its git directory.
type heldBranches struct {
	names   []string
	changed int64
}

// branchesOf names the branches that a worktree is on, is rebasing or is bisecting.
// Any may be "". git makes or replaces a file in its directory when they change,
// so one look does for each of the many trees that are at rest.
func (r *Repo) branchesOf(ctx context.Context, gitDir string) []string {
	changed, err := changedAt(gitDir)
	if known := r.branches.get(gitDir); err == nil && known.changed == changed && known.names != nil {
		return known.names
	}
	atRest := err == nil && settledBy(changed, time.Now().Add(-time.Second))
	head := readLine(gitDir, "HEAD")
	names := []string{
		branchAt(ctx, gitDir, head), readLine(gitDir, "BISECT_START"),
		strings.TrimPrefix(readLine(gitDir, "rebase-merge/head-name"), heads),
		strings.TrimPrefix(readLine(gitDir, "rebase-apply/head-name"), heads),
	}
	if atRest && head != "" && head != reftableHead && gitDir != r.CommonDir {
		r.branches.put(gitDir, heldBranches{names, changed})
	}
	return names
}

// checkoutOf returns the folder that belongs to a git directory, or "" if it is bare.
func (r *Repo) checkoutOf(ctx context.Context, gitDir string) (string, error) {
	if gitDir != r.CommonDir {
		link := readLine(gitDir, "gitdir")
		if !filepath.IsAbs(link) {
			link = filepath.Join(gitDir, link)
		}
		return filepath.Dir(link), nil
	}
	if own, _ := git.Plumbing(r.Root).Line(ctx, "rev-parse", "--absolute-git-dir"); own == gitDir {
		return r.Root, nil
	}
	list, err := r.git().Records(ctx, "worktree", "list", "--porcelain", "-z")
	if err != nil || list[1] == "bare" {
		return "", err
	}
	return strings.TrimPrefix(list[0], "worktree "), nil
}
