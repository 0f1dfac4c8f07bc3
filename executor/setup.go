package executor

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rouse/executor/git"
	"rouse/model"
)

// Setup is the script that readies a tree for the code in it.
type Setup struct {
	Script string
	// Inputs are globs of the only files on which its outcome depends.
	Inputs []string
}

// key takes in the checkout, since setup may have read the files that came from there.
func (s Setup) key(checkout string) string {
	return model.NewID("", append([]string{checkout, s.Script}, s.Inputs...)...)
}

// setupOutputFile, in the git directory, lists what a tree held after its setup
// beyond tracked files.
const setupOutputFile = "rouse-setup-output"

// setupNotes say what the last setup did in a tree.
type setupNotes struct {
	// Succeeded is the key of the setup, if its work still stands.
	Succeeded string
	Running   bool
	// Commit has the files that it ran on.
	Commit string
	// Edits has a digest of each file that it changed and git does not ignore, by
	// quoted path. While such a file stays as it is, no save takes it.
	Edits map[string]string
	// Made lists the untracked files and folders that it left, as git's NUL-separated bytes.
	Made []byte
}

// planSetup decides whether setup has to run, now that the files are written.
func (p *placing) planSetup(ctx context.Context, moved bool) error {
	last := &p.notes.Setup
	if moved && (len(last.Edits) > 0 || len(p.Setup.Inputs) == 0 && !p.reverting) {
		last.Succeeded = ""
	}
	switch {
	case p.reverting:
	case p.Setup.Script == "":
		*last = setupNotes{}
	case last.Succeeded != p.Setup.key(p.repo.Root) || !p.Continue && !p.hasSetupOutput() || p.inputsDiffer(ctx):
		p.NeedsSetup = true
		last.Succeeded, last.Running, last.Commit = "", true, p.files.id
	}
	return ctx.Err()
}

// inputsDiffer compares the inputs that setup saw with those that the tree had
// since, and with those that it has now.
func (p *placing) inputsDiffer(ctx context.Context) bool {
	var pairs []string
	for _, id := range []string{p.last.id, p.files.id} {
		if id != p.notes.Setup.Commit {
			pairs = append(pairs, id+" "+p.notes.Setup.Commit)
		}
	}
	if len(pairs) == 0 || len(p.Setup.Inputs) == 0 {
		return false
	}
	args := []string{"diff-tree", "--stdin", "-r", "--name-only", everySubmodule, "--"}
	for _, glob := range p.Setup.Inputs {
		// The first lets "**/x" match at the top, and the second "*.x" below it.
		args = append(args, ":(top,glob)"+glob, ":(top)"+glob)
	}
	differing, err := p.refs().Input("\n", pairs...).Output(ctx, args...)
	return err != nil || differing != "" || p.last.missing()
}

func (w *worktree) hasSetupOutput() bool {
	listed, err := os.ReadFile(w.file(setupOutputFile))
	return err == nil && !slices.ContainsFunc(git.Split(string(listed)), func(file string) bool { return !exists(filepath.Join(w.Path, file)) })
}

// NoteSetup records how the setup that [Repo.Place] asked for has ended. It
// returns the files that it changed and git does not ignore.
func (r *Repo) NoteSetup(ctx context.Context, t Tree, setup Setup, succeeded bool) (edited []string, err error) {
	w, err := r.open(ctx, t)
	if err != nil {
		return nil, err
	}
	defer w.close()
	if edited, err = w.noteSetupEdits(ctx); err != nil {
		return nil, err
	}
	if err := w.noteUntracked(ctx); err != nil {
		return nil, err
	}
	if succeeded && len(setup.Inputs) > 0 {
		if err := w.noteSetupOutput(ctx); err != nil {
			return nil, err
		}
	}
	if w.notes.Setup.Running = false; succeeded {
		w.notes.Setup.Succeeded = setup.key(r.Root)
	}
	return edited, w.writeNotes()
}

func (w *worktree) noteSetupEdits(ctx context.Context) ([]string, error) {
	w.notes.Setup.Edits = map[string]string{}
	others, err := w.secrets(ctx)
	if err != nil {
		return nil, err
	}
	if ranOn := w.notes.Setup.Commit; ranOn != w.notes.Head && ranOn != "" {
		byHand, err := w.repo.Files(ctx, w.notes.Head, ranOn)
		if err != nil {
			return nil, err
		}
		for _, file := range byHand {
			others.add(file)
		}
	}
	found, err := w.changes(ctx, others)
	isSubmodule := func(file string) bool { return isDir(filepath.Join(w.Path, file)) }
	edited := sortedUnion(slices.DeleteFunc(found.changed, isSubmodule), found.unentered)
	for _, file := range edited {
		w.notes.Setup.Edits[strconv.Quote(file)] = digest(filepath.Join(w.Path, file))
	}
	return edited, err
}

// noteSetupOutput walks the tree itself, since git lists neither empty folders
// nor what is inside a submodule.
func (w *worktree) noteSetupOutput(ctx context.Context) error {
	files, err := w.git.Records(ctx, "ls-files", "-z")
	if err != nil {
		return err
	}
	tracked := withFolders(files)
	var output strings.Builder
	err = fs.WalkDir(os.DirFS(w.Path), ".", func(file string, entry fs.DirEntry, unreadable error) error {
		if unreadable == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		if !tracked[file] {
			output.WriteString(file + "\x00")
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	return os.WriteFile(w.file(setupOutputFile), []byte(output.String()), 0o600)
}

// asSetupLeft reports whether a file that differs from the index is setup's doing alone.
func (w *worktree) asSetupLeft(file string) bool {
	left, edited := w.notes.Setup.Edits[strconv.Quote(file)]
	return edited && left == digest(filepath.Join(w.Path, file))
}

// digest stands for the kind and content of a file, or for its absence.
func digest(file string) string {
	info, err := os.Lstat(file)
	if err != nil {
		return ""
	}
	sum := sha256.New()
	target, _ := os.Readlink(file)
	fmt.Fprintln(sum, info.Mode()&(fs.ModeType|0o100), target)
	if info.Mode().IsRegular() {
		if content, err := os.Open(file); err == nil {
			_, _ = io.Copy(sum, content) // a save reports a file that cannot be read
			content.Close()
		}
	}
	return fmt.Sprintf("%.16x", sum.Sum(nil))
}
