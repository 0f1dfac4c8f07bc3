package model

import (
	"cmp"
	"reflect"
	"strconv"
)

func (g *Graph) liveRun(claimID string) (*run, error) {
	if r := g.runByID[claimID]; r != nil && r.EndedAt == 0 {
		return r, nil
	}
	return nil, Errorf(ClaimConflict, "claim %s is not live", claimID)
}

// Begin provisions the claim's operator, binds it to the tree that was made
// ready, and admits the run, which may start once this is on disk. job must be
// from the present revision. A cancelled claim never begins.
func (g *Graph) Begin(job Job, start string, conflicts []string) (Claim, error) {
	r, err := g.liveRun(job.ID)
	if err != nil {
		return Claim{}, err
	}
	if r.Admission != Claimed {
		return *r.Claim, nil
	}
	if err := g.checkRevision(job.Read); err != nil {
		return Claim{}, err
	}
	if job.Tree != r.Tree {
		return Claim{}, Errorf(BindingConflict, "%s holds the lease of %s, not of %s", r.WorkID, r.Tree, job.Tree)
	}
	g.provision(r)
	r.Admission, r.BeganAt, r.Start, r.Base = Executing, g.now, start, start
	r.Conflicts = conflicts[:min(len(conflicts), 200)]
	if job.Prior != nil {
		r.Base = cmp.Or(r.Onto, job.Prior.Base)
		if len(job.Bring) == 0 {
			r.Start = job.Prior.Start
		}
	} else if r.item.Unmerged != "" {
		r.Base = g.header.Base
	}
	g.saveRun(r)
	return *r.Claim, nil
}

func (g *Graph) provision(r *run) {
	op := r.operator
	if !op.provisioned {
		op.provisioned = true
		g.counts.provisions++
		save(&g.unsaved.Provisions, &Provision{
			Seq: g.counts.provisions, ID: NewID("graph_provision_", op.id), OperatorID: op.id, WorkID: r.WorkID, At: g.now,
		})
	}
	if r.Tree != "" && !op.bound() {
		g.counts.bindings++
		op.binding = &Binding{
			Seq: g.counts.bindings, LeaseID: NewID("graph_operator_lease_", op.id, strconv.Itoa(r.Seq)),
			OperatorID: op.id, Path: r.Tree, BoundAt: g.now,
		}
		save(&g.unsaved.Bindings, op.binding)
	}
}

// Progress is what a live run shows of itself. Its home is the run's files.
type Progress struct {
	Activity string
	At       Time
	Usage    Usage
	Ask      *Ask
	// Holdup is a fault outside the run that keeps it from going on.
	Holdup string
}

// Observe notes a live run's progress, and tells the person of a new request
// for permission.
func (g *Graph) Observe(claimID string, progress Progress) {
	r, err := g.liveRun(claimID)
	if err != nil || reflect.DeepEqual(r.progress, progress) {
		return
	}
	r.progress = progress
	g.changes.note(workRow, r.item.index)
	if ask := progress.Ask; ask != nil && ask.ID != r.Asked {
		r.Asked = ask.ID
		g.saveRun(r)
		g.notify(EventAttention, r.WorkID, g.runReason(r))
	}
}

// Draft keeps a saved result while the item's own check runs, so that what the
// check leaves in the tree is never taken for the operator's work.
func (g *Graph) Draft(claimID string, record Record) error {
	r, err := g.liveRun(claimID)
	if err == nil {
		r.Draft = &record
		g.saveRun(r)
	}
	return err
}

// End records how a claim's run ended, and frees its slot. A claim that was
// cancelled before it began leaves no record.
func (g *Graph) End(claimID string, record Record) error {
	r, err := g.liveRun(claimID)
	if err != nil {
		return err
	}
	r.EndedAt, r.Draft = max(r.ClaimedAt, cmp.Or(record.EndedAt, g.now)), nil
	g.saveRun(r)
	if r.Admission == Cancelled && r.BeganAt == 0 {
		g.endRun(r, nil)
	} else {
		g.endRun(r, g.newRecord(r, record))
		g.announce(r)
	}
	g.refreshOperator(r.operator, r.item)
	return nil
}

func (g *Graph) newRecord(r *run, record Record) *Record {
	record.Seq, record.ID, record.ClaimID = g.counts.records+1, NewID("graph_record_", r.RunID), r.ID
	record.EndedAt = r.EndedAt
	// A run that ended by itself before an interruption reached it stands.
	if r.CancelledAs == RunStopped || r.CancelledAs == RunInterrupted && record.Outcome == RunInterrupted {
		record.Outcome, record.Reason, record.Review = r.CancelledAs, r.CancelReason, Accepted
	}
	record.Summary, record.Reason = Head(record.Summary, MaxSummaryBytes), OneLine(record.Reason, 500)
	record.Evidence = Tail(record.Evidence, MaxEvidenceBytes)
	if record.good() && record.Commit != "" && r.item.mergesByItself() {
		record.Review = Merging
	}
	save(&g.unsaved.Records, &record)
	return &record
}

func (g *Graph) endRun(r *run, record *Record) {
	g.live, r.item.live, r.operator.live, r.progress = without(g.live, r), nil, nil, Progress{}
	if record == nil {
		return
	}
	r.record, g.runByID[record.ID] = record, r
	g.counts.records++
	g.spent = g.spent.Plus(record.Usage)
	r.operator.conversation = cmp.Or(record.Conversation, r.operator.conversation)
	if r.Start != "" {
		r.operator.saved = r
	}
	if r.Revision >= r.item.revision {
		r.item.last = r
	}
}

// announce puts in the timeline what a run's end leads to, short of the end of its item.
func (g *Graph) announce(r *run) {
	for _, flag := range r.record.Flags {
		g.emit(EventFlagged, r.WorkID, flag)
	}
	if r.record.Outcome == RunSucceeded {
		g.liftHold(r)
	}
	switch phase, _ := g.derive(r.item); {
	case phase == merging && g.header.Settings.Check != "":
		g.emit(EventChecking, r.WorkID, "")
	case phase == ready && r.record.Outcome == RunInterrupted:
		g.emit(EventInterrupted, r.WorkID, r.record.Reason+"; it will be resumed")
	case phase == ready && r.item.last == r:
		g.emit(EventRetrying, r.WorkID, r.record.Reason)
	}
}
