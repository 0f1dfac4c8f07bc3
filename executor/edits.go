package executor

import (
	"context"
)

// Edits are what someone has done to a branch since rouse left it.
type Edits struct {
	// Tip is empty if there is no such branch.
	Tip   string
	Files []string
}

// EditsOn compares a branch with the commit since.
func (r *Repo) EditsOn(ctx context.Context, branch, since string) (Edits, error) {
	found, err := readObjects(ctx, r.git(), heads+branch+"^{commit}")
	if err != nil {
		return Edits{}, err
	}
	tip := found[0]
	edits := Edits{Tip: tip.id}
	if tip.id == "" || tip.id == since {
		return edits, nil
	}
	edits.Files, err = r.Files(ctx, since, tip.id)
	return edits, err
}
