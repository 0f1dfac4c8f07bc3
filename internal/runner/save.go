package runner

import (
	"context"
	"errors"
	"fmt"

	"rouse/internal/worker"
	"rouse/model"
	"rouse/model/prompt"
)

// save commits what the run left, however it ended, and marks a result that
// cannot be accepted as it is.
func (t *task) save(ctx context.Context, ending *model.Ending, report model.TurnReport) error {
	job := t.job
	if job.Tree == "" {
		return nil
	}
	request := worker.SaveRequest{
		Tree: treeOf(t.header, job), Ref: job.Ref, Start: job.Commit, Base: job.Base,
		Message: job.Work.Subject(), Conflicts: job.Conflicts, Reserve: t.header.Settings.Worktrees.MinFreeBytes,
	}
	for _, file := range job.Conflicts {
		if side := prompt.Kept(report.Answer, file.Path); side != "" && file.Kind != "" {
			request.Take = append(request.Take, worker.Side{Path: file.Path, Commit: sides(job.Start)[side]})
			ending.Flags = append(ending.Flags, fmt.Sprintf("it settled the conflict in %s (%s) by keeping one side: %s", file.Path, file.Kind, side))
		}
	}
	saved, err := t.worker.Save(ctx, request)
	if job.Advises() {
		ending.Changed, ending.Edits = saved.Changed || saved.Deleted, saved.Files
	} else {
		ending.Changed, ending.Commit, ending.Files, ending.Flags = saved.Changed, saved.Commit, saved.Files, append(ending.Flags, saved.Flags...)
	}
	if kept, isKept := errors.AsType[*worker.KeptError](err); isKept {
		if ending.Flags = append(ending.Flags, kept.Why); ending.Outcome == model.RunSucceeded {
			ending.Outcome, ending.Reason = model.RunFailed, model.Said(kept.Why)
		}
		return nil
	}
	if job.Advises() {
		return err
	}
	if err == nil && job.Work.AttemptAt != "" {
		err = t.noteTree(ctx, ending)
	}
	if err == nil && (saved.Committed || t.handMessages != nil) && job.Repair == 0 {
		err = t.takeMessage(ctx, ending)
	}
	if err == nil && job.Purpose == model.ByHand && !saved.Deleted {
		err = t.measureEdits(ctx, ending)
	}
	fault := func(code model.ReasonCode, files []string) {
		ending.Stage, ending.Reason = model.Faulty, model.Naming(code, files)
	}
	switch {
	case err != nil || ending.Outcome != model.RunSucceeded:
	case saved.Deleted:
		fault(model.TreeWasDeleted, nil)
	case len(saved.Markers) > 0:
		fault(model.LeftMarkers, saved.Markers)
	case len(saved.Untouched) > 0:
		fault(model.LeftConflict, saved.Untouched)
	case !saved.Changed && job.OwesChange() && !report.NoChange:
		fault(model.ChangedNothing, ending.Denied)
	}
	return err
}
