package model

import (
	"maps"
	"slices"
	"time"
)

// Pause is why a graph starts nothing new. The zero value is no pause.
type Pause struct {
	Cause  PauseCause `json:"cause"`
	Reason Reason     `json:"reason"`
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
	g.touched.noteAll()
	for _, it := range g.items {
		if it.phase == ready {
			g.refresh(it)
		}
	}
}

// Interrupt cancels every live run. Agents resume when the graph does.
func (g *Graph) Interrupt(reason Reason) {
	for _, r := range g.running {
		g.cancel(r, RunInterrupted, reason)
	}
}

// Resume ends a pause, unless the budget is still spent.
func (g *Graph) Resume() error {
	if err := g.checkOpen(); err != nil {
		return err
	}
	if spent := g.overBudget(); !spent.IsZero() && g.header.Pause.Cause == ForBudget {
		return Errorf(Refused, "the budget of graph %s is still spent; raise `budget` in rouse.yaml, or in the plan and run it again", g.header.ID)
	}
	if g.checksKeepDying() {
		g.forgive()
	}
	if g.header.Pause.Cause != "" {
		g.setPause(Pause{})
		g.emit(EventResumed, "", Reason{})
	}
	return nil
}

// Configure replaces the graph's settings, and names those that differ. Agents
// that the new ones lack stay, since scheduled work may name them. So does the
// check, unless noCheck asks for none in so many words.
func (g *Graph) Configure(settings Settings, noCheck bool) (changed []string) {
	h := &g.header
	agents := make(map[string]Agent, len(settings.Agents))
	maps.Copy(agents, h.Settings.Agents)
	maps.Copy(agents, settings.Agents)
	if settings.Agents = agents; settings.Check == "" && !noCheck {
		// A check that stays needs the setup that it had.
		if settings.Check = h.Settings.Check; settings.Check != "" && settings.Setup == "" {
			settings.Setup, settings.SetupInputs = h.Settings.Setup, h.Settings.SetupInputs
		}
	}
	if changed = h.Settings.differences(settings); len(changed) == 0 {
		return nil
	}
	if settings.recipe() != h.Settings.recipe() {
		h.Result.Check, h.Proof, h.CutChecks = CheckNone, TipProof{}, 0
		g.dropChecks()
		for _, c := range g.waiting {
			c.Red = false
			g.saveChange(c)
		}
	}
	h.Settings, g.queueStale = settings, true
	g.saveHeader()
	g.touched.noteAll()
	g.emit(EventFlagged, "", because(SettingsChanged, changed...))
	return changed
}

func (g *Graph) pauseReason() Reason {
	if g.header.Pause.Cause == ForDisk {
		return g.header.Pause.Reason
	}
	return g.header.Pause.Reason.helpedBy(DoResume, "")
}

func (g *Graph) usage() Usage {
	usage := g.spent
	for _, r := range g.running {
		usage = usage.Plus(r.progress.Usage)
	}
	return usage
}

// SpendTime counts time in which a run was live and the machine awake.
func (g *Graph) SpendTime(d time.Duration) {
	g.header.Worked += d
	g.saveHeader()
}

func (g *Graph) overBudget() Reason {
	budget, usage := g.header.Settings.Budget, g.usage()
	switch {
	case budget.USD > 0 && usage.USD >= budget.USD:
		return Reason{Code: OverMoney, Number: usage.USD, Limit: budget.USD}
	case budget.Tokens > 0 && usage.Tokens >= budget.Tokens:
		return Reason{Code: OverTokens, Number: float64(usage.Tokens), Limit: float64(budget.Tokens)}
	case budget.Time > 0 && g.header.Worked >= budget.Time:
		return Reason{Code: OverTime, Limit: float64(budget.Time)}
	case budget.Turns > 0 && g.turns >= budget.Turns && g.nextWake() != nil:
		return because(OverTurns).outOf(budget.Turns)
	}
	return Reason{}
}

func (g *Graph) enforceBudget() {
	wouldSpend := len(g.running) > 0 || g.HasReady() || len(g.openWakes) > 0
	if g.closing != nil || g.header.Pause.Cause == ForBudget || !wouldSpend {
		return
	}
	if spent := g.overBudget(); !spent.IsZero() {
		g.pause(Pause{Cause: ForBudget, Reason: spent})
		g.Interrupt(spent)
	}
}

// NotePlanFile adds to the files that an agent may not alter unasked.
func (g *Graph) NotePlanFile(file string) {
	if h := &g.header; file != "" && !slices.Contains(h.PlanFiles, file) {
		h.PlanFiles = append(slices.Clip(h.PlanFiles), file)
		g.saveHeader()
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
