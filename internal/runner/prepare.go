package runner

import (
	"context"
	"errors"
	"path"
	"time"

	"rouse/internal/worker"
	"rouse/model"
	"rouse/model/prompt"
)

// obstacle is a conflict among the changes that a run was to start from.
type obstacle struct{ model.Conflict }

func (obstacle) Error() string { return "the results that it needs conflict" }

// prepare makes the run's tree ready, and says where it is.
func (t *task) prepare(ctx context.Context) (start model.Start, where string, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.halt, cancel)()
	r := t.runner
	request := worker.PrepareRequest{Run: t.id(), Setup: worker.Setup{Settings: t.header.Settings, Env: t.env()}}
	switch {
	case t.job.Purpose == model.ByHand:
		start, request.Commit = *t.job.Prior, t.whereThePersonLeftOff(ctx)
	case t.job.Prior != nil:
		start, request.Commit = *t.job.Prior, t.job.Left
	case t.job.Tree != "":
		if start, err = t.build(ctx); err != nil {
			return start, "", err
		}
		request.Commit = start.Commit
	}
	if err := t.readExhibits(ctx); err != nil {
		return start, "", err
	}
	request.Handouts = append(t.handouts(start), t.exhibitFiles()...)
	prepared, err := t.place(ctx, request)
	if kept, isKept := errors.AsType[*worker.KeptError](err); isKept {
		// The tree is left alone, and the claim takes another.
		if err := r.Store.Update(r.GraphID, func(g *model.Graph) error { return g.LeaseAnother(t.job.ID, kept.Why) }); err != nil {
			return start, "", err
		}
		if err := t.reread(); err != nil {
			return start, "", err
		}
		prepared, err = t.place(ctx, request)
	}
	for _, flag := range prepared.Flags {
		_ = r.Store.Change(r.GraphID, func(g *model.Graph) { g.Flag(flag) }) // if the store has failed, so will the next step
	}
	return start, prepared.Where, err
}

func (t *task) place(ctx context.Context, request worker.PrepareRequest) (worker.Prepared, error) {
	request.Tree, request.Continue = treeOf(t.header, t.job), t.job.InPlace
	request.RescueRef = model.RescueRef(t.header.ID, t.job.Tree, model.At(time.Now()))
	return t.worker.Prepare(ctx, request)
}

// build makes the commit that the run starts at. A conflict with the item's own
// earlier work is left in it, for the run to resolve.
func (t *task) build(ctx context.Context) (start model.Start, err error) {
	apply := func(onto, message string, patches ...model.Patch) (string, *model.Conflict, error) {
		built, err := t.runner.Repo.From(t.header.Checkout).Stack(ctx, onto, []model.Layer{{Patches: patches, Message: message, At: t.job.ClaimedAt}})
		if err != nil || built.Conflict != nil {
			return "", built.Conflict, err
		}
		return built.Commits[0], nil, nil
	}
	var conflict *model.Conflict
	for _, recipe := range t.job.Recipes {
		if start.Base, conflict = recipe.Onto, nil; len(recipe.Patches) > 0 {
			start.Base, conflict, err = apply(recipe.Onto, "The work that "+t.job.WorkID+" builds on", recipe.Patches...)
		}
		if conflict == nil {
			break
		}
	}
	own := t.job.OwnWork
	switch {
	case err != nil:
	case conflict != nil:
		err = obstacle{*conflict}
	case own.Commit == "":
		start.Commit = start.Base
	case own.Base == start.Base:
		start.Commit = own.Commit
	default:
		if start.Commit, conflict, err = apply(start.Base, t.job.Work.Subject(), own); conflict != nil {
			start.Commit, start.Conflicts, start.Own = conflict.Commit, conflict.Files, own.Commit
		}
	}
	return start, err
}

// handouts are the whole logs that a repair is about, and both sides of each
// conflict that has no markers.
func (t *task) handouts(start model.Start) (handouts []worker.Handout) {
	for name, check := range map[string]*model.Check{prompt.FailureLog: t.job.Brief.Failed, prompt.EarlierLog: t.job.Brief.FailedBefore} {
		if check != nil && t.job.Work.Prompt != "" {
			handouts = append(handouts, worker.Handout{Name: name, Log: worker.Run{Dir: t.header.Dir, ID: check.ID}})
		}
	}
	for _, file := range start.Conflicts {
		for side, commit := range sides(start) {
			if file.Kind != "" {
				handouts = append(handouts, worker.Handout{Name: path.Join(side, file.Path), Commit: commit, Path: file.Path})
			}
		}
	}
	return handouts
}

func sides(start model.Start) map[string]string {
	return map[string]string{prompt.MineSide: start.Own, prompt.OtherSide: start.Base}
}

// prepareTries is how often a tree may fail to be made before its item fails.
const prepareTries = 3

// unprepared ends a run whose setup failed, or whose tree cannot be made. A
// fault that may pass leaves the claim live, unless someone waits for its end.
func (t *task) unprepared(cause error) (ending model.Ending, err error) {
	setup, isSetup := errors.AsType[*worker.SetupError](cause)
	_, isObstacle := errors.AsType[obstacle](cause)
	_, willPass := errors.AsType[worker.PassingError](cause)
	passes := willPass || !isSetup && t.runner.Repo.Hindrance(cause) != "" || !isSetup && t.tries < prepareTries
	if isObstacle || errors.Is(cause, worker.ErrUnreachable) || errors.Is(cause, worker.ErrForgotten) || passes && t.halt.Err() == nil {
		return ending, cause
	}
	why := cause.Error()
	if isSetup {
		why, ending.Evidence = why+" (a change to `setup` counts once the plan is run again)", setup.Excerpt
	}
	ending.Outcome, ending.Reason, ending.Summary = model.RunFailed, model.Said(why), failureSummary(why)
	return ending, nil
}
