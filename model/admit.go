package model

import (
	"slices"
	"strconv"
)

// readyQueue holds the items that are ready for one provider, oldest first.
// An item that stops being ready is skipped when it comes to the front.
type readyQueue struct {
	items   []*item
	waiting int
}

func (g *Graph) provider(agent string) string { return g.header.Settings.Agents[agent].Provider() }

func (g *Graph) enqueue(it *item) {
	provider := g.provider(it.operator.first.Agent)
	if g.ready[provider] == nil {
		g.ready[provider] = &readyQueue{}
	}
	it.queue = g.ready[provider]
	it.queue.items = append(it.queue.items, it)
	it.queue.waiting++
}

func (q *readyQueue) front() *item {
	for q.items[0].phase != ready || q.items[0].queue != q {
		q.items = q.items[1:]
	}
	return q.items[0]
}

// HasReady reports whether any item waits only for its turn.
func (g *Graph) HasReady() bool { return g.readyCount() > 0 }

func (g *Graph) readyCount() (n int) {
	for _, queue := range g.ready {
		n += queue.waiting
	}
	return n
}

// Admit claims every item that may start now.
func (g *Graph) Admit() {
	g.enforceBudget()
	for g.status() == GraphActive && len(g.live) < g.header.Settings.Jobs {
		var next *item
		for provider, queue := range g.ready {
			if queue.waiting > 0 && g.mayLaunch(provider) && (next == nil || queue.front().index < next.index) {
				next = queue.front()
			}
		}
		if next == nil {
			break
		}
		g.claim(next)
	}
}

// claim runs inside the transaction that read the schedule, so the revision it
// records is the one in force.
func (g *Graph) claim(it *item) {
	attempt := len(it.runs) + 1
	id := NewID("graph_claim_", g.header.ID, it.ID, strconv.Itoa(attempt), it.Prompt, it.Run)
	claim := &Claim{
		Seq: len(g.runs) + 1, ID: id, WorkID: it.ID, OperatorID: it.operator.id,
		RunID: NewID("graph_run_", g.header.Dir, id), Revision: g.Revision(), Attempt: attempt,
		Purpose: it.nextPurpose(), Carries: it.carries(), Admission: Claimed, ClaimedAt: g.now,
	}
	if !it.operator.first.Scratch {
		claim.Tree = g.lease(it)
	}
	if it.last != nil && it.last.record.Review == Clashing {
		claim.Onto = g.header.Result.Commit
	}
	g.saveRun(g.addRun(claim))
	text := ""
	if claim.Purpose != FirstRun {
		text = string(claim.Purpose) + ", attempt " + strconv.Itoa(attempt)
	}
	g.emit(EventStarted, it.ID, text)
	g.refreshOperator(it.operator, it)
}

func (it *item) nextPurpose() Purpose {
	switch {
	case it.last == nil:
		return FirstRun
	case it.isAgent() && it.last.record.rejected():
		return Repair
	case it.isAgent() && it.last.record.Outcome != RunFailed:
		return Resume
	}
	return Retry
}

// carries names the results that the next run starts from. All have succeeded,
// so they are final: what an earlier run left unfinished counts as this item's own.
func (it *item) carries() []string {
	ids := it.needIDs(func(e *edge) bool { return e.kind == needsCode && e.from.status == Succeeded })
	switch saved := it.operator.saved; {
	case saved == nil || !it.isAgent():
		// A command is not taken to be safe to repeat on top of itself.
		return ids
	case saved.item == it:
		return saved.Carries
	case saved.item.status == Succeeded && saved.item.last == saved:
		return append(without(ids, saved.WorkID), saved.WorkID)
	default:
		return slices.Compact(slices.Sorted(slices.Values(append(ids, saved.Carries...))))
	}
}

func (g *Graph) addRun(claim *Claim) *run {
	r := &run{Claim: claim, item: g.itemByID[claim.WorkID], operator: g.operatorByID[claim.OperatorID]}
	g.runs, g.live, r.item.runs = append(g.runs, r), append(g.live, r), append(r.item.runs, r)
	g.runByID[claim.ID], r.item.live, r.operator.live = r, r, r
	g.pool.assign(claim.Tree, r.operator)
	return r
}

func (g *Graph) saveRun(r *run) {
	save(&g.unsaved.Claims, r.Claim)
	g.changes.note(claimRow, r.Seq-1)
	g.noteItems(r.operator)
}

// noteItems notes a change to what an operator's items share, such as its tree.
func (g *Graph) noteItems(op *operator) {
	for _, it := range op.items {
		g.changes.note(workRow, it.index)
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
	for _, r := range g.live {
		switch it := r.item; {
		case it.replacedBy != nil || r.Revision < it.revision:
			g.cancel(r, RunStopped, "replaced")
		case it.stopReason != "":
			g.cancel(r, RunStopped, it.stopReason)
		case g.closing != nil:
			g.cancel(r, RunStopped, "the graph was "+string(g.status()))
		}
	}
}

func (g *Graph) cancel(r *run, as Outcome, reason string) {
	if r.Admission != Cancelled {
		r.Admission, r.CancelledAs, r.CancelReason = Cancelled, as, reason
		g.saveRun(r)
	}
}

// LiveClaims returns the claims whose runs have not been recorded.
func (g *Graph) LiveClaims() []Claim {
	claims := make([]Claim, len(g.live))
	for i, r := range g.live {
		claims[i] = *r.Claim
	}
	return claims
}
