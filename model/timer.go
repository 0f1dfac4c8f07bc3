package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

func (g *Graph) schedule(id string, in, every time.Duration, note string) *wake {
	in = cmp.Or(in, every)
	w := g.newWake(Wake{ID: id, Kind: Scheduled, DueAt: g.now.Add(in), RecurMs: every.Milliseconds(), Note: note})
	g.emit(EventWake, "", w.label().after(Reason{Code: WakeScheduled, Number: float64(in)}))
	return w
}

// scheduleForYield keeps a supervisor to one single and one recurring timer, so
// that yielding the same way each turn does not multiply them.
func (g *Graph) scheduleForYield(yield Yield) *wake {
	recurMs := yield.Every.Milliseconds()
	old := g.openWake(func(w *wake) bool {
		return w.willRing() && w.namedByRouse() && (w.RecurMs > 0) == (recurMs > 0)
	})
	switch {
	case old == nil:
	case recurMs > 0 && old.RecurMs == recurMs:
		old.Note = cmp.Or(yield.Reason, old.Note)
		g.saveWake(old)
		return old
	case old.awaitsAttempt():
		g.takeBackNews(old)
		g.setWake(old, WakeSuperseded, because(TimeWasChanged))
	default:
		old.RecurMs = 0
		g.saveWake(old)
	}
	return g.schedule("", yield.In, yield.Every, yield.Reason)
}

// willRing reports whether an open wake is a timer with a delivery still to come.
func (w *wake) willRing() bool { return w.Kind == Scheduled && w.awaitsAttempt() || w.RecurMs > 0 }

// recur schedules the occurrence that follows a delivered one.
func (g *Graph) recur(w *wake) {
	const occurrence = "#occurrence-"
	base, _, _ := strings.Cut(w.ID, "#")
	_, suffix, _ := strings.Cut(w.ID, occurrence)
	last, _, _ := strings.Cut(suffix, "#")
	n, _ := strconv.Atoi(last) // the first has no number
	g.newWake(Wake{
		ID: base + occurrence + strconv.Itoa(n+1), Kind: Scheduled, DueAt: g.now + Time(w.RecurMs), RecurMs: w.RecurMs, Note: w.Note,
	})
}

// ScheduleWake adds a wake at a time. A known id changes nothing.
func (g *Graph) ScheduleWake(id string, in, every time.Duration, note string) (created bool, err error) {
	if g.wakeByID[id] != nil {
		return false, nil
	}
	if err := cmp.Or(CheckID("the wake's id", id), g.Overview().CheckAddWake()); err != nil {
		return false, err
	}
	switch {
	case strings.Contains(id, "#") || strings.HasPrefix(id, ownWakePrefix):
		return false, Errorf(InvalidInput, "a wake's id may not hold # or begin with %s, which rouse uses for its own", ownWakePrefix)
	case in < 0 || every < 0 || every > 0 && every < time.Millisecond:
		return false, Errorf(InvalidInput, "a wake's delay and period must be positive")
	case Chars(note) > MaxReasonChars:
		return false, Errorf(InvalidInput, "a wake's note is at most %d characters", MaxReasonChars)
	}
	g.schedule(id, in, every, note)
	return true, nil
}

// findWake takes a wake's id or number, and returns its newest occurrence or retry.
func (g *Graph) findWake(id string) (*wake, error) {
	if n, _ := strconv.Atoi(id); g.wakeByID[id] == nil && n >= 1 && n <= len(g.wakes) {
		id = g.wakes[n-1].ID
	}
	for _, w := range slices.Backward(g.wakes) {
		if w.ID == id || strings.HasPrefix(w.ID, id+"#") {
			return w, nil
		}
	}
	return nil, Errorf(InvalidInput, "graph %s has no wake %q; see %s", g.header.ID, id, g.command("wake list"))
}

// CancelWake supersedes an open wake, which ends a recurrence.
func (g *Graph) CancelWake(id string) error {
	w, err := g.findWake(id)
	if err != nil {
		return err
	}
	if err := g.Overview().CheckCancelWake(g.wakeView(w)); err != nil {
		return err
	}
	if w.Kind == ForResults {
		g.markSent()
	} else if w.Status != WakeRunning {
		g.takeBackNews(w) // for a running one, the end of its turn decides
	}
	g.dismiss(w, false, because(WakeCancelled))
	return nil
}

// RetryWake makes a wake due now. An exhausted one is final, so it gets a new
// wake in its place.
func (g *Graph) RetryWake(id string) error {
	w, err := g.findWake(id)
	if err == nil {
		err = g.Overview().CheckRetryWake(g.wakeView(w))
	}
	if err != nil {
		return err
	}
	switch w.Status {
	case WakeExhausted:
		again := Wake{ID: w.ID + "#retry-" + strconv.Itoa(len(g.wakes)+1), Kind: w.Kind, RecurMs: w.RecurMs, Note: w.Note}
		g.hearFromSupervisor()
		if open := g.resultsWake(); open != nil && w.Kind == ForResults {
			g.release(open)
		} else {
			g.release(g.newWake(again))
		}
	case WakeWaitingPermission:
		return g.CompleteAttempt(w.attempts[len(w.attempts)-1].ID, DeliveryResult{Lost: true, why: because(RetriedByHand)}, false)
	default:
		g.release(w)
	}
	return nil
}
