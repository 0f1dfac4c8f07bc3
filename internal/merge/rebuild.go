package merge

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"rouse/executor"
	"rouse/internal/site"
	"rouse/internal/sys/crashpoint"
	"rouse/model"
)

// Finish builds and checks the branch that a request selects, then closes the
// graph. If that branch conflicts or is red, nothing changes.
func (m *Merger) Finish(ctx context.Context, request model.Request, fingerprint string) (update model.Update, err error) {
	err = m.WithBranch(ctx, func(header model.Header) error {
		update, err = m.finish(ctx, header, request, fingerprint, func(g *model.Graph) error { return g.CheckRequest(request) })
		return err
	})
	return update, err
}

func (m *Merger) finishByItself(ctx context.Context, header model.Header) error {
	request, err := site.Read(m.Store, m.graphID, func(g *model.Graph) (model.Request, error) { return g.OwnFinish(), nil })
	if err != nil {
		return err
	}
	revision := -1
	_, err = m.finish(ctx, header, request, "", func(g *model.Graph) error {
		// The plan may grow while its branch is being checked.
		if !g.FinishesByItself() || !sameCheck(header.Settings, g) || revision >= 0 && revision != g.Revision() {
			return model.Errorf(model.RevisionConflict, "the plan has changed")
		}
		revision = g.Revision()
		return nil
	})
	switch model.CodeOf(err) {
	case model.RevisionConflict:
		return nil
	case model.Refused:
		return m.Change(m.graphID, func(g *model.Graph) { g.FailToFinish(err.Error()) })
	}
	return err
}

// finish asks stillWanted both before the branch is built and as the graph closes.
func (m *Merger) finish(ctx context.Context, header model.Header, request model.Request, fingerprint string, stillWanted func(*model.Graph) error) (update model.Update, err error) {
	selection, err := site.Read(m.Store, m.graphID, func(g *model.Graph) (model.Selection, error) {
		if err := stillWanted(g); err != nil {
			return model.Selection{}, err
		}
		return g.Select(request.Finish.WorkIDs)
	})
	if err != nil {
		return update, err
	}
	tip, err := m.rebuild(ctx, header, selection)
	if err != nil {
		return update, err
	}
	request.Finish = new(*request.Finish)
	request.Finish.WorkIDs = selection.WorkIDs
	err = m.Store.Update(m.graphID, func(g *model.Graph) (err error) {
		if err = stillWanted(g); err == nil {
			update, err = g.Finish(request, fingerprint, tip)
		}
		return err
	})
	return update, err
}

// Choose rebuilds a finished plan's branch with the items that a late finish names.
func (m *Merger) Choose(ctx context.Context, finish model.Finish) error {
	return m.WithBranch(ctx, func(header model.Header) error {
		selection, err := site.Read(m.Store, m.graphID, func(g *model.Graph) (model.Selection, error) { return g.SelectChoice(finish.WorkIDs) })
		if err != nil {
			return err
		}
		tip, err := m.rebuild(ctx, header, selection)
		if err != nil {
			return err
		}
		finish.WorkIDs = selection.WorkIDs
		return m.Change(m.graphID, func(g *model.Graph) { g.Choose(finish, tip) })
	})
}

// Drop rebuilds a finished graph's branch without some items and their
// dependents, and those of its successors on top. It returns all that it took out.
func (m *Merger) Drop(ctx context.Context, workIDs []string, successors []*Merger) ([]string, error) {
	return m.drop(ctx, func(g *model.Graph) (model.Removal, error) { return g.SelectDrop(workIDs) }, successors)
}

// drop moves no branch until all have passed, and then the newest first: a drop
// that was cut short can be repeated, and meanwhile cannot land.
func (m *Merger) drop(ctx context.Context, pick func(*model.Graph) (model.Removal, error), successors []*Merger) (dropped []string, err error) {
	err = m.WithBranch(ctx, func(header model.Header) error {
		removal, err := site.Read(m.Store, m.graphID, pick)
		if err != nil {
			return err
		}
		from, tip, err := m.build(ctx, header, removal.Selection, removal.Onto)
		if err == nil && len(successors) > 0 {
			dropped, err = successors[0].drop(ctx, func(g *model.Graph) (model.Removal, error) { return g.FollowDrop(removal, tip) }, successors[1:])
		}
		if err != nil {
			return err
		}
		dropped = slices.Concat(removal.WorkIDs, slices.DeleteFunc(dropped, func(id string) bool { return slices.Contains(removal.WorkIDs, id) }))
		if err := m.move(ctx, header, from, tip); err != nil {
			return err
		}
		return m.Change(m.graphID, func(g *model.Graph) { g.Drop(removal, tip) })
	})
	return dropped, err
}

// rebuild moves the branch to a checked commit that holds just the selection.
func (m *Merger) rebuild(ctx context.Context, header model.Header, selection model.Selection) (model.Tip, error) {
	from, tip, err := m.build(ctx, header, selection, model.Tip{})
	if err != nil {
		return tip, err
	}
	return tip, m.move(ctx, header, from, tip)
}

// build makes and checks that commit, on a new base if onto is one. from is where the branch is.
func (m *Merger) build(ctx context.Context, header model.Header, selection model.Selection, onto model.Tip) (from string, _ model.Tip, err error) {
	base := cmp.Or(onto, model.Tip{Commit: header.Base, Check: model.CheckNone})
	if from, err = m.Repo.Tip(ctx, header.Result.Branch); err != nil {
		return from, base, err
	}
	commit, err := m.Repo.Build(ctx, base.Commit, cmp.Or(from, base.Commit), gitPieces(selection.Keep), gitPieces(selection.Leave))
	if conflict, ok := errors.AsType[*executor.ConflictError](err); ok {
		err = model.Errorf(model.Refused, "%s conflicts with the other results in %s, so %s stays as it was",
			conflict.Name, model.List(conflict.Files), header.Result.Branch)
	}
	// The base by itself is nobody's result, and may well be red.
	if err != nil || commit == base.Commit && len(selection.Keep) == 0 {
		return from, base, err
	}
	tip, err := m.verify(ctx, header, commit)
	return from, tip, err
}

func (m *Merger) move(ctx context.Context, header model.Header, from string, to model.Tip) error {
	defer crashpoint.At("rebuilt")
	return m.Repo.Move(ctx, header.Result.Branch, from, to.Commit)
}

// verify refuses a commit on which the check fails.
func (m *Merger) verify(ctx context.Context, header model.Header, commit string) (model.Tip, error) {
	if check := m.Checker(header, m.Env(header)); check != nil && commit != tested(header) {
		checked, err := check(ctx, commit)
		if err != nil {
			return model.Tip{}, err
		}
		if !checked.Passed {
			return model.Tip{}, model.Errorf(model.Refused, "the check fails on that result (%s), so nothing was changed:\n%s",
				model.ShortCommit(commit), model.Tail(model.Printable(checked.Output), 2000))
		}
	}
	return passed(header, commit), nil
}
