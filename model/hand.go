package model

import (
	"cmp"
	"slices"
)

// What the person does in an item's tree is a run like any other, with the
// purpose ByHand. Its claim holds the operator but not the item, which stands
// as it did until the run turns out to have changed something.

func (r *run) byHand() bool { return r != nil && r.Purpose == ByHand }

// Attach claims an item's tree for the person. It interrupts a running agent,
// and returns no claim until the tree is free.
func (g *Graph) Attach(workID string) (claimID string, err error) {
	it, err := g.item(workID)
	if err = cmp.Or(err, g.Overview().CheckReopen()); err != nil {
		return "", err
	}
	switch op := it.operator; {
	case it.treeless():
		return "", Errorf(Refused, "%s has no worktree", it.ID)
	case op.live.byHand():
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

// claimByHand takes up the tree where the operator's last run left it.
func (g *Graph) claimByHand(op *operator) {
	prior := op.last
	it := prior.item
	claim := g.newClaim(it, ByHand)
	claim.Tree, claim.Continues, claim.Start, claim.Sees = g.lease(it), prior.Seq, prior.Start, prior.Sees
	if it.task != nil {
		claim.Carries = it.task.Carries
	}
	if !it.leftUnfinished(prior) {
		claim.Start = Start{Commit: prior.record.Commit, Base: prior.Base}
	}
	g.header.TornDown = false
	g.saveHeader()
	g.saveRun(g.addRun(claim))
	g.refreshOperator(op, it)
}

// leftUnfinished reports whether a run's work is what the item would go on with.
func (it *item) leftUnfinished(r *run) bool {
	return r == it.attempt() && (!r.record.good() || r == it.task && it.change == nil)
}

// endByHand makes the person's edits a part of the item's work.
func (g *Graph) endByHand(r *run, ending Ending) {
	it, prior := r.item, g.runs[r.Continues-1]
	if len(ending.Edits) == 0 {
		if g.endRun(r, nil); ending.Outcome != RunSucceeded {
			g.emit(EventFlagged, it.ID, ending.Reason)
		}
		return
	}
	end := func(outcome Outcome) {
		r.Revision, ending.Outcome = max(r.Revision, it.since), outcome
		g.endRun(r, g.newRecord(r, ending.Record))
		g.saveRecord(r)
	}
	switch own := g.changeLeftBy(prior); {
	case g.status() == GraphStopped || it.operator != r.operator || it.replacedBy != nil:
		g.emit(EventFlagged, it.ID, because(EditsKept).saying(WorkBranch(g.header.ID, r.operator.first.ID)))
		g.endRun(r, nil)
	case it.leftUnfinished(prior) && it.phase != doubted && (!it.canRetry() || it.phase < ended):
		// Its agent is still to finish.
		r.Repair, r.repair = prior.Repair, prior.repair
		ending.Again, ending.Free, ending.Review, ending.Reason = true, true, Accepted, because(TakenOver)
		end(RunInterrupted)
	case it.leftUnfinished(prior):
		if it.canRetry() {
			g.retryByHand(it)
			ending.Summary = "Finished by hand."
		}
		r.Repair, r.repair = prior.Repair, prior.repair
		end(RunSucceeded)
		g.review(r, ending)
	case own != nil:
		r.repair = g.amend(own)
		r.Repair = r.repair.Seq
		end(RunSucceeded)
		g.review(r, ending)
	default:
		g.ensureOpen()
		ending.Review, ending.Notes, ending.Doubts = Accepted, append(ending.Doubts, ending.Notes...), nil
		end(RunSucceeded)
		g.changeOf(Edits{Patch: Patch{prior.record.Commit, ending.Commit}, Files: ending.Edits, Message: cmp.Or(ending.Message, g.message(it))}, ChangeWaiting)
		g.emit(EventFlagged, it.ID, because(EditsApart))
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

// ItemTree is a tree in which the person may have made edits since Commit.
type ItemTree struct{ WorkID, Name, Where, Commit string }

// ItemTrees lists the trees of a finished graph's items, less those that were
// left out on purpose.
func (g *Graph) ItemTrees() (trees []ItemTree, err error) {
	if g.status() != GraphFinished || g.header.TornDown {
		return nil, nil
	}
	for _, it := range g.items {
		switch op := it.operator; {
		case op.live.byHand():
			return nil, Errorf(Refused, "you are still attached to %s; leave that first", op.live.WorkID)
		case op.tree == "" || op.last == nil || op.last.item != it || it.replacedBy != nil || it.has(ChangeAside) || it.has(ChangeDropped):
		default:
			trees = append(trees, ItemTree{it.ID, op.tree, op.where, op.last.record.Commit})
		}
	}
	return trees, nil
}

// ShowEdits notes that the person is shown some edits, and reports whether they were before.
func (g *Graph) ShowEdits(digest string) (seen bool) {
	if seen = g.header.EditsShown == digest; !seen {
		g.header.EditsShown = digest
		g.saveHeader()
	}
	return seen
}

// EndOfClaim returns a claim's record, if it left one, and whether it has ended.
func (g *Graph) EndOfClaim(claimID string) (record Record, ended bool) {
	r := g.runByID[claimID]
	if r != nil && r.record != nil {
		record = *r.record
	}
	return record, r == nil || r.EndedAt != 0
}
