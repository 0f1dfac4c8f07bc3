package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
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

type wake struct {
	*Wake
	attempts []*Attempt
}

// ownWakePrefix begins the id of each wake that rouse names itself.
const ownWakePrefix = "graph_wake_"

func (w *wake) awaitsAttempt() bool {
	return w.Status == WakePending || w.Status == WakeRetryableFailed
}

func (w *wake) namedByRouse() bool { return strings.HasPrefix(w.ID, ownWakePrefix) }

// openWake returns the first open wake that matches, if there is one.
func (g *Graph) openWake(matches func(*wake) bool) *wake {
	if i := slices.IndexFunc(g.openWakes, matches); i >= 0 {
		return g.openWakes[i]
	}
	return nil
}

func (g *Graph) newWake(row Wake) *wake {
	row.Seq, row.Status, row.CreatedAt = len(g.wakes)+1, WakePending, g.now
	if row.ID == "" {
		row.ID = NewID(ownWakePrefix, g.header.ID, strconv.Itoa(row.Seq))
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
	text := string(status) + ": " + w.Reason
	if status == WakeRunning {
		text = "sent: the supervisor is idle"
	}
	g.emit(EventWake, "", w.label()+" "+strings.TrimSuffix(text, ": "))
}

func (w *wake) label() string {
	if w.namedByRouse() {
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
	if hold := g.supervisorHold(); hold != nil && hold.Login {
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
	if hold := g.supervisorHold(); hold != nil {
		next.DueAt = max(next.DueAt, hold.Until)
	}
	return next, true
}

// closeWakes ends every open wake of a graph that has closed.
func (g *Graph) closeWakes(closing *Update) {
	// A supervisor that closes the graph in the middle of a delivery has plainly had it.
	heard := closing.Source != "" && closing.Source == g.header.Supervisor.SessionID
	for _, w := range slices.Clone(g.openWakes) {
		g.dismiss(w, heard, "the graph was "+string(g.status()))
	}
}

// dismiss ends a wake. Its running attempt stays open, since the session is
// busy until that turn has ended.
func (g *Graph) dismiss(w *wake, heard bool, reason string) {
	status := WakeSuperseded
	if heard && !w.awaitsAttempt() {
		status, reason = WakeDelivered, ""
	}
	if w.Status == WakeWaitingPermission {
		g.completeAttempt(w.attempts[len(w.attempts)-1], status, reason)
	}
	g.setWake(w, status, reason)
}

// wakeReason says what an open wake waits for, or why a closed one ended.
func (g *Graph) wakeReason(w *wake) string {
	var waits string
	switch {
	case w.Status == WakeExhausted && g.closing == nil:
		waits = g.command("wake retry", w.ID) + " tries again"
	case w.Status.Final():
	case w.Status == WakeRunning:
		waits = "the supervisor's turn has not ended"
	case w.Status == WakeWaitingPermission:
		waits = "the supervisor waits for your answer"
	case w.DueAt == 0 && w.OnAny:
		waits = "held until the next result"
	case w.DueAt == 0:
		waits = "held until an item fails or the graph goes quiet"
	case g.withheld() == "" && g.supervisorHold() != nil:
		waits = g.holdReason(*g.supervisorHold())
	default:
		waits = cmp.Or(g.withheld(), g.sessionReason())
	}
	return strings.Trim(w.Reason+"; "+waits, "; ")
}
