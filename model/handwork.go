package model

// Handwork is a place where the person may have edited an item's work since Commit.
type Handwork struct {
	WorkID, Commit, Branch string
	// Saved are the commits of all its runs. A branch that could not be moved is at one of them.
	Saved []string
	// Tree is empty if the item has none on this machine. Where is its place, and
	// Left the commit at which it was left.
	Tree, Where, Left string
	// Lands is false if the item is not in the result. Refused means that earlier
	// edits failed the check.
	Lands, Refused bool
}

// Handwork lists those places of a finished graph.
func (g *Graph) Handwork() (places []Handwork, err error) {
	if g.status() != GraphFinished {
		return nil, nil
	}
	for _, it := range g.items {
		op := it.operator
		if op.live.byHand() {
			return nil, Errorf(Refused, "you are still attached to %s; leave that first", op.live.WorkID)
		}
		if it != op.items[0] || op.atRest() == nil {
			continue
		}
		kept := op.newestKept()
		place := Handwork{
			WorkID: kept.WorkID, Commit: op.last.record.Commit, Branch: WorkBranch(g.header.ID, op.first.ID), Saved: op.commits(),
			Lands: kept.item.change.onBranch(), Refused: kept.Upshot.Code == EditsApart && g.beforeRefusals(kept) != kept,
		}
		if here := op.here; here != nil && here.Tree == op.tree {
			if place.Tree, place.Where, place.Left = op.tree, here.Where, place.Commit; op.treeOn.Name != "" {
				place.Left = g.leftBy(here)
			}
		}
		places = append(places, place)
	}
	return places, nil
}

func (op *operator) commits() (commits []string) {
	for _, it := range op.items {
		for _, r := range it.runs {
			if r.record != nil && r.record.Commit != "" {
				commits = append(commits, r.record.Commit)
			}
		}
	}
	return commits
}

// leftBy is the commit at which a run left its tree, even if it has no record.
func (g *Graph) leftBy(r *run) string {
	switch {
	case r.record != nil && r.record.Commit != "":
		return r.record.Commit
	case r.byHand():
		return g.runs[r.Continues-1].record.Commit
	}
	return r.Commit
}

// ShowEdits notes that the person is shown some edits, and reports whether they were before.
func (g *Graph) ShowEdits(digest string) (seen bool) {
	if seen = g.header.EditsShown == digest; !seen {
		g.header.EditsShown = digest
		g.saveHeader()
	}
	return seen
}
