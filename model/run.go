package model

import (
	"cmp"
	"reflect"
)

func (g *Graph) liveRun(claimID string) (*run, error) {
	if r := g.runByID[claimID]; r != nil && r.EndedAt == 0 {
		return r, nil
	}
	return nil, Errorf(ClaimConflict, "claim %s is not live", claimID)
}

// Begin provisions the claim's operator and admits the run, which may start
// once this is on disk. job must be from the present revision. A cancelled
// claim never begins.
func (g *Graph) Begin(job Job, start Start, where string) (Claim, error) {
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
	r.Admission, r.BeganAt, r.Start, r.Where = Executing, g.now, start, where
	r.noteBegun()
	g.saveRun(r)
	return *r.Claim, nil
}

func (r *run) noteBegun() {
	op := r.operator
	if op.where, op.treeOn = cmp.Or(r.Where, op.where), r.Worker; !r.byHand() {
		op.worker = r.Worker
	}
	if r.Worker.Name == "" {
		op.here = r
	}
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
}

// Progress is what a live run shows of itself. Its home is the run's files.
type Progress struct {
	Activity string
	At       Time
	Usage    Usage
	Ask      *Ask
	// Conversation is known once the agent program has named it.
	Conversation string
	// Holdup is a fault outside the run that keeps it from going on.
	Holdup string
	// Waits says why it has no worker, or cannot reach the one that it has.
	Waits Reason
}

// Observe notes a live run's progress, and tells the person of a new request
// for permission.
func (g *Graph) Observe(claimID string, progress Progress) {
	r, err := g.liveRun(claimID)
	if err != nil || reflect.DeepEqual(r.progress, progress) {
		return
	}
	if progress.Waits.Code == OutOfReach && progress.Waits.At != 0 && r.progress.Waits.At == 0 {
		g.emit(EventFlagged, r.WorkID, progress.Waits)
	}
	r.progress = progress
	g.touched.note(workRow, r.item.index)
	if progress.Usage != (Usage{}) && progress.Usage != r.Spent {
		r.Spent = progress.Usage
		g.saveRun(r)
	}
	if ask := progress.Ask; ask != nil && ask.ID != r.Asked {
		r.Asked = ask.ID
		g.saveRun(r)
		g.notify(EventAttention, r.WorkID, g.runReason(r))
	}
}
