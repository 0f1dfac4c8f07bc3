package model

import "slices"

// A step such as a rename can leave the build red until all its callers are
// done. None of them can pass the check alone, and none is to blame for that,
// so they wait for each other and are checked together.

// SharedSteps names the unmerged steps under a result that other items are still
// building on. batch is what was checked together with it.
func (g *Graph) SharedSteps(recordID string, batch []Piece) (ids []string) {
	if !g.AwaitsMerge(recordID) || g.runByID[recordID].item.lastRejection() != nil {
		return nil
	}
	toCome := func(it *item) bool {
		return it.phase == merging && !slices.ContainsFunc(batch, func(p Piece) bool { return p.WorkID == it.ID }) || it.onFirstRound()
	}
	for _, step := range g.carriedBy(g.runByID[recordID].Carries) {
		if !step.carried && step.leadsTo(toCome, map[*item]bool{}) {
			ids = append(ids, step.ID)
		}
	}
	return sortedIDs(ids)
}

// NoteRedSteps records that some steps fail the check by themselves.
func (g *Graph) NoteRedSteps(ids []string) {
	g.header.RedSteps = slices.Compact(sortedIDs(slices.Concat(g.header.RedSteps, ids)))
	g.saveHeader()
	g.changes.noteAll()
}

// onFirstRound leaves out an item that waits for another, so that waiting for it always ends.
func (it *item) onFirstRound() bool {
	return (it.phase == ready || it.phase == running) && it.lastRejection() == nil
}

// leadsTo looks among a step's dependents, and on through those that are steps too.
func (it *item) leadsTo(match func(*item) bool, seen map[*item]bool) bool {
	seen[it] = true
	return slices.ContainsFunc(it.dependents, func(e *edge) bool {
		next := e.to
		return e.kind == needsCode && next.Merge != MergeNever && !seen[next] &&
			(match(next) || next.status == Succeeded && next.leadsTo(match, seen))
	})
}

// redStepOf returns the step for whose other dependents a result waits, or nil.
func (g *Graph) redStepOf(it *item) *item {
	for _, id := range g.header.RedSteps {
		step := g.itemByID[id]
		if !step.carried && step.leadsTo((*item).onFirstRound, map[*item]bool{}) && slices.Contains(g.carriedBy(it.last.Carries), step) {
			return step
		}
	}
	return nil
}

func (g *Graph) mayMerge(it *item) bool { return g.redStepOf(it) == nil }
