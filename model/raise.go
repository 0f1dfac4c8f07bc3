package model

import (
	"cmp"
	"slices"
	"time"
)

// quiet reports whether no run, check or repair can start or is under way.
func (g *Graph) quiet() bool {
	return len(g.running) == 0 && !g.HasReady() && !g.HasMerges() && !slices.ContainsFunc(g.liveChecks, func(c *Check) bool { return !c.Cancelled })
}

// resultsWake is the one wake that new results join, if there is one.
func (g *Graph) resultsWake() *wake {
	return g.openWake(func(w *wake) bool { return w.Kind == ForResults && w.awaitsAttempt() })
}

// told counts the results that the supervisor has seen or been sent.
func (g *Graph) told() int { return max(g.header.Supervisor.Seen, g.header.Supervisor.Sent) }

// hasUntoldFailure passes over an attempt as long as its contest has others.
func (g *Graph) hasUntoldFailure() bool {
	for _, r := range slices.Backward(g.failedAttempts) {
		if r.record.Result <= g.told() {
			break
		}
		if it := r.item; it.canRetry() && (it.contest.resolved || it.contest.endedBadly()) {
			return true
		}
	}
	return g.lastFailure > g.told()
}

// hasNews reports whether there are results that the supervisor has neither
// seen nor is being told of just now.
func (g *Graph) hasNews() bool {
	return g.header.Supervisor.Alarm || len(g.results) > g.header.Supervisor.Seen &&
		!slices.ContainsFunc(g.delivering, func(a *Attempt) bool { return a.Through == len(g.results) })
}

// unseen lists the results that the supervisor has neither been told of nor viewed.
func (g *Graph) unseen() []*run {
	supervisor := &g.header.Supervisor
	return slices.DeleteFunc(slices.Clone(g.results[supervisor.Seen:]), supervisor.knows)
}

// MarkSeen records the results that the supervisor has now read. A wake that
// is due stays so: a supervisor that only looked still counts on it, and one
// that acts takes it back by yielding again.
func (g *Graph) MarkSeen(listing Listing) {
	supervisor := &g.header.Supervisor
	var read []int
	for _, work := range listing.Entries {
		for _, r := range g.itemByID[work.WorkID].allRuns() {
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
	g.header.Supervisor.Sent, g.header.Supervisor.Alarm = len(g.results), false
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
	if !g.supervised() || g.closing != nil {
		return
	}
	if trouble := g.trouble(); trouble.Code != supervisor.Trouble.Code || !slices.Equal(trouble.Names, supervisor.Trouble.Names) {
		supervisor.Trouble, supervisor.Alarm = trouble, !trouble.IsZero()
		g.saveHeader()
	}
	quiet, unseen := g.quiet(), len(g.results) > g.told()
	toJudge := supervisor.Alarm || g.hasUntoldFailure() || unseen && quiet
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
	if why.Code == AwaitsDue {
		why = Reason{}
	}
	if w.Kind == Reminder {
		why = because(WakeReminds)
	}
	g.emit(EventWake, "", w.label().after(because(WakeRaised).after(why)))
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
	if err := g.Overview().checkSupervised(); err != nil {
		return Yielded{}, err
	}
	var w *wake
	if g.hasNews() || !g.quiet() {
		w = g.holdForResults(yield.OnAny)
	} else if stale := g.resultsWake(); stale != nil {
		g.setWake(stale, WakeSuperseded, because(NewsWasSeen))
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

// News is what a wake has to tell.
type News struct {
	Kind WakeKind
	Note string
	// Planned means that the graph has had work.
	Planned, Paused, Quiet bool
	Tally                  Tally
	Trouble                Reason
	// Results have failures first, since they are what needs judging.
	Results []Finding
}

// Finding is one item's result, for a supervisor.
type Finding struct {
	WorkID  string
	Status  WorkStatus
	Why     Reason
	Summary string
}

func (g *Graph) news(w *wake) News {
	news := News{
		Kind: w.Kind, Note: w.Note, Planned: g.Revision() > 0, Paused: g.status() == GraphPaused, Quiet: g.quiet(), Tally: g.tally, Trouble: g.trouble(),
	}
	var good []Finding
	for _, r := range g.unseen() {
		// An item that was retried is known by its newest result.
		switch finding := (Finding{r.WorkID, r.item.status, g.reason(r.item), r.item.summary()}); {
		case r.item.endingRun() != r, r.item.lost():
		case r.record.Ending == Succeeded:
			good = append(good, finding)
		default:
			news.Results = append(news.Results, finding)
		}
	}
	news.Results = append(news.Results, good...)
	return news
}
