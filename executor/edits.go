package executor

import "context"

// Edits are what someone has done to a branch since rouse left it.
type Edits struct {
	// Tip is empty if there is no such branch.
	Tip   string
	Files []string
}

// EditsOn compares a branch with the commit since.
func (r *Repo) EditsOn(ctx context.Context, branch, since string) (Edits, error) {
	tip, err := r.Tip(ctx, branch)
	if err != nil || tip == "" || tip == since {
		return Edits{Tip: tip}, err
	}
	files, err := r.Files(ctx, since, tip)
	return Edits{Tip: tip, Files: files}, err
}
