package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// checkReviewable refuses a graph that is not between its finish and its landing.
func (g *Graph) checkReviewable() error {
	switch {
	case g.closing == nil:
		return Errorf(Refused, "graph %s is still open; %s comes first", g.header.ID, g.command("finish"))
	case g.status() == GraphStopped:
		return Errorf(Refused, "graph %s was stopped; what it had merged is on the branch %s", g.header.ID, g.header.Result.Branch)
	case g.header.Landed != "":
		return Errorf(Refused, "graph %s has already landed, as %s", g.header.ID, ShortCommit(g.header.Landed))
	}
	return nil
}

// Removal is the result branch without some items and their dependents.
type Removal struct {
	Selection
	// Onto, in a successor, is its predecessor's rebuilt result.
	Onto Tip
	// gone are the items taken out of this graph and those before it.
	gone map[WorkRef]bool
}

// SelectDrop works out the removal of some items.
func (g *Graph) SelectDrop(ids []string) (Removal, error) {
	if err := g.checkReviewable(); err != nil {
		return Removal{}, err
	}
	gone := map[WorkRef]bool{}
	for _, id := range ids {
		it, err := g.item(id)
		if err != nil {
			return Removal{}, err
		}
		if !it.merged {
			return Removal{}, Errorf(Refused, "%s is not on the result branch", id)
		}
		gone[g.ref(id)] = true
	}
	return g.removal(gone), nil
}

// FollowDrop works out what a removal in its predecessor, whose result is now
// onto, means for this graph.
func (g *Graph) FollowDrop(earlier Removal, onto Tip) (Removal, error) {
	if err := g.checkReviewable(); err != nil {
		return Removal{}, Errorf(Refused, "graph %s is built on the result of %s: %v", g.header.ID, g.header.Predecessor, err)
	}
	removal := g.removal(maps.Clone(earlier.gone))
	removal.Onto, removal.Leave = onto, append(removal.Leave, Piece{Commit: g.header.Base})
	return removal, nil
}

func (g *Graph) ref(workID string) WorkRef { return WorkRef{GraphID: g.header.ID, WorkID: workID} }

func (g *Graph) removal(gone map[WorkRef]bool) Removal {
	isGone := func(id string) bool { return gone[g.ref(id)] }
	wasGone := func(h Handoff) bool { return gone[WorkRef{GraphID: h.GraphID, WorkID: h.WorkID}] }
	var dropped []string
	// Results are in order, so each comes after all that it carries.
	for _, r := range g.results {
		if r.item.last == r && (isGone(r.WorkID) || slices.ContainsFunc(r.Carries, isGone) || slices.ContainsFunc(r.item.Earlier, wasGone)) {
			gone[g.ref(r.WorkID)] = true
			if r.item.merged {
				dropped = append(dropped, r.WorkID)
			}
		}
	}
	keeps := func(it *item) bool { return it.carried && !isGone(it.ID) && !g.isDropped(it) }
	return Removal{Selection: g.selection(dropped, keeps), gone: gone}
}

func (g *Graph) isDropped(it *item) bool {
	return it.carried && !it.merged && slices.Contains(g.header.Dropped, it.ID)
}

// holdsDropped reports whether a run's commit has the code of a dropped item.
func (g *Graph) holdsDropped(r *run) bool {
	return g.isDropped(r.item) || slices.ContainsFunc(g.carriedBy(r.Carries), g.isDropped)
}

// Drop records that the result branch was rebuilt, at tip, for a removal.
func (g *Graph) Drop(removal Removal, tip Tip) {
	h := &g.header
	if base := removal.Onto.Commit; base != "" {
		h.Base, h.FormerBases = base, append(slices.Clip(h.FormerBases), h.Base)
	}
	h.Dropped = slices.Concat(h.Dropped, removal.WorkIDs)
	g.setResult(tip)
	g.markAllMerged()
	g.emit(EventDropped, "", fmt.Sprintf("%s; now %s", cmp.Or(List(removal.WorkIDs), "work of "+h.Predecessor), g.DescribeResult()))
}

// IsChoice reports whether a finish of these items picks an alternative that a
// plan left aside by finishing before anyone could choose.
func (g *Graph) IsChoice(ids []string) bool {
	isAlternative := func(id string) bool { return g.itemByID[id] != nil && g.itemByID[id].Merge == MergeNever }
	return g.checkReviewable() == nil && g.closing.Finish.ByItself && slices.ContainsFunc(ids, isAlternative)
}

// SelectChoice works out such a finish.
func (g *Graph) SelectChoice(ids []string) (Selection, error) {
	if !g.IsChoice(ids) {
		return Selection{}, g.checkOpen()
	}
	return g.Select(ids)
}

// Choose records that the result branch was rebuilt, at tip, with just these items.
func (g *Graph) Choose(finish Finish, tip Tip) {
	g.header.Choice, g.header.Dropped = &finish, nil
	g.setResult(tip)
	g.markAllMerged()
	g.emit(EventFinished, "", g.DescribeResult())
}

// finish is how a finished graph's results were selected.
func (g *Graph) finish() *Finish { return cmp.Or(g.header.Choice, g.closing.Finish) }

// ToLand returns the results on the result branch, in order.
func (g *Graph) ToLand() ([]Piece, error) {
	if err := g.checkReviewable(); err != nil {
		return nil, err
	}
	return g.selection(nil, func(it *item) bool { return it.merged }).Keep, nil
}

// Land records that the result is on the user's branch.
func (g *Graph) Land(branch, commit string) {
	g.header.Landed = commit
	g.saveHeader()
	g.emit(EventLanded, "", fmt.Sprintf("on %s at %s", branch, ShortCommit(commit)))
}

// Succeed records the graph in which this finished one goes on.
func (g *Graph) Succeed(successor string) {
	g.header.Successor = successor
	g.saveHeader()
}

// TearDown records that the graph's trees and run files are gone.
func (g *Graph) TearDown() {
	g.header.TornDown = true
	g.saveHeader()
	g.changes.noteAll()
	g.emit(EventTornDown, "", "its trees are removed; its branches stay")
}

// Flag puts something that the person should know in the timeline.
func (g *Graph) Flag(text string) { g.emit(EventFlagged, "", text) }
