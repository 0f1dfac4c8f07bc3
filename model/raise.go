package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// quiet reports whether no result is on its way.
func (g *Graph) quiet() bool { return len(g.live) == 0 && len(g.merging) == 0 && !g.HasReady() }

// resultsWake is the one wake that new results join, if there is one.
func (g *Graph) resultsWake() *wake {
	if i := slices.IndexFunc(g.openWakes, func(w *wake) bool { return w.Kind == ForResults && w.awaitsAttempt() }); i >= 0 {
		return g.openWakes[i]
	}
	return nil
}

// told counts the results that the supervisor has seen or been sent.
func (g *Graph) told() int { return max(g.header.Supervisor.Seen, g.header.Supervisor.Sent) }

// Results counts the results so far.
func (g *Graph) Results() int { return len(g.results) }

// MarkSeen records that the supervisor knows of the first n results.
func (g *Graph) MarkSeen(n int) {
	if n > g.header.Supervisor.Seen {
		g.header.Supervisor.Seen = n
		g.saveHeader()
	}
}

func (g *Graph) markSent() {
	g.header.Supervisor.Sent = len(g.results)
	g.saveHeader()
}

// raiseWake makes a wake due when the supervisor has something to judge. It is
// part of the step that stored the result, so no crash can come between them.
func (g *Graph) raiseWake() {
	supervisor := &g.header.Supervisor
	if supervisor.SessionID == "" || g.closing != nil {
		return
	}
	quiet, unseen := g.quiet(), len(g.results) > g.told()
	toJudge := g.lastFailure > g.told() || unseen && quiet
	switch w := g.resultsWake(); {
	case w == nil && toJudge:
		g.release(g.newWake(Wake{Kind: ForResults}))
	case w != nil && w.DueAt == 0 && (toJudge || quiet || w.OnAny && unseen):
		g.release(w)
	case supervisor.Agent != "" && quiet && len(g.openWakes)+len(g.delivering) == 0 &&
		supervisor.Unheard == "" && supervisor.Reminders < MaxReminders:
		supervisor.Reminders++
		g.saveHeader()
		g.release(g.newWake(Wake{Kind: Reminder}))
	}
}

func (g *Graph) release(w *wake) {
	w.DueAt = g.now
	g.saveWake(w)
	g.emit(EventWake, "", w.label()+" raised: "+g.wakeReason(w))
}

// Yield is a supervisor's request to be woken.
type Yield struct {
	// OnAny asks for a wake at the next result, not only when there is something to judge.
	OnAny bool `json:"onAny,omitempty"`
	// In and Every ask for a scheduled wake as well.
	In     time.Duration `json:"in,omitempty"`
	Every  time.Duration `json:"every,omitempty"`
	Reason string        `json:"reason,omitempty"`
}

// Yielded is the answer to a yield.
type Yielded struct {
	GraphID          string `json:"graphId"`
	DeliveredOnIdle  bool   `json:"deliveredOnIdle"`
	WakeID           string `json:"wakeId"`
	PendingWorkCount int    `json:"pendingWorkCount"`
}

// Yield makes sure that a wake will follow, or refuses.
func (g *Graph) Yield(yield Yield) (Yielded, error) {
	if err := g.checkOpen(); err != nil {
		return Yielded{}, err
	}
	var w *wake
	if unseen := len(g.results) > g.told(); unseen || !g.quiet() {
		w = g.holdForResults(yield.OnAny, unseen)
	}
	timer := slices.IndexFunc(g.openWakes, func(w *wake) bool {
		return w.Kind == Scheduled && w.awaitsAttempt() || w.RecurMs > 0
	})
	sameTimer := slices.IndexFunc(g.openWakes, func(w *wake) bool {
		return yield.Every > 0 && w.RecurMs == yield.Every.Milliseconds()
	})
	switch {
	case sameTimer >= 0:
		// A supervisor that yields the same way each turn must not multiply its timers.
		w = g.openWakes[sameTimer]
	case yield.In > 0 || yield.Every > 0:
		w = g.schedule("", cmp.Or(yield.In, yield.Every), yield.Every, yield.Reason)
	case w == nil && timer >= 0:
		w = g.openWakes[timer]
	case w == nil:
		return Yielded{}, Errorf(NothingToYield,
			"nothing is running or ready to run in graph %s, and you have seen every result, so no wake could follow; add work or finish the graph", g.header.ID)
	}
	return Yielded{GraphID: g.header.ID, DeliveredOnIdle: true, WakeID: w.ID, PendingWorkCount: g.tally.Waiting + g.tally.Running}, nil
}

func (g *Graph) holdForResults(onAny, unseen bool) *wake {
	w := g.resultsWake()
	if w == nil {
		w = g.newWake(Wake{Kind: ForResults})
	}
	w.OnAny = onAny
	g.saveWake(w)
	switch {
	case unseen && w.DueAt == 0:
		g.release(w)
	case !unseen && g.header.Supervisor.Seen == len(g.results):
		// It has read for itself what the wake was raised to tell it.
		w.DueAt = 0
	}
	return w
}

func (g *Graph) schedule(id string, in, every time.Duration, note string) *wake {
	w := g.newWake(Wake{ID: id, Kind: Scheduled, DueAt: g.now.Add(in), RecurMs: every.Milliseconds(), Note: note})
	g.emit(EventWake, "", w.label()+" scheduled in "+in.String())
	return w
}

// ScheduleWake adds a wake at a time. A known id changes nothing.
func (g *Graph) ScheduleWake(id string, in, every time.Duration, note string) (created bool, err error) {
	if g.wakeByID[id] != nil {
		return false, nil
	}
	if err := cmp.Or(CheckID("the wake's id", id), g.checkOpen()); err != nil {
		return false, err
	}
	switch {
	case strings.Contains(id, "#") || strings.HasPrefix(id, "graph_wake_"):
		return false, Errorf(InvalidInput, "a wake's id may not hold # or begin with graph_wake_, which rouse uses for its own")
	case in < 0 || every < 0 || every > 0 && every < time.Millisecond:
		return false, Errorf(InvalidInput, "a wake's delay and period must be positive")
	case Chars(note) > MaxReasonChars:
		return false, Errorf(InvalidInput, "a wake's note is at most %d characters", MaxReasonChars)
	case g.header.Supervisor.SessionID == "":
		return false, Errorf(Refused, "graph %s has no supervisor to wake; run its plan with --session", g.header.ID)
	}
	g.schedule(id, cmp.Or(in, every), every, note)
	return true, nil
}

// findWake takes a wake's id, which for a recurring one means its newest
// occurrence, or its number.
func (g *Graph) findWake(id string) (*wake, error) {
	for _, w := range slices.Backward(g.wakes) {
		if w.ID == id || strings.HasPrefix(w.ID, id+"#") {
			return w, nil
		}
	}
	if n, _ := strconv.Atoi(id); n >= 1 && n <= len(g.wakes) {
		return g.wakes[n-1], nil
	}
	return nil, Errorf(InvalidInput, "graph %s has no wake %q; see %s", g.header.ID, id, g.command("wake list"))
}

// CancelWake supersedes an open wake, which ends a recurrence.
func (g *Graph) CancelWake(id string) error {
	w, err := g.findWake(id)
	if err != nil {
		return err
	}
	if w.Status.Final() {
		return Errorf(Refused, "%s is already %s", w.label(), w.Status)
	}
	if w.Kind == ForResults {
		g.markSent()
	}
	g.dismiss(w, false, "cancelled")
	return nil
}

// RetryWake makes a wake due now. An exhausted one is final, so it gets a new
// wake in its place.
func (g *Graph) RetryWake(id string) error {
	w, err := g.findWake(id)
	if err = cmp.Or(err, g.checkOpen()); err != nil {
		return err
	}
	switch w.Status {
	case WakeExhausted:
		again := Wake{ID: w.ID + "#retry-" + strconv.Itoa(len(g.wakes)+1), Kind: w.Kind, RecurMs: w.RecurMs, Note: w.Note}
		g.header.Supervisor.Unheard = ""
		g.saveHeader()
		if open := g.resultsWake(); open != nil && w.Kind == ForResults {
			g.release(open)
		} else {
			g.release(g.newWake(again))
		}
	case WakeWaitingPermission:
		return g.CompleteAttempt(w.attempts[len(w.attempts)-1].ID, DeliveryResult{Lost: true, FailureReason: "retried by the person"}, false)
	case WakePending, WakeRetryableFailed:
		g.release(w)
	default:
		return Errorf(Refused, "%s is %s; there is nothing to retry", w.label(), w.Status)
	}
	return nil
}

// Supervise gives the graph a supervisor, or a new one that knows nothing of
// it yet. A managed one is woken at once with the goal.
func (g *Graph) Supervise(supervisor Supervisor) error {
	if err := g.checkOpen(); err != nil {
		return err
	}
	for _, w := range slices.Clone(g.openWakes) {
		if w.Kind != Scheduled || !w.awaitsAttempt() {
			g.dismiss(w, false, "the graph has a new supervisor")
		}
	}
	for _, attempt := range slices.Clone(g.delivering) {
		g.completeAttempt(attempt, WakeSuperseded, "the graph has a new supervisor")
	}
	supervisor.Goal = cmp.Or(supervisor.Goal, g.header.Supervisor.Goal)
	g.header.Supervisor, g.session, g.sessionWhy = supervisor, SessionUnknown, ""
	g.saveHeader()
	if supervisor.Agent != "" {
		g.release(g.newWake(Wake{Kind: ForGoal}))
	}
	return nil
}

// SeeSession notes what the supervisor's session is doing, and why if unknown.
func (g *Graph) SeeSession(state SessionState, why string) {
	if state == g.session && why == g.sessionWhy {
		return
	}
	g.session, g.sessionWhy = state, why
	g.changes.note(graphRow, 0)
	for _, w := range g.openWakes {
		g.changes.note(wakeRow, w.Seq-1)
	}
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
	default:
		waits = cmp.Or(g.withheld(), g.sessionReason())
	}
	return strings.Trim(w.Reason+"; "+waits, "; ")
}

func (g *Graph) sessionReason() string {
	switch g.session {
	case SessionIdle:
		return "delivered when due"
	case SessionBusy:
		return "waits for the supervisor to be idle"
	case SessionWaiting:
		return "waits for the supervisor, which waits for your answer"
	case SessionGone:
		return "the supervisor's session is gone; start it again, or give the graph another with `rouse run --graph " +
			Quote(g.header.ID) + " --supervisor AGENT`"
	}
	return "waits until the supervisor is known to be idle" + strings.TrimSuffix(": "+g.sessionWhy, ": ")
}

// ForgetConversation makes a managed supervisor's next turn start anew.
func (g *Graph) ForgetConversation() {
	g.header.Supervisor.Conversation = ""
	g.saveHeader()
}
