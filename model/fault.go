package model

import "slices"

// A fault is a failure that the provider caused. By itself it may belong to one
// conversation, and counts like any failure. In two items running, it is the
// provider's: that is held, and the attempts are given back.

// weighFault reports whether a run's failure is put down to its provider.
func (g *Graph) weighFault(r *run) (excused bool) {
	record, provider := r.record, g.providerOf(r)
	if !r.isAgent() || r.BeganAt == 0 || record.Outcome != RunSucceeded && record.Outcome != RunFailed {
		return false
	}
	streak := g.takeStreak(provider, record.Fault)
	if record.Outcome != RunFailed || record.Fault == "" || !r.item.mayBeExcused() {
		return false
	}
	// A run that was under way when the hold began has met the same outage.
	if hold := g.hold(provider); hold != nil && hold.Fault == record.Fault && r.ClaimedAt < hold.Until {
		return true
	}
	if !slices.ContainsFunc(streak, func(earlier *run) bool { return earlier.item != r.item }) {
		for _, faulted := range append(streak, r) {
			g.header.Faulted = append(g.header.Faulted, faulted.Seq)
		}
		g.saveHeader()
		return false
	}
	g.holdBack(Hold{Provider: provider, Agent: r.operator.first.Agent, Said: record.Reason.Text, Fault: record.Fault})
	for _, earlier := range streak {
		g.giveBack(earlier)
	}
	return true
}

// takeStreak ends a provider's streak of faults, and returns its runs if they ended in this one.
func (g *Graph) takeStreak(provider, fault string) (streak []*run) {
	var others []int
	for _, seq := range g.header.Faulted {
		if r := g.runs[seq-1]; g.providerOf(r) != provider {
			others = append(others, seq)
		} else if r.record.Fault == fault {
			streak = append(streak, r)
		}
	}
	if len(others) < len(g.header.Faulted) {
		g.header.Faulted = others
		g.saveHeader()
	}
	return streak
}

// giveBack makes a failed run count for nothing. If it ended its item, and
// nobody has acted on that since, the item goes on.
func (g *Graph) giveBack(r *run) {
	it := r.item
	revived := it.status == Failed && (it.attempt() == r || slices.Contains(it.fruitless(), r)) && it.leftAt == 0 && g.closing == nil
	if r.isReview() && it.status == Failed && !revived {
		return // its item's failure is read from it
	}
	r.record.Free, r.record.Again = true, r.record.Again || revived
	g.saveRecord(r)
	if revived {
		g.emit(EventRetrying, it.ID, r.record.Reason)
		g.refreshOperator(it.operator, it)
	}
}

// excuses counts the attempts of its present set that were given back.
func (it *item) excuses() (n int) {
	for _, r := range it.allRuns() {
		if r.record != nil && r.record.Fault != "" && r.record.Free && r.Revision >= it.since {
			n++
		}
	}
	return n
}

func (it *item) mayBeExcused() bool { return it.excuses() < MaxExcuses*(1+it.Retries) }

// providerIsAt reports whether a managed supervisor's provider is being waited
// out over this very fault.
func (g *Graph) providerIsAt(fault string) bool {
	hold := g.supervisorHold()
	return fault != "" && hold != nil && hold.Fault == fault
}

// liftFaultHolds forgets an outage that no item waits out any more.
func (g *Graph) liftFaultHolds() {
	idle := func(h Hold) bool {
		line := g.ready[h.Provider]
		return h.Fault != "" && g.liveOn(h.Provider) == 0 && (line == nil || line.waiting == 0)
	}
	if slices.ContainsFunc(g.header.Holds, idle) {
		g.LiftHolds(idle)
	}
}
