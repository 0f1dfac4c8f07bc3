package model

import (
	"cmp"
	"reflect"
	"slices"
)

// What the person does in an item's tree is a run like any other, with the
// purpose ByHand. Its claim holds the operator but not the item, which stands
// as it did until the run turns out to have changed something.

func (r *run) byHand() bool { return r != nil && r.Purpose == ByHand }

// Attach claims an item's tree for the person. It interrupts a running agent,
// and returns no claim until the tree is free.
func (g *Graph) Attach(workID string) (claimID string, err error) {
	it, err := g.addressed(workID)
	if err = cmp.Or(err, g.Overview().CheckReopen()); err != nil {
		return "", err
	}
	switch op := it.operator; {
	case it.changeless() || it.Each != nil:
		return "", Errorf(Refused, "%s has no worktree", it.ID)
	case op.live.byHand():
	case op.liveReview() != nil:
		g.cancel(op.liveReview(), RunInterrupted, because(TakenOver))
		return "", nil
	case op.live != nil && !it.isAgent():
		return "", Errorf(Refused, "%s is a command that is running; wait for it, or %s", it.ID, Typed("stop", g.header.ID, it.ID))
	case op.live != nil:
		g.cancel(op.live, RunInterrupted, because(TakenOver))
		return "", nil
	case op.busy():
		return "", nil
	case op.last == nil:
		return "", Errorf(Refused, "%s has not run yet, so it has no worktree", it.ID)
	default:
		g.claimByHand(op)
	}
	return it.operator.live.ID, nil
}

// newestKept is the operator's newest saved run that was not dropped, if there is one.
func (op *operator) newestKept() *run {
	var newest *run
	for _, it := range op.items {
		for _, r := range it.runs {
			if r.operator == op && r.record != nil && r.record.Commit != "" && !it.has(ChangeDropped) && (newest == nil || r.Seq > newest.Seq) {
				newest = r
			}
		}
	}
	return cmp.Or(newest, op.last)
}

// atRest returns the run that left the operator's tree and branch as they are. It
// is nil if a later claim may have moved them, and was given up.
func (op *operator) atRest() *run {
	for _, it := range op.items {
		if op.last == nil || slices.ContainsFunc(it.runs, func(r *run) bool { return r.Seq > op.last.Seq && !r.byHand() }) {
			return nil
		}
	}
	return op.last
}

// beforeRefusals passes over edits by hand that were refused or are in doubt.
func (g *Graph) beforeRefusals(r *run) *run {
	for r.byHand() && r.record.Change != 0 && (r.record.Reason.Code == DoubtDenied && !r.item.leftUnfinished(r) ||
		r.Upshot.Code == EditsApart && g.byOrigin[g.changes[r.record.Change-1].Origin] == nil) {
		r = g.runs[r.Continues-1]
	}
	return r
}

// claimByHand takes up the tree where the operator's work left it.
func (g *Graph) claimByHand(op *operator) {
	prior := op.newestKept()
	it := prior.item
	claim := g.newClaim(it, ByHand)
	claim.Tree, claim.Continues, claim.Start, claim.Sees = g.lease(it), prior.Seq, prior.Start, prior.Sees
	if it.task != nil {
		claim.Carries = it.task.Carries
	}
	if !it.leftUnfinished(prior) {
		claim.Start = Start{Commit: g.beforeRefusals(prior).record.Commit, Base: prior.Base}
	}
	g.header.TornDown, g.queueStale = false, true // the graph is now busy
	g.saveHeader()
	g.saveRun(g.addRun(claim))
	g.refreshOperator(op, it)
}

// leftUnfinished reports whether a run's work is what the item would go on with.
func (it *item) leftUnfinished(r *run) bool {
	return r == it.attempt() && r != it.heldEdits() && (!r.record.good() || r == it.task && it.change == nil)
}

// endByHand makes the person's edits a part of the item's work.
func (g *Graph) endByHand(r *run, ending Ending) {
	it, prior := r.item, g.runs[r.Continues-1]
	record := func(outcome Outcome, upshot ReasonCode) {
		r.Revision, r.Upshot, ending.Outcome = max(r.Revision, it.since), because(upshot), outcome
		g.endRun(r, g.newRecord(r, ending.Record))
		g.saveRecord(r)
	}
	leave := func(upshot Reason) {
		r.Upshot = upshot
		g.endRun(r, nil)
		g.emit(EventFlagged, it.ID, upshot)
	}
	switch own := g.changeLeftBy(g.beforeRefusals(prior)); {
	case ending.Outcome != RunSucceeded:
		leave(ending.Reason)
	case !ending.Edited:
		r.Upshot = because(NoEdits)
		g.endRun(r, nil)
	case g.status() == GraphStopped || it.operator != r.operator || it.replacedBy != nil || it.has(ChangeDropped):
		leave(because(EditsKept).saying(RunRef(g.header.ID, it.ID, r.Attempt)))
	case it.leftUnfinished(prior) && it.phase != doubted && (!it.canRetry() || it.phase < ended):
		r.Repair, r.repair = prior.Repair, prior.repair
		ending.Again, ending.Free, ending.Stage, ending.Reason = true, true, Accepted, because(TakenOver)
		record(RunInterrupted, EditsHandedBack)
	case it.leftUnfinished(prior):
		if it.canRetry() {
			g.retryByHand(it)
			ending.Summary = "Finished by hand."
		}
		r.Repair, r.repair = prior.Repair, prior.repair
		record(RunSucceeded, EditedByHand)
		g.conclude(r, ending)
	case own != nil:
		r.repair = g.amend(own)
		r.Repair = r.repair.Seq
		record(RunSucceeded, EditedByHand)
		g.conclude(r, ending)
	default:
		if ending.Stage != Faulty {
			g.ensureOpen()
		}
		record(RunSucceeded, EditsApart)
		g.setApart(r, Edits{Patch: Patch{r.Commit, ending.Commit}, Files: ending.Edits, Message: cmp.Or(ending.Message, g.message(it))})
	}
}

// setApart makes edits a change that is no item's, so that the item stands whatever becomes of them.
func (g *Graph) setApart(r *run, edits Edits) {
	it, record := r.item, r.record
	record.Change = g.changeOf(edits, ChangeUnchecked).Seq
	record.Doubts = slices.DeleteFunc(record.Doubts, func(doubt Reason) bool { return it.isAllowed(doubt) || it.wasNoted(doubt) })
	switch {
	case record.Stage == Faulty:
		g.releaseEdits(r, ChangeWithdrawn)
		g.emit(EventFlagged, it.ID, because(EditsNotAccepted).after(record.Reason))
	case len(record.Doubts) > 0:
		record.Stage, record.Reason = Doubted, Reason{Code: InDoubt, Parts: record.Doubts}
		g.notify(EventAttention, it.ID, doubtReason(r))
	default:
		g.releaseEdits(r, ChangeWaiting)
		g.emit(EventFlagged, it.ID, r.Upshot)
	}
}

// wasNoted reports whether a doubt is about what the item's command did, which is only flagged.
func (it *item) wasNoted(doubt Reason) bool {
	return slices.ContainsFunc(it.runs, func(r *run) bool {
		return r.record != nil && !r.byHand() && slices.ContainsFunc(r.record.Notes, func(note Reason) bool { return reflect.DeepEqual(note, doubt) })
	})
}

// heldEdits returns the run whose edits are set apart and in doubt, if there is one.
func (it *item) heldEdits() *run {
	if r := it.task; r != nil && r.Upshot.Code == EditsApart && r.record.Stage == Doubted {
		return r
	}
	return nil
}

func (g *Graph) releaseEdits(r *run, as ChangeState) {
	r.record.Stage = Accepted
	g.saveRecord(r)
	g.setChange(g.changes[r.record.Change-1], as)
}

func (g *Graph) denyHeldEdits(it *item) {
	if r := it.heldEdits(); r != nil {
		r.record.Reason.Code = DoubtDenied
		g.releaseEdits(r, ChangeWithdrawn)
	}
}

// changeLeftBy returns the change that a run made, if its agent could still state it again.
func (g *Graph) changeLeftBy(r *run) *change {
	if r.record.Change == 0 {
		return nil
	}
	c := g.changes[r.record.Change-1]
	if g.byOrigin[c.Origin] != c || c.item != r.item || !c.item.isAgent() || c.item.stoppedAt > 0 || len(c.Landings) > 0 ||
		!slices.Contains([]ChangeState{ChangeWaiting, ChangeMerged, ChangeAside}, c.State) {
		return nil
	}
	return c
}

// amend opens the repair in which the person states a change again. If that has
// merged, the stack is built and checked anew.
func (g *Graph) amend(c *change) *repair {
	if g.ensureOpen(); c.item.canRetry() {
		g.retryByHand(c.item)
	}
	if c.State == ChangeMerged {
		g.requeue(g.layers(), g.header.Branch)
	}
	// The queue asks again for what is still needed.
	for _, r := range slices.Clone(g.openRepairs) {
		if r.item == c.item || r.Subject == c.Seq {
			g.closeRepair(r)
		}
	}
	return g.newRepair(Repair{WorkID: c.WorkID, Kind: HandRepair, Subject: c.Seq, After: c.After, Free: true})
}

func (g *Graph) retryByHand(it *item) {
	_, _, _ = g.Commit(Request{Retry: []Redo{{WorkID: it.ID}}}, "") // only a stopped graph refuses
}

func (g *Graph) ensureOpen() {
	if g.closing != nil {
		_, _, _ = g.Commit(Request{Reopen: g.reopening()}, "") // only a stopped graph refuses
	}
}

// Upshot says what came of a run by hand, once it has ended.
func (g *Graph) Upshot(claimID string) (upshot Reason, ended bool) {
	switch r := g.runByID[claimID]; {
	case r == nil:
		return Reason{}, true
	case r.record != nil && (r.record.Stage == Doubted || r.record.Stage == Faulty || r.record.Reason.Code == LeftMarkers):
		return because(EditsNotAccepted).after(r.record.Reason), true
	case r.record != nil && r.item.has(ChangeAside):
		return because(EditsAside), true
	default:
		return r.Upshot, r.EndedAt != 0
	}
}
