package model

import (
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
	Reason    Reason `json:"reason,omitzero"`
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
	// FromPerson carries what the person has to say, in its note.
	FromPerson WakeKind = "person"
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
	g.touched.note(wakeRow, w.Seq-1)
}

func (g *Graph) setWake(w *wake, status WakeStatus, reason Reason) {
	w.Status, w.Reason = status, reason
	g.saveWake(w)
	if status.Final() {
		g.openWakes = without(g.openWakes, w)
	}
	g.emit(EventWake, "", w.label().after(because(WakeIs).saying(string(status)).after(reason)))
}

func (w *wake) label() Reason {
	if w.namedByRouse() {
		return because(OfWake).numbered(w.Seq)
	}
	return because(OfWake).saying(w.ID)
}

// nextWake is the wake that is due first, if any awaits an attempt.
func (g *Graph) nextWake() (next *wake) {
	for _, w := range g.openWakes {
		if g.asksAboutPlan(w) {
			return w
		}
		if w.awaitsAttempt() && w.DueAt != 0 && (next == nil || w.DueAt < next.DueAt) {
			next = w
		}
	}
	return next
}

// asksAboutPlan reports whether a wake has the person's words on a plan that waits for approval.
func (g *Graph) asksAboutPlan(w *wake) bool {
	return g.header.Pause.Cause == ForApproval && w.Kind == FromPerson && w.awaitsAttempt() && w.DueAt != 0
}

// withheld says why no wake may be attempted until someone acts.
func (g *Graph) withheld() Reason {
	agent, cause := g.header.Supervisor.Agent, g.header.Pause.Cause
	if cause == ForBudget || cause != "" && agent != "" && !slices.ContainsFunc(g.openWakes, g.asksAboutPlan) {
		return g.pauseReason()
	}
	if hold := g.supervisorHold(); hold != nil && hold.Login {
		return hold.reason()
	}
	return Reason{}
}

// NextWake returns the wake to attempt next, with DueAt saying when.
func (g *Graph) NextWake() (Wake, bool) {
	w := g.nextWake()
	if w == nil || !g.withheld().IsZero() {
		return Wake{}, false
	}
	next := *w.Wake
	if hold := g.supervisorHold(); hold != nil {
		next.DueAt = max(next.DueAt, hold.Until)
	}
	return next, true
}

// closeWakes ends every open wake of a graph that has closed.
func (g *Graph) closeWakes(closing *Update, why Reason) {
	// A supervisor that closes the graph in the middle of a delivery has plainly had it.
	heard := closing.Source != "" && closing.Source == g.header.Supervisor.SessionID
	for _, w := range slices.Clone(g.openWakes) {
		g.dismiss(w, heard, why)
	}
}

// dismiss ends a wake. Its running attempt stays open, since the session is
// busy until that turn has ended.
func (g *Graph) dismiss(w *wake, heard bool, reason Reason) {
	status := WakeSuperseded
	if heard && !w.awaitsAttempt() {
		status, reason = WakeDelivered, Reason{}
	}
	if w.Status == WakeWaitingPermission {
		g.completeAttempt(w.attempts[len(w.attempts)-1], status, reason)
	}
	g.setWake(w, status, reason)
}

// wakeReason says what an open wake waits for, or why a closed one ended.
func (g *Graph) wakeReason(w *wake) Reason {
	var waits Reason
	switch {
	case w.Status == WakeExhausted && g.closing == nil:
		return w.Reason.helpedBy(DoRetryWake, w.ID)
	case w.Status.Final():
		return w.Reason
	case w.Status == WakeRunning:
		waits = because(TurnGoesOn)
	case w.Status == WakeWaitingPermission:
		waits = because(SupervisorAsks)
	case w.DueAt == 0 && w.OnAny:
		waits = because(AwaitsResult)
	case w.DueAt == 0:
		waits = because(AwaitsQuiet)
	case g.withheld().IsZero() && g.supervisorHold() != nil:
		waits = g.supervisorHold().reason()
	default:
		waits = g.withheld().or(g.sessionReason())
	}
	if w.Reason.IsZero() {
		return waits
	}
	return Reason{Code: FailedAndWaits, Cause: new(w.Reason), Then: &waits}
}
