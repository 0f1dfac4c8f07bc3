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
	observer.Observe(ctx, s, harness.Sought{}, func(sight harness.Sight) {
		switch {
		case ctx.Err() != nil:
		case started && sight.Turns > turnsBefore && sight.Ending != nil:
			finish(sight.Ending)
		case started && sight.Turns > turnsBefore:
			finish(compacted)
		case sight.State == model.SessionGone || sight.State == model.SessionUnknown:
			finish(errors.New(sight.Why))
		case !started && sight.State == model.SessionIdle:
			started, turnsBefore = true, sight.Turns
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
