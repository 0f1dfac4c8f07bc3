// Package tail follows files that other programs write. File system events are
// only a hint to look: what is on disk is the truth.
package tail

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

// statEvery paces the check that stands in for events that never come.
const statEvery = 2 * time.Second

var shared = hub{open: fsnotify.NewWatcher, statEvery: statEvery}

// Changes signals, coalesced, whenever a file (or, for a directory, an entry in
// it) may have changed, until ctx ends. A path and its parents need not exist
// yet, and an empty one is left out. It survives replacement, an overflowing
// event queue, exhausted watch limits and file systems that send no events. The
// watch is in place when it returns. The channel is never closed, and the caller
// may [Signal] changes of its own on it.
func Changes(ctx context.Context, paths ...string) chan struct{} {
	changed := make(chan struct{}, 1)
	for _, path := range paths {
		if path != "" {
			shared.watch(ctx, path, changed)
		}
	}
	return changed
}

// hub shares one watcher among all subscribers, and runs only while it has any.
type hub struct {
	open      func() (*fsnotify.Watcher, error)
	statEvery time.Duration

	mu      sync.Mutex
	watcher *fsnotify.Watcher // nil if the system has none to give
	stop    context.CancelFunc
	// watches holds each subscriber under the place that is watched for it.
	watches map[string]map[*subscriber]bool
}

type subscriber struct {
	path    string
	changed chan struct{}
	place   place
	stamp   stamp
}

func (h *hub) watch(ctx context.Context, path string, changed chan struct{}) {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	s := &subscriber{path: path, changed: changed, stamp: stampOf(path)}
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.watches) == 0 {
		h.start()
	}
	h.aim(s)
	context.AfterFunc(ctx, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.release(s); len(h.watches) == 0 {
			h.stop()
		}
	})
}

func (h *hub) start() {
	ctx, stop := context.WithCancel(context.Background())
	h.stop, h.watches = stop, map[string]map[*subscriber]bool{}
	h.watcher, _ = h.open()
	go h.run(ctx, h.watcher)
}

func (h *hub) run(ctx context.Context, watcher *fsnotify.Watcher) {
	var events chan fsnotify.Event
	lost := make(chan struct{}, 1)
	if watcher != nil {
		defer watcher.Close()
		events = watcher.Events
		// fsnotify can hold its lock while it reports an error, so whoever reads
		// errors must never wait for that lock.
		go func() {
			for range watcher.Errors {
				Signal(lost)
			}
		}()
	}
	ticker := time.NewTicker(h.statEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-events:
			h.dispatch(event)
		case <-lost:
			h.rescan(true)
		case <-ticker.C:
			h.rescan(false)
		}
	}
}

func (h *hub) dispatch(event fsnotify.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	name := filepath.Clean(event.Name)
	parent := filepath.Dir(name)
	for _, s := range slices.AppendSeq(slices.Collect(maps.Keys(h.watches[parent])), maps.Keys(h.watches[name])) {
		onTheWay := strings.HasPrefix(s.place.target+"/", name+"/")
		if onTheWay && event.Op != fsnotify.Write {
			h.aim(s)
		}
		if onTheWay || parent == s.place.target {
			Signal(s.changed)
		}
	}
}

// rescan signals the subscribers whose path has changed, or all of them if
// events were lost. It holds no lock during a stat, which a network can stall.
func (h *hub) rescan(lost bool) {
	h.mu.Lock()
	var all []*subscriber
	for _, subscribers := range h.watches {
		all = slices.AppendSeq(all, maps.Keys(subscribers))
	}
	h.mu.Unlock()
	for _, s := range all {
		now := stampOf(s.path)
		h.mu.Lock()
		if (lost || now != s.stamp) && h.watches[s.place.watched][s] {
			s.stamp = now
			h.aim(s)
			Signal(s.changed)
		}
		h.mu.Unlock()
	}
}

// aim watches the place nearest to the subscriber's path. It looks again after
// each move, since a folder may have appeared before the watch did.
func (h *hub) aim(s *subscriber) {
	for at := placeOf(s.path); ; {
		if at.watched != s.place.watched {
			h.release(s)
		}
		s.place = at
		if h.watches[at.watched] == nil {
			h.watches[at.watched] = map[*subscriber]bool{}
		}
		h.watches[at.watched][s] = true
		if h.watcher != nil {
			_ = h.watcher.Add(at.watched) // past the system's limit, rescan stands in
		}
		if at = placeOf(s.path); at == s.place {
			return
		}
	}
}

func (h *hub) release(s *subscriber) {
	watched := s.place.watched
	delete(h.watches[watched], s)
	if others, known := h.watches[watched]; known && len(others) == 0 {
		delete(h.watches, watched)
		if h.watcher != nil {
			_ = h.watcher.Remove(watched) // it may have gone with its folder
		}
	}
}
