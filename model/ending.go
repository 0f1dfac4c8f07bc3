package model

import (
	"cmp"
	"slices"
)

// Ending is what the runner has seen of a run's end.
type Ending struct {
	Record
	// Files differ between the run's base and its commit.
	Files []string
	// Edited means that the person changed some file in a run by hand, and Edits
	// are the files that then differ from its start, or those that a reviewer changed.
	Edited bool
	Edits  []string
	// Heard counts the claim's Words that its agent got.
	Heard int
	// Failure is read from the output of a command that failed.
	Failure Failure
	// Listing is all that a listing printed.
	Listing string
}

// End records how a claim's run ended, and frees its job. A claim that was
// cancelled before it began leaves no record.
func (g *Graph) End(claimID string, ending Ending) error {
	r, err := g.liveRun(claimID)
	if err != nil {
		return err
	}
	r.EndedAt = max(r.ClaimedAt, cmp.Or(ending.EndedAt, g.now))
	g.saveRun(r)
	switch {
	case r.byHand():
		g.endByHand(r, ending)
	case r.Admission == Cancelled && r.BeganAt == 0:
		g.endRun(r, nil)
	default:
		g.endRun(r, g.newRecord(r, ending.Record))
		g.conclude(r, ending)
		g.saveRecord(r)
	}
	g.queueStale = true // the graph may no longer be busy
	op := r.operator
	if r.isReview() {
		op = r.item.operator
	}
	g.refreshOperator(op, r.item)
	g.followUp(r, ending.Heard)
	if r.CancelReason.Code == TakenOver && op.last != nil && !op.busy() && op.liveReview() == nil {
		g.claimByHand(op)
	}
	return nil
}

func (g *Graph) newRecord(r *run, record Record) *Record {
	record.Seq, record.ID, record.ClaimID = g.counts.records+1, NewID("graph_record_", r.RunID), r.ID
	record.EndedAt, record.Usage = r.EndedAt, cmp.Or(record.Usage, r.Spent)
	// A run that ended by itself before an interruption reached it stands.
	if r.CancelledAs == RunStopped || r.CancelledAs == RunInterrupted && record.Outcome == RunInterrupted {
		record.Outcome, record.Reason, record.Stage = r.CancelledAs, r.CancelReason, Accepted
	}
	record.Summary, record.Reason.Text = Head(record.Summary, MaxSummaryBytes), OneLine(record.Reason.Text, 500)
	record.Evidence, record.Message = Tail(record.Evidence, MaxEvidenceBytes), Head(record.Message, MaxMessageBytes)
	return &record
}

func (g *Graph) saveRecord(r *run) {
	save(&g.unsaved.Records, r.record)
	g.touched.note(claimRow, r.Seq-1)
}

func (g *Graph) endRun(r *run, record *Record) {
	it := r.item
	if g.running, r.operator.live, r.progress = without(g.running, r), nil, (Progress{}); it.live == r {
		it.live = nil
	}
	if r.Lost {
		g.pool.assign(r.Tree, &operator{})
	}
	if r.Lost && record != nil && !r.Rescued {
		g.lostRuns = append(g.lostRuns, r)
	}
	if r.isReview() {
		g.pool.lent = append(g.pool.lent, r.operator)
	}
	if r.WaitsFor != 0 {
		it.waitsFor = g.repairs[r.WaitsFor-1]
		it.waitsFor.waiters = append(it.waitsFor.waiters, it)
	}
	if record == nil {
		return
	}
	r.record, g.runByID[record.ID] = record, r
	g.counts.records++
	g.spent = g.spent.Plus(record.Usage)
	r.operator.conversation = cmp.Or(record.Conversation, r.operator.conversation)
	if record.Commit != "" {
		r.operator.last = r
	}
	if r.repair != nil {
		r.repair.last = r
	}
	if r.Revision < it.revision || r.isReview() {
		return
	}
	if it.last = r; r.repair == nil {
		it.task = r
	}
	if record.Commit != "" && (r.repair == nil || g.subjectOf(r) == it) {
		it.own, r.operator.saved = r, r
	}
}

// subjectOf returns the item whose change a repair's run states again, or nil.
func (g *Graph) subjectOf(r *run) *item {
	if r.repair == nil || r.repair.Subject == 0 {
		return nil
	}
	return g.changes[r.repair.Subject-1].item
}

// conclude draws what follows from a run's record.
func (g *Graph) conclude(r *run, ending Ending) {
	record := r.record
	for _, flag := range record.Flags {
		g.emit(EventFlagged, r.WorkID, Said(flag))
	}
	if record.Outcome == RunSucceeded {
		g.liftHold(r)
	}
	if r.isAgent() && (record.Outcome == RunSucceeded || record.Outcome == RunFailed && record.Usage.Tokens > 0) {
		g.notePricing(r.operator.first.Agent, record.Usage)
	}
	switch record.Free = g.weighFault(r); {
	case r.isReview():
		g.endReview(r, ending.Edits)
	case !record.good():
		g.considerAgain(r)
		g.spareCommand(r, ending.Failure)
	case r.Purpose == JudgeRun:
		g.endJudging(r)
	case r.Purpose == ListRun:
		g.endListing(r, ending.Listing)
	case !g.question(r):
		g.stateChange(r, ending.Files)
	}
}

// stateChange stores the change that a run made, and sends it on its way.
func (g *Graph) stateChange(r *run, files []string) {
	record := r.record
	for _, note := range record.Notes {
		g.emit(EventFlagged, r.WorkID, note)
	}
	owner := cmp.Or(g.subjectOf(r), r.item)
	if record.Commit != "" {
		row := Change{WorkID: owner.ID, Patch: Patch{r.Base, record.Commit}, Files: files, State: ChangeUnchecked}
		if repair := r.repair; repair != nil {
			if row.Mend = repair.Subject == 0; !row.Mend {
				row.Origin, row.Mend = g.changes[repair.Subject-1].Origin, g.changes[repair.Subject-1].Mend
			}
			if repair.Check != 0 {
				row.Answers = g.checks[repair.Check-1].Failure.Digest
			}
		} else if len(g.mends) > 0 {
			// The repairs of its needs' group were in its tree too.
			row.After = originsOf(slices.DeleteFunc(g.under(g.ancestors(r.Carries)), func(c *change) bool { return !c.Mend || r.missed(c) }))
		}
		record.Change = g.newChange(row).Seq
	}
	if record.Stage == Doubted {
		g.notify(EventAttention, r.WorkID, doubtReason(r))
	} else {
		g.proceed(r)
	}
}

// proceed takes a result that nothing puts in doubt to the item's own check, or past it.
func (g *Graph) proceed(r *run) {
	if record := r.record; cmp.Or(g.subjectOf(r), r.item) == r.item && r.version().Check != "" && (r.repair == nil || record.Changed) {
		record.Stage, record.FirstCheck = Checking, len(g.shownChecks)+1
		g.startOwnCheck(r)
	} else {
		g.passOwnCheck(r)
	}
}

// passOwnCheck takes a result to its contest, or past that to its review.
func (g *Graph) passOwnCheck(r *run) {
	if r.item.contends() && r.repair == nil {
		g.enter(r)
	} else {
		g.submit(r)
	}
}

// admitResult hands the change of a run that was good to the queue.
func (g *Graph) admitResult(r *run) {
	if r.record.Stage = Accepted; r.record.Change == 0 {
		return
	}
	if made := g.changes[r.record.Change-1]; r.repair != nil {
		g.endRepair(r.repair, made, r.record.Changed)
	} else {
		g.setChange(made, r.item.admittedAs())
	}
	if !r.item.isAgent() {
		g.pool.offer(r.item)
	}
}

func (it *item) admittedAs() ChangeState {
	if it.Merge == MergeNever {
		return ChangeAside
	}
	return ChangeWaiting
}

// fault takes back the result of a run that had ended well.
func (g *Graph) fault(r *run, why Reason) {
	r.record.Stage, r.record.Reason = Faulty, why
	g.considerAgain(r)
}

// considerAgain decides whether a run that was no good is followed by another
// without anyone asking.
func (g *Graph) considerAgain(r *run) {
	it, record := r.item, r.record
	count := func(match func(*run) bool) (n int) {
		for _, other := range it.runs {
			if other.record != nil && other.Revision >= it.since && !other.record.Free && match(other) {
				n++
			}
		}
		return n
	}
	// An interruption that rouse was asked for is not the agent's fault.
	wasCut := func(r *run) bool { return r.record.Outcome == RunInterrupted && r.Admission != Cancelled }
	failed := func(r *run) bool {
		return r.record.Outcome == RunFailed || !it.isAgent() && (r.record.Stage == Faulty || r.record.Outcome == RunInterrupted)
	}
	why, kind := record.Reason, EventRetrying
	switch {
	case record.Outcome == RunStopped:
		record.Again = true
		return
	case record.Outcome == RunLimited, record.Outcome == RunFailed && record.Free:
		record.Again = true
	case it.judges() && record.Outcome != RunInterrupted:
		record.Again = count(func(r *run) bool { return failed(r) || r.record.Stage == Faulty }) < MaxVerdictTries
	case it.isAgent() && record.Stage == Faulty:
		record.Again = g.repairsLeft(it) > 0
	case it.isAgent() && record.Outcome == RunInterrupted:
		record.Again, why, kind = count(wasCut) <= MaxResumes, because(InterruptedOnce).after(why), EventInterrupted
	default:
		record.Again = count(failed) <= it.Retries
	}
	switch subject := g.subjectOf(r); {
	case record.Again:
		g.emit(kind, r.WorkID, why)
	case subject != nil && subject != it:
		// It was only asked to help, so the conflict is its owner's again.
		g.reject(g.changes[r.repair.Subject-1], Naming(Conflicts, r.repair.Files), 0)
	}
}

// spareCommand keeps a command from failing on work that has yet to pass. It
// joins the queue with its output in place of a change.
func (g *Graph) spareCommand(r *run, failure Failure) {
	it := r.item
	if it.isAgent() || it.Merge == MergeNever || r.record.Again || r.record.Outcome != RunFailed || r.record.Commit == "" {
		return
	}
	under := g.under(g.ancestors(r.Carries))
	if !slices.ContainsFunc(under, func(c *change) bool { return c.State == ChangeWaiting || r.missed(c) }) {
		return
	}
	output := g.newCheck(Check{ID: r.RunID, Why: ForCommand, Commit: r.Base, WorkIDs: []string{it.ID}, Outcome: Fail, Failure: failure})
	g.refund(output, under)
	g.newChange(Change{WorkID: it.ID, State: ChangeWaiting, Failure: output.Seq})
}
