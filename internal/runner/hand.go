package runner

import (
	"context"
	"slices"
	"time"

	"rouse/internal/presence"
	"rouse/model"
)

// whereThePersonLeftOff is the commit for a run by hand. Edits in a tree that is
// still there are carried over; those of one that is gone were saved on its branch.
func (t *task) whereThePersonLeftOff(ctx context.Context) string {
	job, repo := t.job, t.runner.Repo
	tip, err := repo.Tip(ctx, job.Branch)
	if err != nil || !job.OnBranch || tip == "" || slices.Contains(job.Saved, tip) {
		return job.Left
	}
	t.handMessages, _ = repo.Messages(ctx, model.Patch{Base: job.Left, Commit: tip}, time.Unix(0, 0)) // only a nicety
	if job.InPlace && t.hasTree(ctx) {
		return job.Left
	}
	return tip
}

func (t *task) hasTree(ctx context.Context) bool {
	_, err := t.worker.Diff(ctx, treeOf(t.header, t.job), t.job.Left)
	return err == nil
}

func (t *task) awaitPerson(ctx context.Context) (ending model.Ending, _ model.TurnReport, err error) {
	ending.Outcome = model.RunSucceeded
	return ending, model.TurnReport{}, presence.AwaitEnd(ctx, t.runner.Repo.CommonDir, t.job.OperatorID)
}

func (t *task) measureEdits(ctx context.Context, ending *model.Ending) (err error) {
	ending.Edits, err = t.runner.Repo.Files(ctx, t.job.Left, ending.Commit)
	if ending.Edited = len(ending.Edits) > 0; err == nil && t.job.Commit != t.job.Left {
		ending.Edits, err = t.runner.Repo.Files(ctx, t.job.Commit, ending.Commit)
	}
	return err
}
