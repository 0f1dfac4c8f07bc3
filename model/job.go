package model

import (
	"cmp"
	"path"
	"slices"
)

// Job is what the host needs to carry out a claim.
type Job struct {
	Claim
	Work Work
	// Read is the revision at which the job was read.
	Read      int
	AgentName string
	Agent     Agent
	// Branch is where the tree is saved, and Scratch the folder of a run with no tree.
	Branch, Scratch string
	// From are the commits that a new tree starts at. If InPlace, the operator's
	// own tree is already there.
	From    []string
	InPlace bool
	// Bring are further commits to merge in.
	Bring []string
	// Prior is the run that this one goes on from, whose Start and Base hold
	// unless something is brought in.
	Prior        *Claim
	Conversation Conversation
	Inputs       []Handoff

	first      bool
	note       string
	last, flaw *Record
}

// Job describes a live claim.
func (g *Graph) Job(claimID string) (Job, error) {
	r, err := g.liveRun(claimID)
	if err != nil {
		return Job{}, err
	}
	it, op := r.item, r.operator
	job := Job{
		Claim: *r.Claim, Work: *r.version(), Read: g.Revision(),
		AgentName: op.first.Agent, Agent: g.header.Settings.Agents[op.first.Agent],
		Branch: WorkBranch(g.header.ID, op.first.ID), Conversation: g.conversation(op), Inputs: g.handoffs(it),
		first: it.last == nil, note: it.note,
	}
	if r.Tree == "" {
		job.Scratch = path.Join(g.header.Dir, "scratch", r.RunID)
		if it.isAgent() {
			job.Scratch = path.Join(g.header.Dir, "scratch", op.id)
		}
	} else {
		g.planTree(r, &job)
	}
	if it.last != nil {
		job.last, job.flaw = new(*it.last.record), it.lastRejection()
	}
	return job, nil
}

// version is the work as it stood when the claim was made.
func (r *run) version() *Work {
	if r.operator.first.ID == r.WorkID {
		return r.operator.first
	}
	return r.item.Work
}

func (g *Graph) conversation(op *operator) Conversation {
	conversation := Conversation{Home: path.Join(g.header.Dir, "agents", op.id)}
	if op.first.Conversation != nil {
		conversation = *op.first.Conversation
	}
	conversation.ID = cmp.Or(op.conversation, conversation.ID)
	return conversation
}

func (g *Graph) planTree(r *run, job *Job) {
	saved := r.operator.saved
	if !r.item.isAgent() || saved == nil {
		job.From = g.commitsOf(r.Carries)
		if r.Onto != "" {
			job.From = append(job.From, r.Onto)
		}
		if len(job.From) == 0 {
			job.From = []string{g.header.Base}
		}
		if r.item.Unmerged != "" {
			job.From = append(job.From, r.item.Unmerged)
		}
		return
	}
	job.From, job.InPlace = []string{cmp.Or(saved.record.Commit, saved.Start)}, r.operator.bound()
	if saved.item == r.item || !saved.record.good() {
		job.Prior = new(*saved.Claim)
	}
	if saved.item != r.item {
		job.Bring = without(g.commitsOf(r.Carries), saved.record.Commit)
	}
	if r.Onto != "" {
		job.Bring = append(job.Bring, r.Onto)
	}
}

// commitsOf returns the items' commits. An item with no tree passes on those
// of its own needs.
func (g *Graph) commitsOf(ids []string) (commits []string) {
	seen := map[string]bool{}
	for ids = slices.Clone(ids); len(ids) > 0; ids = ids[1:] {
		last := g.itemByID[ids[0]].last
		switch {
		case seen[last.ID] || seen[last.record.Commit]:
		case last.record.Commit == "":
			seen[last.ID], ids = true, append(ids, last.Carries...)
		default:
			seen[last.record.Commit], commits = true, append(commits, last.record.Commit)
		}
	}
	return commits
}

// lastRejection is the last rejection of this version's work, if there was one.
func (it *item) lastRejection() *Record {
	for _, r := range slices.Backward(it.runs) {
		if r.Revision >= it.revision && r.record != nil && r.record.rejected() {
			return new(*r.record)
		}
	}
	return nil
}
