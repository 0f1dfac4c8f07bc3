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
	return g.openWake(func(w *wake) bool { return w.Kind == ForResults && w.awaitsAttempt() })
}

// told counts the results that the supervisor has seen or been sent.
func (g *Graph) told() int { return max(g.header.Supervisor.Seen, g.header.Supervisor.Sent) }

// hasNews reports whether there are results that the supervisor has neither
// seen nor is being told of just now.
func (g *Graph) hasNews() bool {
	return len(g.results) > g.header.Supervisor.Seen &&
		!slices.ContainsFunc(g.delivering, func(a *Attempt) bool { return a.Through == len(g.results) })
}

// unseen lists the results that the supervisor has neither been told of nor viewed.
func (g *Graph) unseen() []*run {
	supervisor := &g.header.Supervisor
	return slices.DeleteFunc(slices.Clone(g.results[supervisor.Seen:]), supervisor.knows)
}

// MarkPageSeen records the results that the supervisor has now read. A wake that
// is due stays so: a supervisor that only looked still counts on it, and one
// that acts takes it back by yielding again.
func (g *Graph) MarkPageSeen(page Page) {
	supervisor := &g.header.Supervisor
	var read []int
	for _, work := range page.Work {
		for _, r := range g.itemByID[work.WorkID].runs {
			if r.record != nil && !supervisor.knows(r) {
				read = append(read, r.record.Result)
			}
		}
	}
	if len(read) > 0 {
		supervisor.Viewed = slices.Sorted(slices.Values(append(read, supervisor.Viewed...)))
		g.markSeen(supervisor.Seen)
	}
}

func (s *Supervisor) knows(r *run) bool {
	_, viewed := slices.BinarySearch(s.Viewed, r.record.Result)
	return viewed || r.record.Result <= s.Seen
}

// markSeen records that the supervisor knows of the first n results, and so of
// the viewed ones that follow them without a gap.
func (g *Graph) markSeen(n int) {
	supervisor := &g.header.Supervisor
	supervisor.Seen = max(supervisor.Seen, n)
	for len(supervisor.Viewed) > 0 && supervisor.Viewed[0] <= supervisor.Seen+1 {
		supervisor.Seen, supervisor.Viewed = max(supervisor.Seen, supervisor.Viewed[0]), supervisor.Viewed[1:]
	}
	g.saveHeader()
}

func (g *Graph) markSent() {
	g.header.Supervisor.Sent = len(g.results)
	g.saveHeader()
}

// takeBackNews lets the results that rode along on an abandoned wake raise their own.
func (g *Graph) takeBackNews(w *wake) {
	if w.Kind != ForResults && len(w.attempts) > 0 {
		g.header.Supervisor.Sent = g.header.Supervisor.Seen
		g.saveHeader()
	}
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
	why := g.wakeReason(w)
	if w.Kind == Reminder {
		why = "a reminder to add work or finish"
	}
	g.emit(EventWake, "", strings.TrimSuffix(w.label()+" raised: "+why, ": "+whenDue))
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

// Refusal is the error to answer with if no wake could follow.
func (y Yielded) Refusal() error {
	if y.WakeID != "" {
		return nil
	}
	return Errorf(NothingToYield,
		"nothing is running or ready to run in graph %s, and you have seen every result, so no wake could follow; add work or finish the graph", y.GraphID)
}

// Yield makes sure that a wake will follow if one can; see [Yielded.Refusal].
// Either way it takes back a wake that would only repeat what has been seen.
func (g *Graph) Yield(yield Yield) (Yielded, error) {
	if err := g.checkOpen(); err != nil {
		return Yielded{}, err
	}
	var w *wake
	if g.hasNews() || !g.quiet() {
		w = g.holdForResults(yield.OnAny)
	} else if stale := g.resultsWake(); stale != nil {
		g.setWake(stale, WakeSuperseded, "the supervisor has seen its news")
	}
	if yield.In > 0 || yield.Every > 0 {
		w = g.scheduleForYield(yield)
	}
	if w = cmp.Or(w, g.openWake((*wake).willRing)); w == nil {
		return Yielded{GraphID: g.header.ID}, nil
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
