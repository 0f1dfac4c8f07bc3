package model

import (
	"math"
	"slices"

	"rouse/model/queue"
)

// queueState tells the queue of the graph.
func (g *Graph) queueState() queue.State {
	state := queue.State{Tip: g.tip(), Slots: g.freeSlots(), Busy: g.busy()}
	changes := slices.DeleteFunc(slices.Clone(g.waiting), func(c *change) bool { return !g.inQueue(c) })
	// What is kept aside comes along with the work that needs it.
	present, pulled := setOf(changes), len(changes)
	for i := 0; i < len(changes); i++ {
		needs, _ := g.needsOf(changes[i])
		for _, need := range needs {
			if need.State == ChangeAside && !present[need] {
				present[need], changes = true, append(changes, need)
			}
		}
	}
	g.pulled = setOf(changes[pulled:])
	slices.SortFunc(changes, inQueueOrder)
	merges := map[*item]bool{}
	for _, c := range changes {
		state.Changes = append(state.Changes, g.describe(c, present, merges))
	}
	for _, c := range g.openChecks {
		state.Checks = append(state.Checks, g.trial(c))
	}
	for _, r := range g.openRepairs {
		subjects := g.live(r.Group)
		if r.Subject != 0 {
			subjects = g.changesAt([]int{r.Subject})
		}
		described := queue.Repair{Item: r.WorkID, Changes: idsOf(subjects), Files: r.Files, After: idsOf(g.live(r.After)), Check: r.Check, Stalled: idsOf(r.stalled)}
		if r.item.phase != ended {
			state.Repairs = append(state.Repairs, described)
		} else if r.Kind == GroupRepair && !g.tip().Red() {
			state.Abandoned = append(state.Abandoned, described)
		}
	}
	return state
}

func (g *Graph) busy() bool {
	return len(g.running) > 0 || g.HasReady() || slices.ContainsFunc(g.liveChecks, func(c *Check) bool { return c.RecordID != "" })
}

// inQueue is false for the change of an item that has failed or is blocked by
// its needs, which waits to be retried.
func (g *Graph) inQueue(c *change) bool {
	return (c.State == ChangeWaiting || c.State == ChangeAside && g.pulled[c]) && (c.item == nil || !c.item.endedBadly())
}

func (g *Graph) freeSlots() int {
	if g.header.Settings.Check == "" {
		return math.MaxInt
	} else if g.checksKeepDying() {
		return 0
	}
	free := g.header.Settings.Checks
	for _, c := range g.liveChecks {
		if !c.Cancelled {
			free--
		}
	}
	return free
}

func (g *Graph) tip() queue.Tip {
	h := &g.header
	tip := queue.Tip{Passed: h.Proof.Passed, Failures: h.Proof.Failures}
	if !tip.Red() && !g.tipMatters() {
		return queue.Tip{Passed: tip.Passed}
	}
	tip.Unchecked = h.Settings.Check != "" && h.Result.Check == CheckNone && tip.Failures == 0
	return tip
}

// tipMatters is false for a base on which nothing is being built.
func (g *Graph) tipMatters() bool {
	return g.header.Result.Commit != g.header.Base || g.hasTrees && g.busy() || slices.ContainsFunc(g.waiting, g.inQueue)
}

func (g *Graph) describe(c *change, present map[*change]bool, merges map[*item]bool) queue.Change {
	isAbsent := func(other *change) bool { return !present[other] }
	needs, unmet := g.needsOf(c)
	after, with := slices.DeleteFunc(g.live(c.After), isAbsent), slices.DeleteFunc(g.live(c.With), isAbsent)
	// With no check, or once more, there is nothing to learn from its needs without it.
	proven := (g.header.Settings.Check == "" || c.Requeued) && c.Failure == 0
	if proven {
		with = append(with, slices.DeleteFunc(slices.Clone(needs), func(need *change) bool { return need.State != ChangeAside })...)
		needs, after = nil, append(after, needs...)
	}
	described := queue.Change{
		ID: queue.ID(c.Seq), Item: c.WorkID, Files: c.Files, Needs: idsOf(needs), After: idsOf(after), With: idsOf(with), Unmet: unmet,
		Red: (c.Red || c.State == ChangeAside) && !proven, Mend: c.Mend, Answers: c.Answers,
	}
	if c.Failure != 0 {
		described.Failure = new(g.trial(g.checks[c.Failure-1]))
	}
	if it := c.item; it != nil {
		if described.Agent = g.agentOf(it); !c.Mend && !c.Requeued && it.Merge != MergeAlways {
			describeDependents(&described, it, merges)
		}
	}
	return described
}

// needsOf returns the unmerged changes that one was built on, and the items
// whose change is being made anew. A need that has failed is left to block it.
func (g *Graph) needsOf(c *change) (needs []*change, unmet []string) {
	if c.item == nil || c.Mend {
		return nil, nil
	}
	carried := g.carried
	if c.Failure != 0 {
		carried = g.ancestors // any of them may be what it failed on
	}
	for _, need := range carried(c.item.task.Carries) {
		switch own := need.change; {
		case own != nil && own.State == ChangeAside && c.Failure != 0:
		case own != nil && own.Failure == 0 && (own.State == ChangeWaiting || own.State == ChangeAside) && !need.endedBadly():
			needs = append(needs, own)
		case need.phase != ended && !own.onBranch():
			unmet = append(unmet, need.ID)
		}
	}
	return needs, unmet
}

// describeDependents looks at what needs an item, through the items that have no
// change of their own in the queue.
func describeDependents(c *queue.Change, via *item, merges map[*item]bool) {
	for _, e := range via.dependents {
		d := e.to
		if e.kind == needsSummary || d.replacedBy != nil || !e.carries() {
			continue
		}
		if d.changeless() && !d.endedBadly() || d.has(ChangeAside) {
			describeDependents(c, d, merges)
		}
		switch {
		case !d.wouldMerge(merges):
			if !d.changeless() {
				c.Role = max(c.Role, queue.SideStep)
			}
			continue
		case d.status == Succeeded, d.change != nil && d.phase != ended:
		case d.phase == ended:
			c.Lacks = append(c.Lacks, d.ID)
		case !d.changeless():
			c.Awaited = true
		}
		c.Role = queue.Step
	}
}

// wouldMerge reports whether an item's code, or that which it passes on, is
// meant for the result branch.
func (it *item) wouldMerge(known map[*item]bool) bool {
	if it.Merge != MergeNever && !it.changeless() {
		return true
	}
	merges, seen := known[it]
	if !seen {
		merges = slices.ContainsFunc(it.dependents, func(e *edge) bool {
			return e.kind != needsSummary && e.to.replacedBy == nil && e.to.wouldMerge(known)
		})
		known[it] = merges
	}
	return merges
}

func (g *Graph) agentOf(it *item) queue.Agent {
	agent := queue.Agent{Present: it.isAgent(), Left: g.repairsLeft(it)}
	for _, r := range it.asked {
		if r.Revision >= it.since && r.Kind != ConflictRepair {
			if agent.Asked = r.Seq; r.Declined {
				agent.Declined = append(agent.Declined, g.checks[r.Check-1].Failure.Digest)
			}
		}
	}
	return agent
}

// trial is a check as the queue sees it.
func (g *Graph) trial(c *Check) queue.Check {
	trial := queue.Check{ID: c.Seq, EndedAfter: c.EndedAfter, Files: c.Failure.Files, Folders: c.Failure.Folders, Digest: c.Failure.Digest}
	switch c.Outcome {
	case Pass:
		trial.Outcome = queue.Passed
	case Fail:
		trial.Outcome = queue.Failed
	}
	under := c.Onto
	for i, seqs := range c.Layers {
		var unmerged []queue.ID
		for _, held := range g.changesAt(seqs) {
			if g.inQueue(held) {
				unmerged = append(unmerged, queue.ID(held.Seq))
			}
			trial.Spoilt = trial.Spoilt || !held.onBranch() && (!g.inQueue(held) || c.Outcome != Fail && g.repairOf(held) != nil)
		}
		if unmerged != nil {
			trial.Commits = append(trial.Commits, unmerged)
		} else if trial.Commits == nil {
			under = c.Commits[i]
		}
	}
	trial.OnTip = under == g.header.Result.Commit
	trial.Spoilt = trial.Spoilt || c.Outcome == Fail && g.passedWithOthers(g.changesAt(slices.Concat(c.Layers...)))
	return trial
}

// passedWithOthers reports whether some of the changes of a failed check have
// merged only together with one that it lacked, and so may have been its cause.
func (g *Graph) passedWithOthers(checked []*change) bool {
	inLayer := map[int][]*change{}
	for _, c := range checked {
		if c.Place > 0 {
			inLayer[c.Layer] = append(inLayer[c.Layer], c)
		}
	}
	for _, changes := range inLayer {
		if len(g.layerOf(changes[0])) > len(changes) {
			return true
		}
	}
	return false
}

func idsOf(changes []*change) (ids []queue.ID) {
	for _, c := range changes {
		ids = append(ids, queue.ID(c.Seq))
	}
	return ids
}
