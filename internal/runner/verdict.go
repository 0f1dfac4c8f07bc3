package runner

import (
	"context"

	"rouse/internal/worker"
	"rouse/model"
	"rouse/model/prompt"
)

// readExhibits fills in the diffs that a reviewer or a judge is shown.
func (t *task) readExhibits(ctx context.Context) (err error) {
	for i := range t.job.Exhibits {
		exhibit := &t.job.Exhibits[i]
		if exhibit.Diff, err = t.runner.Repo.Diff(ctx, exhibit.Base, exhibit.Commit); err != nil {
			return err
		}
	}
	return nil
}

func (t *task) exhibitFiles() (handouts []worker.Handout) {
	for n, exhibit := range t.job.Exhibits {
		handouts = append(handouts, worker.Handout{Name: prompt.DiffFile(n), Text: exhibit.Diff})
	}
	return handouts
}

// judgeListing refuses output of which a part was lost, since it would make too few items.
func judgeListing(ended worker.Ending) model.Ending {
	ending := model.Ending{Record: judgeCommand(ended), Listing: ended.Stdout}
	if ended.OK() && ended.Error != "" {
		ending.Outcome, ending.Reason = model.RunFailed, model.Said(ended.Error)
	}
	return ending
}

// noteTree lets the check of an attempt count for the queue too, if it wins.
func (t *task) noteTree(ctx context.Context, ending *model.Ending) error {
	built, err := t.runner.Repo.Stack(ctx, ending.Commit, nil)
	ending.Tree = built.Tree
	return err
}
