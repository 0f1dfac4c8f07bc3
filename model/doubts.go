package model

import "slices"

// A change in doubt may not merge on its agent's word. The agent is asked once
// to undo what is doubtful; if that stays, the person decides.

// question reports whether a run's doubts keep its result from going on.
func (g *Graph) question(r *run) bool {
	it, record := r.item, r.record
	record.Doubts = slices.DeleteFunc(record.Doubts, it.isAllowed)
	if !it.isAgent() && !r.byHand() {
		// A command is the person's own.
		record.Notes, record.Doubts = append(record.Doubts, record.Notes...), nil
	}
	if len(record.Doubts) == 0 {
		return false
	}
	asked := r.byHand() || slices.ContainsFunc(it.runs, func(earlier *run) bool {
		return earlier != r && earlier.repair == r.repair && earlier.Revision >= it.since && earlier.record != nil && len(earlier.record.Doubts) > 0
	})
	if record.Reason = (Reason{Code: InDoubt, Parts: record.Doubts}); asked {
		record.Stage = Doubted
		return false
	}
	record.Stage, record.Again, record.Free = Faulty, true, true
	g.emit(EventRetrying, r.WorkID, record.Reason)
	return true
}

// isAllowed reports whether the person has let all of a doubt pass before.
func (it *item) isAllowed(doubt Reason) bool {
	return slices.ContainsFunc(it.runs, func(r *run) bool {
		return r.record != nil && r.record.Allowed && r.Revision >= it.revision && slices.ContainsFunc(r.record.Doubts, func(allowed Reason) bool {
			return allowed.Code == doubt.Code && allowed.Limit >= doubt.Limit &&
				!slices.ContainsFunc(doubt.Names, func(name string) bool { return !slices.Contains(allowed.Names, name) })
		})
	})
}

// doubted returns the run whose change waits for the person, if there is one.
func (it *item) doubted() *run {
	if r := it.attempt(); r != nil && r.record.Stage == Doubted && r.Revision >= it.since {
		return r
	}
	return nil
}

// inDoubt returns the first item whose change waits for the person.
func (g *Graph) inDoubt() *item {
	if g.tally.Blocked > 0 {
		if i := slices.IndexFunc(g.items, func(it *item) bool { return it.phase == doubted }); i >= 0 {
			return g.items[i]
		}
	}
	return nil
}

func doubtReason(r *run) Reason {
	return r.record.Reason.helpedBy(DoAllow, r.WorkID).helpedBy(DoDeny, r.WorkID)
}

// InDoubt reports whether the item's change waits for the person's word.
func (w WorkView) InDoubt() bool { return w.Status == Blocked && w.Why.Code == InDoubt }

// Decide lets an item's change in doubt go on to the queue, or fails the item.
// To allow also overrules a reviewer. It reports whether there was either.
func (g *Graph) Decide(workID string, allow bool) bool {
	it := g.itemByID[workID]
	if it == nil {
		return false
	}
	it = it.winner()
	r, refused := it.doubted(), it.failedReview()
	switch {
	case refused != nil && allow && g.status() != GraphStopped:
		r = refused
		g.overrule(r)
	case it.phase != doubted:
		return false
	case allow:
		record := r.record
		record.Stage, record.Reason, record.Allowed = Accepted, Reason{}, true
		if g.emit(EventResumed, it.ID, Reason{Code: DoubtAllowed, Parts: record.Doubts}); r.Upshot.Code == EditsApart {
			g.releaseEdits(r, ChangeWaiting)
		} else {
			g.proceed(r)
		}
	case r == it.heldEdits():
		g.denyHeldEdits(it)
	default:
		r.record.Stage, r.record.Reason.Code = Faulty, DoubtDenied
		if r.repair != nil && r.repair.Kind == HandRepair {
			g.closeRepair(r.repair) // the change stands as it was
		}
	}
	g.saveRecord(r)
	g.refreshOperator(it.operator, it)
	return true
}
