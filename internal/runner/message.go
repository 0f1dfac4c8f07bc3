package runner

import (
	"cmp"
	"context"
	"slices"

	"rouse/model"
)

// styleExamples is how many of the newest subjects an agent is shown.
const styleExamples = 8

// style returns subjects for an agent to write its own like. A run goes on without them.
func (t *task) style(ctx context.Context) []string {
	if !t.job.OwesSubject() {
		return nil
	}
	subjects, _ := t.runner.subjects.of(t.header.Base, func() ([]string, error) { return t.runner.Repo.Subjects(ctx, t.header.Base, styleExamples) })
	return subjects
}

// takeMessage prefers that of the run's own commit to the subject in its answer.
// Of several commits, none speaks for the whole.
func (t *task) takeMessage(ctx context.Context, ending *model.Ending) error {
	own, err := t.runner.Repo.Messages(ctx, model.Patch{Base: t.job.Commit, Commit: ending.Commit}, t.job.BeganAt.Std())
	own = slices.DeleteFunc(append(t.handMessages, own...), func(message string) bool { return message == t.job.Work.Subject() })
	if len(own) == 1 {
		ending.Message = own[0]
	} else if len(own) > 1 {
		ending.Message = cmp.Or(ending.Message, own[0])
	}
	return err
}
