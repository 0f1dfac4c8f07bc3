package host

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"rouse/internal/merge"
	"rouse/internal/runner"
	"rouse/internal/site"
	"rouse/model"
)

// retryAfter spaces out the tries at something that failed outside the graph,
// such as a full disk.
const retryAfter = 5 * time.Second

// driver keeps one graph moving. Each pass claims what may start, then makes
// the goroutines match the rows. It never waits for any of them.
type driver struct {
	*site.Site
	// Merger has the graph's result branch.
	Merger *merge.Merger

	graphID string
	runner  *runner.Runner
	poked   chan struct{}
	meter   meter
	// saidSleepy is set once the person knows that the machine may sleep.
	saidSleepy bool

	workers sync.WaitGroup
	mu      sync.Mutex
	// halts has a way to halt each worker, by claim id or by the name of its duty.
	halts map[string]context.CancelFunc
}

// newDriver makes a driver that does nothing until it is run.
func newDriver(s *site.Site, graphID string) *driver {
	return &driver{
		Site: s, Merger: merge.NewMerger(s, graphID), graphID: graphID, runner: &runner.Runner{Site: s, GraphID: graphID},
		poked: make(chan struct{}, 1), halts: map[string]context.CancelFunc{},
	}
}

// Poke asks for a pass. Pokes during a pass cause one more.
func (d *driver) Poke() {
	select {
	case d.poked <- struct{}{}:
	default:
	}
}

// Run makes a pass at each poke until ctx ends, which leaves the runs going.
func (d *driver) Run(ctx context.Context) {
	defer d.workers.Wait()
	cancelAlarm := func() {}
	for site.Await(ctx, d.poked) == nil {
		cancelAlarm()
		next, err := d.pass(ctx)
		if err != nil && ctx.Err() == nil {
			slog.Error("driving a graph", "graph", d.graphID, "error", err)
			next = d.Clock.Now().Add(retryAfter)
		}
		if next != 0 {
			cancelAlarm = d.Clock.Alarm(next, d.Poke)
		}
	}
	cancelAlarm()
}

// pass returns when the next one is due if nothing else changes.
func (d *driver) pass(ctx context.Context) (next model.Time, err error) {
	var (
		claims        []model.Claim
		toMerge, live bool
		notices       bool
	)
	// A worker that ends between the read and the dispatch must not be started again.
	d.mu.Lock()
	defer d.mu.Unlock()
	err = d.Change(d.graphID, func(g *model.Graph) {
		nextCharge := d.meter.charge(g, d.Clock.Awake())
		next = d.watchDisk(g)
		g.Admit()
		next = model.Sooner(next, g.NextLaunch())
		claims, toMerge, notices = g.LiveClaims(), g.HasMerges(), len(g.Header().Notices) > 0
		live = len(claims) > 0 || toMerge || g.HasReady() && g.NextLaunch() != 0 || len(g.OpenAttempts()) > 0
		if d.meter.running = len(claims) > 0; d.meter.running && nextCharge > 0 {
			next = model.Sooner(next, d.Clock.Now().Add(nextCharge))
		}
		d.Merger.Reconsider(g)
	})
	if err != nil {
		return 0, err
	}
	for _, claim := range claims {
		d.ensure(ctx, claim.ID, claim.Admission == model.Cancelled, func(halt context.Context) error { return d.carry(ctx, halt, claim) })
	}
	if toMerge {
		d.ensure(ctx, "merge", false, func(context.Context) error { return d.Merger.Advance(ctx) })
	}
	if notices {
		d.ensure(ctx, "notify", false, func(context.Context) error { return d.notify(ctx) })
	}
	if live || d.halts["awake"] != nil {
		d.ensure(ctx, "awake", !live, func(halt context.Context) error { return d.keepAwake(ctx, halt) })
	}
	return next, nil
}

// ensure starts the worker with that name unless it is at work, and halts it if asked.
func (d *driver) ensure(ctx context.Context, name string, halted bool, work func(halt context.Context) error) {
	if stop := d.halts[name]; stop != nil {
		if halted {
			stop()
		}
		return
	}
	halt, stop := context.WithCancel(context.Background())
	if d.halts[name] = stop; halted {
		stop()
	}
	d.workers.Go(func() {
		defer stop()
		if err := work(halt); err != nil && ctx.Err() == nil {
			slog.Error("driving a graph", "graph", d.graphID, "worker", name, "error", err)
			d.sleep(ctx, retryAfter)
		}
		d.mu.Lock()
		delete(d.halts, name)
		d.mu.Unlock()
		d.Poke()
	})
}

func (d *driver) carry(ctx, halt context.Context, claim model.Claim) error {
	err := d.runner.Carry(ctx, halt, claim.ID)
	if err != nil && ctx.Err() == nil {
		progress := model.Progress{Holdup: "held up, and will be tried again: " + model.OneLine(err.Error(), 300)}
		_ = d.Change(d.graphID, func(g *model.Graph) { g.Observe(claim.ID, progress) }) // the store may be what failed
	}
	return err
}

// sleep reports whether the time passed before ctx ended.
func (d *driver) sleep(ctx context.Context, duration time.Duration) bool {
	rang := make(chan struct{})
	defer d.Clock.Alarm(d.Clock.Now().Add(duration), func() { close(rang) })()
	return site.Await(ctx, rang) == nil
}
