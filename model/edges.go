package model

import "slices"

// edge makes the item to wait for the item from.
type edge struct {
	from, to *item
	kind     edgeKind
}

type edgeKind int

const (
	needsCode edgeKind = iota
	needsSummary
	// needsTurn keeps an operator's items in order, and a judge after the attempts.
	needsTurn
	// needsList keeps the items of a listing back while it runs again.
	needsList
)

// offer is what an item means for those that wait for it.
type offer int

const (
	open offer = iota
	// met means that its run has ended well, whether or not it has merged yet.
	met
	broken
)

// carries reports whether the item that waits has started from the other's code, or will.
func (e *edge) carries() bool {
	to := e.to
	return e.kind == needsCode && to.When == WhenSucceeded || to.task == nil || to.change == nil && !to.changeless() || slices.Contains(to.task.Carries, e.from.ID)
}

// count adds the edge's share to the counters of the item that waits, or with
// sign -1 takes it back. The counters spare a wide join from rereading its needs.
func (e *edge) count(sign int) {
	switch {
	case e.from.offer == open:
		e.to.openNeeds += sign
	case e.broken():
		e.to.brokenNeeds += sign
	}
}

func (e *edge) broken() bool {
	return e.kind == needsCode && e.to.When == WhenSucceeded && e.from.offer == broken
}

func link(from, to *item, kind edgeKind) {
	e := &edge{from, to, kind}
	from.dependents, to.needs = append(from.dependents, e), append(to.needs, e)
	e.count(+1)
}

// connect links an item, and all that it stands for.
func connect(from, to *item, kind edgeKind) {
	link(from, to, kind)
	for _, member := range from.members {
		connect(member.current(), to, kind)
	}
}

// disconnect frees some of the items that wait for this one, and returns them.
func (it *item) disconnect(match func(*edge) bool) (freed []*item) {
	it.dependents = slices.DeleteFunc(it.dependents, func(e *edge) bool {
		if !match(e) {
			return false
		}
		e.count(-1)
		e.to.needs, freed = without(e.to.needs, e), append(freed, e.to)
		return true
	})
	return freed
}

func (g *Graph) wire(it *item) {
	if it.judges() {
		it.attempts = g.itemsOf(it.AttemptIDs())
		for _, attempt := range it.attempts {
			attempt.contest = it
			connect(attempt, it, needsTurn)
		}
		return
	}
	for _, id := range it.Needs {
		connect(g.itemByID[id].current(), it, needsCode)
	}
	for _, id := range it.Inputs {
		connect(g.itemByID[id], it, needsSummary)
	}
	if it.follows != nil {
		connect(it.follows, it, needsTurn)
	}
}

func (g *Graph) unwire(it *item) {
	for _, e := range it.needs {
		e.from.dependents = without(e.from.dependents, e)
	}
	it.needs, it.openNeeds, it.brokenNeeds = nil, 0, 0
}

// supersede makes what waited for old wait for its replacement, and returns those items.
func (g *Graph) supersede(old, replacement *item) (moved []*item) {
	old.replacedBy = replacement
	old.dependents = slices.DeleteFunc(old.dependents, func(e *edge) bool {
		if e.kind == needsTurn {
			return false
		}
		e.count(-1)
		e.from = replacement
		e.count(+1)
		replacement.dependents = append(replacement.dependents, e)
		moved = append(moved, e.to)
		return true
	})
	return moved
}

// needIDs names the needs that match, without repeats.
func (it *item) needIDs(match func(*edge) bool) []string {
	var ids []string
	seen := make(map[*item]bool, len(it.needs))
	for _, e := range it.needs {
		if match(e) && !seen[e.from] {
			seen[e.from], ids = true, append(ids, e.from.ID)
		}
	}
	return ids
}
