package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"rouse/internal/fleet/hub"
	"rouse/internal/fleet/wire"
	"rouse/internal/sys"
	"rouse/model"
)

// A sighting is what a worker last said, and whether its key is there.
type sighting struct {
	wire.Facts
	present bool
}

// observe follows the workers' keys for as long as it can.
func (f *Fleet) observe(s *session) error {
	var welcoming sync.WaitGroup
	defer welcoming.Wait()
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	s.ctx = ctx
	// A watch on a node that is lost goes silent, whereas a key is either renewed or expires.
	silent := time.AfterFunc(hub.Patience/2, func() {
		if f.expectsNews() {
			cancel()
		}
	})
	defer silent.Stop()
	names, err := s.roster()
	if err != nil {
		return err
	}
	keys, err := s.alive.WatchAll(ctx)
	if err != nil {
		return err
	}
	if err := s.link.Publish(hub.Roll, nil); err != nil {
		return err
	}
	f.list(names)
	for {
		select {
		case entry, open := <-keys.Updates():
			if !open {
				return errSilent
			}
			silent.Reset(wire.AliveFor + wire.Heartbeat)
			if entry == nil { // all that were there have been told of
				f.enter(s)
			} else if f.note(entry) {
				welcoming.Go(func() { s.welcome(entry.Key()) })
			}
		case <-ctx.Done():
			return errSilent
		}
	}
}

var errSilent = errors.New("it does not tell of the workers")

func (f *Fleet) expectsNews() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, seen := range f.workers {
		if seen.present {
			return true
		}
	}
	return f.session == nil
}

// list begins a session's knowledge: these workers exist, and none has been seen.
func (f *Fleet) list(names []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.session = nil
	earlier := f.workers
	f.workers = map[string]*sighting{}
	for _, name := range names {
		f.workers[name] = &sighting{}
		if seen := earlier[name]; seen != nil {
			f.workers[name].Facts = seen.Facts
		}
		f.workers[name].Name = name
	}
}

func (f *Fleet) enter(s *session) {
	f.mu.Lock()
	defer f.mu.Unlock()
	s.beganAt, f.session, f.fault = model.At(time.Now()), s, ""
	f.changed.Raise()
}

// note reports whether a worker has just come.
func (f *Fleet) note(entry jetstream.KeyValueEntry) (came bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := sighting{present: entry.Operation() == jetstream.KeyValuePut}
	was := f.workers[entry.Key()]
	switch {
	case string(entry.Value()) == hub.Revoked:
		delete(f.workers, entry.Key())
		f.changed.Raise()
		return false
	case !now.present && (was == nil || !was.present):
		return false
	case !now.present:
		now.Facts = was.Facts
		now.AbsentSince = model.At(time.Now())
	case json.Unmarshal(entry.Value(), &now.Facts) != nil:
		return false
	default:
		now.Name, now.AbsentSince = entry.Key(), 0
	}
	if was == nil || !reflect.DeepEqual(*was, now) {
		f.workers[entry.Key()] = &now
		f.changed.Raise()
	}
	return now.present && (was == nil || !was.present || was.Connection != now.Connection)
}

// welcome puts a worker on the roster, and tells it of the programs that are wanted.
func (s *session) welcome(name string) {
	s.doubt(name)
	s.mu.Lock()
	programs := slices.Collect(maps.Values(s.queues))
	s.mu.Unlock()
	for _, program := range programs {
		if program != "" {
			_ = s.link.Publish(hub.Bell(name), []byte(program)) // the next session does it again
		}
	}
	_, _ = s.bucket(s.ctx, name) // so does the first transfer
}

// View is what [Fleet.Watch] would report now.
func (f *Fleet) View() (model.Workers, <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	view := model.Workers{Fault: f.fault, All: []model.Worker{}}
	if f.session != nil {
		view.ConnectedAt = f.session.beganAt
	}
	for _, name := range slices.Sorted(maps.Keys(f.workers)) {
		seen := f.workers[name]
		w := seen.Worker
		switch w.Programs = append([]string{}, w.Programs...); {
		case f.session == nil || !seen.present:
			w.Status, w.Load, w.Holdup = model.WorkerUnreachable, 0, ""
		case w.Load >= w.Jobs || w.Holdup != "":
			w.Status = model.WorkerBusy
		default:
			w.Status = model.WorkerReady
		}
		view.All = append(view.All, w)
	}
	return view, f.changed.Next()
}

// Watch implements [worker.Fleet].
func (f *Fleet) Watch(ctx context.Context, report func(model.Workers)) {
	// With many workers, some load changes all the time.
	const reportEvery = 100 * time.Millisecond
	for ctx.Err() == nil {
		view, changed := f.View()
		report(view)
		sys.Pause(ctx, reportEvery)
		_ = sys.Await(ctx, changed)
	}
}

// Survey waits until the hub has told of its workers, or fails with the reason why it cannot.
func (f *Fleet) Survey(ctx context.Context) (model.Workers, error) {
	if err := f.link.Reach(ctx); err != nil {
		return model.Workers{}, err
	}
	limited, cancel := context.WithTimeout(ctx, hub.Patience)
	defer cancel()
	view, changed := f.View()
	for ; view.ConnectedAt == 0; view, changed = f.View() {
		if sys.Await(limited, changed) != nil {
			return view, model.Errorf(model.Unavailable, "%s", view.Fault)
		}
	}
	// On a hub that has just started, the workers first have to answer the roll.
	const rollTakes = 300 * time.Millisecond
	sys.Pause(ctx, rollTakes)
	view, _ = f.View()
	return view, ctx.Err()
}
