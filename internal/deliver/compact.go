package deliver

import (
	"context"
	"errors"

	"rouse/internal/site"
	"rouse/internal/worker"
	"rouse/model"
)

func compaction(header model.Header) worker.Run { return worker.Run{Dir: header.Dir, ID: "compact"} }

func compact(ctx context.Context, s *site.Site, header model.Header, launch worker.Launch) (worker.Ending, error) {
	run := compaction(header)
	if err := s.Engine.Discard(ctx, run); err != nil {
		return worker.Ending{}, err
	}
	launch.Timeout = header.Settings.CheckTimeout
	return worker.Finish(ctx, context.Background(), s.Engine, run, launch, nil)
}

// readyFor returns the header of a delivery's graph, once any compaction that
// an earlier host began for it has ended.
func readyFor(ctx context.Context, s *site.Site, delivery model.Delivery) (model.Header, error) {
	header, err := s.Header(delivery.GraphID)
	if err != nil || !delivery.Partial {
		return header, err
	}
	if _, err = s.Engine.Wait(ctx, compaction(header), nil); errors.Is(err, worker.ErrNeverStarted) {
		return header, nil
	}
	return header, err
}
