package courier

import (
	"context"
	"errors"

	"rouse/internal/engine"
	"rouse/internal/site"
	"rouse/model"
)

func compaction(header model.Header) engine.Run { return engine.Run{Dir: header.Dir, ID: "compact"} }

func compact(ctx context.Context, s *site.Site, header model.Header, launch engine.Launch) (engine.Ending, error) {
	run := compaction(header)
	if err := s.Engine.Discard(ctx, run); err != nil {
		return engine.Ending{}, err
	}
	launch.Timeout = header.Settings.CheckTimeout
	return engine.Finish(ctx, context.Background(), s.Engine, run, launch, nil)
}

// readyFor returns the header of a delivery's graph, once any compaction that
// an earlier host began for it has ended.
func readyFor(ctx context.Context, s *site.Site, delivery model.Delivery) (model.Header, error) {
	header, err := s.Header(delivery.GraphID)
	if err != nil || !delivery.Partial {
		return header, err
	}
	if _, err = s.Engine.Wait(ctx, compaction(header), nil); errors.Is(err, engine.ErrNeverStarted) {
		return header, nil
	}
	return header, err
}
