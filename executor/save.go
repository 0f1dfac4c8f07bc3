package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"rouse/executor/git"
	"rouse/internal/sys/crashpoint"
	"rouse/model"
)

// SaveRequest says where and how to save a run.
type SaveRequest struct {
	// Ref is a full ref that is unique to the run.
	Ref string
	// Start is the commit that the run began at, and Base the one that its
	// change is measured from, by default the same.
	Start, Base string
	Message     string
	// Conflicts are those that the run was given to resolve.
	Conflicts []model.ConflictFile
	// Take has paths that are first made as they are in a commit.
	Take []Side
}

// Saved is what a run left.
type Saved struct {
	Commit string
	// Files differ between the base and Commit.
	Files []string
	// Changed says that its files differ from those of the start, and Committed
	// that the run may have made commits.
	Changed, Committed bool
	// Markers are the files that gained conflict markers, or still have them.
	Markers []string
	// Untouched are the conflicts with no markers that were neither edited nor taken.
	Untouched []string
	// Deleted means that the tree was gone, so only the run's commits were saved.
	Deleted bool
	// Flags are what a reviewer should know about the run.
	Flags []string
}

// Save commits the files of a tree under req.Ref and on the tree's branch,
// whatever the run did to it. The commit descends from req.Start and from the
// run's own commits. It leaves out ignored files that git does not track, and
// all that rouse or setup put there.
func (r *Repo) Save(ctx context.Context, t Tree, req SaveRequest) (Saved, error) {
	w, err := r.open(ctx, t)
	if err != nil {
		return Saved{}, err
	}
	defer w.close()
	for tries := 1; ; tries++ {
		saved, err := (&saving{worktree: w, SaveRequest: req}).save(ctx)
		if err == nil || tries == 3 || !r.collecting() {
			return saved, err
		}
	}
}

// A saving is one save in progress.
type saving struct {
	*worktree
	SaveRequest
	saved Saved
	// rescuing is set for edits made outside a run.
	rescuing bool
	secrets  set
	staged   []stagedEdit
	// branch is the tree's, or "" if it may not be moved.
	branch string
	// tip is the commit of branch, earlier that of the save's ref, and last
	// the one at which rouse left the tree.
	start, base, head, tip, merging, earlier, last, stash commit
	flags                                                 []string
}

func (s *saving) save(ctx context.Context) (Saved, error) {
	if err := s.look(ctx); err != nil {
		return Saved{}, err
	}
	usedGit := s.usedGit()
	strays, err := s.inspect(ctx)
	if err != nil {
		return Saved{}, err
	}
	saved, err := s.commit(ctx)
	if err != nil {
		return Saved{}, err
	}
	if usedGit || s.saved.Committed {
		if err := s.writeOut(ctx, append(strays, saved.id)); err != nil {
			return Saved{}, err
		}
	}
	s.inspectStash(ctx)
	crashpoint.At("save-committed")
	owner := s.Branch
	if s.rescuing {
		owner = ""
	}
	if err := s.repo.keep(ctx, owner, saved.id, append(strays, s.earlier.id)...); err != nil {
		return Saved{}, err
	}
	if err := errors.Join(s.forget("modules"), s.furnish()); err != nil {
		return Saved{}, err
	}
	var named []refUpdate
	if !s.rescuing || saved.id != s.last.id {
		if s.Ref != "" {
			named = append(named, put(s.Ref, saved.id))
		}
		s.notes.Ref, s.notes.Flags, s.notes.Committed = s.Ref, s.flags, s.saved.Committed
	}
	if s.rescuing {
		s.notes.BeforeEdits = cmp.Or(s.notes.BeforeEdits, s.notes.Head)
	} else {
		s.notes.BeforeEdits, s.notes.Placed = "", nil
	}
	s.notes.Stash = s.stash.id
	if err := s.settle(ctx, s.branch, s.tip.id, saved.id, named...); errors.Is(err, errPruned) {
		return Saved{}, errors.Join(err, os.Remove(s.file(ownIndex))) // it would vouch for what is gone
	} else if err != nil {
		return Saved{}, err
	}
	if err := s.noteMatch(true); err != nil {
		return Saved{}, err
	}
	s.saved.Commit, s.saved.Changed, s.saved.Flags = saved.id, saved.tree != s.start.tree, s.flags
	return s.saved, nil
}

func (s *saving) flag(format string, args ...any) {
	if flag := fmt.Sprintf(format, args...); !slices.Contains(s.flags, flag) {
		s.flags = append(s.flags, flag)
	}
}

// look finds the commits that a save has to reckon with.
func (s *saving) look(ctx context.Context) (err error) {
	if s.notes.Ref == s.Ref {
		s.flags = s.notes.Flags
	}
	if s.notes.Head == "" {
		if err := s.inherit(ctx); err != nil {
			return err
		}
	}
	if s.secrets, err = s.worktree.secrets(ctx); err != nil {
		return err
	}
	if s.branch, err = s.freeBranch(ctx); err != nil {
		return err
	}
	head := "worktrees/" + filepath.Base(s.gitDir) + "/HEAD"
	merging, _, _ := strings.Cut(readLine(s.gitDir, "MERGE_HEAD"), "\n")
	found, err := readCommits(ctx, s.repo.git(), s.Start, cmp.Or(s.Base, s.Start), head, heads+s.branch, merging, s.Ref, s.notes.Head, "refs/stash")
	if err != nil {
		return err
	}
	s.start, s.base, s.head, s.tip, s.merging, s.earlier, s.last, s.stash = found[0], found[1], found[2], found[3], found[4], found[5], found[6], found[7]
	switch {
	case s.start.missing():
		return errNoCommit(s.Start)
	case s.base.missing():
		return errNoCommit(s.Base)
	}
	return nil
}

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
	if !s.merging.missing() || exists(s.file("rebase-merge")) || exists(s.file("rebase-apply")) {
		s.flag("the run left a merge or rebase unfinished")
	}
	names := []string{"MERGE_AUTOSTASH"}
	for _, file := range []string{"rebase-merge/autostash", "rebase-apply/autostash", "rebase-merge/orig-head", "rebase-apply/orig-head"} {
		names = append(names, readLine(s.gitDir, file))
	}
	visited, _ := s.refs().Output(ctx, "rev-list", "--walk-reflogs", "HEAD", "--") // an unborn HEAD has none
	// git stops reading at an empty line.
	unnamed, err := s.refs().Input("\n", strings.Fields(strings.Join(names, " ")+" "+visited)...).
		Output(ctx, "rev-list", "--ignore-missing", "--stdin", "--not", "--glob=refs/*")
	if err != nil || unnamed == "" {
		return nil, err
	}
	found, err := readCommits(ctx, s.refs(), strings.Fields(unnamed)...)
	if err != nil {
		return nil, err
	}
	if found, err = s.withoutLeaks(ctx, found...); err != nil {
		return nil, err
	}
	found, err = independent(ctx, s.refs(), found)
	return idsOf(found), err
}

// inspectStash flags only what points at this run, since all worktrees share the stash.
func (s *saving) inspectStash(ctx context.Context) {
	if s.stash.id == s.notes.Stash {
		return
	}
	entries, _ := s.refs().Output(ctx, "rev-list", "--walk-reflogs", "--format=%s", "refs/stash", "--") // an empty stash has no ref
	if s.Branch != "" && strings.Contains(entries, " "+s.Branch+": ") {
		s.flag("the run left changes in the git stash, which all worktrees share")
	}
	if was := s.notes.Stash; !strings.Contains(entries, was) {
		stashed, _ := s.repo.Files(ctx, was+"^", was) // one that git has pruned was not applied here
		if slices.ContainsFunc(stashed, setOf(s.saved.Files).has) {
			s.flag("the git stash lost its entry %.12s during the run, which changed the same files", was)
		}
	}
}

// withoutLeaks drops missing commits, and those whose history holds a secret.
func (s *saving) withoutLeaks(ctx context.Context, commits ...commit) (safe []commit, err error) {
	for _, c := range commits {
		leaked, err := leaks(ctx, s.refs(), s.secrets, s.start.id, c.id)
		if err != nil {
			return nil, err
		}
		if leaked {
			s.flag("the run committed a file from .worktreeinclude or "+model.HandoutFolder+", so its history (%.12s) was left out", c.id)
		} else if !c.missing() {
			safe = append(safe, c)
		}
	}
	return safe, nil
}

// commit returns a commit of the tree's files, making one only if the run did not.
func (s *saving) commit(ctx context.Context) (commit, error) {
	parents, err := s.withoutLeaks(ctx, s.head, s.tip, s.merging, s.last, s.start)
	if err != nil {
		return commit{}, err
	}
	if parents, err = independent(ctx, s.refs(), parents); err != nil {
		return commit{}, err
	}
	first := parents[0]
	if s.saved.Committed = first.id != s.start.id; s.notes.Ref == s.Ref && first.id == s.earlier.id {
		s.saved.Committed = s.notes.Committed // first is this save's own commit
	}
	saved := commit{tree: first.tree, parents: idsOf(parents)}
	if s.saved.Deleted = !isDir(s.Path); s.saved.Deleted {
		s.flag("the worktree was deleted, so only what the run committed was saved")
	} else if saved.tree, err = s.snapshot(ctx); err != nil {
		return commit{}, err
	}
	if !s.rescuing {
		if err := s.measure(ctx, saved.tree); err != nil {
			return commit{}, err
		}
	}
	if len(parents) == 1 && saved.tree == first.tree {
		return first, nil
	}
	return saved.write(ctx, s.refs(), s.Message)
}

// measure finds what tree changes, and what became of the conflicts.
func (s *saving) measure(ctx context.Context, tree string) (err error) {
	if tree != s.base.tree {
		if s.saved.Files, err = s.repo.Files(ctx, s.base.tree, tree); err != nil {
			return err
		}
	}
	var marked, edited, resolved []string
	for _, conflict := range s.Conflicts {
		if conflict.Kind == "" {
			marked = append(marked, conflict.Path)
		}
	}
	if s.saved.Markers, err = s.markers(ctx, s.base.tree, tree, s.saved.Files, marked); err != nil {
		return err
	}
	if len(marked) < len(s.Conflicts) {
		if edited, err = s.repo.Files(ctx, s.start.tree, tree); err != nil {
			return err
		}
	}
	for _, side := range s.Take {
		edited = append(edited, side.Path)
	}
	for _, conflict := range s.Conflicts {
		within := func(file string) bool { return isWithin(file, conflict.Path) }
		if conflict.Kind != "" && !slices.ContainsFunc(edited, within) {
			s.saved.Untouched = append(s.saved.Untouched, conflict.Path)
		} else if !slices.Contains(s.saved.Markers, conflict.Path) {
			resolved = append(resolved, conflict.Path)
		}
	}
	if len(resolved) > 0 {
		s.flag("review how the run resolved the conflict in %s", model.List(resolved))
	}
	s.flagSetupEdits()
	s.flagStillTracked()
	if len(s.saved.Files) > 0 || s.saved.Deleted {
		return nil
	}
	return s.flagIgnored(ctx)
}

// flagSetupEdits names the files in which the run's change is mixed with setup's.
func (s *saving) flagSetupEdits() {
	var mixed []string
	for _, file := range s.saved.Files {
		if _, edited := s.notes.Setup.Edits[strconv.Quote(file)]; edited && !s.asSetupLeft(file) {
			delete(s.notes.Setup.Edits, strconv.Quote(file))
			mixed = append(mixed, file)
		}
	}
	if len(mixed) > 0 {
		s.flag("its change to %s may include what setup changed there", model.List(mixed))
	}
}

// snapshot stores the tree's files and returns their tree object.
func (s *saving) snapshot(ctx context.Context) (tree string, err error) {
	if err := s.mendLink(); err != nil {
		return "", err
	}
	if err := s.removeHandouts(); err != nil {
		return "", err
	}
	since := cmp.Or(s.last.id, s.start.id)
	if err := s.refill(ctx, since); err != nil {
		return "", err
	}
	if s.staged, err = s.readStaged(ctx, since); err != nil {
		return "", err
	}
	if exists(s.file(ownIndex)) {
		if tree, err := s.writeTree(ctx); err == nil {
			return tree, nil
		}
	}
	// The index is not synced, so a power cut may have torn it. Start anew.
	s.vouched = false
	if err := s.rebuildIndex(ctx, since); err != nil {
		return "", err
	}
	return s.writeTree(ctx)
}

func (s *saving) writeTree(ctx context.Context) (string, error) {
	usedGit := s.usedGit()
	if len(s.staged) > 0 { // this spares git the reading of a new tree
		if _, err := s.scan(ctx); err != nil {
			return "", err
		}
	}
	if err := s.enterStaged(ctx, s.staged); err != nil {
		return "", err
	}
	if usedGit {
		if err := s.followSparseness(ctx); err != nil {
			return "", err
		}
	}
	for _, side := range s.Take {
		if err := s.take(ctx, side); err != nil {
			return "", err
		}
	}
	found, err := s.stage(ctx, s.start.id, s.secrets)
	if err != nil {
		return "", err
	}
	for _, what := range s.unsavable(ctx, found) {
		s.flag("the run left %s", what)
	}
	var tree string
	err = s.onIndex(func(g git.Runner) (err error) { tree, err = g.Line(ctx, "write-tree"); return err })
	return tree, err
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
