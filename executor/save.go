package executor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"rouse/internal/sys/crashpoint"
	"rouse/model"
)

// SaveRequest says where and how to save a run.
type SaveRequest struct {
	// Ref is a full ref that is unique to the run.
	Ref string
	// Start is the [Start.Commit] of the run.
	Start   string
	Message string
}

// Saved is what a run left.
type Saved struct {
	Commit string
	// Changed says that its files differ from those of the start.
	Changed bool
	// Markers are the files that gained conflict markers, or still have them.
	Markers []string
	// Flags are what a reviewer should know about the run.
	Flags []string
}

// Save commits the files of a tree under req.Ref and on the tree's branch,
// whatever the run did to it. The commit descends from req.Start and from the
// run's own commits. It leaves out ignored files that git does not track, and
// all that .worktreeinclude brought in.
func (r *Repo) Save(ctx context.Context, t Tree, req SaveRequest) (Saved, error) {
	w, err := r.open(ctx, t)
	if err != nil {
		return Saved{}, err
	}
	defer w.close()
	return w.save(ctx, req)
}

// A saving is one save in progress.
type saving struct {
	*worktree
	secrets set
	// branch is the tree's, or "" if it may not be moved.
	branch string
	// tip is the commit of branch, earlier that of the save's ref, and last
	// the one at which rouse left the tree.
	start, head, tip, merging, earlier, last, stash commit
	flags                                           []string
}

func (w *worktree) save(ctx context.Context, req SaveRequest) (Saved, error) {
	s := saving{worktree: w}
	if err := s.look(ctx, req); err != nil {
		return Saved{}, err
	}
	strays, err := s.inspect(ctx)
	if err != nil {
		return Saved{}, err
	}
	saved, err := s.commit(ctx, req.Message)
	if err != nil {
		return Saved{}, err
	}
	crashpoint.At("save-committed")
	if err := w.repo.keep(ctx, saved.id, append(strays, s.earlier.id)...); err != nil {
		return Saved{}, err
	}
	if err := w.forget("modules"); err != nil {
		return Saved{}, err
	}
	var named []refUpdate
	if req.Ref != "" {
		named = append(named, put(req.Ref, saved.id))
	}
	w.notes.Ref, w.notes.Flags, w.notes.Stash = req.Ref, s.flags, w.repo.stashState(s.stash)
	if err := w.settle(ctx, s.branch, s.tip.id, saved.id, named...); err != nil {
		return Saved{}, err
	}
	return Saved{Commit: saved.id, Changed: saved.tree != s.start.tree, Markers: saved.conflicts, Flags: s.flags}, nil
}

func (s *saving) flag(format string, args ...any) {
	if flag := fmt.Sprintf(format, args...); !slices.Contains(s.flags, flag) {
		s.flags = append(s.flags, flag)
	}
}

// look finds the commits that a save has to reckon with.
func (s *saving) look(ctx context.Context, req SaveRequest) (err error) {
	if s.notes.Ref == req.Ref {
		s.flags = s.notes.Flags
	}
	if s.secrets, err = s.worktree.secrets(ctx); err != nil {
		return err
	}
	if s.branch, err = s.freeBranch(ctx); err != nil {
		return err
	}
	found, err := readCommits(ctx, s.refs(), req.Start, "HEAD", heads+s.branch, "MERGE_HEAD", req.Ref, s.notes.Head, "refs/stash")
	if err != nil {
		return err
	}
	s.start, s.head, s.tip, s.merging, s.earlier, s.last, s.stash = found[0], found[1], found[2], found[3], found[4], found[5], found[6]
	if s.start.missing() {
		return errNoCommit(req.Start)
	}
	return nil
}

// leftDetachedHead is compiled on first use, or every run's shim would pay for it.
var leftDetachedHead = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^checkout: moving from ([0-9a-f]{40,64}) to `)
})

// inspect flags what the run did with git, and returns the commits that it
// left where only the tree's git directory knows of them.
func (s *saving) inspect(ctx context.Context) (strays []string, err error) {
	switch on := headBranch(ctx, s.gitDir); {
	case s.branch != s.Branch:
		s.flag("%s is checked out elsewhere, so it was not moved", s.Branch)
	case on != s.Branch && !s.head.missing():
		s.flag("the run left its branch for %s", cmp.Or(on, "a detached HEAD"))
	}
	if !s.usedGit() {
		return nil, nil
	}
	if s.notes.Stash != "" && s.notes.Stash != s.repo.stashState(s.stash) {
		s.flag("the git stash, which all worktrees share, was used during the run")
	}
	if !s.merging.missing() || exists(s.file("rebase-merge")) || exists(s.file("rebase-apply")) {
		s.flag("the run left a merge or rebase unfinished")
	}
	names := []string{"MERGE_AUTOSTASH"}
	for _, file := range []string{"rebase-merge/autostash", "rebase-apply/autostash", "rebase-merge/orig-head", "rebase-apply/orig-head"} {
		names = append(names, readLine(s.gitDir, file))
	}
	reflog, _ := s.refs().Output(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%gs", "HEAD", "--") // an unborn HEAD has none
	for _, match := range leftDetachedHead().FindAllStringSubmatch(reflog, -1) {
		names = append(names, match[1])
	}
	found, err := readCommits(ctx, s.refs(), names...)
	if err != nil {
		return nil, err
	}
	found, err = s.withoutLeaks(ctx, found...)
	return sortedUnion(idsOf(found)), err
}

// withoutLeaks drops missing commits, and those whose history holds a secret.
func (s *saving) withoutLeaks(ctx context.Context, commits ...commit) (safe []commit, err error) {
	for _, c := range commits {
		leaked, err := leaks(ctx, s.refs(), s.secrets, s.start.id, c.id)
		if err != nil {
			return nil, err
		}
		if leaked {
			s.flag("the run committed a file from .worktreeinclude, so its history (%.12s) was left out", c.id)
		} else if !c.missing() {
			safe = append(safe, c)
		}
	}
	return safe, nil
}

// commit returns a commit of the tree's files, making one only if the run did not.
func (s *saving) commit(ctx context.Context, message string) (commit, error) {
	parents, err := s.withoutLeaks(ctx, s.head, s.tip, s.merging, s.last, s.start)
	if err != nil {
		return commit{}, err
	}
	if parents, err = independent(ctx, s.refs(), parents); err != nil {
		return commit{}, err
	}
	first := parents[0]
	saved := commit{tree: first.tree, parents: idsOf(parents)}
	if !isDir(s.Path) {
		s.flag("the worktree was deleted, so only what the run committed was saved")
	} else if saved.tree, err = s.snapshot(ctx); err != nil {
		return commit{}, err
	}
	if saved.conflicts, err = s.markers(ctx, s.start, saved.tree); err != nil {
		return commit{}, err
	}
	if resolved := slices.DeleteFunc(slices.Clone(s.start.conflicts), setOf(saved.conflicts).has); len(resolved) > 0 {
		s.flag("review how the run resolved the conflict in %s", model.List(resolved))
	}
	if len(parents) == 1 && saved.tree == first.tree && slices.Equal(saved.conflicts, first.conflicts) {
		return first, nil
	}
	return saved.write(ctx, s.refs(), message)
}

// snapshot stores the tree's files and returns their tree object.
func (s *saving) snapshot(ctx context.Context) (tree string, err error) {
	if err := s.mendLink(); err != nil {
		return "", err
	}
	var forced []string
	if s.usedGit() {
		if forced, err = s.honourRunsIndex(ctx, s.secrets); err != nil {
			return "", err
		}
	}
	if exists(s.file(ownIndex)) {
		if tree, err := s.writeTree(ctx, forced); err == nil {
			return tree, nil
		}
	}
	// The index is not synced, so a power cut may have torn it. Start anew.
	if err := s.git.Run(ctx, "read-tree", cmp.Or(s.last.id, s.start.id)); err != nil {
		return "", err
	}
	return s.writeTree(ctx, forced)
}

func (s *saving) writeTree(ctx context.Context, forced []string) (string, error) {
	found, err := s.stage(ctx, s.start.id, s.secrets, forced)
	if err != nil {
		return "", err
	}
	for _, what := range s.unsavable(ctx, found) {
		s.flag("the run left %s", what)
	}
	return s.git.Line(ctx, "write-tree")
}

// mendLink restores the tree's .git file. A repository that has taken its
// place is moved beside the tree, since it may hold commits.
func (s *saving) mendLink() error {
	if dotGit := filepath.Join(s.Path, ".git"); isDir(dotGit) {
		aside := fmt.Sprintf("%s.%d.git", s.Path, time.Now().UnixMilli())
		if err := os.Rename(dotGit, aside); err != nil {
			return err
		}
		s.flag("the run replaced .git with a repository of its own, which is now %s", aside)
	}
	return s.link()
}
