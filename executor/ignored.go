package executor

import (
	"context"
	"path"
	"slices"

	"rouse/executor/git"
	"rouse/model"
)

// noteUntracked remembers what a setup has left beside the tracked files.
func (w *worktree) noteUntracked(ctx context.Context) error {
	made, err := w.git.Output(ctx, "ls-files", "-z", "--others", "--directory")
	w.notes.Setup.Made = []byte(made)
	return err
}

// flagIgnored is for an item that changed nothing, whose work may be just what
// git ignores. It names those files, other than setup's, includes and caches.
func (s *saving) flagIgnored(ctx context.Context) error {
	args := []string{"ls-files", "-z", "--others"}
	for _, pattern := range s.notes.Keep {
		args = append(args, "--exclude="+pattern)
	}
	files, err := s.git.Records(ctx, args...)
	made := setOf(git.Split(string(s.notes.Setup.Made)))
	files = slices.DeleteFunc(files, func(file string) bool {
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			if made[dir+"/"] {
				return true
			}
		}
		return made[file] || s.secrets[file] || s.asSetupLeft(file)
	})
	if len(files) > 0 {
		s.flag("it changed nothing but %s, which .gitignore keeps out", model.List(files))
	}
	return err
}
