package model

import (
	"maps"
	"slices"
	"time"
)

// usage counts each run and turn once: by its row while it lasts, then in spent.
func (g *Graph) usage() Usage {
	usage := g.spent.Plus(g.header.Compactions)
	for _, r := range g.running {
		usage = usage.Plus(r.Spent)
	}
	for _, attempt := range g.delivering {
		usage = usage.Plus(attempt.Usage)
	}
	return usage
}

func (r *run) usage() Usage {
	if r.record != nil {
		return r.record.Usage
	}
	return r.Spent
}

// SpendTime counts time in which a run was live and the machine awake.
func (g *Graph) SpendTime(d time.Duration) {
	g.header.Worked += d
	g.saveHeader()
}

// SpendOnTurn stores all that a managed supervisor's open turn has used so far.
func (g *Graph) SpendOnTurn(attemptID string, usage Usage) {
	attempt := g.attemptByID[attemptID]
	if attempt == nil || attempt.CompletedAt != 0 || usage == (Usage{}) || usage == attempt.Usage {
		return
	}
	attempt.Usage = usage
	save(&g.unsaved.Attempts, attempt)
	g.touched.note(wakeRow, g.wakeByID[attempt.WakeID].Seq-1)
}

// SpendOnCompaction counts the compacting of a managed supervisor's conversation.
func (g *Graph) SpendOnCompaction(usage Usage) {
	g.header.Compactions = g.header.Compactions.Plus(usage)
	g.saveHeader()
}

// Overspent reports whether the money or the tokens are gone, so that a managed
// supervisor's turn has to end.
func (g *Graph) Overspent() bool {
	code := g.overBudget().Code
	return code == OverMoney || code == OverTokens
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
	wouldSpend := len(g.running) > 0 || g.HasReady() || len(g.openWakes)+len(g.delivering) > 0
	if g.closing != nil || g.header.Pause.Cause == ForBudget || !wouldSpend {
		return
	}
	if spent := g.overBudget(); !spent.IsZero() {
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

// notePricing pauses a graph with a money budget after an agent's first whole
// turn that cost nothing as far as rouse can tell. A resume accepts that.
func (g *Graph) notePricing(agent string, usage Usage) {
	h := &g.header
	price := h.Settings.Agents[agent].Price
	if told, wasTold := h.Unpriced[agent]; h.Settings.Budget.USD == 0 || usage.USD > 0 || price.Free || wasTold && told == price {
		return
	}
	if g.closing != nil || h.Pause.Cause != "" && h.Pause.Cause != ForDisk {
		return
	}
	why := because(TurnUnpriced, agent)
	if price != (Price{}) {
		why.Code = TurnUncounted
	}
	unpriced := map[string]Price{}
	maps.Copy(unpriced, h.Unpriced)
	unpriced[agent], h.Unpriced = price, unpriced
	g.pause(Pause{Cause: ForPrice, Reason: why})
}

// TakePrices gives the graph's agents the prices that these have.
func (g *Graph) TakePrices(agents map[string]Agent) {
	settings := &g.header.Settings
	for name, written := range agents {
		if agent, known := settings.Agents[name]; known && written.Price != (Price{}) && written.Price != agent.Price {
			agent.Price, settings.Agents = written.Price, maps.Clone(settings.Agents)
			settings.Agents[name] = agent
			g.saveHeader()
		}
	}
}

// AgentsWithWork names the agents of the items that have yet to end, and of their reviews.
func (g *Graph) AgentsWithWork() []string {
	names := map[string]bool{}
	for _, it := range g.items {
		if it.phase < ended {
			maps.Copy(names, setOf(append(it.operator.first.Agents(), g.reviewer(it))))
		}
		if each := it.Each; each != nil && it.phase < ended && each.Prompt != "" && each.Review == "" && !each.Unreviewed {
			names[g.header.Settings.Review] = true
		}
	}
	delete(names, "")
	return slices.Sorted(maps.Keys(names))
}
