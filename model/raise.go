package model

import (
	"cmp"
	"slices"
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

// hasNews reports whether there are results that the supervisor has neither
// seen nor is being told of just now.
func (g *Graph) hasNews() bool {
	return len(g.results) > g.header.Supervisor.Seen &&
		!slices.ContainsFunc(g.delivering, func(a *Attempt) bool { return a.Through == len(g.results) })
}

// MarkPageSeen records the results that the supervisor has now read, as far as
// they run without a gap. A wake that would only repeat them is taken back.
func (g *Graph) MarkPageSeen(page Page) {
	before := g.header.Supervisor.Seen
	seen := before
	for seen < len(g.results) && slices.ContainsFunc(page.Work, func(w PageWork) bool { return w.WorkID == g.results[seen].WorkID }) {
		seen++
	}
	g.markSeen(seen)
	switch w := g.resultsWake(); {
	case w == nil || w.DueAt == 0 || seen == before || seen < len(g.results):
	case g.quiet() || w.AttemptCount > 0:
		g.setWake(w, WakeSuperseded, "the supervisor has seen its news")
	default:
		w.DueAt = 0
		g.saveWake(w)
	}
}

// markSeen records that the supervisor knows of the first n results.
func (g *Graph) markSeen(n int) {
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
	g.emit(EventWake, "", strings.TrimSuffix(w.label()+" raised: "+g.wakeReason(w), ": "+whenDue))
	g.enforceBudget() // or the very next step could attempt it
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
	// Warning says why the wake will not arrive as things stand.
	Warning string `json:"warning,omitempty"`
}

// Yield makes sure that a wake will follow, or refuses.
func (g *Graph) Yield(yield Yield) (Yielded, error) {
	if err := g.checkOpen(); err != nil {
		return Yielded{}, err
	}
	var w *wake
	if g.hasNews() || !g.quiet() {
		w = g.holdForResults(yield.OnAny)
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
	g.hearFromSupervisor()
	return Yielded{GraphID: g.header.ID, DeliveredOnIdle: true, WakeID: w.ID, PendingWorkCount: g.tally.Waiting + g.tally.Running}, nil
}

func (g *Graph) holdForResults(onAny bool) *wake {
	w := g.resultsWake()
	if w == nil {
		w = g.newWake(Wake{Kind: ForResults})
	}
	w.OnAny = onAny
	g.saveWake(w)
	switch {
	case !g.hasNews():
		// Whatever made it due, there is work to wait for now.
		w.DueAt = 0
	case w.DueAt == 0:
		g.release(w)
	}
	return w
}
