package runner

import (
	"context"
	"fmt"
	"slices"

	"rouse/executor"
	"rouse/internal/site"
	"rouse/model"
)

func (t *task) tree() executor.Tree {
	return executor.Tree{Path: t.job.Tree, Branch: t.job.Branch, Settings: t.header.Settings.Worktrees}
}

// untilHalted is ctx, cut short when the claim is cancelled.
func (t *task) untilHalted(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(t.halt, cancel)
	return ctx, func() { stop(); cancel() }
}

func (t *task) chore(kind, script string) site.Chore {
	return site.Chore{Name: t.job.RunID + "-" + kind, Script: script, Dir: t.dir(), Env: t.env()}
}

// prepare makes the run's tree ready, or returns why the run cannot start.
func (t *task) prepare(ctx context.Context) (executor.Start, error) {
	switch {
	case t.job.Tree == "":
		return executor.Start{}, nil
	case !t.job.InPlace || !t.Repo.Intact(t.tree()):
		return t.renew(ctx)
	case len(t.job.Bring) > 0:
		return t.Repo.Bring(ctx, t.tree(), t.job.Bring)
	}
	return executor.Start{Commit: t.job.From[0]}, nil
}

func (t *task) renew(ctx context.Context) (executor.Start, error) {
	script := t.header.Settings.Setup
	if script != "" {
		if err := t.Clear(ctx, t.header, t.chore("setup", script).Name); err != nil {
			return executor.Start{}, err
		}
	}
	if err := t.rescue(ctx); err != nil {
		return executor.Start{}, err
	}
	start, err := t.Repo.Fresh(ctx, t.tree(), slices.Concat(t.job.From, t.job.Bring))
	if err != nil {
		return start, fmt.Errorf("making its worktree: %w", err)
	}
	if len(start.Conflicts) > 0 && t.job.Work.Prompt == "" {
		return start, fmt.Errorf("the results that it needs conflict in %s", model.List(start.Conflicts))
	}
	ctx, done := t.untilHalted(ctx)
	defer done()
	setup, err := t.Do(ctx, t.header, t.chore("setup", script))
	if err == nil && !setup.Passed {
		err = setupFailure{setup.Output}
	} else if err == nil && script != "" {
		t.firstSetup.Do(func() { err = t.flagSetupEdits(ctx) })
	}
	return start, err
}

// flagSetupEdits tells the person of files that will pass for every item's work.
func (t *task) flagSetupEdits(ctx context.Context) error {
	after, _ := t.Repo.Base(ctx, t.job.Tree, "") // a tree that cannot be read fails its run anyway
	if len(after.Uncommitted) == 0 {
		return nil
	}
	return t.Change(t.GraphID, func(g *model.Graph) {
		g.Flag("setup changes " + model.List(after.Uncommitted) + ", which every item then commits; commit that change, or list the files in .gitignore")
	})
}

// rescue saves whatever has been left in the leased tree since its last run.
// A tree that cannot be saved is left alone, and the claim takes another.
func (t *task) rescue(ctx context.Context) error {
	failure := t.Repo.Rescue(ctx, t.tree(), model.RescueRef(t.GraphID, t.job.Tree, t.Clock.Now()))
	if failure == nil || ctx.Err() != nil {
		return failure
	}
	if err := t.Store.Update(t.GraphID, func(g *model.Graph) error { return g.LeaseAnother(t.job.ID, failure.Error()) }); err != nil {
		return err
	}
	return t.reread()
}

// save commits what the run left, however it ended, and marks a result that
// cannot be accepted as it is.
func (t *task) save(ctx context.Context, record *model.Record, mayLeaveUnchanged bool) error {
	if t.job.Tree == "" {
		return nil
	}
	saved, err := t.Repo.Save(ctx, t.tree(), executor.SaveRequest{
		Ref: model.RunRef(t.GraphID, t.job.WorkID, t.job.Attempt), Start: t.job.Start, Message: t.job.Work.Subject(),
	})
	record.Commit, record.Flags = saved.Commit, append(record.Flags, saved.Flags...)
	switch {
	case err != nil:
		problem := fmt.Sprintf("its work could not be saved, and stays in %s: %v", t.job.Tree, err)
		if record.Flags = append(record.Flags, problem); record.Outcome == model.RunSucceeded {
			record.Outcome, record.Reason = model.RunFailed, problem
		}
		return t.excuse()
	case record.Outcome != model.RunSucceeded:
	case !t.Repo.Intact(t.tree()):
		record.Review, record.Reason = model.Faulty, "its worktree was deleted while it ran, with any edits that were not committed"
	case len(saved.Markers) > 0:
		record.Review, record.Reason = model.Faulty, "it left conflict markers in "+model.List(saved.Markers)
	case !saved.Changed && !mayLeaveUnchanged:
		record.Review, record.Reason = model.Faulty, "it changed no file, and did not say that none needed changing"
	}
	return nil
}

func (t *task) checkOwnTree(ctx context.Context, record model.Record) (model.Record, error) {
	halted, done := t.untilHalted(ctx)
	defer done()
	checked, err := t.Check(halted, t.header, t.chore("check", t.job.Work.Check))
	record.Evidence, record.EndedAt = checked.Output, 0
	switch {
	case t.halt.Err() != nil:
		record.Outcome = model.RunInterrupted
	case err != nil:
		return record, err
	case !checked.Passed:
		record.Review, record.Reason = model.Faulty, "its check failed: "+model.LastLine(checked.Output)
	}
	return record, nil
}
