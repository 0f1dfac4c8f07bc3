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
		g.header.Result.Check, g.header.RedSteps = CheckNone, nil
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

// SpendTime counts time in which a run was live and the machine awake.
func (g *Graph) SpendTime(d time.Duration) {
	g.header.Worked += d
	g.saveHeader()
}

func (g *Graph) overBudget() string {
	budget, usage := g.header.Settings.Budget, g.usage()
	switch {
	case budget.USD > 0 && usage.USD >= budget.USD:
		return fmt.Sprintf("spent $%.2f of a budget of $%.2f", usage.USD, budget.USD)
	case budget.Tokens > 0 && usage.Tokens >= budget.Tokens:
		return fmt.Sprintf("spent %d tokens of a budget of %d", usage.Tokens, budget.Tokens)
	case budget.Time > 0 && g.header.Worked >= budget.Time:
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

// RaiseBudget lifts each cap that budget sets higher. It removes none, since a
// cap may have come from a plan that is not at hand.
func (g *Graph) RaiseBudget(budget Budget) {
	caps := &g.header.Settings.Budget
	raise(&caps.USD, budget.USD)
	raise(&caps.Tokens, budget.Tokens)
	raise(&caps.Time, budget.Time)
	raise(&caps.Turns, budget.Turns)
	g.saveHeader()
}

func raise[T ~int | ~int64 | ~float64](limit *T, to T) {
	if *limit > 0 {
		*limit = max(*limit, to)
	}
}
