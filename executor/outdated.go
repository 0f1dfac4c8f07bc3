package executor

import (
	"context"
	"os"
	"path"
	"slices"

	"rouse/model"
)

func isAttributes(file string) bool { return path.Base(file) == ".gitattributes" }

// removeOutdated removes the files that a new checkout of c may write in another
// form, such as with other line ends. git would leave each whose object is the
// same. If there are none, changes are all that differs from the tree's last commit.
func (w *worktree) removeOutdated(ctx context.Context, c commit) (changes []fileChange, removed bool, err error) {
	var folders []string
	changes, err = w.repo.compare(ctx, "--no-renames", model.Patch{Base: w.notes.Head, Commit: c.id})
	if err != nil || w.notes.SkipLFS != w.Settings.SkipLFS {
		folders = []string{"."}
	}
	for _, change := range changes {
		if isAttributes(change.path) {
			folders = append(folders, path.Dir(change.path))
		}
	}
	if len(folders) == 0 {
		return changes, false, nil
	}
	files, err := w.git.Records(ctx, "ls-files", "-z")
	w.removeFiles(slices.DeleteFunc(files, func(file string) bool {
		return !slices.ContainsFunc(folders, func(folder string) bool { return isWithin(file, folder) })
	}))
	return nil, true, err
}

// removeFiles passes over those that are missing or cannot be removed.
func (w *worktree) removeFiles(files []string) {
	if tree, err := os.OpenRoot(w.Path); err == nil {
		defer tree.Close()
		for _, file := range files {
			_ = tree.Remove(file)
		}
	}
}
