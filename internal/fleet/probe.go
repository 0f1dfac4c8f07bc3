package fleet

import (
	"context"
	"time"

	"rouse/internal/fleet/wire"
	"rouse/model"
)

// Probe gives the version of an agent's program on a worker.
func (f *Fleet) Probe(ctx context.Context, ref model.WorkerRef, agent model.Agent) (string, error) {
	agent, scripts, err := f.agentAbroad(agent)
	if err != nil {
		return "", err
	}
	return invoke(ctx, remote{f, ref}, wire.Probe, wire.Probing{Agent: agent, Scripts: scripts}, nil)
}

// ClockSkew is how far a worker's clock is ahead of this one.
func (f *Fleet) ClockSkew(ctx context.Context, ref model.WorkerRef) (time.Duration, error) {
	now, err := invoke(ctx, remote{f, ref}, wire.Clock, true, nil)
	return time.Until(now.Std()), err
}
