package model

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"time"
)

const wakeBackoff = 30 * time.Second

// Attempt is one try at delivering a wake.
type Attempt struct {
	Seq    int        `json:"seq"`
	ID     string     `json:"attemptId"`
	WakeID string     `json:"wakeId"`
	Status WakeStatus `json:"status"`
	// Through is how many results the attempt's message covers.
	Through       int    `json:"through"`
	Partial       bool   `json:"partial,omitempty"`
	Why           Reason `json:"why,omitzero"`
	FailureReason string `json:"failureReason,omitempty"`
	Usage         Usage  `json:"usage,omitzero"`
	StartedAt     Time   `json:"startedAt"`
	CompletedAt   Time   `json:"completedAt,omitempty"`
}

// OpenAttempts returns the attempts that are running or wait for permission.
func (g *Graph) OpenAttempts() []Attempt {
	attempts := make([]Attempt, len(g.delivering))
	for i, attempt := range g.delivering {
		attempts[i] = *attempt
	}
	return attempts
}

// BeginAttempt starts an attempt at a wake, provided that it still is as the
// caller read it from [Graph.NextWake] and is due.
func (g *Graph) BeginAttempt(read Wake) (Delivery, error) {
	if next, ok := g.NextWake(); !ok || !reflect.DeepEqual(next, read) || next.DueAt > g.now || next.Overflow == CompactionOwed {
		return Delivery{}, Errorf(WakeConflict, "wake %s is not open to an attempt", read.ID)
	}
	w := g.wakeByID[read.ID]
	attempt := &Attempt{
		Seq: g.counts.attempts + 1, ID: NewID("graph_wake_attempt_", g.header.Dir, w.ID, strconv.Itoa(len(w.attempts)+1)),
		WakeID: w.ID, Status: WakeRunning, Through: len(g.results), Partial: w.Overflow == CompactionSpent, StartedAt: g.now,
	}
	g.addAttempt(w, attempt)
	save(&g.unsaved.Attempts, attempt)
	w.AttemptCount++
	g.setWake(w, WakeRunning, Reason{})
	g.markSent()
	for _, other := range slices.Clone(g.openWakes) {
		// A held wake is kept for the results that are still to come.
		if other.Kind == ForResults && other.awaitsAttempt() && (other.DueAt != 0 || g.quiet()) {
			g.setWake(other, WakeSuperseded, because(WentWith).after(w.label()))
		}
	}
	return Delivery{
		GraphID: g.header.ID, WakeID: w.ID, RootSessionID: g.header.Supervisor.SessionID, AttemptID: attempt.ID,
		SnapshotVersion: strconv.Itoa(g.Revision()) + "." + strconv.Itoa(attempt.Through),
		Partial:         attempt.Partial, News: g.news(w),
	}, nil
}

func (g *Graph) addAttempt(w *wake, attempt *Attempt) {
	g.counts.attempts++
	w.attempts, g.delivering = append(w.attempts, attempt), append(g.delivering, attempt)
	g.attemptByID[attempt.ID] = attempt
}

func (g *Graph) endAttempt(attempt *Attempt) {
	g.delivering = without(g.delivering, attempt)
	g.spent = g.spent.Plus(attempt.Usage)
	if attempt.Status == WakeDelivered {
		g.turns++
	}
}

func (g *Graph) completeAttempt(attempt *Attempt, status WakeStatus, reason Reason) {
	attempt.Status, attempt.Why, attempt.CompletedAt = status, reason, g.now
	save(&g.unsaved.Attempts, attempt)
	g.touched.note(wakeRow, g.wakeByID[attempt.WakeID].Seq-1)
	g.endAttempt(attempt)
}

// CompleteAttempt records how an open attempt ended. A final wake stays as it is.
func (g *Graph) CompleteAttempt(attemptID string, result DeliveryResult, canCompact bool) error {
	attempt := g.attemptByID[attemptID]
	if attempt == nil || attempt.CompletedAt != 0 {
		return Errorf(WakeConflict, "attempt %s is not open", attemptID)
	}
	w := g.wakeByID[attempt.WakeID]
	if result.Kind == WakeWaitingPermission && !w.Status.Final() {
		if attempt.Status != WakeWaitingPermission {
			attempt.Status = WakeWaitingPermission
			save(&g.unsaved.Attempts, attempt)
			g.setWake(w, WakeWaitingPermission, Reason{})
		}
		return nil
	}
	g.noteTurn(result)
	wasParked := attempt.Status == WakeWaitingPermission
	attempt.Usage, result.Limited = cmp.Or(result.Usage, attempt.Usage), result.Limited || g.providerIsAt(result.Fault)
	if agent := g.header.Supervisor.Agent; agent != "" && result.Kind == WakeDelivered {
		g.notePricing(agent, attempt.Usage)
	}
	result.why = result.why.or(Said(OneLine(result.FailureReason, 1000)))
	if result.Kind != WakeDelivered && result.Kind != WakeSuperseded {
		result.Kind, result.why = WakeRetryableFailed, result.why.or(result.failure())
	}
	g.completeAttempt(attempt, result.Kind, result.why)
	switch {
	case w.Status.Final() && result.Kind == WakeDelivered:
		g.markSeen(attempt.Through)
	case w.Status.Final():
		g.takeBackNews(w)
	case result.Kind == WakeDelivered:
		g.deliver(w, attempt)
	case result.Kind == WakeSuperseded:
		g.setWake(w, WakeSuperseded, result.why)
	case result.Limited || result.Lost && wasParked:
		w.AttemptCount--
		if result.NextAttemptAt <= g.now {
			result.NextAttemptAt = 0 // with no attempt spent, only the backoff bounds the retries
		}
		g.retryAt(w, result, wakeBackoff)
	default:
		g.fail(w, result, canCompact)
	}
	return nil
}

func (r DeliveryResult) failure() Reason {
	switch {
	case r.Overflow:
		return because(ContextFull)
	case r.Limited:
		return because(SupervisorLimit)
	}
	return because(DeliveryFailed)
}

func (g *Graph) deliver(w *wake, attempt *Attempt) {
	g.setWake(w, WakeDelivered, Reason{})
	g.markSeen(attempt.Through)
	g.hearFromSupervisor()
	// A turn that began after a limit's reset proves that it has lifted.
	if hold := g.supervisorHold(); hold != nil && !hold.Login && attempt.StartedAt >= hold.Until {
		lifted := *hold
		g.LiftHolds(func(h Hold) bool { return h == lifted })
	}
	if w.RecurMs > 0 {
		g.recur(w)
	}
}

func (g *Graph) fail(w *wake, result DeliveryResult, canCompact bool) {
	switch {
	case w.AttemptCount >= MaxWakeAttempts, w.Overflow == CompactionSpent && !result.Lost:
		g.exhaust(w, result.why)
	case result.Overflow && (result.PartialResult || !canCompact):
		g.exhaust(w, because(CannotCompact).after(result.why))
	case result.Overflow:
		w.Overflow, w.DueAt = CompactionOwed, g.now
		g.setWake(w, WakeRetryableFailed, result.why)
	default:
		g.retryAt(w, result, time.Duration(w.AttemptCount)*wakeBackoff)
	}
}

func (g *Graph) retryAt(w *wake, result DeliveryResult, backoff time.Duration) {
	if result.Lost {
		backoff = 0
	}
	w.DueAt = cmp.Or(max(result.NextAttemptAt, 0), g.now.Add(backoff))
	g.setWake(w, WakeRetryableFailed, result.why)
}

func (g *Graph) exhaust(w *wake, reason Reason) {
	g.setWake(w, WakeExhausted, reason)
	g.header.Supervisor.Unheard = w.ID
	g.saveHeader()
}

// BeginCompaction spends the one compaction that a wake is owed.
func (g *Graph) BeginCompaction(wakeID string) error {
	w := g.wakeByID[wakeID]
	if w == nil || !w.awaitsAttempt() || w.Overflow != CompactionOwed {
		return Errorf(WakeConflict, "wake %s is owed no compaction", wakeID)
	}
	w.Overflow = CompactionSpent
	g.saveWake(w)
	return nil
}

// FailCompaction exhausts the wake for which a compaction failed.
func (g *Graph) FailCompaction(wakeID, why string) {
	if w := g.wakeByID[wakeID]; w != nil && w.awaitsAttempt() {
		g.exhaust(w, because(CompactionFailed).saying(OneLine(why, 1000)))
	}
}
