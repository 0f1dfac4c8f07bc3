// Package host is the process that holds the store. It answers [api.Host], and
// gives each graph in use a driver and each session a root. It decides nothing
// itself: requests become steps of a graph, and a commit pokes whoever must act.
package host

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"rouse/boltstore"
	"rouse/executor"
	"rouse/internal/api"
	"rouse/internal/environ"
	"rouse/internal/remote"
	"rouse/internal/sys"
	"rouse/internal/worker"
	"rouse/model"
)

// Options configure a host. Worker and Clock default to this machine's.
type Options struct {
	Repo   *executor.Repo
	Envs   environ.Saved
	Worker worker.Worker
	Clock  Clock
	// Halting is the graph that this host was started to pause or stop. Nothing
	// in it starts before that command has had time to arrive.
	Halting string
	// Dormant answers requests, but starts no run, check, merge or wake.
	Dormant bool
}

const haltingPatience = 5 * time.Second

// Host is the in-process [api.Host].
type Host struct {
	store *boltstore.Store
	repo  *executor.Repo
	// machine runs what stays with the host: supervisors, notices and landings.
	machine *worker.Machine
	worker  worker.Worker
	remote  *remote.Workers
	envs    *environ.Envs
	clock   Clock
	changed *sys.Signal
	jobs    sharedJobs
	// Reader answers from the same store.
	api.Reader

	// life ends when the host closes, and with it all of tasks.
	life  context.Context
	end   context.CancelFunc
	tasks sync.WaitGroup

	mu      sync.Mutex
	drivers map[string]*driver
	roots   map[string]*root
	names   map[string]*sync.Mutex
}

var _ api.Host = (*Host)(nil)

// Open takes the repository's store, and takes up whatever the last host left.
func Open(options Options) (*Host, error) {
	machine := worker.NewMachine(options.Repo)
	h := &Host{
		repo: options.Repo, machine: machine, worker: cmp.Or[worker.Worker](options.Worker, machine), envs: environ.New(options.Envs),
		clock: cmp.Or[Clock](options.Clock, SystemClock{}), changed: new(sys.Signal),
		drivers: map[string]*driver{}, roots: map[string]*root{}, names: map[string]*sync.Mutex{},
	}
	h.remote = remote.New(h.repo, h.changed)
	h.jobs.graphs, h.jobs.poke = map[string]jobUse{}, func(graphID string) { h.driver(graphID).Poke() }
	var err error
	if h.store, err = openStore(h.repo, boltstore.Options{Now: h.clock.Now, Changed: h.committed}); err != nil {
		return nil, err
	}
	h.Reader = &Reader{store: h.store, repo: h.repo, worker: h.worker, remote: h.remote, changed: h.changed}
	if h.life, h.end = context.WithCancel(context.Background()); options.Dormant {
		h.end()
	}
	open := slices.DeleteFunc(h.store.Overviews(), func(g model.Overview) bool { return g.Status.Closed() && !g.Live })
	// Nothing is written until every graph that could be is known to be sound.
	for _, graph := range open {
		if err := h.store.View(graph.GraphID, func(g *model.Graph) error { h.jobs.note(g); return nil }); err != nil {
			_, _ = h.Close()
			return nil, err
		}
	}
	for _, graph := range open {
		if graph.GraphID == options.Halting {
			context.AfterFunc(h.life, h.clock.Alarm(h.clock.Now().Add(haltingPatience), func() { h.committed(graph.GraphID) }))
		} else {
			h.committed(graph.GraphID)
		}
	}
	return h, nil
}

// Close lets go of the store and leaves the runs going.
func (h *Host) Close() (environ.Saved, error) {
	h.mu.Lock()
	h.end()
	h.mu.Unlock()
	h.tasks.Wait()
	h.remote.Close()
	return h.envs.Save(), h.store.Close()
}

// Live reports whether a run, a timer or an open wake needs this host. Once the
// repository has moved, they need another.
func (h *Host) Live() bool {
	return h.repo.CheckPresent() == nil && slices.ContainsFunc(h.store.Overviews(), func(g model.Overview) bool { return g.Live })
}

// Changed is closed at the next change.
func (h *Host) Changed() <-chan struct{} { return h.changed.Next() }

// committed is told of each graph that a transaction changed.
func (h *Host) committed(graphID string) {
	defer h.changed.Raise()
	graph, err := h.store.Overview(graphID)
	if err != nil {
		return // the change was to the sessions
	}
	h.driver(graphID).Poke()
	if graph.Root != "" {
		h.root(graph.Root).Poke(graphID)
	}
}

// start runs a task for as long as the host lives, if it still does. The caller holds mu.
func (h *Host) start(task func()) (started bool) {
	if started = h.life.Err() == nil; started {
		h.tasks.Go(task)
	}
	return started
}

func (h *Host) driver(graphID string) *driver {
	h.mu.Lock()
	defer h.mu.Unlock()
	d := h.drivers[graphID]
	if d == nil {
		d = newDriver(h, graphID)
		h.drivers[graphID] = d
		h.start(func() { d.Run(h.life) })
	}
	return d
}

// until waits for a graph to come to some state.
func (h *Host) until(ctx context.Context, graphID string, reached func(*model.Graph) bool) error {
	for {
		next := h.changed.Next()
		done, err := boltstore.Read(h.store, graphID, func(g *model.Graph) (bool, error) { return reached(g), nil })
		if done || err != nil {
			return err
		}
		if err := sys.Await(ctx, next); err != nil {
			return err
		}
	}
}
