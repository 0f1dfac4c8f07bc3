package remote

import (
	"context"
	"errors"
	"time"

	"rouse/internal/sys"
	"rouse/internal/worker"
	"rouse/model"
)

// ErrLost means that a worker has been away for too long, or has lost its files.
var ErrLost = errors.New("the worker is lost")

const (
	// tryEvery paces the calls to a worker that the hub takes to be there.
	tryEvery = time.Second
	// haltPatience bounds the wait for a worker when somebody waits for its run to end.
	haltPatience = 15 * time.Second
)

// Errand is work on one worker that can be begun again from the top.
type Errand struct {
	Worker    model.WorkerRef
	LostAfter time.Duration
	// Halt ends when the work is no longer wanted.
	Halt context.Context
	Do   func(context.Context, worker.Worker) error
	// Tell is told of each absence, and of its end with the zero reason.
	Tell func(model.Reason)
}

// Outlast does an errand through any absence of its worker that is not a loss.
func (w *Workers) Outlast(ctx context.Context, e Errand) error {
	opened, err := w.Fleet()
	if err != nil {
		return err
	}
	halted := time.Time{}
	for {
		err := w.try(ctx, opened.Worker(e.Worker), e.Do)
		if errors.Is(err, worker.ErrForgotten) {
			return ErrLost
		} else if !errors.Is(err, worker.ErrUnreachable) {
			return err
		}
		for away := true; away; {
			if halted.IsZero() && e.Halt.Err() != nil {
				halted = time.Now()
			}
			next, seen := w.changed.Next(), w.Seen()
			if w.isLost(e.Worker, e.LostAfter) || !halted.IsZero() && time.Since(halted) > haltPatience {
				return ErrLost
			}
			if known, _ := seen.Find(e.Worker.Name); seen.ConnectedAt != 0 && known.Status == model.WorkerUnreachable || seen.ConnectedAt == 0 && seen.Fault != "" {
				e.Tell(model.Reason{Code: model.OutOfReach, Names: []string{e.Worker.Name}, At: seen.LostAt(e.Worker, e.LostAfter)})
			}
			if w.pause(ctx, next, tryEvery); ctx.Err() != nil {
				return ctx.Err()
			}
			away = !w.isUp(e.Worker)
		}
		e.Tell(model.Reason{})
	}
}

func (w *Workers) try(ctx context.Context, remote worker.Worker, do func(context.Context, worker.Worker) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return do(ctx, insistent{remote})
}

func (w *Workers) isUp(ref model.WorkerRef) bool {
	seen, known := w.Seen().Find(ref.Name)
	return known && seen.Status != model.WorkerUnreachable
}

// AwaitReturn waits, at no cost, until a worker can be reached.
func (w *Workers) AwaitReturn(ctx context.Context, ref model.WorkerRef) (worker.Worker, error) {
	opened, err := w.Fleet()
	if err != nil {
		return nil, err
	}
	for next := w.changed.Next(); !w.isUp(ref); next = w.changed.Next() {
		if err := sys.Await(ctx, next); err != nil {
			return nil, err
		}
	}
	return opened.Worker(ref), nil
}

// insistent repeats a stop that did not arrive, since the wait beside it may never notice the gap.
type insistent struct{ worker.Worker }

func (i insistent) Stop(ctx context.Context, run worker.Run) error {
	err := i.Worker.Stop(ctx, run)
	if errors.Is(err, worker.ErrUnreachable) {
		go func() {
			for sys.Pause(ctx, tryEvery); ctx.Err() == nil && errors.Is(i.Worker.Stop(ctx, run), worker.ErrUnreachable); {
				sys.Pause(ctx, tryEvery)
			}
		}()
	}
	return err
}
