package model

import (
	"cmp"
	"slices"
)

// Restore folds a graph's stored rows.
func Restore(rows Rows) (*Graph, error) {
	if rows.Header == nil {
		return nil, Errorf(MalformedState, "a graph has no header")
	}
	g := emptyGraph(*rows.Header)
	g.restoring = true
	for _, restore := range []func(Rows) error{g.restoreSchedule, g.restoreRuns, g.restoreOperators, g.restoreWakes} {
		if err := restore(rows); err != nil {
			return nil, Errorf(MalformedState, "graph %s: %v", g.header.ID, err)
		}
	}
	for _, r := range g.results {
		g.noteResult(r)
	}
	for _, it := range g.items {
		g.refresh(it)
	}
	// Both are in the order things ended, which the order of items is not.
	slices.SortStableFunc(g.merging, func(a, b *item) int { return cmp.Compare(a.last.record.Seq, b.last.record.Seq) })
	slices.SortStableFunc(g.pool.spare, func(a, b *item) int { return cmp.Compare(a.last.record.Result, b.last.record.Result) })
	g.markAllMerged()
	g.counts.events = rows.LastEvent
	g.restoring = false
	return g, nil
}

func (g *Graph) restoreSchedule(rows Rows) error {
	for _, update := range rows.Updates {
		if update.Revision != g.Revision()+1 {
			return Errorf(MalformedState, "revision %d follows %d", update.Revision, g.Revision())
		}
		if err := g.checkFoldable(update.Request); err != nil {
			return err
		}
		g.fold(update)
	}
	return nil
}

func (g *Graph) restoreRuns(rows Rows) error {
	records := make(map[string]*Record, len(rows.Records))
	for _, record := range rows.Records {
		records[record.ClaimID] = record
	}
	for i, claim := range rows.Claims {
		if claim.Seq != i+1 || g.itemByID[claim.WorkID] == nil || g.operatorByID[claim.OperatorID] == nil {
			return Errorf(MalformedState, "claim %s does not fit the schedule", claim.ID)
		}
		r := g.addRun(claim)
		if claim.EndedAt != 0 {
			g.endRun(r, records[claim.ID])
		}
		if r.record != nil && r.record.Result > 0 {
			g.results = append(g.results, r)
		}
	}
	if g.counts.records != len(rows.Records) {
		return Errorf(MalformedState, "a record has no claim")
	}
	slices.SortFunc(g.results, func(a, b *run) int { return cmp.Compare(a.record.Result, b.record.Result) })
	return nil
}

func (g *Graph) restoreOperators(rows Rows) error {
	for _, provision := range rows.Provisions {
		op := g.operatorByID[provision.OperatorID]
		if op == nil {
			return Errorf(MalformedState, "provision %s has no operator", provision.ID)
		}
		op.provisioned = true
	}
	for _, binding := range rows.Bindings {
		op := g.operatorByID[binding.OperatorID]
		if op == nil {
			return Errorf(MalformedState, "lease %s has no operator", binding.LeaseID)
		}
		op.binding = binding
	}
	g.counts.provisions, g.counts.bindings = len(rows.Provisions), len(rows.Bindings)
	return nil
}

func (g *Graph) restoreWakes(rows Rows) error {
	for _, row := range rows.Wakes {
		g.addWake(row)
	}
	for _, attempt := range rows.Attempts {
		w := g.wakeByID[attempt.WakeID]
		if w == nil {
			return Errorf(MalformedState, "attempt %s has no wake", attempt.ID)
		}
		g.addAttempt(w, attempt)
		if attempt.CompletedAt != 0 {
			g.endAttempt(attempt)
		}
	}
	return nil
}
