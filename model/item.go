package model

// item is a piece of work and all that has happened to it.
type item struct {
	*Work
	index int
	// revision scheduled this version; since began its present set of attempts.
	revision, since int
	note            string
	stopReason      string
	replacedBy      *item
	operator        *operator
	follows         *item

	needs, dependents      []*edge
	openNeeds, brokenNeeds int

	// runs covers every version; last is this version's newest recorded run.
	runs       []*run
	last, live *run

	phase  phase
	status WorkStatus
	// queue is the one that the item last joined.
	queue *readyQueue
	// carried means the result branch descends from the item; merged, that it holds its result.
	carried, merged bool
}

// phase is what the drive does with an item, where status is what people see.
type phase int

const (
	pending phase = iota
	ready
	running
	merging
	ended
	// cut is work that the graph's closing ended. It blocks nothing, so that a
	// closed graph still shows which items a failure had blocked.
	cut
)

// operator is one conversation and one branch, which follow-ups share.
type operator struct {
	id           string
	first        *Work
	items        []*item
	provisioned  bool
	binding      *Binding
	tree         string
	live         *run
	saved        *run // its newest recorded run in a tree
	conversation string
}

// run is a claim and, once it has ended, its record.
type run struct {
	*Claim
	item     *item
	operator *operator
	record   *Record
	progress Progress
}

// takesWork is false for an unknown operator, and for one whose item has a newer version.
func (op *operator) takesWork() bool { return op != nil && op.items[0].operator == op }

func (it *item) current() *item {
	for it.replacedBy != nil {
		it = it.replacedBy
	}
	return it
}

func (it *item) isAgent() bool { return it.Run == "" }

func (it *item) canRetry() bool {
	return it.status == Failed || it.status == Interrupted || it.status == Stopped
}

// derive works out an item's state from its rows and the counters of its needs.
func (g *Graph) derive(it *item) (phase, WorkStatus) {
	last := it.last
	fresh := last == nil || last.Revision < it.since
	switch {
	case it.replacedBy != nil:
		return ended, Superseded
	case last != nil && last.record.good():
		return ended, Succeeded
	case it.stopReason != "":
		return ended, Stopped
	case it.live != nil && g.closing == nil:
		return running, Running
	case it.live == nil && !fresh && last.record.Review == Merging:
		if g.closing != nil {
			return cut, Stopped
		}
		return merging, Running
	case it.live == nil && !fresh && !it.triesAgain():
		if last.record.Outcome == RunInterrupted {
			return ended, Interrupted
		}
		return ended, Failed
	case it.live == nil && it.brokenNeeds > 0:
		return ended, Blocked
	case g.closing != nil:
		return cut, Stopped
	case it.openNeeds > 0 || it.operator.live != nil:
		return pending, Waiting
	case !fresh && last.record.Outcome == RunInterrupted && g.header.Pause.Cause != "":
		return ready, Interrupted
	}
	return ready, Waiting
}

// triesAgain reports whether the last run, which was no good, is followed by
// another without anyone asking.
func (it *item) triesAgain() bool {
	var failures, repairs, resumes int
	var again bool
	for _, r := range it.runs {
		if r.record == nil || r.Revision < it.since {
			continue
		}
		switch outcome := r.record.Outcome; {
		case outcome == RunLimited, outcome == RunStopped:
			again = true
		case it.isAgent() && r.record.rejected():
			repairs++
			again = repairs <= MaxRepairs
		case it.isAgent() && outcome == RunInterrupted:
			// An interruption that rouse was asked for is not the agent's fault.
			if r.Admission != Cancelled {
				resumes++
			}
			again = resumes <= MaxResumes
		default:
			failures++
			again = failures <= it.Retries
		}
	}
	return again
}

// refresh brings an item up to date, then whatever waits on it.
func (g *Graph) refresh(it *item) {
	g.changes.note(workRow, it.index)
	phase, status := g.derive(it)
	if phase == it.phase && status == it.status {
		return
	}
	spreads := phase == ended || it.phase == ended
	if spreads {
		for _, e := range it.dependents {
			e.count(-1)
		}
	}
	g.tally.add(it.status, -1)
	g.tally.add(status, +1)
	it.status = status
	g.setPhase(it, phase)
	if phase == ended || phase == cut {
		g.noteEnd(it)
	}
	if spreads {
		for _, e := range it.dependents {
			e.count(+1)
		}
		for _, e := range it.dependents {
			g.refresh(e.to)
		}
	}
}

// setPhase keeps the queues in step with an item's phase.
func (g *Graph) setPhase(it *item, phase phase) {
	switch it.phase {
	case ready:
		it.queue.waiting--
	case merging:
		g.merging = without(g.merging, it)
	}
	it.phase = phase
	if len(g.header.RedSteps) > 0 {
		for _, waiting := range g.merging {
			g.changes.note(workRow, waiting.index) // it may have been waiting for this item
		}
	}
	switch phase {
	case ready:
		g.enqueue(it)
	case merging:
		g.merging = append(g.merging, it)
	}
}

func (g *Graph) noteEnd(it *item) {
	if it.status == Succeeded {
		g.pool.offer(it)
	}
	if g.restoring {
		return
	}
	text := g.reason(it)
	if it.status == Succeeded {
		view := WorkView{Agent: it.operator.first.Agent, Summary: it.last.record.Summary}
		text = view.Gist()
	}
	g.emit(EventKind(it.status), it.ID, text)
	byItsRun := it.status == Succeeded || it.status == Failed || it.status == Interrupted
	if byItsRun && it.last.record.Result == 0 {
		g.results = append(g.results, it.last)
		it.last.record.Result = len(g.results)
		save(&g.unsaved.Records, it.last.record)
		g.noteResult(it.last)
	}
}

func (g *Graph) noteResult(r *run) {
	if !r.record.good() {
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
