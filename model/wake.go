package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Wake is a stored request to bring the supervisor back.
type Wake struct {
	Seq    int        `json:"seq"`
	ID     string     `json:"id"`
	Kind   WakeKind   `json:"kind"`
	Status WakeStatus `json:"status"`
	// DueAt is the earliest time of the next attempt. It is zero while a yield's
	// wake is held for results: for any with OnAny, else for something to judge.
	DueAt   Time   `json:"dueAt,omitempty"`
	OnAny   bool   `json:"onAny,omitempty"`
	RecurMs int64  `json:"recurMs,omitempty"`
	Note    string `json:"note,omitempty"`
	// AttemptCount leaves out attempts that met a provider's limit.
	AttemptCount int      `json:"attemptCount"`
	Overflow     Overflow `json:"overflow,omitempty"`
	// Reason is the last failure, or why the wake was superseded.
	Reason    string `json:"reason,omitempty"`
	CreatedAt Time   `json:"createdAt"`
}

// WakeKind says what raised a wake.
type WakeKind string

// The kinds of wake.
const (
	ForResults WakeKind = "results"
	Scheduled  WakeKind = "scheduled"
	// ForGoal is a managed supervisor's first turn.
	ForGoal  WakeKind = "goal"
	Reminder WakeKind = "reminder"
)

// Overflow is how far a wake is through its one recovery from a full context.
type Overflow string

// The steps of that recovery.
const (
	CompactionOwed Overflow = "compaction-owed"
	// CompactionSpent is stored before the compaction starts, so there is never
	// a second. What remains is one partial delivery.
	CompactionSpent Overflow = "compaction-spent"
)

// Attempt is one try at delivering a wake.
type Attempt struct {
	Seq    int        `json:"seq"`
	ID     string     `json:"attemptId"`
	WakeID string     `json:"wakeId"`
	Status WakeStatus `json:"status"`
	// Through is how many results the attempt's message covers.
	Through       int    `json:"through"`
	Partial       bool   `json:"partial,omitempty"`
	FailureReason string `json:"failureReason,omitempty"`
	Usage         Usage  `json:"usage,omitzero"`
	StartedAt     Time   `json:"startedAt"`
	CompletedAt   Time   `json:"completedAt,omitempty"`
}

type wake struct {
	*Wake
	attempts []*Attempt
}

const (
	wakeBackoff = 30 * time.Second
	occurrence  = "#occurrence-"
)

func (w *wake) awaitsAttempt() bool {
	return w.Status == WakePending || w.Status == WakeRetryableFailed
}

func (g *Graph) newWake(row Wake) *wake {
	row.Seq, row.Status, row.CreatedAt = len(g.wakes)+1, WakePending, g.now
	if row.ID == "" {
		row.ID = NewID("graph_wake_", g.header.ID, strconv.Itoa(row.Seq))
	}
	w := g.addWake(&row)
	g.saveWake(w)
	return w
}

func (g *Graph) addWake(row *Wake) *wake {
	w := &wake{Wake: row}
	g.wakes, g.wakeByID[row.ID] = append(g.wakes, w), w
	if !row.Status.Final() {
		g.openWakes = append(g.openWakes, w)
	}
	return w
}

func (g *Graph) saveWake(w *wake) {
	save(&g.unsaved.Wakes, w.Wake)
	g.changes.note(wakeRow, w.Seq-1)
}

func (g *Graph) setWake(w *wake, status WakeStatus, reason string) {
	w.Status, w.Reason = status, OneLine(reason, 1000)
	g.saveWake(w)
	if status.Final() {
		g.openWakes = without(g.openWakes, w)
	}
	g.emit(EventWake, "", strings.TrimSuffix(w.label()+" "+string(status)+": "+w.Reason, ": "))
}

func (w *wake) label() string {
	if strings.HasPrefix(w.ID, "graph_wake_") {
		return "wake " + strconv.Itoa(w.Seq)
	}
	return "wake " + w.ID
}

// nextWake is the wake that is due first, if any awaits an attempt.
func (g *Graph) nextWake() (next *wake) {
	for _, w := range g.openWakes {
		if w.awaitsAttempt() && w.DueAt != 0 && (next == nil || w.DueAt < next.DueAt) {
			next = w
		}
	}
	return next
}

// withheld says why no wake may be attempted until someone acts.
func (g *Graph) withheld() string {
	agent, cause := g.header.Supervisor.Agent, g.header.Pause.Cause
	if cause == ForBudget || cause != "" && agent != "" {
		return g.pauseReason()
	}
	if hold := g.hold(g.provider(agent)); agent != "" && hold != nil && hold.Login {
		return g.holdReason(*hold)
	}
	return ""
}

// NextWake returns the wake to attempt next, with DueAt saying when.
func (g *Graph) NextWake() (Wake, bool) {
	w := g.nextWake()
	if w == nil || g.withheld() != "" {
		return Wake{}, false
	}
	next := *w.Wake
	if agent := g.header.Supervisor.Agent; agent != "" {
		if hold := g.hold(g.provider(agent)); hold != nil {
			next.DueAt = max(next.DueAt, hold.Until)
		}
	}
	return next, true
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
	if next, ok := g.NextWake(); !ok || next != read || next.DueAt > g.now || next.Overflow == CompactionOwed {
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
	g.setWake(w, WakeRunning, "")
	g.markSent()
	if other := g.resultsWake(); other != nil && other.DueAt != 0 && other.Status == WakePending {
		g.setWake(other, WakeSuperseded, "its news went with "+w.label())
	}
	return Delivery{
		GraphID: g.header.ID, WakeID: w.ID, RootSessionID: g.header.Supervisor.SessionID, AttemptID: attempt.ID,
		SnapshotVersion: strconv.Itoa(g.Revision()) + "." + strconv.Itoa(attempt.Through),
		Partial:         attempt.Partial, Message: g.wakeMessage(w, attempt),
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

func (g *Graph) completeAttempt(attempt *Attempt, status WakeStatus, reason string) {
	attempt.Status, attempt.FailureReason, attempt.CompletedAt = status, OneLine(reason, 1000), g.now
	save(&g.unsaved.Attempts, attempt)
	g.changes.note(wakeRow, g.wakeByID[attempt.WakeID].Seq-1)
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
			g.setWake(w, WakeWaitingPermission, "")
		}
		return nil
	}
	if result.Conversation != "" {
		g.header.Supervisor.Conversation = result.Conversation
		g.saveHeader()
	}
	wasParked := attempt.Status == WakeWaitingPermission
	attempt.Usage = result.Usage
	if result.Kind != WakeDelivered && result.Kind != WakeSuperseded {
		result.Kind, result.FailureReason = WakeRetryableFailed, cmp.Or(result.FailureReason, "the delivery failed")
	}
	g.completeAttempt(attempt, result.Kind, result.FailureReason)
	switch {
	case w.Status.Final():
	case result.Kind == WakeDelivered:
		g.deliver(w, attempt)
	case result.Kind == WakeSuperseded:
		g.setWake(w, WakeSuperseded, result.FailureReason)
	case result.Limited || result.Lost && wasParked:
		w.AttemptCount--
		g.retryAt(w, result, wakeBackoff)
	default:
		g.fail(w, result, canCompact)
	}
	return nil
}

func (g *Graph) deliver(w *wake, attempt *Attempt) {
	g.setWake(w, WakeDelivered, "")
	g.MarkSeen(attempt.Through)
	g.header.Supervisor.Unheard = ""
	g.saveHeader()
	if w.RecurMs == 0 || g.closing != nil {
		return
	}
	base, last, _ := strings.Cut(w.ID, occurrence)
	n, _ := strconv.Atoi(strings.Split(last, "#")[0])
	g.newWake(Wake{
		ID: base + occurrence + strconv.Itoa(n+1), Kind: Scheduled, DueAt: g.now + Time(w.RecurMs), RecurMs: w.RecurMs, Note: w.Note,
	})
}

func (g *Graph) fail(w *wake, result DeliveryResult, canCompact bool) {
	switch {
	case w.AttemptCount >= MaxWakeAttempts, w.Overflow == CompactionSpent && !result.Lost:
		g.exhaust(w, result.FailureReason)
	case result.Overflow && (result.PartialResult || !canCompact):
		g.exhaust(w, result.FailureReason+"; the supervisor's context is full and rouse cannot compact it")
	case result.Overflow:
		w.Overflow, w.DueAt = CompactionOwed, g.now
		g.setWake(w, WakeRetryableFailed, result.FailureReason)
	default:
		g.retryAt(w, result, time.Duration(w.AttemptCount)*wakeBackoff)
	}
}

func (g *Graph) retryAt(w *wake, result DeliveryResult, backoff time.Duration) {
	if result.Lost {
		backoff = 0
	}
	w.DueAt = cmp.Or(max(result.NextAttemptAt, 0), g.now.Add(backoff))
	g.setWake(w, WakeRetryableFailed, result.FailureReason)
}

func (g *Graph) exhaust(w *wake, reason string) {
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
		g.exhaust(w, "the supervisor's context is full and compacting it failed: "+why)
	}
}

// closeWakes ends every open wake of a graph that has closed.
func (g *Graph) closeWakes(closing *Update) {
	// A supervisor that closes the graph in the middle of a delivery has plainly had it.
	heard := closing.Source != "" && closing.Source == g.header.Supervisor.SessionID
	for _, w := range slices.Clone(g.openWakes) {
		g.dismiss(w, heard, "the graph was "+string(g.status()))
	}
}

func (g *Graph) dismiss(w *wake, heard bool, reason string) {
	status, underway := WakeSuperseded, !w.awaitsAttempt()
	if heard && underway {
		status, reason = WakeDelivered, ""
	}
	// A managed turn is a run of rouse's own, which is seen to its end.
	if underway && g.header.Supervisor.Agent == "" {
		g.completeAttempt(w.attempts[len(w.attempts)-1], status, reason)
	}
	g.setWake(w, status, reason)
}
