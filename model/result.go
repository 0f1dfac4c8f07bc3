package model

import (
	"slices"
	"strings"
)

// Piece is one item's result as git sees it: its own change is Base..Commit.
type Piece struct {
	RecordID, WorkID string
	Base, Commit     string
	// Message describes the change in a commit.
	Message string
}

func (r *run) piece() Piece {
	work := r.version()
	message := work.Subject()
	if summary := strings.TrimSpace(Printable(r.record.Summary)); summary != "" && work.Prompt != "" {
		message += "\n\n" + Head(summary, 2<<10)
	}
	return Piece{RecordID: r.record.ID, WorkID: r.WorkID, Base: r.Base, Commit: r.record.Commit, Message: message}
}

func (it *item) mergesByItself() bool {
	if it.Merge != MergeAuto {
		return it.Merge == MergeAlways
	}
	if it.follows != nil && it.follows.status == Succeeded && !it.follows.merged {
		// Merging a follow-up would take along work that is being kept off.
		return false
	}
	return !slices.ContainsFunc(it.dependents, (*edge).willCarry)
}

// willCarry reports whether a dependent has yet to start from its need's code.
func (e *edge) willCarry() bool {
	to := e.to
	started := to.status == Succeeded || to.phase == merging || to.live != nil && to.live.Admission != Cancelled
	return e.kind == needsCode && to.replacedBy == nil && to.stopReason == "" && !started
}

// ToMerge returns the results that wait for the result branch, oldest first.
func (g *Graph) ToMerge() (pieces []Piece) {
	for _, it := range g.merging {
		if g.mayMerge(it) {
			pieces = append(pieces, it.last.piece())
		}
	}
	return pieces
}

// HasMerges reports whether the result branch has to move, for a result or for the finish.
func (g *Graph) HasMerges() bool {
	return slices.ContainsFunc(g.merging, g.mayMerge) || g.FinishesByItself()
}

// AwaitsMerge reports whether a record is still wanted on the result branch.
func (g *Graph) AwaitsMerge(recordID string) bool {
	r := g.runByID[recordID]
	return r != nil && r.item.last == r && r.item.phase == merging
}

// Advance records that the result branch is at tip, and holds the given records.
func (g *Graph) Advance(tip Tip, recordIDs []string) {
	g.setResult(tip)
	for _, id := range recordIDs {
		r := g.runByID[id]
		r.record.Review = Merged
		save(&g.unsaved.Records, r.record)
		if g.refresh(r.item); r.item.status == Succeeded && r.item.last == r {
			g.markMerged(r.item, nil)
		}
	}
}

// Tip is a commit for the result branch, and what the check said of it.
type Tip struct {
	Commit string
	Check  CheckStatus
}

func (g *Graph) setResult(tip Tip) {
	g.header.Result.Commit, g.header.Result.Check = tip.Commit, tip.Check
	g.saveHeader()
}

// Reject records that a result conflicts with the result branch, or turns it red.
func (g *Graph) Reject(recordID string, conflicts []string, checkOutput string) {
	if !g.AwaitsMerge(recordID) {
		return
	}
	r := g.runByID[recordID]
	r.record.Review = Clashing
	if len(conflicts) > 0 {
		r.record.Reason = "conflicts with the result branch in " + OneLine(List(conflicts), 400)
		r.record.Evidence = Head(strings.Join(conflicts, "\n"), MaxEvidenceBytes)
	} else {
		r.record.Reason = "the check fails with it merged: " + LastLine(checkOutput)
		r.record.Reason = strings.TrimSuffix(r.record.Reason, ": ")
		r.record.Evidence = Tail(checkOutput, MaxEvidenceBytes)
	}
	save(&g.unsaved.Records, r.record)
	g.changes.note(claimRow, r.Seq-1)
	if phase, _ := g.derive(r.item); phase == ready {
		g.emit(EventRetrying, r.WorkID, r.record.Reason)
	}
	g.refresh(r.item)
}

// HoldUpMerges says why results cannot be merged just now; "" clears it.
func (g *Graph) HoldUpMerges(why string) {
	if why != g.holdup {
		g.holdup = why
		g.changes.noteAll()
	}
}

// walkCarried visits an item and all whose code it holds, while enter agrees.
func (g *Graph) walkCarried(it *item, enter func(*item) bool) {
	if enter(it) {
		for _, id := range it.last.Carries {
			g.walkCarried(g.itemByID[id], enter)
		}
	}
}

func (g *Graph) markMerged(it *item, dropped map[string]bool) {
	g.walkCarried(it, func(it *item) bool {
		if it.carried {
			return false
		}
		it.carried = true
		it.merged = it.last.record.Commit != "" && !dropped[it.ID]
		g.changes.note(workRow, it.index)
		return true
	})
}

func (g *Graph) markAllMerged() {
	g.changes.noteAll()
	for _, it := range g.items {
		it.merged, it.carried = false, false
	}
	if g.status() == GraphFinished {
		dropped := setOf(g.header.Dropped)
		for _, id := range g.finish().WorkIDs {
			g.markMerged(g.itemByID[id], dropped)
		}
		return
	}
	for _, it := range g.items {
		if it.status == Succeeded && it.last.record.Review == Merged {
			g.markMerged(it, nil)
		}
	}
}

func setOf[T comparable](members []T) map[T]bool {
	set := make(map[T]bool, len(members))
	for _, member := range members {
		set[member] = true
	}
	return set
}
