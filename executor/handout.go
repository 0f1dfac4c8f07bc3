package executor

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"rouse/model"
)

// Handout is a copy of the file Source or of Path as it is in Commit, or else Text.
type Handout struct{ Name, Source, Commit, Path, Text string }

// Hand adds files to a tree's [model.HandoutFolder], until its next save or
// placement. One that does not exist is left out.
func (r *Repo) Hand(ctx context.Context, t Tree, handouts []Handout) error {
	w, err := r.open(ctx, t)
	if err != nil {
		return err
	}
	defer w.close()
	w.notes.Handouts = append(w.notes.Handouts, path.Join(model.HandoutFolder, ".gitignore"))
	for _, handout := range handouts {
		if !filepath.IsLocal(handout.Name) {
			return model.Errorf(model.InvalidInput, "%q cannot name a file in %s", handout.Name, model.HandoutFolder)
		}
		w.notes.Handouts = append(w.notes.Handouts, path.Join(model.HandoutFolder, handout.Name))
	}
	if err := w.writeNotes(); err != nil {
		return err
	}
	for _, handout := range handouts {
		if err := w.hand(ctx, handout); err != nil {
			return err
		}
	}
	return w.writeHandout(".gitignore", strings.NewReader("*\n"))
}

func (w *worktree) hand(ctx context.Context, handout Handout) error {
	if handout.Source != "" {
		source, err := os.Open(handout.Source)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		defer source.Close()
		return w.writeHandout(handout.Name, source)
	}
	if handout.Path == "" {
		return w.writeHandout(handout.Name, strings.NewReader(handout.Text))
	}
	object := handout.Commit + ":" + handout.Path
	if kind, _ := w.git.Line(ctx, "cat-file", "-t", "--end-of-options", object); kind != "blob" {
		return ctx.Err()
	}
	content, err := w.smudging(w.git).Output(ctx, "cat-file", "--filters", "--end-of-options", object)
	if err != nil {
		return err
	}
	return w.writeHandout(handout.Name, strings.NewReader(content))
}

func (w *worktree) writeHandout(name string, content io.Reader) error {
	name = filepath.Join(w.Path, model.HandoutFolder, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	return fill(file, content)
}

func (w *worktree) removeHandouts() error {
	if !isDir(w.Path) {
		return nil
	}
	return RemoveAll(filepath.Join(w.Path, model.HandoutFolder))
}
