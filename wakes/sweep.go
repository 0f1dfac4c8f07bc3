package wakes

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"rouse/model"
	"rouse/model/prompt"
)

// storeBackoff spaces out the tries at a store that cannot be written.
const storeBackoff = 5 * time.Second

// agenda is the next thing to do for a session: an attempt that is still open,
// or else the wake that is due first.
type agenda struct {
	graphID string
	attempt *model.Attempt
	wake    *model.Wake
}

// sweep does all that can be done now, and returns when to look again, if
// that depends on the clock alone.
func (r *Root) sweep(ctx context.Context) model.Time {
	for ctx.Err() == nil {
		next, err := r.agenda()
		state := r.watched().State
		switch {
		case err != nil:
		case next.attempt != nil:
			err = r.attempt(ctx, next.graphID, next.attempt.ID, func() (model.DeliveryResult, error) {
				return r.Courier.Settle(ctx, next.graphID, *next.attempt)
			})
		case next.wake == nil || state != model.SessionIdle:
			r.standBy(ctx, next.wake != nil && state == model.SessionBusy && next.wake.DueAt <= r.Clock.Now())
			return 0
		case next.wake.DueAt > r.Clock.Now():
			r.standBy(ctx, false)
			return next.wake.DueAt
		case r.Idleness.Look(ctx).State != model.SessionIdle:
			// The watch may read the turn's start and end in one go, and see no change.
			return r.Clock.Now().Add(time.Second)
		case next.wake.Overflow == model.CompactionOwed:
			err = r.compact(ctx, next.graphID, next.wake.ID)
		default:
			err = r.deliver(ctx, next.graphID, *next.wake)
		}
		r.standBy(ctx, false)
		if err != nil && model.CodeOf(err) != model.WakeConflict && ctx.Err() == nil {
			slog.Error("waking a supervisor", "session", r.SessionID, "error", err)
			return r.Clock.Now().Add(storeBackoff)
		}
	}
	return 0
}

// awaitsAnswer reports whether an attempt is to stay parked. One that an earlier
// host parked may have been answered while nobody watched.
func (r *Root) awaitsAnswer(attempt model.Attempt) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	answers, known := r.parked[attempt.ID]
	return attempt.Status == model.WakeWaitingPermission &&
		(known && answers == r.answers || r.status.State == model.SessionWaiting || r.status.State == model.SessionUnknown)
}

func (r *Root) agenda() (next agenda, err error) {
	for _, id := range r.graphIDs() {
		err := r.Store.View(id, func(g *model.Graph) error {
			open := slices.DeleteFunc(g.OpenAttempts(), r.awaitsAnswer)
			wake, due := g.NextWake()
			switch {
			case !r.supervises(g) || g.Closed() && len(open) == 0:
				r.mu.Lock()
				defer r.mu.Unlock()
				delete(r.graphs, id)
			case len(open) > 0:
				next = agenda{graphID: id, attempt: &open[0]}
			case due && next.attempt == nil && (next.wake == nil || wake.DueAt < next.wake.DueAt):
				next = agenda{graphID: id, wake: &wake}
			}
			return nil
		})
		if err != nil && model.CodeOf(err) != model.UnknownGraph { // it has been purged
			return agenda{}, err
		}
	}
	return next, nil
}

func (r *Root) deliver(ctx context.Context, graphID string, wake model.Wake) error {
	var delivery model.Delivery
	err := r.Store.Update(graphID, func(g *model.Graph) (err error) {
		if !r.supervises(g) {
			return model.Errorf(model.WakeConflict, "graph %s has another supervisor", graphID)
		}
		delivery, err = g.BeginAttempt(wake)
		return err
	})
	if err != nil {
		return err
	}
	delivery.Message = prompt.Wake(delivery)
	return r.attempt(ctx, graphID, delivery.AttemptID, func() (model.DeliveryResult, error) {
		return r.Courier.Deliver(ctx, delivery)
	})
}

// attempt sees an open attempt to its end, and stores how it went.
func (r *Root) attempt(ctx context.Context, graphID, attemptID string, carryOut func() (model.DeliveryResult, error)) error {
	answers := r.setInTurn(true)
	defer r.setInTurn(false)
	result, err := carryOut()
	if err != nil {
		if ctx.Err() != nil {
			return err
		}
		result = model.DeliveryResult{Kind: model.WakeRetryableFailed, FailureReason: err.Error()}
	}
	if delete(r.parked, attemptID); result.Kind == model.WakeWaitingPermission {
		r.parked[attemptID] = answers
	}
	return r.Store.Update(graphID, func(g *model.Graph) error {
		return g.CompleteAttempt(attemptID, result, r.Compactor != nil)
	})
}

func (r *Root) compact(ctx context.Context, graphID, wakeID string) error {
	if err := r.Store.Update(graphID, func(g *model.Graph) error { return g.BeginCompaction(wakeID) }); err != nil {
		return err
	}
	r.setInTurn(true)
	defer r.setInTurn(false)
	why := "the session can no longer be compacted"
	if r.Compactor != nil {
		err := r.Compactor.Compact(ctx, graphID)
		if err == nil || ctx.Err() != nil {
			return err
		}
		why = err.Error()
	}
	return r.Store.Update(graphID, func(g *model.Graph) error {
		g.FailCompaction(wakeID, why)
		return nil
	})
}
