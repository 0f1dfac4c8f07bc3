package worker

import (
	"context"

	"rouse/model"
)

// Local is the [Engine] of this machine.
type Local struct{}

// Start implements [Engine].
func (Local) Start(run Run, launch Launch) error { return run.start(launch) }

// Wait implements [Engine].
func (Local) Wait(ctx context.Context, run Run, progress func(model.Progress)) (Ending, error) {
	return run.wait(ctx, progress)
}

// Stop implements [Engine].
func (Local) Stop(run Run) error { return run.runs().Stop(run.ID) }

// Discard implements [Engine].
func (Local) Discard(ctx context.Context, run Run) error { return run.discard(ctx) }
