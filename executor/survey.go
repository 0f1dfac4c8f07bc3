package executor

import (
	"context"

	"rouse/executor/git"
)

// Contents returns objects, each named by its id or as COMMIT:PATH. A missing one is empty.
func (r *Repo) Contents(ctx context.Context, names ...string) ([]string, error) {
	contents := make([]string, len(names))
	objects, err := readObjects(ctx, r.git(), names...)
	for i, object := range objects {
		contents[i] = object.content
	}
	return contents, err
}

// HasText reports whether some file of a commit holds a line of text. That may
// be a secret, so it is never an argument.
func (r *Repo) HasText(ctx context.Context, commit, text string) (bool, error) {
	err := r.git().Input("\n", text).Run(ctx, "grep", "--quiet", "--text", "--no-textconv", "--fixed-strings", "-f", "-", commit, "--")
	if git.SaidNo(err) {
		return false, nil
	}
	return err == nil, err
}
