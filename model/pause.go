package model

import (
	"fmt"
	"maps"
	"time"
)

// Pause is why a graph starts nothing new. The zero value is no pause.
type Pause struct {
	Cause  PauseCause `json:"cause"`
	Reason string     `json:"reason"`
}

// PauseCause decides what ends a pause.
type PauseCause string

// The causes of a pause.
const (
	ByPerson    PauseCause = "person"
	ForApproval PauseCause = "approval"
	ForBudget   PauseCause = "budget"
	// ForDisk ends by itself when there is room again.
	ForDisk PauseCause = "disk"
)

// Pause starts nothing new. Live runs carry on.
func (g *Graph) Pause(pause Pause) error {
	if err := g.checkOpen(); err != nil {
		return err
	}
	if g.header.Pause.Cause == "" || g.header.Pause.Cause == ForDisk && pause.Cause != ForDisk {
		g.pause(pause)
	}
	return nil
}

func (g *Graph) pause(pause Pause) {
	g.setPause(pause)
	g.emit(EventPaused, "", pause.Reason)
}

func (g *Graph) setPause(pause Pause) {
	g.header.Pause = pause
	g.saveHeader()
	for _, it := range g.items {
		if it.phase == ready {
			g.refresh(it)
		}
	}
}

// Interrupt cancels every live run. Agents resume when the graph does.
func (g *Graph) Interrupt(reason string) {
	for _, r := range g.live {
		g.cancel(r, RunInterrupted, reason)
	}
}

// Resume ends a pause, unless the budget is still spent.
func (g *Graph) Resume() error {
	if err := g.checkOpen(); err != nil {
		return err
	}
	if spent := g.overBudget(); spent != "" && g.header.Pause.Cause == ForBudget {
		return Errorf(Refused, "%s; raise `budget` in rouse.yaml, or in the plan and run it again", spent)
	}
	g.header.Unfinished = ""
	g.saveHeader()
	if g.header.Pause.Cause != "" {
		g.setPause(Pause{})
		g.emit(EventResumed, "", "")
	}
	return nil
}

// Configure replaces the graph's settings. Agents that the new ones lack stay,
// since scheduled work may name them.
func (g *Graph) Configure(settings Settings) {
	agents := make(map[string]Agent, len(settings.Agents))
	maps.Copy(agents, g.header.Settings.Agents)
	maps.Copy(agents, settings.Agents)
	settings.Agents = agents
	if settings.Check != g.header.Settings.Check {
		g.header.Result.Check = CheckNone
	}
	g.header.Settings = settings
	g.saveHeader()
	g.changes.noteAll()
}

func (g *Graph) pauseReason() string {
	pause := g.header.Pause
	switch pause.Cause {
	case ForBudget:
		return fmt.Sprintf("%s; raise `budget`, then %s", pause.Reason, g.command("resume"))
	case ForDisk:
		return pause.Reason + "; free some, or try `rouse gc`"
	}
	return fmt.Sprintf("%s; %s goes on", pause.Reason, g.command("resume"))
}

func (g *Graph) usage() Usage {
	usage := g.spent
	for _, r := range g.live {
		usage = usage.Plus(r.progress.Usage)
	}
	return usage
}

func (g *Graph) startWorking() {
	if len(g.live) == 0 {
		g.header.WorkingSince = g.now
		g.saveHeader()
	}
}

// stopWorking takes the run's own end, so that time with the machine off is not counted.
func (g *Graph) stopWorking(at Time) {
	if len(g.live) == 0 {
		g.header.Worked += max(0, at.Sub(g.header.WorkingSince))
		g.header.WorkingSince = 0
		g.saveHeader()
	}
}

// Excuse takes time that the machine spent suspended off the time budget.
func (g *Graph) Excuse(suspended time.Duration) {
	if g.header.WorkingSince != 0 {
		g.header.WorkingSince = min(g.now, g.header.WorkingSince.Add(suspended))
		g.saveHeader()
	}
}

// timeUp is when the time budget runs out, if it is running.
func (g *Graph) timeUp() Time {
	if g.header.Settings.Budget.Time == 0 || g.header.WorkingSince == 0 {
		return 0
	}
	return g.header.WorkingSince.Add(g.header.Settings.Budget.Time - g.header.Worked)
}

func (g *Graph) overBudget() string {
	budget, usage := g.header.Settings.Budget, g.usage()
	switch {
	case budget.USD > 0 && usage.USD >= budget.USD:
		return fmt.Sprintf("spent $%.2f of a budget of $%.2f", usage.USD, budget.USD)
	case budget.Tokens > 0 && usage.Tokens >= budget.Tokens:
		return fmt.Sprintf("spent %d tokens of a budget of %d", usage.Tokens, budget.Tokens)
	case budget.Time > 0 && (g.header.Worked >= budget.Time || g.timeUp() != 0 && g.now >= g.timeUp()):
		return fmt.Sprintf("the time budget of %s is spent", budget.Time)
	case budget.Turns > 0 && g.turns >= budget.Turns && g.nextWake() != nil:
		return fmt.Sprintf("the supervisor has had its budget of %s", Count(budget.Turns, "turn"))
	}
	return ""
}

func (g *Graph) enforceBudget() {
	wouldSpend := len(g.live) > 0 || g.HasReady() || len(g.openWakes) > 0
	if g.closing != nil || g.header.Pause.Cause == ForBudget || !wouldSpend {
		return
	}
	if spent := g.overBudget(); spent != "" {
		g.pause(Pause{Cause: ForBudget, Reason: spent})
		g.Interrupt(spent)
	}
}

// Deadline is the next time at which a step would act with nothing else
// having changed, or zero. Wakes have deadlines of their own.
func (g *Graph) Deadline() (next Time) {
	if g.closing != nil {
		return 0
	}
	if g.header.Pause.Cause != ForBudget {
		next = g.timeUp()
	}
	for _, hold := range g.header.Holds {
		if queue := g.ready[hold.Provider]; queue != nil && queue.waiting > 0 && !hold.Login && g.status() == GraphActive {
			if at := hold.launchAt(g.liveOn(hold.Provider)); at > g.now {
				next = Sooner(next, at)
			}
		}
	}
	return next
}
