// Package remote is the host's use of workers on other machines: it finds one
// for a run, waits out its absences, and says when it is lost.
package remote

import (
	"context"
	"sync"
	"time"

	"rouse/executor"
	"rouse/internal/fleet"
	"rouse/internal/sys"
	"rouse/internal/worker"
	"rouse/model"
)

// Workers reaches the hub when it is first needed, so that a host with no
// remote work pays nothing.
type Workers struct {
	repo *executor.Repo
	// changed is raised with each report of the hub, and so is host.
	changed sys.Signal
	host    *sys.Signal

	mu       sync.Mutex
	fleet    worker.Fleet
	stop     context.CancelFunc
	watching sync.WaitGroup
	seen     *model.Workers
}

// New returns the workers of a repository. changed, if not nil, is raised whenever they change.
func New(repo *executor.Repo, changed *sys.Signal) *Workers {
	return &Workers{repo: repo, host: changed}
}

// Fleet connects in the background. It fails if the person has no hub.
func (w *Workers) Fleet() (worker.Fleet, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.fleet != nil {
		return w.fleet, nil
	}
	opened, err := fleet.Open(w.repo)
	if err != nil {
		return nil, err
	}
	var life context.Context
	life, w.stop = context.WithCancel(context.Background())
	w.fleet, w.seen = opened, new(model.Workers)
	w.watching.Go(func() { opened.Watch(life, w.see) })
	return opened, nil
}

func (w *Workers) see(workers model.Workers) {
	w.mu.Lock()
	w.seen = &workers
	w.mu.Unlock()
	if w.changed.Raise(); w.host != nil {
		w.host.Raise()
	}
}

// Seen is the hub's last report, or nil if nothing has needed the hub.
func (w *Workers) Seen() *model.Workers {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.seen
}

// Close lets go of the hub. Nothing else may be under way.
func (w *Workers) Close() {
	if w.fleet != nil {
		w.stop()
		w.watching.Wait()
		w.fleet.Close()
	}
}

// Vet fails if there is no hub, or if a commit's trees cannot be made on other machines.
func (w *Workers) Vet(ctx context.Context, commit string) error {
	opened, err := w.Fleet()
	if err != nil {
		return err
	}
	return opened.Vet(ctx, commit)
}

// Vacate gives back the room of a run or a check that has ended, if it had any.
func (w *Workers) Vacate(ref model.WorkerRef, run worker.Run) {
	if ref.Name == "" {
		return
	}
	if opened, err := w.Fleet(); err == nil {
		opened.Vacate(ref, run)
	}
}

// connectPatience is how long a command waits for the hub.
const connectPatience = 5 * time.Second

// Reach returns a worker for a call that somebody waits for, or else local if ref names none.
func (w *Workers) Reach(ctx context.Context, ref model.WorkerRef, local worker.Worker) (worker.Worker, error) {
	if ref.Name == "" {
		return local, nil
	}
	opened, err := w.Fleet()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, connectPatience)
	defer cancel()
	for next := w.changed.Next(); w.Seen().ConnectedAt == 0 && sys.Await(ctx, next) == nil; {
		next = w.changed.Next()
	}
	return opened.Worker(ref), nil
}

// pause waits for the hub's next report, but no longer than limit.
func (w *Workers) pause(ctx context.Context, next <-chan struct{}, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	_ = sys.Await(ctx, next)
}
