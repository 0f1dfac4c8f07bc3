package remote

import (
	"context"
	"sync"
	"time"

	"rouse/internal/fleet"
	"rouse/internal/sys"
	"rouse/internal/worker"
	"rouse/model"
)

// Need is what a run or a check asks of a worker.
type Need struct {
	Run    worker.Run
	RunsOn string
	// Agent is nil for a command.
	Agent *model.Agent
	// Home has the conversation, and is waited for until it is lost.
	Home      model.WorkerRef
	LostAfter time.Duration
	// Outdated reports whether the work is now to run elsewhere.
	Outdated func() bool
}

// explainAfter spares the person the waits that pass at once, such as that for the connection.
const explainAfter = 2 * time.Second

// Place waits until a worker has made room. Meanwhile it tells why none has. It
// returns no worker if ctx ends first, or the need is outdated.
func (w *Workers) Place(ctx context.Context, need Need, tell func(model.Reason)) (model.WorkerRef, error) {
	opened, err := w.Fleet()
	if err != nil {
		return model.WorkerRef{}, err
	}
	offer := worker.Offer{Run: need.Run, RunsOn: need.RunsOn}
	if need.Agent != nil {
		offer.Program = fleet.ProgramOf(w.repo, *need.Agent)
	}
	if need.RunsOn == model.OnAny && need.Home.Name != "" {
		homeward := offer
		homeward.RunsOn = need.Home.Name
		if ref, found := w.offer(ctx, opened, homeward, tell, func() bool { return w.isLost(need.Home, need.LostAfter) || need.Outdated() }); found {
			return ref, nil
		}
	}
	ref, _ := w.offer(ctx, opened, offer, tell, need.Outdated)
	return ref, nil
}

func (w *Workers) offer(ctx context.Context, opened worker.Fleet, offer worker.Offer, tell func(model.Reason), hopeless func() bool) (_ model.WorkerRef, found bool) {
	var explaining sync.WaitGroup
	defer explaining.Wait()
	ctx, withdraw := context.WithCancel(ctx)
	defer withdraw()
	explaining.Go(func() {
		defer withdraw()
		var told string
		for began := time.Now(); ctx.Err() == nil && !hopeless(); sys.Pause(ctx, time.Second) {
			if why := w.Seen().WhyNone(offer.RunsOn, offer.Program); time.Since(began) >= explainAfter && model.Fingerprint(why) != told {
				told = model.Fingerprint(why)
				tell(why)
			}
		}
	})
	ref, err := opened.Place(ctx, offer)
	return ref, err == nil
}

func (w *Workers) isLost(ref model.WorkerRef, after time.Duration) bool {
	at := w.Seen().LostAt(ref, after)
	return at != 0 && !at.Std().After(time.Now())
}
