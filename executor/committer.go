package executor

import (
	"context"
	"os"
	"path/filepath"

	"rouse/executor/git"
)

// A committer runs `git commit` in dir, a scratch tree that belongs to a rehearsal.
type committer struct {
	*rehearsal
	dir           string
	top           commit
	files, asUser git.Runner
}

// stage carries along what a hook has edited. If the step changes the same
// file, the hook gets to see that file again.
func (c *committer) stage(ctx context.Context, previous string, s step) error {
	if c.files.Run(ctx, "read-tree", "-m", "-u", previous, s.tree) == nil {
		return nil
	}
	return c.files.Run(ctx, "read-tree", "--reset", "-u", s.tree)
}

// commit does as a person would whose hook has rewritten files: it adds them, and commits again.
func (c *committer) commit(ctx context.Context, s step) error {
	const tries = 4
	offered, err := c.files.Line(ctx, "write-tree")
	if err != nil {
		return err
	}
	before, err := c.modified(ctx)
	if err != nil {
		return err
	}
	for try := 1; ; try++ {
		refusal := c.asUser.Input("\n", s.message).Run(ctx, "commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-")
		left, err := c.addEdits(ctx, before)
		if err != nil {
			return err
		}
		made, err := requireCommits(ctx, c.user(), "HEAD")
		switch {
		case err != nil:
			return err
		case refusal == nil && (left == made[0].tree || try == tries):
			c.top = made[0]
			return nil
		case refusal != nil && (left == offered || try == tries):
			return &HookError{s.refusal(refusal)}
		}
		if offered, err = left, c.moveTo(c.top.id); err != nil {
			return err
		}
	}
}

// modified has the tracked files that differ from the index, with nil for a missing one.
func (c *committer) modified(ctx context.Context) (map[string]os.FileInfo, error) {
	names, err := c.files.Records(ctx, "ls-files", "-z", "--modified")
	found := map[string]os.FileInfo{}
	for _, name := range names {
		if info, _ := os.Lstat(filepath.Join(c.dir, name)); info == nil || !info.IsDir() { // a submodule may lag behind
			found[name] = info
		}
	}
	return found, err
}

// addEdits stages what the hooks have edited, and returns the tree of the index.
// A file that differed before, as one with other line ends than git's does, is no edit.
func (c *committer) addEdits(ctx context.Context, before map[string]os.FileInfo) (string, error) {
	after, err := c.modified(ctx)
	if err != nil {
		return "", err
	}
	var edited []string
	for name, now := range after {
		if was := before[name]; was == nil || now == nil || was.Size() != now.Size() || !was.ModTime().Equal(now.ModTime()) {
			edited = append(edited, name)
		}
	}
	if len(edited) > 0 {
		if err := c.files.Input("\x00", edited...).Run(ctx, "update-index", "-z", "--remove", "--stdin"); err != nil {
			return "", err
		}
	}
	return c.files.Line(ctx, "write-tree")
}
