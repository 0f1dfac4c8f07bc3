package wakes

import (
	"context"
	"maps"
	"slices"
	"sync"

	"rouse/model"
)

// Config joins a [Root] to the rest of rouse.
type Config struct {
	SessionID string
	Store     Store
	Clock     Clock
	Idleness  Idleness
	Courier   Courier
	// Compactor is nil if the session cannot be compacted.
	Compactor Compactor
	// Standby, if set, runs while a wake waits only for a turn to end, so that
	// the courier is ready the moment it does.
	Standby func(context.Context)
}

// Root wakes one session for all the graphs that it supervises. It has one
// delivery in flight at most, and no root waits for another.
type Root struct {
	Config
	toSweep, toMirror chan struct{}
	helpers           sync.WaitGroup

	// Only the sweep uses these. parked has, for each attempt that waits for
	// permission, the count of answers at its start.
	parked    map[string]int
	standDown context.CancelFunc

	mu     sync.Mutex
	graphs map[string]bool
	status Status
	// inTurn is set from a delivery to the end of its turn, whatever the log says.
	inTurn bool
	// answers counts the times that the session stopped waiting for the person.
	answers int
}

// NewRoot makes a root that does nothing until it is run.
func NewRoot(config Config) *Root {
	return &Root{
		Config: config, toSweep: make(chan struct{}, 1), toMirror: make(chan struct{}, 1),
		graphs: map[string]bool{}, status: Status{State: model.SessionUnknown}, parked: map[string]int{},
	}
}

// Run does the root's work until ctx ends.
func (r *Root) Run(ctx context.Context) {
	defer r.helpers.Wait()
	r.helpers.Go(func() { r.Idleness.Watch(ctx, r.see) })
	r.helpers.Go(func() {
		for await(ctx, r.toMirror) {
			r.mirror()
		}
	})
	cancelAlarm := func() {}
	for await(ctx, r.toSweep) {
		cancelAlarm()
		if next := r.sweep(ctx); next != 0 {
			cancelAlarm = r.Clock.Alarm(next, func() { signal(r.toSweep) })
		}
	}
	cancelAlarm()
}

// standBy starts or ends the courier's standby.
func (r *Root) standBy(ctx context.Context, wanted bool) {
	switch {
	case wanted && r.standDown == nil && r.Standby != nil:
		ctx, r.standDown = context.WithCancel(ctx)
		r.helpers.Go(func() { r.Standby(ctx) })
	case !wanted && r.standDown != nil:
		r.standDown()
		r.standDown = nil
	}
}

// Poke says that one of the session's graphs has changed.
func (r *Root) Poke(graphID string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.graphs[graphID] {
		r.graphs[graphID] = true
		signal(r.toMirror)
	}
	signal(r.toSweep)
}

// InTurn reports whether a delivery or a compaction is under way.
func (r *Root) InTurn() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.inTurn
}

// watched is what the session counts as doing, as far as the watch has told.
func (r *Root) watched() Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.inTurn && r.status.State == model.SessionIdle {
		return Status{State: model.SessionBusy}
	}
	return r.status
}

func (r *Root) see(status Status) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.status.State == model.SessionWaiting && status.State != model.SessionWaiting {
		r.answers++
	}
	r.status = status
	signal(r.toSweep)
	signal(r.toMirror)
}

// setInTurn returns the count of answers so far.
func (r *Root) setInTurn(inTurn bool) (answers int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inTurn = inTurn
	signal(r.toMirror)
	return r.answers
}

func (r *Root) graphIDs() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(maps.Keys(r.graphs))
}

func (r *Root) supervises(g *model.Graph) bool { return g.Header().Supervisor.SessionID == r.SessionID }

// mirror tells the graphs what the session is doing, so that each wake can say
// what it waits for.
func (r *Root) mirror() {
	status := r.watched()
	for _, id := range r.graphIDs() {
		// A store that fails is reported by the sweep.
		_ = r.Store.Update(id, func(g *model.Graph) error {
			if r.supervises(g) {
				g.SeeSession(status.State, status.Why)
			}
			return nil
		})
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func await(ctx context.Context, c chan struct{}) bool {
	select {
	case <-c:
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
