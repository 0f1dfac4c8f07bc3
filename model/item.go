package model

import (
	"cmp"
	"slices"

	"rouse/model/queue"
)

// item is a piece of work and all that has happened to it.
type item struct {
	*Work
	index int
	// revision scheduled this version; since began its present set of attempts.
	revision, since int
	note            string
	// stoppedAt is the revision of stop. leftAt is that at which the graph was
	// reopened without it, and so may finish without it.
	stop              Reason
	stoppedAt, leftAt int
	replacedBy        *item
	operator          *operator
	follows           *item

	// A listing or a contest that is resolved stands for its members.
	resolved bool
	members  []*item
	chosenBy ReasonCode
	attempts []*item
	contest  *item
	// made are all that a listing has had as members, and unlisted marks one that it has no more.
	made     []*item
	unlisted bool
	// redone means that what it was built on has since been exchanged.
	redone bool

	needs, dependents      []*edge
	openNeeds, brokenNeeds int
	// chain counts the items in the longest line that waits for it.
	chain int

	// runs covers every version. Of this one, last is the newest that is
	// recorded, task the newest for its own task, and own the newest that left
	// its own work in a tree.
	runs, reviews         []*run
	last, task, own, live *run
	ownCheck              *Check

	change *change
	mends  []*change
	// asked are all its repairs, and repairs the open ones, which it does in turn.
	asked, repairs []*repair
	waitsFor       *repair
	wait           queue.Wait

	phase  phase
	status WorkStatus
	offer  offer
	// queue is the one that the item last joined.
	queue *readyQueue
}

// phase is what the drive does with an item, where status is what people see.
type phase int

const (
	pending phase = iota
	ready
	running
	doubted
	checking
	competing
	queued
	ended
	// cut is work that the graph's closing ended. It blocks nothing, so that a
	// closed graph still shows which items a failure had blocked.
	cut
)

// operator is one conversation and one branch, which follow-ups share.
type operator struct {
	id          string
	first       *Work
	items       []*item
	provisioned bool
	// tree is leased to it, and where is known once a run has begun there.
	tree, where string
	// treeOn is the worker on which that is, and worker the one that has its conversation.
	treeOn, worker WorkerRef
	here           *run // its newest run that began on this machine
	live           *run
	saved          *run // its newest run that left an item's own work in a tree
	last           *run // its newest run that left anything there
	conversation   string
}

// busy reports whether a run or a check is using the operator's tree.
func (op *operator) busy() bool {
	return op.live != nil || slices.ContainsFunc(op.items, func(it *item) bool { return it.ownCheck != nil })
}

// run is a claim and, once it has ended, its record.
type run struct {
	*Claim
	item     *item
	operator *operator
	record   *Record
	progress Progress
	repair   *repair
	// takenBy is another item of its operator, which took up its unfinished work.
	takenBy *item
}

// takesWork is false for an unknown operator, and for one whose item has a newer version.
func (op *operator) takesWork() bool {
	return op != nil && len(op.items) > 0 && op.items[0].operator == op
}

func (it *item) current() *item {
	for it.replacedBy != nil {
		it = it.replacedBy
	}
	return it
}

func (it *item) isAgent() bool { return it.Run == "" }

// treeless reports whether it runs in an empty folder, as its operator's first item decides.
func (it *item) treeless() bool { return it.operator.first.Scratch }

// changeless reports whether it only passes on the code of others. A listing
// counts as the items that it will make, until it has.
func (it *item) changeless() bool { return it.treeless() || it.judges() || it.resolved }

func (r *run) isAgent() bool { return r.operator.first.Run == "" }

func (it *item) canRetry() bool { return it.status.canRetry() }

func (it *item) endedBadly() bool { return it.phase == ended && it.status != Succeeded }

// settled reports whether the item's result stands, on the branch or aside.
func (it *item) settled() bool {
	return it.resolved || it.task != nil && it.task.record.good() && (it.treeless() || it.change != nil) && !it.has(ChangeWaiting) && len(it.repairs) == 0
}

// reply is the answer to the item's task, which a repair does not replace.
func (it *item) reply() (summary, message string) {
	changed := false
	for _, r := range it.runs {
		if r.record != nil && r.repair == nil && r.Revision >= it.revision && (!r.byHand() || r.record.Summary != "") &&
			(r.Purpose != RepairRun || !changed || r.record.Outcome != RunSucceeded && summary == "") {
			summary, message, changed = r.record.Summary, cmp.Or(r.record.Message, message), r.record.Changed
		}
	}
	return summary, message
}

func (it *item) summary() string {
	summary, _ := it.reply()
	return summary
}

// derive works out an item's state from its rows and the counters of its needs.
func (g *Graph) derive(it *item) (phase, WorkStatus) {
	repairing, waiting, resolver := len(it.repairs) > 0, it.has(ChangeWaiting), g.awaitedBy(it)
	switch gaveUp := it.gaveUp(); {
	case it.replacedBy != nil:
		return ended, Superseded
	case it.settled():
		return ended, Succeeded
	case it.stoppedAt > 0 && !repairing && !waiting && it.heldEdits() == nil:
		return ended, Stopped
	case it.live != nil && g.closing == nil:
		return running, Running
	case it.ownCheck != nil:
		return checking, Running
	case it.doubted() != nil && g.closing == nil && (repairing || it.brokenNeeds == 0):
		return doubted, Blocked
	case it.live == nil && gaveUp != "":
		return ended, gaveUp
	case it.live == nil && !repairing && (it.brokenNeeds > 0 || resolver != nil && resolver.endedBadly()):
		return ended, Blocked
	case it.live == nil && it.judges() && it.openNeeds == 0 && len(it.candidates()) == 0:
		return ended, Blocked
	case g.closing != nil:
		return cut, Stopped
	case it.heldAt(Competing) != nil && it.contends():
		return competing, Waiting
	case waiting && !repairing && it.wait.Blocked():
		return queued, Blocked
	case waiting && !repairing:
		return queued, Running
	case it.operator.busy() || !repairing && (it.openNeeds > 0 || resolver != nil):
		return pending, Waiting
	case it.last != nil && it.last.Revision >= it.since && it.last.record.Outcome == RunInterrupted && g.header.Pause.Cause != "":
		return ready, Interrupted
	}
	return ready, Waiting
}

// awaitedBy returns the item that is to resolve a conflict in what another starts
// from. One that failed takes its own change with it, and the conflict too.
func (g *Graph) awaitedBy(it *item) *item {
	r := it.waitsFor
	if r == nil || r.Done || r.item.endedBadly() && (r.Subject == 0 || g.changes[r.Subject-1].item == r.item) {
		return nil
	}
	return r.item
}

// attempt is the newest run at what the item has to do next.
func (it *item) attempt() *run {
	if len(it.repairs) > 0 {
		return it.repairs[0].last
	}
	return it.task
}

// unpaid returns the repair for want of which the item has failed, if it has.
func (it *item) unpaid() *repair {
	if len(it.repairs) > 0 && it.repairs[0].Unpaid && it.repairs[0].Revision >= it.since {
		return it.repairs[0]
	}
	return nil
}

// gaveUp says how an item has ended if it did not succeed, and nothing follows by itself.
func (it *item) gaveUp() WorkStatus {
	switch last := it.attempt(); {
	case it.unpaid() != nil, len(it.fruitless()) >= MaxVerdictTries:
		return Failed
	case last == nil || last.Revision < it.since || last.record.Again || last.record.Outcome == RunSucceeded && last.record.Stage != Faulty:
		return ""
	case last == it.task && it.change != nil:
		return "" // a command waits to learn whether its needs are to blame
	case last.record.Outcome == RunInterrupted:
		return Interrupted
	}
	return Failed
}

func (g *Graph) offerOf(it *item, phase phase, status WorkStatus) offer {
	switch own := it.change; {
	case phase == ended && (status != Succeeded || it.has(ChangeDropped)), phase == doubted && it.contends():
		return broken
	case phase == ended, phase == competing:
		return met
	case own == nil || own.Failure != 0 || g.repairOf(own) != nil || own.State == ChangeWaiting && it.openNeeds > 0:
		return open
	}
	return met
}

// refresh brings an item up to date, then whatever waits on it.
func (g *Graph) refresh(it *item) {
	g.touched.note(workRow, it.index)
	phase, status := g.derive(it)
	offer := g.offerOf(it, phase, status)
	if phase != it.phase || status != it.status {
		g.tally.add(it.status, -1)
		g.tally.add(status, +1)
		it.status, g.queueStale = status, true
		g.setPhase(it, phase)
		if it.offer == broken {
			// Those that it blocks say how it stands.
			for _, e := range it.dependents {
				g.touched.note(workRow, e.to.index)
			}
		}
		if phase == ended || phase == cut || status == Blocked {
			g.noteEnd(it)
		}
		for _, r := range it.repairs {
			defer g.refreshWaiters(r)
		}
	} else if phase == ready && it.queue != g.ready[g.nextProvider(it)] {
		g.setPhase(it, ready)
	}
	if offer == it.offer {
		return
	}
	for _, e := range it.dependents {
		e.count(-1)
	}
	it.offer, g.queueStale = offer, true
	for _, e := range it.dependents {
		e.count(+1)
	}
	for _, e := range it.dependents {
		g.refresh(e.to)
	}
}

// setPhase keeps the ready queues in step with an item's phase.
func (g *Graph) setPhase(it *item, phase phase) {
	if it.phase == ready {
		it.queue.waiting--
	}
	if it.phase = phase; phase == ready {
		g.enqueue(it)
	}
}

func (g *Graph) noteEnd(it *item) {
	if it.status == Succeeded || it.lost() {
		g.pool.offer(it)
	}
	if g.restoring {
		return
	}
	why := g.reason(it)
	if it.status == Succeeded && !it.resolved {
		view := WorkView{Agent: it.operator.first.Agent, Summary: it.summary()}
		why = Said(view.Gist())
	}
	g.emit(EventKind(it.status), it.ID, why)
	byItsRun := it.status == Succeeded || it.status == Failed || it.status == Interrupted
	if r := it.endingRun(); byItsRun && r != nil && r.record.Result == 0 {
		g.results = append(g.results, r)
		r.record.Result, r.record.Ending = len(g.results), it.status
		g.saveRecord(r)
		g.noteResult(r)
	}
}

// endingRun is the run whose record numbers the item's result. A review takes a
// failure, so that the same work is news again if it goes on to succeed.
func (it *item) endingRun() *run {
	for _, review := range slices.Backward(it.reviews) {
		if it.status == Failed && it.last != nil && review.Seq > it.last.Seq && review.record != nil {
			return review
		}
	}
	return it.last
}

func (g *Graph) noteResult(r *run) {
	switch {
	case r.record.Ending == Succeeded:
	case r.item.contest != nil:
		g.failedAttempts = append(g.failedAttempts, r)
	default:
		g.lastFailure = r.record.Result
	}
}

func (t *Tally) add(status WorkStatus, n int) {
	switch status {
	case Superseded:
		return
	case Waiting:
		t.Waiting += n
	case Running:
		t.Running += n
	case Succeeded:
		t.Succeeded += n
	case Failed:
		t.Failed += n
	case Interrupted:
		t.Interrupted += n
	case Blocked:
		t.Blocked += n
	case Stopped:
		t.Stopped += n
	}
	t.Total += n
}
