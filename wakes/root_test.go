package wakes_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"rouse/model"
)

const (
	idle    = model.SessionIdle
	busy    = model.SessionBusy
	waiting = model.SessionWaiting
)

func TestAWakeWaitsForItsOwnSessionToBeIdle(t *testing.T) {
	inWorld(t, func(w *world) {
		other := newWorld(w.T)
		w.schedule("w", 0, 0)
		other.becomes(idle)
		for _, state := range []model.SessionState{waiting, model.SessionGone, model.SessionUnknown, busy} {
			w.becomes(state)
			w.restart()
			w.after(time.Hour)
			w.stands("w", model.WakePending, 0)
		}
		equal(t, "reason", w.wakes()[0].Reason, "waits for the supervisor to be idle")
		w.becomes(idle)
		equal(t, "attempts", w.stands("w", model.WakeDelivered, 1).AttemptCount, 1)
	})
}

func TestAWatchThatLagsLetsNoWakeIntoATurn(t *testing.T) {
	inWorld(t, func(w *world) {
		w.becomes(idle)
		w.report = nil
		w.becomes(busy)
		w.schedule("w", 0, 0)
		w.after(time.Minute)
		w.stands("w", model.WakePending, 0)
		w.becomes(idle)
		w.after(time.Second)
		w.stands("w", model.WakeDelivered, 1)
	})
}

func TestASlowTurnHoldsBackItsOwnSessionAndNoOther(t *testing.T) {
	inWorld(t, func(w *world) {
		over := make(chan struct{})
		w.turn = func(context.Context, model.Delivery) (model.DeliveryResult, error) { <-over; return delivered, nil }
		w.schedule("first", 0, 0)
		w.schedule("second", 0, 0)
		w.becomes(idle, busy, idle, idle)
		w.stands("first", model.WakeRunning, 1)
		equal(t, "reason", w.stands("second", model.WakePending, 1).Reason, "waits for the supervisor to be idle")

		other := newWorld(w.T)
		other.schedule("w", 0, 0)
		other.becomes(idle)
		other.stands("w", model.WakeDelivered, 1)

		close(over)
		synctest.Wait()
		w.stands("second", model.WakeDelivered, 2)
	})
}

func TestFailuresBackOffAcrossRestartsAndThenExhaust(t *testing.T) {
	inWorld(t, func(w *world) {
		w.turn = func(context.Context, model.Delivery) (model.DeliveryResult, error) {
			return model.DeliveryResult{}, fmt.Errorf("boom %d", len(w.deliveries))
		}
		w.schedule("w", 0, time.Minute)
		w.after(time.Minute)
		w.becomes(idle)
		for n, backoff := range []time.Duration{30 * time.Second, time.Minute} {
			w.after(backoff - time.Millisecond)
			w.restart()
			equal(t, "reason", w.stands("w", model.WakeRetryableFailed, n+1).Attempts[n].FailureReason, fmt.Sprint("boom ", n+1))
			w.after(time.Millisecond)
		}
		w.after(time.Hour)
		equal(t, "reason", w.stands("w", model.WakeExhausted, 3).Reason, "boom 3; `rouse wake retry g w` tries again")
		equal(t, "wakes", len(w.wakes()), 1)
	})
}

func TestWaitingOutALimitSpendsNoAttempt(t *testing.T) {
	inWorld(t, func(w *world) {
		limited := model.DeliveryResult{Limited: true, NextAttemptAt: w.Now().Add(5 * time.Hour)}
		w.answers(limited, limited, limited, limited, delivered)
		w.schedule("w", 0, 0)
		w.becomes(idle)
		w.after(2 * time.Hour)
		w.restart()
		equal(t, "attempts", w.stands("w", model.WakeRetryableFailed, 1).AttemptCount, 0)
		w.after(3 * time.Hour)
		w.stands("w", model.WakeRetryableFailed, 2) // a reset in the past is not chased
		w.after(90 * time.Second)
		equal(t, "attempts", w.stands("w", model.WakeDelivered, 5).AttemptCount, 1)
	})
}

func TestAnOverflowGetsOneCompactionAndOnePartialDelivery(t *testing.T) {
	for name, c := range map[string]struct {
		second                  model.DeliveryResult
		noCompact               bool
		compactErr              error
		want                    model.WakeStatus
		deliveries, compactions int
	}{
		"which fits":               {delivered, false, nil, model.WakeDelivered, 2, 1},
		"which overflows too":      {overflow, false, nil, model.WakeExhausted, 2, 1},
		"unless nothing compacts":  {delivered, true, nil, model.WakeExhausted, 1, 0},
		"unless compacting failed": {delivered, false, errors.New("no"), model.WakeExhausted, 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.noCompact, w.compactErr = c.noCompact, c.compactErr
				w.restart()
				w.answers(overflow, c.second)
				w.schedule("w", 0, 0)
				w.becomes(idle)
				w.stands("w", c.want, c.deliveries)
				equal(t, "compactions", w.compactions, c.compactions)
				for i, delivery := range w.deliveries {
					equal(t, "partial", delivery.Partial, i == 1)
				}
			})
		})
	}
}

func TestAParkedWakeWaitsForTheAnswerEvenAtTheLimit(t *testing.T) {
	inWorld(t, func(w *world) {
		w.answers(failed, failed, parked, delivered)
		w.schedule("w", 0, 0)
		w.becomes(idle)
		w.after(time.Hour)
		w.becomes(busy, idle, busy, idle)
		w.stands("w", model.WakeWaitingPermission, 3)

		w.schedule("another", 0, 0)
		w.stands("another", model.WakeDelivered, 4)

		w.becomes(waiting)
		w.restart()
		w.stands("w", model.WakeWaitingPermission, 4)
		w.becomes(busy, idle)
		equal(t, "attempts", w.stands("w", model.WakeDelivered, 5).AttemptCount, 3)
	})
}

func TestAnAnswerThatRacesTheParkingIsNotMissed(t *testing.T) {
	inWorld(t, func(w *world) {
		w.turn = func(context.Context, model.Delivery) (model.DeliveryResult, error) {
			w.turn = nil
			w.signal(waiting)
			w.signal(idle)
			return parked, nil
		}
		w.schedule("w", 0, 0)
		w.becomes(idle)
		w.stands("w", model.WakeDelivered, 2)
	})
}

func TestAfterACrashAnAttemptIsSettledByEvidence(t *testing.T) {
	for arrived, deliveries := range map[bool]int{true: 1, false: 2} {
		inWorld(t, func(w *world) {
			w.turn = hangs
			w.schedule("w", 0, 0)
			w.becomes(idle)
			if w.turn = nil; arrived {
				w.evidence[w.deliveries[0].AttemptID] = delivered
			}
			w.restart()
			w.stands("w", model.WakeDelivered, deliveries)
		})
	}
}

func TestAnOutcomeThatCouldNotBeStoredIsNotDeliveredAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		setErr := func(err error) { w.mu.Lock(); defer w.mu.Unlock(); w.storeErr = err }
		w.turn = func(_ context.Context, delivery model.Delivery) (model.DeliveryResult, error) {
			w.evidence[delivery.AttemptID] = delivered
			setErr(errors.New("the disk is full"))
			return delivered, nil
		}
		w.schedule("w", 0, 0)
		w.becomes(idle)
		w.stands("w", model.WakeRunning, 1)
		setErr(nil)
		w.after(time.Minute)
		w.stands("w", model.WakeDelivered, 1)
	})
}

func TestAScheduledWakeKeepsItsTimeAndRecursFromEachDelivery(t *testing.T) {
	inWorld(t, func(w *world) {
		w.schedule("w", time.Hour, time.Minute)
		w.schedule("w", 0, 0)
		w.becomes(idle)
		w.restart()
		w.after(time.Hour - time.Millisecond)
		equal(t, "attempts", len(w.stands("w", model.WakePending, 0).Attempts), 0)
		w.becomes(busy)
		w.after(time.Hour)
		w.becomes(idle)
		equal(t, "due", w.stands("w#occurrence-1", model.WakePending, 1).DueAt, w.Now().Add(time.Minute))
		w.restart()
		w.after(time.Minute)
		w.stands("w#occurrence-2", model.WakePending, 2)

		w.answers(model.DeliveryResult{Kind: model.WakeSuperseded})
		w.after(time.Hour)
		w.stands("w#occurrence-2", model.WakeSuperseded, 3)
	})
}

func TestANightWithNoChangeCostsNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.do(begin("a"))
		w.do(yield)
		w.becomes(idle)
		calls := w.calls
		w.after(8 * time.Hour)
		equal(t, "calls to the store", w.calls, calls)
		equal(t, "deliveries", len(w.deliveries), 0)
		w.do(end(model.RunSucceeded))
		equal(t, "deliveries", len(w.deliveries), 1)
	})
}

func TestTheCourierStandsByOnlyWhileADueWakeWaitsForATurnToEnd(t *testing.T) {
	inWorld(t, func(w *world) {
		w.schedule("later", time.Hour, 0)
		equal(t, "with nothing due", w.standing, 0)
		w.schedule("w", 0, 0)
		w.becomes(busy)
		equal(t, "with a wake due", w.standing, 1)
		w.becomes(model.SessionGone)
		equal(t, "with the session gone", w.standing, 0)
		w.becomes(busy, idle)
		equal(t, "after the delivery", w.standing, 0)
	})
}
