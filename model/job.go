package model

import (
	"cmp"
	"slices"
	"strings"

	"rouse/model/queue"
)

// Job is what the host needs to carry out a claim.
type Job struct {
	Claim
	Work Work
	// Read is the revision at which the job was read.
	Read      int
	AgentName string
	Agent     Agent
	// Folder names the run's tree or scratch folder. A tree is saved on Branch, if
	// its work is to be kept, and under Ref.
	Folder, Branch, Ref string
	// Conversation is the operator's, and Home names the folder that goes with it.
	Conversation, Home string
	Inputs             []Handoff
	// RunsOn is where it is to run, and LastWorker has the conversation.
	RunsOn     string
	LastWorker WorkerRef
	// Checks are the scripts that its work will have to pass.
	Checks []string

	// Prior is set if the run goes on where another left off, at the commit Left.
	// Otherwise the first of Recipes that builds is its base, and OwnWork, if
	// there is any, goes on top.
	Prior   *Start
	Left    string
	Recipes []Recipe
	OwnWork Patch
	// InPlace means that the operator's tree need not be made new.
	InPlace bool
	// OnBranch means that Branch is where the person has put it, unless that is one of Saved.
	OnBranch bool
	Saved    []string

	Brief    Brief
	Exhibits []Exhibit
}

// Recipe is some patches on a commit.
type Recipe struct {
	Onto    string
	Patches []Patch
	// changes end with those of Patches.
	changes []int
}

// Brief is what an agent has to know of why it is run.
type Brief struct {
	// Knows means that its conversation has had the task.
	Knows bool
	// Last is how the run before ended, if this one follows from that.
	Last *Record
	// Repair is empty for the item's own task. Owner is another item whose
	// conflict it resolves, and Others are the items that the repair bears on.
	Repair RepairKind
	Owner  string
	Others []string
	// Failed is the check that it is to mend, and FailedBefore that of a red tip.
	Failed, FailedBefore *Check
	// TakenOut are items that the stack has lost, and Dropped means that the
	// operator's own earlier work is among them.
	TakenOut []string
	Dropped  bool
	// Redone means that its earlier work was built on an attempt that has since lost.
	Redone bool
	Note   string
	// Told is all that the person has added to its task.
	Told []string
	// Unrepaired is the item's own task as it was before its own check sent it back, if that did.
	Unrepaired string
	// A reviewer is told the task that the item FollowsUp, and the last verdict on it.
	FollowsUp string
	Reviewed  *ReviewView
}

// Job describes a live claim.
func (g *Graph) Job(claimID string) (Job, error) {
	r, err := g.liveRun(claimID)
	if err != nil {
		return Job{}, err
	}
	job := g.jobOf(r)
	if !r.isReview() {
		job.Inputs, job.Brief = g.handoffs(r.item), g.brief(r)
	}
	if r.Tree != "" {
		job.Checks = slices.DeleteFunc([]string{g.header.Settings.Check, job.Work.Check}, func(check string) bool { return check == "" })
	}
	switch {
	case r.isReview():
		g.briefReviewer(r, &job)
	case r.Purpose == JudgeRun:
		g.briefJudge(r.item, &job)
	case r.byHand():
		prior := g.runs[r.Continues-1]
		job.Saved = r.operator.commits()
		job.Prior, job.Left, job.InPlace, job.OnBranch = new(r.Start), prior.record.Commit, r.operator.where != "", prior == r.operator.atRest()
	case r.Tree != "" && r.Admission == Claimed:
		g.planTree(r, &job)
	}
	return job, nil
}

func (g *Graph) jobOf(r *run) Job {
	op := r.operator
	job := Job{
		Claim: *r.Claim, Work: *r.version(), Read: g.Revision(), AgentName: op.first.Agent, Agent: g.header.Settings.Agents[op.first.Agent],
		Folder: cmp.Or(r.Tree, op.id), Branch: WorkBranch(g.header.ID, op.first.ID), Conversation: op.conversation, Home: "agents/" + op.id,
	}
	if job.Ref = RunRef(g.header.ID, r.WorkID, r.Attempt); r.isReview() {
		job.Ref += "-review"
	}
	if job.RunsOn = g.runsOn(r); r.isAgent() && !r.Advises() {
		job.LastWorker = op.worker
	}
	if r.byHand() && op.worker.Name != "" {
		job.Conversation = "" // it is on that machine
	}
	if r.Advises() {
		job.Branch = ""
	}
	if r.Tree == "" && job.Work.Run != "" {
		job.Folder = r.RunID
	}
	return job
}

// version is the work as it stood when the claim was made.
func (r *run) version() *Work {
	if r.operator.first.ID == r.WorkID {
		return r.operator.first
	}
	return r.item.Work
}

// OwesChange reports whether an agent that changes no file must say that it meant to.
func (j Job) OwesChange() bool {
	return j.Tree != "" && j.Work.Prompt != "" && !j.Advises() && j.Work.Merge != MergeNever && j.Repair == 0 && j.Purpose != ByHand
}

// OwesSubject reports whether an agent is asked for the subject of its commit.
func (j Job) OwesSubject() bool {
	return j.Tree != "" && j.Work.Prompt != "" && !j.Advises() && j.Work.Message == "" && j.Repair == 0 && (j.Purpose != RepairRun || !j.Brief.Last.Changed)
}

func (g *Graph) planTree(r *run, job *Job) {
	it, tip := r.item, g.header.Result.Commit
	job.InPlace = it.isAgent() && r.operator.where != ""
	var prior *run
	if r.Continues != 0 {
		prior = g.runs[r.Continues-1]
		job.OwnWork = Patch{prior.Base, prior.record.Commit}
	}
	unmerged := func(changes []*change) []*change { return slices.DeleteFunc(changes, (*change).onBranch) }
	switch repair := r.repair; {
	case prior != nil && prior.item == it:
		job.Prior, job.Left = new(prior.Start), prior.record.Commit
	case repair == nil:
		needs := g.under(g.ancestors(r.Carries))
		if it.task == nil || !it.task.record.Clashed {
			job.Recipes = append(job.Recipes, g.recipe(g.ground(), needs))
		}
		job.Recipes = append(job.Recipes, g.recipe(tip, unmerged(needs)))
	case repair.Subject == 0:
		job.Recipes = []Recipe{g.recipe(tip, g.withUnder(unmerged(g.live(repair.Group))))}
	default:
		subject := g.changes[repair.Subject-1]
		job.OwnWork, job.Recipes = subject.Patch, []Recipe{{Onto: repair.Onto}}
		if repair.Onto == "" {
			job.Recipes[0] = g.recipe(tip, unmerged(g.under(g.ancestors(subject.item.task.Carries))))
		}
	}
}

// ground is the base, with any work at the bottom of the stack that no item did.
func (g *Graph) ground() string {
	commit := g.header.Base
	for _, c := range g.stack {
		if c.item != nil {
			break
		}
		commit = c.Stacked
	}
	return commit
}

// recipe takes a commit of the stack as one patch, and spares git those that
// simply follow one another.
func (g *Graph) recipe(onto string, changes []*change) Recipe {
	recipe := Recipe{Onto: onto}
	for i, c := range changes {
		patch := c.Patch
		if c.Place > 0 && i > 0 && changes[i-1].Layer == c.Layer {
			continue
		}
		if c.Place > 0 && len(g.layerOf(c)) > 1 {
			patch = Patch{g.below(c), c.Stacked}
		}
		if recipe.changes = append(recipe.changes, c.Seq); patch.Base == recipe.Onto && len(recipe.Patches) == 0 {
			recipe.Onto = patch.Commit
		} else {
			recipe.Patches = append(recipe.Patches, patch)
		}
	}
	return recipe
}

// below returns the commit under that of a merged change.
func (g *Graph) below(c *change) string {
	if first := g.layerOf(c)[0].Place; first > 1 {
		return g.stack[first-2].Stacked
	}
	return g.header.Base
}

// carried returns the items whose code some results stand for. One with no tree
// passes on that of its own needs.
func (g *Graph) carried(ids []string) (items []*item) {
	seen := make(map[*item]bool, len(ids))
	for ids = slices.Clone(ids); len(ids) > 0; ids = ids[1:] {
		switch it := g.itemByID[ids[0]].current(); {
		case seen[it]:
		case it.changeless() && it.task != nil:
			seen[it], ids = true, append(ids, it.task.Carries...)
		default:
			seen[it], items = true, append(items, it)
		}
	}
	return items
}

// ancestors returns some items and all whose code they hold, needs first.
func (g *Graph) ancestors(ids []string) []*item {
	return queue.Sorted(g.carried(ids), func(it *item) []*item {
		if it.task == nil {
			return nil
		}
		return g.carried(it.task.Carries)
	})
}

// under returns the changes that stand for some items, in the order in which
// they apply. A part of a group is red, so a merged or repaired one comes whole.
func (g *Graph) under(items []*item) []*change {
	var merged, rest []*change
	has := map[*change]bool{}
	add := func(c *change) {
		switch {
		case c == nil || has[c] || c.Failure != 0 || c.item != nil && c.item.endedBadly():
		case c.State == ChangeMerged:
			for _, member := range g.layerOf(c) {
				has[member], merged = true, append(merged, member)
			}
		case c.State == ChangeWaiting || c.State == ChangeAside:
			has[c], rest = true, append(rest, c)
		}
	}
	for _, it := range items {
		add(it.change)
	}
	for _, mend := range g.mends {
		if mend.State == ChangeWaiting && slices.ContainsFunc(g.live(mend.After), func(c *change) bool { return has[c] }) {
			add(mend)
		}
	}
	slices.SortFunc(rest, inQueueOrder)
	slices.SortFunc(merged, func(a, b *change) int { return cmp.Compare(a.Place, b.Place) })
	return append(merged, g.withUnder(rest)...)
}

// withUnder puts before each of some unmerged changes those that it lies on top of.
func (g *Graph) withUnder(changes []*change) []*change {
	return queue.Sorted(changes, func(c *change) []*change {
		needs, _ := g.needsOf(c)
		return append(needs, slices.DeleteFunc(g.live(c.After), func(c *change) bool { return c.State != ChangeWaiting || !g.inQueue(c) })...)
	})
}

// Obstruct gives up a claim whose last recipe does not build. The conflict goes
// to whoever is to resolve it, and the item starts once that is done.
func (g *Graph) Obstruct(job Job, conflict Conflict) error {
	r, err := g.liveRun(job.ID)
	if err != nil {
		return err
	}
	recipe := job.Recipes[len(job.Recipes)-1]
	changes, at := g.changesAt(recipe.changes), len(recipe.changes)-len(recipe.Patches)+conflict.Patch
	c, why := changes[at], Naming(NeedsConflict, conflict.Paths())
	current := g.byOrigin[c.Origin] == c && !c.onBranch() && r.Admission == Claimed
	if current && c.State == ChangeAside && g.resolver(c) == nil {
		return g.End(job.ID, Ending{Record: Record{Outcome: RunFailed, Reason: why}})
	}
	g.cancel(r, RunStopped, why)
	if current {
		if repair := g.resolve(c, changes[:at], conflict); repair != nil && repair != r.repair {
			r.WaitsFor = repair.Seq
		}
		if r.repair != nil && !r.repair.Done {
			r.repair.Free = true
			g.closeRepair(r.repair)
		}
	}
	return g.End(job.ID, Ending{})
}

func (g *Graph) brief(r *run) Brief {
	it := r.item
	brief := Brief{Note: it.note, Knows: it.task != nil && it.task.record.Conversation != ""}
	brief.Told, brief.Redone = it.told(), it.redone && it.task == nil
	if last := it.attempt(); last != nil {
		brief.Last = new(*last.record)
	}
	if it.last != nil && it.last.Revision >= it.since && it.last.record.good() {
		brief.Note = "" // it has been heeded
	}
	brief.Dropped = slices.ContainsFunc(it.operator.items, func(other *item) bool { return other.has(ChangeDropped) })
	for _, earlier := range slices.Backward(it.runs) {
		if earlier.record != nil && earlier.repair == r.repair && earlier.Revision >= it.revision && earlier.record.Check != 0 {
			brief.Failed = new(g.CheckAt(earlier.record.Check))
			break
		}
	}
	repair := r.repair
	if repair == nil {
		brief.Unrepaired = unrepaired(r)
		return brief
	}
	if brief.Repair = repair.Kind; repair.Check != 0 && brief.Failed == nil {
		brief.Failed = new(g.CheckAt(repair.Check))
	}
	switch subject := g.subjectOf(r); repair.Kind {
	case GroupRepair:
		if brief.Others = workIDsOf(g.live(repair.Group)); g.tip().Red() {
			brief.FailedBefore = new(g.CheckAt(g.header.Proof.Failed))
		}
	case StepRepair:
		for _, e := range it.dependents {
			brief.Others = append(brief.Others, e.to.ID)
		}
	case ConflictRepair:
		if subject != it {
			brief.Owner = subject.ID
		}
		if c := g.changes[repair.Subject-1]; c.Requeued || c.Resolves {
			brief.TakenOut = g.takenOut
		}
	}
	return brief
}

// unrepaired is the first result for which an item's own task was sent back.
func unrepaired(r *run) string {
	for _, earlier := range r.item.runs {
		if earlier.repair == nil && earlier.Revision >= r.item.revision && earlier.record != nil && earlier.record.Stage == Faulty && !earlier.record.Free {
			return earlier.record.Commit
		}
	}
	return ""
}

func (g *Graph) handoff(it *item) Handoff {
	handoff := Handoff{GraphID: g.header.ID, WorkID: it.ID, Status: it.status, Summary: it.summary()}
	if it.offer == met {
		handoff.Status = Succeeded
	}
	if it.last != nil {
		handoff.RecordID, handoff.Commit = it.last.record.ID, it.patch().Commit
	}
	return handoff
}

// patch is the item's own change, or what it has so far.
func (it *item) patch() Patch {
	switch {
	case it.change != nil && it.change.Failure == 0:
		return it.change.Patch
	case it.own != nil:
		return Patch{it.own.Base, it.own.record.Commit}
	}
	return Patch{}
}

// handoffs gathers the results that an item needs, within MaxHandoffBytes.
// Long summaries give way first, so that every result keeps its share.
func (g *Graph) handoffs(it *item) []Handoff {
	handoffs := append([]Handoff{}, it.Earlier...)
	for _, id := range it.needIDs(func(e *edge) bool { return e.kind != needsTurn && e.kind != needsList && !e.from.resolved }) {
		handoffs = append(handoffs, g.handoff(g.itemByID[id]))
	}
	sizes := make([]int, len(handoffs))
	for i, handoff := range handoffs {
		sizes[i] = len(handoff.Summary)
	}
	slices.Sort(sizes)
	share, room := MaxSummaryBytes, MaxHandoffBytes
	for i, size := range sizes {
		if fair := room / (len(sizes) - i); size > fair {
			share = min(share, max(fair, len(ellipsis)))
			break
		}
		room -= size
	}
	for i := range handoffs {
		summary := handoffs[i].Summary
		handoffs[i].Summary = Head(summary, share)
		handoffs[i].Truncated = len(summary) > share || len(summary) > MaxSummaryBytes-8 && strings.Contains(summary, ellipsis)
	}
	return handoffs
}
