package tui

import (
	"slices"

	"rouse/model"
)

// board is what the host has said, and what is derived from it. Applying a
// frame costs as much as its rows, unless they change the graph's shape.
type board struct {
	model.Snapshot
	graphs []model.Overview
	// lanes is by item index.
	lanes      []laneRow
	lanesWidth int
	indexOf    map[string]int
	events     []model.Event
	// These hold item indexes, sorted. An item in the merge queue is not running.
	asking, failed, running, queued []int
	// changes lists the items that have one to review, in the schedule's order.
	changes list
	// checking holds the indexes of the live checks.
	checking []int
	// lastEnd is when a run or a check last ended.
	lastEnd model.Time
}

// apply takes in a frame's rows, and reports whether the shape changed.
func (b *board) apply(rows model.Snapshot, whole bool) (reshaped bool) {
	if whole {
		*b = board{graphs: b.graphs, indexOf: map[string]int{}}
	}
	reshaped = whole || slices.ContainsFunc(rows.Work, func(w model.WorkView) bool {
		return w.Index >= len(b.Work) || !slices.Equal(w.Needs, b.Work[w.Index].Needs)
	})
	b.Merge(rows)
	for _, w := range rows.Work {
		b.indexOf[w.WorkID] = w.Index
		b.asking = setMember(b.asking, w.Index, w.Ask != nil || w.InDoubt())
		b.failed = setMember(b.failed, w.Index, w.Status == model.Failed)
		b.running = setMember(b.running, w.Index, w.Status == model.Running && !w.Queued)
		b.queued = setMember(b.queued, w.Index, w.Status == model.Running && w.Queued)
	}
	for _, check := range rows.Checks {
		b.checking, b.lastEnd = setMember(b.checking, check.Number-1, check.Outcome == ""), max(b.lastEnd, check.EndedAt)
	}
	for _, claim := range rows.Claims {
		b.lastEnd = max(b.lastEnd, claim.EndedAt)
	}
	if reshaped {
		b.lanes, b.lanesWidth = drawLanes(b.Work), 0
		for _, row := range b.lanes {
			b.lanesWidth = max(b.lanesWidth, row.width())
		}
		rows.Work = b.Work
	}
	var found []entry
	for i := range rows.Work {
		w := &rows.Work[i]
		e, listed := entry{b.lanes[w.Index].place, w.Index}, w.Commit != "" && !w.Dropped && w.Status != model.Superseded
		if !reshaped {
			b.changes.set(e, listed)
		} else if listed {
			found = append(found, e)
		}
	}
	if reshaped {
		b.changes.replace(found)
	}
	return reshaped
}

// standing says that an item's work succeeded, and yet will not land.
func (b *board) standing(w *model.WorkView) string {
	if w.Status != model.Succeeded || w.Commit == "" || w.Merged || w.Dropped {
		return ""
	}
	return onlyIf(b.Status.Closed() || w.Optional, "not in the result")
}

func setMember(sorted []int, n int, member bool) []int {
	switch at, found := slices.BinarySearch(sorted, n); {
	case member && !found:
		return slices.Insert(sorted, at, n)
	case found && !member:
		return slices.Delete(sorted, at, at+1)
	}
	return sorted
}

// needy lists the items that need the person, questions first.
func (b *board) needy() []int { return slices.Concat(b.asking, b.failed) }

// clockEnd is where the graph's clock stands, or zero while it runs.
func (b *board) clockEnd() model.Time {
	if b.Tally.Running+len(b.checking) > 0 {
		return 0
	}
	return max(b.CreatedAt, b.lastEnd)
}
