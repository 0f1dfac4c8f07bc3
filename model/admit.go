package model

import (
	"cmp"
	"container/heap"
	"math"
	"slices"
	"strconv"
)

// readyQueue holds the items that are ready for one provider, as a heap. An
// item that stops being ready is skipped when it comes to the front.
type readyQueue struct {
	turns   []turn
	waiting int
}

// turn is an item's place among those that are ready.
type turn struct {
	*item
	urgency int
}

// before puts repairs and verdicts first, since the queue waits for them, then the longest chain.
func (t turn) before(other turn) bool {
	return cmp.Or(cmp.Compare(other.urgency, t.urgency), cmp.Compare(t.index, other.index)) < 0
}

func (q *readyQueue) Len() int           { return len(q.turns) }
func (q *readyQueue) Less(i, j int) bool { return q.turns[i].before(q.turns[j]) }
func (q *readyQueue) Swap(i, j int)      { q.turns[i], q.turns[j] = q.turns[j], q.turns[i] }
func (q *readyQueue) Push(t any)         { q.turns = append(q.turns, t.(turn)) }
func (q *readyQueue) Pop() any           { q.turns = q.turns[:len(q.turns)-1]; return nil }

func (it *item) turn() turn {
	// Those that met a fault go last, or a conversation that always meets it would keep the rest waiting.
	if last := it.attempt(); last != nil && last.record.Fault != "" && last.record.Free {
		return turn{it, -it.excuses()}
	}
	if len(it.repairs) > 0 || it.judges() || it.heldAt(Reviewing) != nil {
		return turn{it, math.MaxInt}
	}
	return turn{it, it.chain}
}

// measureChains counts the lines that wait for some new items, and lengthens
// those of what they need, as far as that has yet to start.
func (g *Graph) measureChains(added []*item) {
	var measure func(*item) int
	measure = func(it *item) int {
		if it.chain == 0 {
			it.chain = 1
			for _, e := range it.dependents {
				it.chain = max(it.chain, measure(e.to)+1)
			}
		}
		return it.chain
	}
	var lengthen func(*item)
	lengthen = func(it *item) {
		for _, e := range it.needs {
			if need := e.from; need.chain <= it.chain && need.phase <= ready {
				if need.chain = it.chain + 1; need.phase == ready {
					heap.Push(need.queue, need.turn())
				}
				lengthen(need)
			}
		}
	}
	for _, it := range added {
		measure(it)
	}
	for _, it := range added {
		lengthen(it)
	}
}

func (g *Graph) provider(agent string) string { return g.header.Settings.Agents[agent].Provider() }

// nextProvider is that of the item's next run.
func (g *Graph) nextProvider(it *item) string {
	if it.heldAt(Reviewing) != nil {
		return g.provider(g.reviewer(it))
	}
	return g.provider(it.operator.first.Agent)
}

func (g *Graph) enqueue(it *item) {
	if it.judges() || it.heldAt(Reviewing) != nil {
		g.unheard = append(g.unheard, it)
	}
	provider := g.nextProvider(it)
	if g.ready[provider] == nil {
		g.ready[provider] = &readyQueue{}
	}
	it.queue = g.ready[provider]
	heap.Push(it.queue, it.turn())
	it.queue.waiting++
}

func (q *readyQueue) front() turn {
	for {
		switch first := q.turns[0]; {
		case first.phase != ready || first.queue != q:
			heap.Pop(q)
		case first.urgency > first.turn().urgency: // a place from before its last run
			q.turns[0] = first.turn()
			heap.Fix(q, 0)
		default:
			return first
		}
	}
}

// HasReady reports whether any item waits only for its turn.
func (g *Graph) HasReady() bool { return g.readyCount() > 0 }

func (g *Graph) readyCount() (n int) {
	for _, line := range g.ready {
		n += line.waiting
	}
	return n
}

// forgoVerdicts spares a judge who has no choice, and a reviewer who is no longer wanted.
func (g *Graph) forgoVerdicts() {
	for ; len(g.unheard) > 0; g.unheard = g.unheard[1:] {
		switch it := g.unheard[0]; {
		case it.phase != ready:
		case it.judges() && len(it.candidates()) == 1:
			g.crown(it.candidates()[0], Choice{By: ChosenAlone})
		case it.heldAt(Reviewing) != nil && g.reviewer(it) == "":
			subject := it.heldAt(Reviewing)
			g.admitResult(subject)
			g.saveRecord(subject)
			g.refresh(it)
		}
	}
}

// Admit claims every item that may start now.
func (g *Graph) Admit() { g.AdmitWithin(math.MaxInt, 0) }

// AdmitWithin claims at most room items, which is what other graphs have left of
// a cap on them all. It reports whether it would have claimed more.
func (g *Graph) AdmitWithin(room, sharedCap int) (crowded bool) {
	g.enforceBudget()
	for g.status() == GraphActive && len(g.running) < g.header.Settings.Jobs {
		var next turn
		for provider, line := range g.ready {
			if line.waiting > 0 && g.mayLaunch(provider) && (next.item == nil || line.front().before(next)) {
				next = line.front()
			}
		}
		if crowded = next.item != nil && room <= 0; next.item == nil || crowded {
			break
		}
		g.claim(next.item)
		room--
	}
	if !crowded {
		sharedCap = 0
	}
	if sharedCap != g.crowdedBy {
		g.crowdedBy = sharedCap
		g.touched.noteAll()
	}
	return crowded
}

// newClaim runs inside the transaction that read the schedule, so the revision
// it records is the one in force.
func (g *Graph) newClaim(it *item, purpose Purpose) *Claim {
	attempt := len(it.runs) + 1
	id := NewID("graph_claim_", g.header.ID, it.ID, strconv.Itoa(attempt), it.Prompt, it.Run)
	if purpose == ReviewRun {
		attempt = len(it.reviews) + 1
		id = NewID("graph_claim_", id, strconv.Itoa(attempt))
	}
	return &Claim{
		Seq: len(g.runs) + 1, ID: id, WorkID: it.ID, OperatorID: it.operator.id,
		RunID: NewID("graph_run_", g.header.Dir, id), Revision: g.Revision(), Sees: len(g.changes), Attempt: attempt,
		Purpose: purpose, Admission: Claimed, ClaimedAt: g.now,
	}
}

func (g *Graph) claim(it *item) {
	if subject := it.heldAt(Reviewing); subject != nil {
		g.claimReview(it, subject)
		return
	}
	claim := g.newClaim(it, it.nextPurpose())
	var prior *run
	if len(it.repairs) == 0 {
		claim.Carries, prior = g.inherit(it)
	} else if claim.Repair = it.repairs[0].Seq; it.repairs[0].last != nil && it.repairs[0].last.record.Commit != "" {
		prior = it.repairs[0].last
	}
	if prior != nil {
		claim.Continues = prior.Seq
	}
	if !it.treeless() {
		claim.Tree = g.lease(it)
	}
	g.saveRun(g.addRun(claim))
	var why Reason
	if claim.Purpose == JudgeRun {
		why = because(Judging)
	} else if claim.Purpose != FirstRun && claim.Attempt > 1 {
		why = because(NthAttempt).saying(string(claim.Purpose)).numbered(claim.Attempt)
	}
	g.emit(EventStarted, it.ID, why)
	g.refreshOperator(it.operator, it)
}

func (it *item) nextPurpose() Purpose {
	switch last := it.attempt(); {
	case it.judges():
		return JudgeRun
	case it.Each != nil:
		return ListRun
	case last == nil && len(it.repairs) == 0:
		return FirstRun
	case last == nil || it.isAgent() && last.record.Stage == Faulty:
		return RepairRun
	case it.isAgent() && last.record.Outcome != RunFailed:
		return ResumeRun
	}
	return RetryRun
}

// inherit names the results that an item's next run starts from, and the run
// whose unfinished work it takes up. A command takes up none: it is not taken
// to be safe to repeat on top of itself.
func (g *Graph) inherit(it *item) (carries []string, prior *run) {
	if it.isAgent() && it.own != nil && it.own.takenBy == nil {
		return it.task.Carries, it.own
	}
	carries = it.needIDs(func(e *edge) bool { return e.kind == needsCode && e.from.offer == met })
	// Its agent's other work comes too, and so does what its needs were told to add.
	others := slices.DeleteFunc(slices.Clone(it.operator.items), func(other *item) bool { return other.offer != met && !other.awaitsMerge() })
	for _, need := range g.itemsOf(carries) {
		for _, later := range need.operator.items[slices.Index(need.operator.items, need)+1:] {
			if later.status == Succeeded && later.change.onBranch() {
				others = append(others, later)
			}
		}
	}
	for _, other := range others {
		if other != it && !slices.Contains(g.ancestors([]string{other.ID}), it) {
			carries = append(carries, other.ID)
		}
	}
	saved := it.operator.saved
	if saved != nil && saved.item != it && saved.item.offer != met && !saved.item.awaitsMerge() && !saved.item.has(ChangeDropped) &&
		saved.record.Reason.Code != DoubtDenied && cmp.Or(saved.takenBy, it) == it {
		prior, carries = saved, append(carries, without(slices.Clone(saved.item.task.Carries), it.ID)...)
	}
	if len(others) > 0 || prior != nil {
		carries = slices.Compact(slices.Sorted(slices.Values(carries)))
	}
	return carries, prior
}

// awaitsMerge reports whether the item has a change that is on its way to merge.
func (it *item) awaitsMerge() bool {
	return it.change != nil && it.change.State == ChangeWaiting && it.change.Failure == 0 && it.phase == queued
}

func (g *Graph) addRun(claim *Claim) *run {
	r := &run{Claim: claim, item: g.itemByID[claim.WorkID]}
	if r.isReview() {
		g.addReviewer(claim)
		r.item.reviews = append(r.item.reviews, r)
	} else {
		r.item.runs = append(r.item.runs, r)
	}
	r.operator, g.runs, g.running = g.operatorByID[claim.OperatorID], append(g.runs, r), append(g.running, r)
	if g.runByID[claim.ID], r.operator.live = r, r; !r.byHand() {
		r.item.live = r
	}
	g.pool.assign(claim.Tree, r.operator)
	if claim.Repair != 0 {
		r.repair = g.repairs[claim.Repair-1]
	}
	if claim.Continues != 0 && g.runs[claim.Continues-1].item != r.item {
		g.runs[claim.Continues-1].takenBy = r.item
	}
	if claim.Revision >= r.item.leftAt && !r.byHand() {
		r.item.leftAt = 0
	}
	if claim.BeganAt != 0 {
		r.noteBegun()
	}
	return r
}

func (g *Graph) saveRun(r *run) {
	save(&g.unsaved.Claims, r.Claim)
	g.touched.note(claimRow, r.Seq-1)
	g.touched.note(workRow, r.item.index)
	g.noteItems(r.operator)
}

// noteItems notes a change to what an operator's items share, such as its tree.
func (g *Graph) noteItems(op *operator) {
	for _, it := range op.items {
		g.touched.note(workRow, it.index)
	}
}

// refreshOperator refreshes it, then the items that share its operator.
func (g *Graph) refreshOperator(op *operator, it *item) {
	g.refresh(it)
	for _, other := range op.items {
		if other != it {
			g.refresh(other)
		}
	}
}

// cancelUnwanted cancels the live claims that the schedule has overtaken.
func (g *Graph) cancelUnwanted() {
	for _, r := range g.running {
		switch it := r.item; {
		case it.replacedBy != nil || r.Revision < it.revision:
			g.cancel(r, RunStopped, because(ReplacedBy, it.current().ID))
		case it.resolved:
			g.cancel(r, RunStopped, g.outcome(it))
		case it.stoppedAt > r.Revision:
			g.cancel(r, RunStopped, it.stop)
		case g.closing != nil:
			g.cancel(r, RunStopped, g.endReason())
		}
	}
}

// cancel leaves the person's own run alone: it ends when they leave.
func (g *Graph) cancel(r *run, as Outcome, reason Reason) {
	if !r.byHand() && (r.Admission != Cancelled || as == RunStopped && r.CancelledAs != as) {
		r.Admission, r.CancelledAs, r.CancelReason = Cancelled, as, reason
		g.saveRun(r)
	}
}

// JobsInUse counts the live claims.
func (g *Graph) JobsInUse() int { return len(g.running) }

// LiveClaims returns the claims whose runs have not been recorded.
func (g *Graph) LiveClaims() []Claim {
	claims := make([]Claim, len(g.running))
	for i, r := range g.running {
		claims[i] = *r.Claim
	}
	return claims
}
