package executor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"rouse/executor/git"
	"rouse/model"
)

const executableMode = "100755"

// A stagedEdit is an entry of the run's index that differs from a commit's.
type stagedEdit struct {
	path     string
	from, to treeEntry
}

func (e stagedEdit) removes() bool { return e.to.mode == noMode }

// readStaged finds what the run has done to its index. Some work shows nowhere
// else: a file untracked, a mode, an ignored file added, new line endings.
func (s *saving) readStaged(ctx context.Context, since string) ([]stagedEdit, error) {
	if !s.usedGit() || !exists(s.file("index")) {
		return nil, nil
	}
	edits, err := s.stagedSince(ctx, since)
	if err != nil {
		return nil, unlessRuined(ctx, err)
	}
	if edits, err = s.withoutRewinds(ctx, edits, since); err != nil {
		return nil, err
	}
	edits = slices.DeleteFunc(edits, func(e stagedEdit) bool {
		return s.secrets[e.path] || s.asSetupLeft(e.path) || exists(filepath.Join(s.Path, e.path, ".git"))
	})
	if edits, err = s.withoutSweeps(ctx, edits); err != nil {
		return nil, err
	}
	return edits, s.applyModes(ctx, edits)
}

// unlessRuined drops the error of an index that cannot be read, which then knows nothing.
func unlessRuined(ctx context.Context, err error) error {
	if ctx.Err() != nil || shortage(err) != "" {
		return err
	}
	return nil
}

func (w *worktree) stagedSince(ctx context.Context, commit string) (edits []stagedEdit, err error) {
	records, err := w.runsGit().Records(ctx, "diff-index", "--cached", "-z", "--no-renames", "--diff-filter=u", everySubmodule, commit, "--")
	if err != nil {
		return nil, err
	}
	for record := range slices.Chunk(records, 2) {
		fields := strings.Fields(record[0][1:]) // ":MODE MODE ID ID STATUS"
		edits = append(edits, stagedEdit{record[1], treeEntry{fields[0], fields[2]}, treeEntry{fields[1], fields[3]}})
	}
	return edits, nil
}

// withoutRewinds drops what differs only because the run at some time took its
// index back to older code. That says nothing about the files.
func (s *saving) withoutRewinds(ctx context.Context, edits []stagedEdit, since string) ([]stagedEdit, error) {
	if len(edits) == 0 {
		return nil, nil
	}
	resets, err := s.refs().Output(ctx, "rev-list", "--walk-reflogs", "--grep-reflog=^reset: ", "HEAD", "--")
	if err := unlessRuined(ctx, err); err != nil { // an unborn HEAD has none
		return nil, err
	}
	visited, forks := strings.Fields(resets), set{"": true, since: true}
	if !s.head.missing() && !slices.Contains(s.head.parents, since) {
		visited = append(visited, s.head.id)
	}
	for id := range setOf(visited) {
		if id == since {
			continue
		}
		fork, err := mergeBase(ctx, s.refs(), id, since)
		if err == nil && forks.add(fork) {
			edits, err = s.differingFrom(ctx, fork, edits)
		}
		if err != nil {
			return nil, err
		}
	}
	return edits, nil
}

func (w *worktree) differingFrom(ctx context.Context, commit string, edits []stagedEdit) ([]stagedEdit, error) {
	staged, err := w.stagedSince(ctx, commit)
	differs := set{}
	for _, edit := range staged {
		differs.add(edit.path)
	}
	return slices.DeleteFunc(edits, func(e stagedEdit) bool { return !differs[e.path] }), err
}

// withoutSweeps drops the files that were staged in a new form and never edited,
// as `git add -A` does to those that were committed under other attributes. They
// stay if that is all the run did, or if it changed the attributes.
func (s *saving) withoutSweeps(ctx context.Context, edits []stagedEdit) ([]stagedEdit, error) {
	unedited := set{}
	for _, edit := range edits {
		if isAttributes(edit.path) {
			return edits, nil
		}
		if edit.to.mode == edit.from.mode && holdsExactly(filepath.Join(s.Path, edit.path), edit.from) {
			unedited.add(edit.path)
		}
	}
	if len(unedited) == 0 || len(unedited) == len(edits) {
		return edits, nil
	}
	editedBack, err := s.runsGit().Records(ctx, "ls-files", "-z", "--modified")
	var swept []string
	edits = slices.DeleteFunc(edits, func(e stagedEdit) bool {
		if unedited[e.path] && !slices.Contains(editedBack, e.path) {
			swept = append(swept, e.path)
		}
		return unedited[e.path]
	})
	if len(swept) > 0 {
		s.flag("git renormalised %s, which the run had not edited; that was left out, and can be an item of its own", model.List(swept))
	}
	return edits, err
}

// applyModes gives a file the mode that was staged for it, unless it has changed since.
func (s *saving) applyModes(ctx context.Context, edits []stagedEdit) (err error) {
	var cached string
	for _, edit := range edits {
		var stat unix.Stat_t
		file, executable := filepath.Join(s.Path, edit.path), edit.to.mode == executableMode
		if !edit.to.isFile() || executable == (edit.from.mode == executableMode) ||
			unix.Lstat(file, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG || executable == (stat.Mode&0o100 != 0) {
			continue
		}
		if cached == "" {
			if cached, err = s.runsGit().Output(ctx, "ls-files", "-z", "--debug"); err != nil {
				return err
			}
		}
		if !strings.Contains("\n"+cached, fmt.Sprintf("\n%s\x00  ctime: %d:%d\n", edit.path, stat.Ctim.Sec, stat.Ctim.Nsec)) {
			continue
		}
		mode := os.FileMode(stat.Mode) & 0o666
		if executable {
			mode |= mode & 0o444 >> 2
		}
		if err := os.Chmod(file, mode); err != nil {
			return err
		}
	}
	return nil
}

// enterStaged copies edits to rouse's index. The files then overrule them, as
// they would in `git add -A`.
func (w *worktree) enterStaged(ctx context.Context, edits []stagedEdit) error {
	records := make([]string, len(edits))
	for i, edit := range edits {
		records[i] = edit.to.mode + " " + edit.to.id + "\t" + edit.path
	}
	return w.updateIndex(ctx, records, "--index-info")
}

// flagStillTracked names the files that the run untracked in vain.
func (s *saving) flagStillTracked() {
	var stayed []string
	changed := setOf(s.saved.Files)
	for _, edit := range s.staged {
		if edit.removes() && !changed[edit.path] && holdsExactly(filepath.Join(s.Path, edit.path), edit.from) {
			stayed = append(stayed, edit.path)
		}
	}
	if len(stayed) > 0 {
		s.flag("the run untracked %s, which stays tracked because .gitignore does not match it", model.List(stayed))
	}
}

func mergeBase(ctx context.Context, g git.Runner, a, b string) (string, error) {
	id, err := g.Line(ctx, "merge-base", a, b)
	if git.SaidNo(err) {
		return "", nil
	}
	return id, err
}
