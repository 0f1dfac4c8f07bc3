package model

import (
	"fmt"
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
		return Errorf(Refused, "graph %s has already landed, as %.10s", g.header.ID, g.header.Landed)
	}
	return nil
}

// SelectDrop works out the result branch without some items and their dependents.
func (g *Graph) SelectDrop(ids []string) (Selection, error) {
	if err := g.checkReviewable(); err != nil {
		return Selection{}, err
	}
	for _, id := range ids {
		it, err := g.item(id)
		if err != nil {
			return Selection{}, err
		}
		if !it.merged {
			return Selection{}, Errorf(Refused, "%s is not on the result branch", id)
		}
	}
	gone := setOf(ids)
	var dropped []string
	// Results are in order, so each comes after all that it carries.
	for _, r := range g.results {
		if r.item.last == r && (gone[r.WorkID] || slices.ContainsFunc(r.Carries, func(id string) bool { return gone[id] })) {
			gone[r.WorkID] = true
			if r.item.merged {
				dropped = append(dropped, r.WorkID)
			}
		}
	}
	return g.selection(dropped, func(it *item) bool { return it.carried && !gone[it.ID] && !g.isDropped(it) }), nil
}

func (g *Graph) isDropped(it *item) bool {
	return it.carried && !it.merged && slices.Contains(g.header.Dropped, it.ID)
}

// Drop records that the result branch was rebuilt, at tip, without some items.
func (g *Graph) Drop(ids []string, tip Tip) {
	g.header.Dropped = slices.Concat(g.header.Dropped, ids)
	g.setResult(tip)
	g.markAllMerged()
	g.emit(EventDropped, "", fmt.Sprintf("%s; now %s", List(ids), g.DescribeResult()))
}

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
	g.emit(EventLanded, "", fmt.Sprintf("on %s at %.10s", branch, commit))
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
