package result

import (
	"cmp"
	"context"
	"errors"

	"rouse/executor"
	"rouse/executor/crashpoint"
	"rouse/internal/site"
	"rouse/model"
)

// Finish builds and checks the branch that a request selects, then closes the
// graph. If that branch conflicts or is red, nothing changes.
func (k *Keeper) Finish(ctx context.Context, request model.Request, fingerprint string) (update model.Update, err error) {
	err = k.WithBranch(ctx, func(header model.Header) error {
		update, err = k.finish(ctx, header, request, fingerprint, func(g *model.Graph) error { return g.CheckRequest(request) })
		return err
	})
	return update, err
}

func (k *Keeper) finishByItself(ctx context.Context, header model.Header) error {
	request := model.Request{Finish: &model.Finish{Reason: "every item succeeded"}}
	revision := -1
	_, err := k.finish(ctx, header, request, "", func(g *model.Graph) error {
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
		return k.Change(k.graphID, func(g *model.Graph) { g.FailToFinish(err.Error()) })
	}
	return err
}

// finish asks stillWanted both before the branch is built and as the graph closes.
func (k *Keeper) finish(ctx context.Context, header model.Header, request model.Request, fingerprint string, stillWanted func(*model.Graph) error) (update model.Update, err error) {
	selection, err := site.Read(k.Store, k.graphID, func(g *model.Graph) (model.Selection, error) {
		if err := stillWanted(g); err != nil {
			return model.Selection{}, err
		}
		return g.Select(request.Finish.WorkIDs)
	})
	if err != nil {
		return update, err
	}
	tip, err := k.rebuild(ctx, header, selection)
	if err != nil {
		return update, err
	}
	request.Finish = &model.Finish{WorkIDs: selection.WorkIDs, Reason: request.Finish.Reason}
	err = k.Store.Update(k.graphID, func(g *model.Graph) (err error) {
		if err = stillWanted(g); err == nil {
			update, err = g.Finish(request, fingerprint, tip)
		}
		return err
	})
	return update, err
}

// Drop rebuilds a finished graph's branch without some items and their
// dependents, and returns all that it took out.
func (k *Keeper) Drop(ctx context.Context, workIDs []string) (dropped []string, err error) {
	err = k.WithBranch(ctx, func(header model.Header) error {
		selection, err := site.Read(k.Store, k.graphID, func(g *model.Graph) (model.Selection, error) { return g.SelectDrop(workIDs) })
		if err != nil {
			return err
		}
		tip, err := k.rebuild(ctx, header, selection)
		if err != nil {
			return err
		}
		dropped = selection.WorkIDs
		return k.Change(k.graphID, func(g *model.Graph) { g.Drop(dropped, tip) })
	})
	return dropped, err
}

// rebuild moves the branch to a checked commit that holds just the selection.
func (k *Keeper) rebuild(ctx context.Context, header model.Header, selection model.Selection) (model.Tip, error) {
	from, err := k.Repo.Tip(ctx, header.Result.Branch)
	if err != nil {
		return model.Tip{}, err
	}
	commit, err := k.Repo.Build(ctx, header.Base, cmp.Or(from, header.Base), gitPieces(selection.Keep), gitPieces(selection.Leave))
	if conflict, ok := errors.AsType[*executor.ConflictError](err); ok {
		return model.Tip{}, model.Errorf(model.Refused, "%s conflicts with the other results in %s, so the result branch stays as it was",
			conflict.Name, model.List(conflict.Files))
	} else if err != nil {
		return model.Tip{}, err
	}
	// The base by itself is nobody's result, and may well be red.
	tip := model.Tip{Commit: commit, Check: model.CheckNone}
	if commit != header.Base || len(selection.Keep) > 0 {
		if tip, err = k.verify(ctx, header, commit); err != nil {
			return tip, err
		}
	}
	if commit != from {
		err = k.Repo.Move(ctx, header.Result.Branch, from, commit)
	}
	crashpoint.At("rebuilt")
	return tip, err
}

// verify refuses a commit on which the check fails.
func (k *Keeper) verify(ctx context.Context, header model.Header, commit string) (model.Tip, error) {
	if check := k.Checker(header, k.Env(header)); check != nil && commit != tested(header) {
		checked, err := check(ctx, commit)
		if err != nil {
			return model.Tip{}, err
		}
		if !checked.Passed {
			return model.Tip{}, model.Errorf(model.Refused, "the check fails on that result (%.10s), so nothing was changed:\n%s",
				commit, model.Tail(model.Printable(checked.Output), 2000))
		}
	}
	return passed(header, commit), nil
}
