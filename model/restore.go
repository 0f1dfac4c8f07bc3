package model

import (
	"cmp"
	"slices"
)

// Restore folds a graph's stored rows. It holds them to no rule but that they
// fit each other: history is replayed as it was decided.
func Restore(rows Rows) (g *Graph, err error) {
	if rows.Header == nil {
		return nil, Errorf(MalformedState, "a graph has no header")
	}
	defer func() {
		// A row that names one which is not there fails at its first use.
		if cause := recover(); cause != nil {
			g, err = nil, Errorf(MalformedState, "the rows of graph %s do not fit each other: %v", rows.Header.ID, cause)
		}
	}()
	g = emptyGraph(*rows.Header)
	g.restoring = true
	for _, update := range rows.Updates {
		g.fold(update)
	}
	g.measureChains(g.items)
	for _, row := range rows.Changes {
		if c := g.addChange(row); c.State == ChangeMerged {
			g.stack = append(g.stack, c)
		}
	}
	slices.SortFunc(g.stack, func(a, b *change) int { return cmp.Compare(a.Place, b.Place) })
	for _, row := range rows.Repairs {
		g.addRepair(row)
	}
	g.restoreRuns(rows)
	for _, row := range rows.Checks {
		g.addCheck(row)
	}
	g.restoreWakes(rows)
	for _, it := range g.items {
		if g.refresh(it); !it.isAgent() && it.change != nil && it.status != Succeeded {
			g.pool.offer(it)
		}
	}
	// The pool is in the order things ended, which the order of items is not.
	slices.SortStableFunc(g.pool.spare, func(a, b *item) int { return cmp.Compare(a.last.record.Result, b.last.record.Result) })
	g.decide()
	g.counts.events, g.restoring = rows.LastEvent, false
	return g, nil
}

func (g *Graph) restoreRuns(rows Rows) {
	records := make(map[string]*Record, len(rows.Records))
	for _, record := range rows.Records {
		records[record.ClaimID] = record
	}
	for _, claim := range rows.Claims {
		r := g.addRun(claim)
		if claim.EndedAt != 0 {
			g.endRun(r, records[claim.ID])
		}
		if r.record != nil && r.record.Result > 0 {
			g.results = append(g.results, r)
		}
	}
	slices.SortFunc(g.results, func(a, b *run) int { return cmp.Compare(a.record.Result, b.record.Result) })
	for _, r := range g.results {
		g.noteResult(r)
	}
	for _, provision := range rows.Provisions {
		g.operatorByID[provision.OperatorID].provisioned = true
	}
	g.counts.provisions = len(rows.Provisions)
}

func (g *Graph) restoreWakes(rows Rows) {
	for _, row := range rows.Wakes {
		g.addWake(row)
	}
	for _, attempt := range rows.Attempts {
		g.addAttempt(g.wakeByID[attempt.WakeID], attempt)
		if attempt.CompletedAt != 0 {
			g.endAttempt(attempt)
		}
	}
}
