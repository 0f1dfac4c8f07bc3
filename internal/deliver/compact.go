package deliver

import (
	"context"
	"errors"

	"rouse/internal/worker"
	"rouse/model"
)

func compaction(header model.Header) worker.Run { return worker.Run{Dir: header.Dir, ID: "compact"} }

func (c Config) compact(ctx context.Context, header model.Header, launch worker.Launch) (worker.Ending, error) {
	run := compaction(header)
	if err := c.Machine.Discard(ctx, run); err != nil {
		return worker.Ending{}, err
	}
	launch.Timeout = header.Settings.CheckTimeout
	return worker.Finish(ctx, context.Background(), c.Machine, run, launch, nil)
}

// readyFor returns the header of a delivery's graph, once any compaction that
// an earlier host began for it has ended.
func (c Config) readyFor(ctx context.Context, delivery model.Delivery) (model.Header, error) {
	header, err := c.Store.Header(delivery.GraphID)
	if err != nil || !delivery.Partial {
		return header, err
	}
	if _, err = c.Machine.Wait(ctx, compaction(header), nil); errors.Is(err, worker.ErrNeverStarted) {
		return header, nil
	}
	return header, err
}
