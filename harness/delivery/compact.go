package delivery

import (
	"context"
	"errors"

	"rouse/harness"
	"rouse/model"
)

// CompactWhenIdle calls start once the session is idle, and waits for the end
// of the compaction, which the session's log must count as a turn.
func CompactWhenIdle(ctx context.Context, observer harness.Observer, s model.Session, start func() error) error {
	ctx, finish := context.WithCancelCause(ctx)
	defer finish(nil)
	compacted := errors.New("compacted")
	started, turnsBefore := false, 0
	observer.Observe(ctx, s, harness.Sought{}, func(observation harness.Observation) {
		switch {
		case ctx.Err() != nil:
		case started && observation.Turns > turnsBefore && observation.Ending != nil:
			finish(observation.Ending)
		case started && observation.Turns > turnsBefore:
			finish(compacted)
		case observation.State == model.SessionGone || observation.State == model.SessionUnknown:
			finish(errors.New(observation.Why))
		case !started && observation.State == model.SessionIdle:
			started, turnsBefore = true, observation.Turns
			if err := start(); err != nil {
				finish(err)
			}
		}
	})
	if err := context.Cause(ctx); !errors.Is(err, compacted) {
		return err
	}
	return nil
}
