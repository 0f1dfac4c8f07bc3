package model

import (
	"cmp"
	"slices"
	"strconv"
)

// An item with BestOf is a contest. Its attempts are items of their own, and its
// own run is the judge's. The winner replaces the others, and from then on is an
// item like any other.

// Choice decides a contest.
type Choice struct {
	WorkID string `json:"workId"`
	// By is the judge, the person or nobody, as a reason's code.
	By ReasonCode `json:"by"`
	// Redo are the items that were built on an earlier winner, and start again.
	Redo []string `json:"redo,omitempty"`
}

// Contest has some agents each attempt a piece of work. With no judge named, that
// is the reviewer, or else the default agent.
func (s Settings) Contest(work Work, agents []string, judge string) Work {
	reviewer := s.Review
	if work.Unreviewed {
		reviewer = ""
	}
	work.BestOf, work.Agent = agents, cmp.Or(judge, work.Review, reviewer, s.Agent, agents[0])
	return work
}

// AttemptIDs names the attempts of a contest.
func (w Work) AttemptIDs() (ids []string) {
	for n := range w.BestOf {
		ids = append(ids, w.ID+"-"+strconv.Itoa(n+1))
	}
	return ids
}

// withAttempts follows each contest with its attempts, less those that an edit leaves as they are.
func (g *Graph) withAttempts(add []Work) (all []Work) {
	for _, work := range add {
		all = append(all, work)
		for n, id := range work.AttemptIDs() {
			attempt := work
			attempt.ID, attempt.Agent, attempt.AttemptAt, attempt.BestOf, attempt.Replaces = id, work.BestOf[n], work.ID, nil, ""
			if old := g.itemByID[id]; old != nil && old.AttemptAt == work.ID {
				if old.stoppedAt == 0 && sameWork(*old.Work, attempt) {
					continue
				}
				attempt.Replaces = id
			}
			all = append(all, attempt)
		}
	}
	return all
}

func (g *Graph) checkContest(work Work) error {
	switch old := g.itemByID[work.Replaces]; {
	case len(work.BestOf) == 1 || len(work.BestOf) > MaxAttempts:
		return Errorf(InvalidInput, "%s can have from 2 to %d attempts, not %d", work.ID, MaxAttempts, len(work.BestOf))
	case work.BestOf != nil && (work.Run != "" || work.Operator != "" || work.Scratch):
		return Errorf(InvalidInput, "%s can have several attempts only if it is a new agent's work in a worktree", work.ID)
	case old != nil && old.ID == work.ID && old.judges() && len(old.BestOf) != len(work.BestOf):
		return Errorf(InvalidInput, "%s has begun with %d attempts; for another number, give it a new id", old.ID, len(old.BestOf))
	case old != nil && old.contends() && work.AttemptAt == "":
		return errContends(old.Work)
	}
	for _, id := range work.Needs {
		if need := g.itemByID[id]; need != nil && need.contends() {
			return errContends(need.Work)
		}
	}
	if op := g.operatorByID[work.Operator]; op != nil && (op.items[0].judges() || op.items[0].contends()) {
		contest := cmp.Or(op.first.AttemptAt, op.first.ID)
		return Errorf(Refused, "%s has no winner yet, and only that takes a follow-up; wait for it, or %s one", contest, g.command("choose"))
	}
	return nil
}

func errContends(attempt *Work) error {
	return Errorf(InvalidInput, "%s is only one attempt at %[2]s; name %[2]s", attempt.ID, attempt.AttemptAt)
}

func (it *item) judges() bool { return it.BestOf != nil }

// contends reports whether the item is an attempt at a contest that is still open.
func (it *item) contends() bool {
	return it.contest != nil && !it.contest.resolved && it.replacedBy == nil
}

func (it *item) lost() bool { return it.contest != nil && it.replacedBy != nil }

// winner is the item that a decided contest stands for. Any other item is its own.
func (it *item) winner() *item {
	if it.judges() && it.resolved && !it.unlisted {
		return it.members[0].current()
	}
	return it
}

// candidates are the attempts that pass the check, or if none does, all that have a result.
func (it *item) candidates() []*item {
	all := slices.DeleteFunc(slices.Clone(it.attempts), func(a *item) bool { return a.phase != competing || a.task == nil })
	if passing := slices.DeleteFunc(slices.Clone(all), func(a *item) bool { return a.task.record.Check != 0 }); len(passing) > 0 {
		return passing
	}
	return all
}

// enter puts an attempt to the graph's check, by itself.
func (g *Graph) enter(r *run) {
	trial := Check{Why: ForAttempt, Commit: r.record.Commit, Tree: r.record.Tree, WorkIDs: []string{r.WorkID}, RecordID: r.record.ID, Recipe: g.header.Settings.recipe()}
	if r.record.Stage = Competing; g.header.Settings.Check != "" && g.passes[trial.passKey()] == nil {
		r.record.Stage, r.record.FirstCheck = Checking, len(g.shownChecks)+1
		g.startCheck(trial)
	}
}

// endJudging takes the judge's choice, if that is one of the candidates.
func (g *Graph) endJudging(r *run) {
	named := g.itemByID[string(r.record.Verdict)]
	if !slices.Contains(r.item.candidates(), named) {
		g.fault(r, because(NamedNoWinner))
		return
	}
	g.crown(named, Choice{By: ChosenByJudge})
}

// crown makes an attempt the winner, and sends its result on.
func (g *Graph) crown(winner *item, choice Choice) {
	choice.WorkID = winner.ID
	_, _, _ = g.Commit(Request{Choose: &choice}, "") // only a stopped graph refuses
	switch task := winner.task; task.record.Stage {
	case Competing:
		g.submit(task)
		g.saveRecord(task)
	case Accepted: // it has won before
		c := g.changes[winner.lastAccepted().record.Change-1]
		c.After, c.With, c.Red, c.Requeued, c.Resolves = nil, nil, false, false, false
		g.setChange(c, winner.admittedAs())
	}
	g.refresh(winner)
}

// lastAccepted is the newest run whose statement of the item's own change was accepted.
func (it *item) lastAccepted() *run {
	for _, r := range slices.Backward(it.runs) {
		if r.record != nil && r.record.good() && r.record.Change != 0 && r.repair != nil && r.repair.Made == it.task.record.Change {
			return r
		}
	}
	return it.task
}

// foldChoice returns the items whose state may differ.
func (g *Graph) foldChoice(update *Update) (touched []*item) {
	winner := g.itemByID[update.Choose.WorkID]
	contest, losers := winner.contest, winner.contest.attempts
	if contest.resolved {
		losers = contest.winner().operator.items
		g.takenOut = without(slices.Clone(g.takenOut), winner.ID)
		for _, loser := range losers {
			g.takenOut = append(g.takenOut, loser.ID)
		}
	} else {
		touched = contest.standFor(winner)
	}
	contest.members, contest.chosenBy = []*item{winner}, update.Choose.By
	winner.replacedBy, winner.stoppedAt, winner.leftAt = nil, 0, 0
	for _, loser := range losers {
		if loser != winner && loser.replacedBy == nil {
			touched = append(append(touched, loser), g.supersede(loser, winner)...)
		}
	}
	for _, it := range g.itemsOf(update.Choose.Redo) {
		it.revision, it.since, it.redone = update.Revision, update.Revision, true
		it.last, it.task, it.own, it.waitsFor, it.operator.saved = nil, nil, nil, nil, nil
		if touched = append(touched, it); it.Each != nil && it.resolved {
			touched = append(touched, it.relist()...)
		}
	}
	return slices.Concat([]*item{winner, contest}, contest.attempts, touched)
}

// choosable reports whether the item is an attempt with a result, and not the winner.
func (it *item) choosable() bool {
	return it.contest != nil && it.contest.replacedBy == nil && it.contest.winner() != it && it.task != nil && it.task.record.Outcome == RunSucceeded &&
		it.task.record.Stage != Checking && it.task.record.Stage != Faulty && it.live == nil
}

// Choose makes an attempt the winner on the person's word, and names the items
// that start again because they were built on an earlier winner. standing says
// which of the landings the graph's branch has.
func (g *Graph) Choose(workID string, standing []bool) (redone []string, err error) {
	it, err := g.item(workID)
	if err == nil {
		err = g.Overview().CheckChoose(g.workView(it))
	}
	if err != nil {
		return nil, err
	}
	gone, redo := it.displaces()
	gone, redone = slices.Concat(gone, redo), it.redoes()
	for _, other := range gone {
		if other.change != nil && other.change.landed(standing) {
			return nil, Errorf(Refused, "%s has already landed on %s; revert it there", other.ID, g.header.BaseBranch)
		}
	}
	g.ensureOpen()
	g.takeOut(gone)
	choice := Choice{By: ChosenByHand}
	for _, other := range redo {
		choice.Redo = append(choice.Redo, other.ID)
	}
	g.crown(it, choice)
	return redone, nil
}

// displaces returns what the choice of an attempt takes out: the winner with its
// follow-ups, and what was built on those.
func (it *item) displaces() (winners, built []*item) {
	if it.choosable() && it.contest.resolved {
		winners = it.contest.winner().operator.items
	}
	return winners, builtOn(winners)
}

// redoes names the items that start again if an attempt is chosen.
func (it *item) redoes() (ids []string) {
	_, built := it.displaces()
	for _, other := range built {
		if other.replacedBy == nil {
			ids = append(ids, other.ID)
		}
	}
	return ids
}

// builtOn returns the items that have started from the code of some others.
func builtOn(items []*item) (built []*item) {
	seen := setOf(items)
	for next := slices.Clone(items); len(next) > 0; next = next[1:] {
		for _, e := range next[0].dependents {
			it := e.to
			if e.kind == needsSummary || seen[it] || it.judges() {
				continue
			}
			seen[it], next = true, append(next, it)
			if len(it.runs) > 0 && !it.has(ChangeDropped) && (it.replacedBy == nil || it.lost() || it.unlisted) {
				built = append(built, it)
			}
		}
	}
	return built
}

// takeOut withdraws the changes of some items. If one has merged, the queue builds the stack anew.
func (g *Graph) takeOut(items []*item) {
	gone := setOf(items)
	isGone := func(c *change) bool { return gone[c.item] }
	if layers := g.layers(); slices.ContainsFunc(g.stack, isGone) {
		g.requeue(layers, g.header.Branch)
		for _, layer := range layers {
			// What is left of a group is red until the rest has been done again.
			for _, c := range layer {
				if !c.Mend && slices.ContainsFunc(layer, isGone) {
					c.Requeued, c.With = false, nil
					g.saveChange(c)
				}
			}
		}
	}
	for _, it := range items {
		g.withdraw(it)
		for _, c := range it.changes() {
			g.discard(c)
		}
	}
}

func (g *Graph) lossReason(it *item) Reason {
	if !it.contest.resolved || it.contest.members[0] == it {
		return because(ReplacedBy, it.replacedBy.ID)
	}
	why := because(LostTo, it.contest.members[0].ID)
	if it.task != nil && it.task.record.Outcome != RunStopped {
		why = why.after(it.task.record.Reason.or(g.failsAlone(it)))
	}
	if g.status() != GraphStopped && g.header.Landed == "" && it.choosable() {
		why = why.helpedBy(DoChoose, it.ID)
	}
	return why
}

func (g *Graph) failsAlone(attempt *item) Reason {
	if record := attempt.task.record; record.Stage == Competing && record.Check != 0 {
		return because(FailsAlone).saying(g.checks[record.Check-1].Failure.Headline)
	}
	return Reason{}
}

// StandsIn reports whether the item is a contest or a listing that is over, so that other items hold its work.
func (w WorkView) StandsIn() bool { return w.BestOf > 0 && w.Winner != "" || w.Why.Code == ListedItems }

// Rival reports whether the item is an attempt that has not won.
func (w WorkView) Rival() bool { return w.AttemptAt != "" && w.Winner != w.WorkID }

// Lost reports whether the item is an attempt that another has beaten.
func (w WorkView) Lost() bool { return w.Why.Code == LostTo }

// outcome says what came of a contest or a listing.
func (g *Graph) outcome(it *item) Reason {
	switch {
	case !it.judges():
		return because(ListedItems).numbered(len(it.members))
	case it.chosenBy == ChosenByJudge:
		return because(ChosenByJudge, it.members[0].ID).saying(finding(it.task.record))
	}
	return because(it.chosenBy, it.members[0].ID)
}
