// Package host is the process that holds the store. It answers [api.Host], and
// gives each graph in use a driver and each session a root. It decides nothing
// itself: requests become steps of a graph, and a commit pokes whoever must act.
package host

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"rouse/boltstore"
	"rouse/executor"
	"rouse/internal/api"
	"rouse/internal/site"
	"rouse/internal/worker"
	"rouse/model"
)

// Envs are the environments that one host passes to the next.
type Envs = site.Envs

// Options configure a host. Engine and Clock default to this machine's.
type Options struct {
	Repo   *executor.Repo
	Envs   Envs
	Engine worker.Engine
	Clock  site.Clock
	// Halting is the graph that this host was started to pause or stop. Nothing
	// in it starts before that command has had time to arrive.
	Halting string
}

const haltingPatience = 5 * time.Second

// Host is the in-process [api.Host].
type Host struct {
	*Reader
	site *site.Site

	// life ends when the host closes, and with it all of tasks.
	life  context.Context
	end   context.CancelFunc
	tasks sync.WaitGroup

	mu      sync.Mutex
	drivers map[string]*driver
	roots   map[string]*root
	lines   map[string]*sync.Mutex
}

var _ api.Host = (*Host)(nil)

// Dir is the folder of a repository's store, socket and lock.
func Dir(repo *executor.Repo) string { return filepath.Join(repo.CommonDir, "rouse") }

func storePath(repo *executor.Repo) string { return filepath.Join(Dir(repo), "control.db") }

// Open takes the repository's store, and takes up whatever the last host left.
func Open(options Options) (*Host, error) {
	s := &site.Site{Repo: options.Repo, Engine: options.Engine, Clock: options.Clock}
	if s.Engine == nil {
		s.Engine = worker.Local{}
	}
	if s.Clock == nil {
		s.Clock = site.SystemClock{}
	}
	s.Inherit(options.Envs)
	h := &Host{site: s, drivers: map[string]*driver{}, roots: map[string]*root{}, lines: map[string]*sync.Mutex{}}
	var err error
	if s.Store, err = boltstore.Open(storePath(s.Repo), boltstore.Options{Now: s.Clock.Now, Changed: h.committed}); err != nil {
		return nil, err
	}
	h.Reader = &Reader{store: s.Store, repo: s.Repo, changed: new(site.Signal)}
	h.life, h.end = context.WithCancel(context.Background())
	open := slices.DeleteFunc(s.Store.Overviews(), func(g model.Overview) bool { return g.Status.Closed() && !g.Live })
	// Nothing is written until every graph that could be is known to be sound.
	for _, graph := range open {
		if _, err := s.Header(graph.GraphID); err != nil {
			_, _ = h.Close()
			return nil, err
		}
	}
	for _, graph := range open {
		if graph.GraphID == options.Halting {
			context.AfterFunc(h.life, s.Clock.Alarm(s.Clock.Now().Add(haltingPatience), func() { h.committed(graph.GraphID) }))
		} else {
			h.committed(graph.GraphID)
		}
	}
	return h, nil
}

// Close lets go of the store and leaves the runs going.
func (h *Host) Close() (Envs, error) {
	h.mu.Lock()
	h.end()
	h.mu.Unlock()
	h.tasks.Wait()
	return h.site.Envs(), h.store.Close()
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

// start runs a task for as long as the host lives. The caller holds mu.
func (h *Host) start(task func()) {
	if h.life.Err() == nil {
		h.tasks.Go(task)
	}
}

func (h *Host) driver(graphID string) *driver {
	h.mu.Lock()
	defer h.mu.Unlock()
	d := h.drivers[graphID]
	if d == nil {
		d = newDriver(h.site, graphID)
		h.drivers[graphID] = d
		h.start(func() { d.Run(h.life) })
	}
	return d
}

// until waits for a graph to come to some state.
func (h *Host) until(ctx context.Context, graphID string, reached func(*model.Graph) bool) error {
	for {
		next := h.changed.Next()
		done, err := site.Read(h.store, graphID, func(g *model.Graph) (bool, error) { return reached(g), nil })
		if done || err != nil {
			return err
		}
		if err := site.Await(ctx, next); err != nil {
			return err
		}
	}
}
