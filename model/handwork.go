package model

// Handwork is a place where the person may have edited an item's work since Commit.
type Handwork struct {
	WorkID, Commit, Branch string
	// Tree is empty if the item has lost it, and Where is its place.
	Tree, Where string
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
		places = append(places, Handwork{
			WorkID: kept.WorkID, Commit: op.last.record.Commit, Branch: WorkBranch(g.header.ID, op.first.ID), Tree: op.tree, Where: op.where,
			Lands: kept.item.change.onBranch(), Refused: kept.Upshot.Code == EditsApart && g.beforeRefusals(kept) != kept,
		})
	}
	return places, nil
}

// ShowEdits notes that the person is shown some edits, and reports whether they were before.
func (g *Graph) ShowEdits(digest string) (seen bool) {
	if seen = g.header.EditsShown == digest; !seen {
		g.header.EditsShown = digest
		g.saveHeader()
	}
	return seen
}
