package executor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"rouse/executor/git"
	"rouse/model"
)

// A checkoutMove is the step of a landing in which git rewrites the user's
// files, one by one. It is noted first, so that half of it can be taken back.
type checkoutMove struct {
	model.Landing
	way
}

func (r *Repo) moveNote() string { return filepath.Join(r.CommonDir, "rouse", "landing") }

// noteMove returns the note locked, for git to hold while it lives.
func (r *Repo) noteMove(move checkoutMove) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(r.moveNote()), 0o700); err != nil {
		return nil, err
	}
	note, err := os.OpenFile(r.moveNote(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	_ = syscall.Flock(int(note.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) // without locks, nobody waits for git
	_, err = note.WriteString(strings.Join(append([]string{move.Branch, move.From, move.To, move.dir}, move.untouched...), "\x00"))
	if err = errors.Join(err, note.Sync()); err != nil {
		note.Close()
		return nil, err
	}
	return note, nil
}

// undoHalfLanding waits for the git of a killed landing, which may yet finish,
// and takes back its work if it did not.
func (r *Repo) undoHalfLanding(ctx context.Context) error {
	note, err := os.Open(r.moveNote())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer note.Close()
	// The wait is bounded because a daemon started by a hook inherits the lock too.
	if _, err := flock(ctx, note, syscall.LOCK_EX); err != nil {
		return err
	}
	text, err := os.ReadFile(note.Name())
	if err != nil {
		return err
	}
	fields := git.Split(string(text))
	if len(fields) < 5 {
		return os.Remove(note.Name())
	}
	landing := model.Landing{Branch: fields[0], From: fields[1], To: fields[2]}
	return r.undo(context.WithoutCancel(ctx), checkoutMove{landing, way{fields[3], fields[4:]}})
}

// undo restores the files that an unfinished move wrote or removed, and drops
// its note. A file that holds anything else may be the user's work, and stays.
func (r *Repo) undo(ctx context.Context, move checkoutMove) error {
	written, unclear, err := r.leftBy(ctx, move)
	if err != nil {
		return err
	}
	if len(written) > 0 {
		// Once git has the new files in its index, it will remove them too.
		g := git.Plumbing(move.dir).Options("--literal-pathspecs").Input("\x00", written...)
		err = g.Run(ctx, "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", move.To)
		if err == nil {
			err = g.Run(ctx, "restore", "--source="+move.From, "--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul")
		}
		if err != nil {
			return model.Errorf(model.Refused, "a landing was cut short in %s, after it had changed %s; commit none of that. %s",
				move.dir, model.List(written), undoAdvice(ctx, move.dir, err))
		}
	}
	if err := os.Remove(r.moveNote()); err != nil || len(unclear) == 0 {
		return err
	}
	return model.Errorf(model.Refused, "a landing was cut short in %s, and may have half written %s; keep any edits of your own, restore or delete the rest, then land again",
		move.dir, model.List(unclear))
}

// undoAdvice leaves the index's lock to the user, since it may be their own git's.
func undoAdvice(ctx context.Context, dir string, cause error) string {
	index, _ := git.Plumbing(dir).Line(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index")
	if exists(index + ".lock") {
		return "If no git is running there, delete " + index + ".lock and land again, which puts the files right"
	}
	return "Landing again puts the files right, once this is mended: " + cause.Error()
}

// leftBy sorts the files that have changed since a move began. Written ones are
// missing, or just as the landing has them.
func (r *Repo) leftBy(ctx context.Context, move checkoutMove) (written, unclear []string, err error) {
	if tip, err := r.Tip(ctx, move.Branch); err != nil || tip != move.From || !isOn(ctx, move.dir, move.Branch) {
		return nil, nil, err
	}
	files, err := r.survey(ctx, move.dir, move.From, move.To)
	untouched := setOf(move.untouched)
	files = slices.DeleteFunc(files, func(file changedFile) bool { return file.state == "" || !untouched[file.path] })
	if err != nil || len(files) == 0 {
		return nil, nil, err
	}
	differs, err := r.differFrom(ctx, move.dir, move.To)
	for _, file := range files {
		path := filepath.Join(move.dir, file.path)
		if exists(path) && !isDir(path) && (file.deleted || differs[file.path]) {
			unclear = append(unclear, file.path)
		} else {
			written = append(written, file.path)
		}
	}
	return written, unclear, err
}

// differFrom names the files of a checkout that are not as a commit has them.
func (r *Repo) differFrom(ctx context.Context, dir, commit string) (set, error) {
	scratch, err := os.MkdirTemp(filepath.Dir(r.moveNote()), "index-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	g := git.Plumbing(dir).Config("core.splitIndex=false", "core.sparseCheckout=false").Env("GIT_INDEX_FILE=" + filepath.Join(scratch, "index"))
	if err := g.Run(ctx, "read-tree", commit); err != nil {
		return nil, err
	}
	files, err := g.Records(ctx, "ls-files", "-z", "--modified")
	return setOf(files), err
}
