package fleet

import (
	"context"
	"time"

	"rouse/internal/fleet/wire"
	"rouse/model"
)

// Probe gives the version of an agent's program on a worker.
func (f *Fleet) Probe(ctx context.Context, ref model.WorkerRef, agent model.Agent) (string, error) {
	return invoke(ctx, remote{f, ref}, wire.Probe, agent, nil)
}

// ClockSkew is how far a worker's clock is ahead of this one.
func (f *Fleet) ClockSkew(ctx context.Context, ref model.WorkerRef) (time.Duration, error) {
	now, err := invoke(ctx, remote{f, ref}, wire.Clock, true, nil)
	return time.Until(now.Std()), err
}
