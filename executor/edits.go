package executor

import (
	"context"
	"slices"
	"strings"
)

// Edits are what someone has done to a branch since rouse left it.
type Edits struct {
	// Tip is empty if there is no such branch.
	Tip   string
	Files []string
	// Message is set if the tip is exactly one commit further.
	Message string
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
	if slices.Equal(parseCommit(tip.id, tip.content).parents, []string{since}) {
		_, message, _ := strings.Cut(tip.content, "\n\n")
		edits.Message = tidyMessage(message)
	}
	edits.Files, err = r.Files(ctx, since, tip.id)
	return edits, err
}
