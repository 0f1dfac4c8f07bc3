package worker

import (
	"cmp"
	"context"

	"rouse/executor"
	"rouse/model"
)

// Save implements [Worker].
func (m *Machine) Save(ctx context.Context, req SaveRequest) (Saved, error) {
	save := executor.SaveRequest{Ref: req.Ref, Start: req.Start, Base: req.Base, Message: req.Message, Conflicts: req.Conflicts}
	for _, side := range req.Take {
		save.Take = append(save.Take, executor.Side(side))
	}
	saved, err := m.repo.From(req.Checkout).Save(ctx, executor.Tree{Path: m.Path(req.Tree), Branch: req.Branch}, save)
	if err != nil {
		reserve := cmp.Or(req.Reserve, model.DefaultSettings().Worktrees.MinFreeBytes)
		kept := &KeptError{Why: "its work could not be saved, and stays in " + m.Path(req.Tree) + ": " + err.Error()}
		return Saved{}, cmp.Or[error](ctx.Err(), m.repo.CheckPresent(), m.Excuse(err, req.Graph, reserve), kept)
	}
	return Saved(saved), nil
}

// Diff implements [Worker].
func (m *Machine) Diff(ctx context.Context, tree Tree, from string) (string, error) {
	return m.repo.DiffTree(ctx, executor.Tree{Path: m.Path(tree)}, from)
}
