package executor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"rouse/executor/git"
	"rouse/internal/sys/crashpoint"
	"rouse/model"
)

// Tree is a worktree that belongs to rouse.
type Tree struct {
	Path string
	// Branch is where its work is saved. A tree for checks has none.
	Branch   string
	Settings model.Worktrees
	// Attic is where it goes when it is removed, or cannot be deleted.
	Attic string
}

// Files that rouse adds to the git directory of its trees.
const (
	// ownIndex is the index that rouse works with. The run gets a copy, so
	// nothing that it does to its index can hide a file from a save.
	ownIndex  = "rouse-index"
	notesFile = "rouse-notes"
)

// notes say how rouse last left a tree. Without them a save is slower, and
// still loses nothing.
type notes struct {
	Head, Branch string
	// BeforeEdits is what Head was until edits made outside a run were rescued.
	BeforeEdits string
	// Changing is set while rouse rewrites the files, which then are nobody's work.
	Changing bool
	// Copied lists the files from .worktreeinclude, as git's NUL-separated bytes.
	Copied []byte
	// Handouts are the paths that the last run was given to read.
	Handouts []string
	// Placed are the flags of the placements since the last save.
	Placed    []string
	Setup     setupNotes
	Inherited inherited
	// SkipLFS is the setting under which the files were written.
	SkipLFS bool
	// Start is the commit of the last placement, which is safely on disk.
	Start string
	// Keep are the patterns of the caches that outlast a placement.
	Keep []string
	// Stash is the top of the repository's stash when the run began.
	Stash string
	// Flags and Committed are those of the save under Ref, for when that save is repeated.
	Ref       string
	Flags     []string
	Committed bool
}

// A worktree is a Tree at work.
type worktree struct {
	Tree
	repo   *Repo
	gitDir string
	// index is rouse's own, which git uses.
	index string
	git   git.Runner
	notes notes
	lock  *os.File
	// vouched is set once a scan has checked the times in the index.
	vouched bool
	// clean is the scan that found nothing to rescue, if there was one.
	clean *scan
	// movedTo is where what could not be deleted has gone.
	movedTo string
}

// worktree names the git directory after the path, so that it is found
// whatever has happened to the tree's .git file.
func (r *Repo) worktree(t Tree) *worktree {
	t.Path = filepath.Clean(t.Path)
	w := &worktree{Tree: t, repo: r, gitDir: filepath.Join(r.CommonDir, "worktrees", treeID(t.Path))}
	w.index = w.file(ownIndex)
	w.git = git.Plumbing(t.Path).Unflushed(r.CommonDir).Options("--git-dir="+w.gitDir, "--work-tree="+t.Path).
		Config("index.sparse=false", "core.splitIndex=false", "core.untrackedCache=false", "core.ignoreStat=false",
			"core.checkStat=default", "sparse.expectFilesOutsideOfPatterns=false").
		Env("GIT_INDEX_FILE=" + w.index)
	_ = w.readNotes() // open reads them again
	return w
}

func treeID(path string) string { return model.NewID("rouse-", path) }

func (w *worktree) file(name string) string { return filepath.Join(w.gitDir, name) }

// refs runs git on the tree's HEAD and refs, which outlive its folder and its index.
func (w *worktree) refs() git.Runner {
	return git.Plumbing(w.gitDir).Unflushed(w.repo.CommonDir).Options("--git-dir=.").Env("GIT_INDEX_FILE=" + w.file("no-index")).Holding(w.lock)
}

// runsGit runs git on the index that the run uses.
func (w *worktree) runsGit() git.Runner { return w.git.Env("GIT_INDEX_FILE=" + w.file("index")) }

// readNotes takes torn notes for none.
func (w *worktree) readNotes() error {
	encoded, err := os.ReadFile(w.file(notesFile))
	if w.notes = (notes{}); json.Unmarshal(encoded, &w.notes) != nil {
		w.notes = notes{}
	}
	w.git = w.git.Config(w.notes.Inherited.settings()...)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

func (w *worktree) writeNotes() error {
	encoded, err := json.Marshal(w.notes)
	if err != nil {
		return err
	}
	return writeLine(w.gitDir, notesFile, string(encoded))
}

func (w *worktree) beginChange() error {
	w.notes.Changing = true
	return w.writeNotes()
}

// open takes a tree for one operation, registering it with git if need be.
func (r *Repo) open(ctx context.Context, t Tree) (*worktree, error) {
	w := r.worktree(t)
	if inside, _ := filepath.Rel(w.Path, r.CommonDir); !filepath.IsAbs(w.Path) || filepath.IsLocal(inside) {
		return nil, model.Errorf(model.InvalidInput, "%q cannot be a worktree: it must be an absolute path that does not hold the repository", t.Path)
	}
	if err := w.checkOwner(); err != nil {
		return nil, err
	}
	if err := w.register(); err != nil {
		return nil, fmt.Errorf("register the worktree %s: %w", w.Path, err)
	}
	var err error
	if w.lock, err = os.Open(w.gitDir); err != nil {
		return nil, err
	}
	w.git = w.git.Holding(w.lock)
	if err := w.takeOver(ctx); err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

// takeOver waits for any git that a killed host left at work in the tree, and
// clears the locks of those that died.
func (w *worktree) takeOver(ctx context.Context) error {
	// The wait is bounded because a daemon started by a filter inherits the lock too.
	err := poll(ctx, 2*time.Minute, func() bool {
		return !errors.Is(syscall.Flock(int(w.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
	})
	if err != nil {
		return err
	}
	return errors.Join(w.readNotes(), os.RemoveAll(w.file(ownIndex+".lock")), clearLock(ctx, w.file("index")), clearLock(ctx, w.file("HEAD")))
}

func (w *worktree) close() {
	_ = syscall.Flock(int(w.lock.Fd()), syscall.LOCK_UN) // closing alone would leave it to a daemon
	w.lock.Close()
}

// register makes the tree's git directory, as gitrepository-layout(5) describes
// it, so that it appears whole by a rename. `git worktree add` builds it in place,
// where any other git can trip over it: with git 2.39, 20 at a time, 23 of 600
// adds with removal failed. Nor does it take a folder that already holds work.
func (w *worktree) register() error {
	if isDir(w.gitDir) {
		return w.describe(w.gitDir)
	}
	w.repo.registry.Lock()
	defer w.repo.registry.Unlock()
	if err := os.MkdirAll(filepath.Dir(w.draftDir()), 0o700); err != nil {
		return err
	}
	if err := errors.Join(w.repo.mkdir(w.draftDir()), w.repo.mkdir(filepath.Dir(w.gitDir))); err != nil {
		return err
	}
	if err := errors.Join(w.describe(w.draftDir()), writeLine(w.draftDir(), "locked", lockReason)); err != nil {
		return err
	}
	crashpoint.At("tree-drafted")
	return os.Rename(w.draftDir(), w.gitDir)
}

// lockReason keeps `git worktree prune` off a tree whose folder it cannot find:
// one that is not there yet, or that another user may not look into.
const lockReason = "in use by rouse; `rouse gc` removes it"

// unlock leaves a tree to git's own upkeep, unless users share the repository.
func (w *worktree) unlock() error {
	if readLine(w.gitDir, "locked") != lockReason || w.repo.folderMode()&sharedBits == sharedBits {
		return nil
	}
	return os.Remove(w.file("locked"))
}

// sharedBits are what core.sharedRepository adds to a folder.
const sharedBits = fs.ModeSetgid | 0o020

func (r *Repo) folderMode() fs.FileMode {
	refs, err := os.Stat(filepath.Join(r.CommonDir, "refs"))
	if err != nil {
		return 0o700
	}
	return refs.Mode() & (fs.ModePerm | fs.ModeSetgid)
}

// mkdir makes a folder, if there is none, that those who may use git's own folders may use too.
func (r *Repo) mkdir(path string) error {
	if err := os.Mkdir(path, 0o700); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return os.Chmod(path, r.folderMode())
}

func (w *worktree) draftDir() string {
	return filepath.Join(w.repo.CommonDir, "rouse", filepath.Base(w.gitDir))
}

// describe writes whatever git needs in a worktree's git directory and lacks.
func (w *worktree) describe(gitDir string) error {
	parent := filepath.Dir(w.Path)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	parent, err := filepath.EvalSymlinks(parent)
	if err != nil {
		return err
	}
	if readLine(w.repo.CommonDir, "HEAD") == reftableHead {
		err = errors.Join(w.repo.mkdir(filepath.Join(gitDir, "reftable")), writeLine(gitDir, "HEAD", reftableHead))
	} else if head, _ := os.Stat(filepath.Join(gitDir, "HEAD")); head == nil || head.Size() == 0 {
		err = writeLine(gitDir, "HEAD", "ref: "+heads+filepath.Base(w.gitDir)) // unborn, until there is a commit
	}
	return errors.Join(err, writeLink(gitDir, "commondir", "../.."),
		writeLink(gitDir, "gitdir", filepath.Join(parent, filepath.Base(w.Path), ".git")))
}

// unregister removes the tree's git directory, also in one step.
func (w *worktree) unregister() error {
	w.repo.registry.Lock()
	defer w.repo.registry.Unlock()
	if err := errors.Join(os.RemoveAll(w.draftDir()), os.MkdirAll(filepath.Dir(w.draftDir()), 0o700)); err != nil {
		return err
	}
	if err := os.Rename(w.gitDir, w.draftDir()); err != nil && exists(w.gitDir) { // git may have pruned it
		return err
	}
	return os.RemoveAll(w.draftDir())
}

// checkOwner refuses a tree of the repository that this one was copied from.
func (w *worktree) checkOwner() error {
	linked := strings.TrimPrefix(readLine(w.Path, ".git"), "gitdir: ")
	theirs, err := os.Stat(linked)
	if ours, _ := os.Stat(w.gitDir); err != nil || filepath.Base(linked) != filepath.Base(w.gitDir) || os.SameFile(ours, theirs) {
		return nil
	}
	return model.Errorf(model.Refused, "%s belongs to the repository at %s, of which this is a copy; run rouse there, or remove that one first",
		w.Path, filepath.Dir(filepath.Dir(linked)))
}

// link points the tree's .git file at its git directory.
func (w *worktree) link() error {
	line := "gitdir: " + w.gitDir
	if readLine(w.Path, ".git") == line {
		return nil
	}
	if err := os.Remove(filepath.Join(w.Path, ".git")); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return os.WriteFile(filepath.Join(w.Path, ".git"), []byte(line+"\n"), 0o600)
}

// forget drops all that the run left in the git directory, such as a rebase in
// progress or a sparse checkout, apart from the entries named in spare.
func (w *worktree) forget(spare ...string) error {
	spare = append(spare, "HEAD", "commondir", "gitdir", "index", "reftable", "locked", ownIndex, notesFile, setupOutputFile, matchedFile, secludedDir)
	entries, err := os.ReadDir(w.gitDir)
	err = errors.Join(err, w.outdateMirror())
	for _, entry := range entries {
		if !slices.Contains(spare, entry.Name()) {
			err = errors.Join(err, os.RemoveAll(w.file(entry.Name())))
		}
	}
	return err
}

// usedGit reports whether anyone has written the run's index since rouse did.
func (w *worktree) usedGit() bool {
	own, ownErr := os.Stat(w.file(ownIndex))
	runs, runsErr := os.Stat(w.file("index"))
	return ownErr != nil || runsErr != nil || own.Size() != runs.Size() || !own.ModTime().Equal(runs.ModTime())
}

// freeBranch returns the tree's branch, or "" if someone else is on it.
func (w *worktree) freeBranch(ctx context.Context) (string, error) {
	if w.Branch == "" {
		return "", nil
	}
	err := w.repo.refuseCheckedOut(ctx, w.Branch, w.gitDir)
	if _, taken := errors.AsType[*CheckedOutError](err); taken {
		return "", nil
	}
	return w.Branch, err
}

// settle puts HEAD at the commit to, which ownIndex and the files must match:
// on branch, moving it from the commit from, or detached if branch is "".
func (w *worktree) settle(ctx context.Context, branch, from, to string, also ...refUpdate) error {
	head := put("HEAD", to)
	if branch != "" {
		head = swap(heads+branch, from, to)
	}
	updates := append([]refUpdate{head}, also...)
	if err := w.repo.updateUnflushed(ctx, w.refs(), updates); err != nil {
		return err
	}
	crashpoint.At("tree-ref-moved")
	w.repo.code.note(w.Path, to)
	if err := w.putOn(ctx, branch); err != nil {
		return err
	}
	if err := w.flush(updates); err != nil {
		return err
	}
	if w.notes.Head, w.notes.Branch, w.notes.Changing = to, w.Branch, false; len(also) == 0 {
		w.notes.Start = to
	}
	if err := errors.Join(w.writeNotes(), w.unlock()); err != nil || !isDir(w.Path) {
		return err
	}
	// This comes last: until the indexes agree, the tree counts as unsaved.
	return copyIndex(w.file(ownIndex), w.file("index"))
}

func (w *worktree) hasReftable() bool { return readLine(w.gitDir, "HEAD") == reftableHead }

// putOn points HEAD at a branch, if one is named.
func (w *worktree) putOn(ctx context.Context, branch string) error {
	switch {
	case branch == "":
		return nil
	case w.hasReftable():
		return w.refs().Run(ctx, "symbolic-ref", "HEAD", heads+branch)
	}
	return writeLine(w.gitDir, "HEAD", "ref: "+heads+branch)
}
