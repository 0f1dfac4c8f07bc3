package model

import (
	"maps"
	"slices"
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
	// ForPrice follows a turn that a money budget could not count.
	ForPrice PauseCause = "price"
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
	for _, it := range g.items {
		if it.phase == ready && it.heldAt(Reviewing) != nil {
			g.setPhase(it, ready) // its reviewer may be another
		}
	}
	g.emit(EventFlagged, "", because(SettingsChanged, changed...))
	return changed
}

func (g *Graph) pauseReason() Reason {
	if g.header.Pause.Cause == ForDisk {
		return g.header.Pause.Reason
	}
	return g.header.Pause.Reason.helpedBy(DoResume, "")
}

// NotePlanFile adds to the files that an agent may not alter unasked.
func (g *Graph) NotePlanFile(file string) {
	if h := &g.header; file != "" && !slices.Contains(h.PlanFiles, file) {
		h.PlanFiles = append(slices.Clip(h.PlanFiles), file)
		g.saveHeader()
	}
}
