package host

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"rouse/internal/merge"
	"rouse/internal/runner"
	"rouse/internal/sys"
	"rouse/internal/worker"
	"rouse/model"
)

// retryAfter spaces out the tries at something that failed outside the graph,
// such as a full disk.
const retryAfter = 5 * time.Second

// driver keeps one graph moving. Each pass claims what may start, then makes
// the goroutines match the rows. It never waits for any of them.
type driver struct {
	host    *Host
	graphID string
	runner  *runner.Runner
	merger  *merge.Merger
	poked   chan struct{}
	meter   meter
	// saidSleepy is set once the person knows that the machine may sleep.
	saidSleepy bool

	duties sync.WaitGroup
	mu     sync.Mutex
	// halts has a way to halt each duty, by the id of its claim or check, or by
	// its name. failures counts how often each has just failed.
	halts    map[string]context.CancelFunc
	failures map[string]int
}

// newDriver makes a driver that does nothing until it is run.
func newDriver(h *Host, graphID string) *driver {
	d := &driver{
		host: h, graphID: graphID, poked: make(chan struct{}, 1), halts: map[string]context.CancelFunc{}, failures: map[string]int{},
		runner: &runner.Runner{Store: h.store, Repo: h.repo, Worker: h.worker, Remote: h.remote, Envs: h.envs, GraphID: graphID},
		merger: merge.New(merge.Config{Store: h.store, Repo: h.repo, Machine: h.machine, Envs: h.envs, Changed: h.changed, GraphID: graphID}),
	}
	d.runner.Record = d.record
	return d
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
	defer d.duties.Wait()
	cancelAlarm := func() {}
	for sys.Await(ctx, d.poked) == nil {
		cancelAlarm()
		next, err := d.pass(ctx)
		// The driver of a purged graph rests until another takes its name.
		if err != nil && ctx.Err() == nil && model.CodeOf(err) != model.UnknownGraph {
			slog.Error("driving a graph", "graph", d.graphID, "error", err)
			next = d.host.clock.Now().Add(retryAfter)
		}
		if next != 0 {
			cancelAlarm = d.host.clock.Alarm(next, d.Poke)
		}
	}
	cancelAlarm()
}

// pass returns when the next one is due if nothing else changes.
func (d *driver) pass(ctx context.Context) (next model.Time, err error) {
	var (
		claims        []model.Claim
		checks        []model.Check
		lost          []model.Job
		overspent     []worker.Run
		toMerge, live bool
		notices       bool
	)
	lowDisk, err := d.lookAtDisk()
	if err != nil {
		return 0, err
	}
	// A duty that ends between the read and the dispatch must not be started again.
	d.mu.Lock()
	defer d.mu.Unlock()
	err = d.host.store.Change(d.graphID, func(g *model.Graph) {
		nextCharge := d.meter.charge(g, d.host.clock.Awake())
		next = d.watchDisk(g, lowDisk)
		d.host.jobs.admit(g)
		next = model.Sooner(next, g.NextLaunch())
		g.Settle()
		claims, checks, toMerge, notices = g.LiveClaims(), g.LiveChecks(), g.HasMerges(), len(g.Header().Notices) > 0
		live = len(claims)+len(checks) > 0 || toMerge || g.HasReady() && g.NextLaunch() != 0 || len(g.OpenAttempts()) > 0
		if d.meter.running = len(claims) > 0; d.meter.running && nextCharge > 0 {
			next = model.Sooner(next, d.host.clock.Now().Add(nextCharge))
		}
		if lost = g.LostRuns(); g.Overspent() {
			overspent = managedTurns(g)
		}
		if !toMerge {
			g.HoldUpMerges("")
		}
	})
	if err != nil {
		return 0, err
	}
	for _, claim := range claims {
		tries := d.failures[claim.ID] + 1
		d.ensure(ctx, claim.ID, claim.Admission == model.Cancelled, func(halt context.Context) error { return d.carry(ctx, halt, claim, tries) })
	}
	for _, check := range checks {
		d.ensure(ctx, check.ID, check.Cancelled, func(halt context.Context) error { return d.check(ctx, halt, check) })
	}
	for _, job := range lost {
		d.ensure(ctx, "rescue "+job.ID, false, func(context.Context) error { return d.runner.Rescue(ctx, job) })
	}
	for _, turn := range overspent {
		if err := d.host.machine.Stop(ctx, turn); err != nil {
			return 0, err
		}
	}
	if toMerge {
		d.ensure(ctx, "merge", false, func(context.Context) error { return d.merger.Advance(ctx) })
	}
	if notices {
		d.ensure(ctx, "notify", false, func(context.Context) error { return d.notify(ctx) })
	}
	if live || d.halts["awake"] != nil {
		d.ensure(ctx, "awake", !live, func(halt context.Context) error { return d.keepAwake(ctx, halt) })
	}
	return next, nil
}

// record ends a run and claims what may then start, for the cost of one sync.
func (d *driver) record(header model.Header, end func(*model.Graph) error) error {
	lowDisk := d.host.machine.CheckDisk(header.Dir, header.Settings.Worktrees.MinFreeBytes)
	return d.host.store.UpdateThen(d.graphID, end, func(g *model.Graph) {
		// The pass that follows sets the alarms.
		d.meter.charge(g, d.host.clock.Awake())
		d.watchDisk(g, lowDisk)
		d.host.jobs.admit(g)
	})
}

// ensure starts the duty with that name unless it is at work, and halts it if asked.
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
	d.duties.Go(func() {
		defer stop()
		err := work(halt)
		if err != nil && ctx.Err() == nil {
			slog.Error("driving a graph", "graph", d.graphID, "duty", name, "error", err)
			d.sleep(ctx, retryAfter)
		}
		d.mu.Lock()
		delete(d.halts, name)
		if d.failures[name]++; err == nil {
			delete(d.failures, name)
		}
		d.mu.Unlock()
		d.Poke()
	})
}

func (d *driver) carry(ctx, halt context.Context, claim model.Claim, tries int) error {
	err := d.runner.Carry(ctx, halt, claim.ID, tries)
	if err != nil && ctx.Err() == nil {
		progress := model.Progress{Holdup: model.OneLine(err.Error(), 300)}
		_ = d.host.store.Change(d.graphID, func(g *model.Graph) { g.Observe(claim.ID, progress) }) // the store may be what failed
	}
	return err
}

func (d *driver) check(ctx, halt context.Context, check model.Check) error {
	err := d.runner.Check(ctx, halt, check)
	if err != nil && ctx.Err() == nil {
		_ = d.host.store.Change(d.graphID, func(g *model.Graph) { g.HoldUpCheck(check.Seq, model.OneLine(err.Error(), 300)) }) // as above
	}
	return err
}

// sleep reports whether the time passed before ctx ended.
func (d *driver) sleep(ctx context.Context, duration time.Duration) bool {
	rang := make(chan struct{})
	defer d.host.clock.Alarm(d.host.clock.Now().Add(duration), func() { close(rang) })()
	return sys.Await(ctx, rang) == nil
}
