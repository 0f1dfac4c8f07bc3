package model

import (
	"cmp"
	"slices"

	"rouse/model/queue"
)

// reason says why an item is not moving and what would move it.
func (g *Graph) reason(it *item) Reason {
	retry := func(why Reason, workID string) Reason {
		if g.status() == GraphStopped {
			return why
		}
		return why.helpedBy(DoRetry, workID)
	}
	switch {
	case it.operator.live.byHand():
		return because(Attached)
	case cmp.Or(it.contest, it).unlisted:
		return because(NoLongerListed, cmp.Or(it.contest, it).replacedBy.ID)
	case it.resolved:
		return g.outcome(it)
	case it.status == Succeeded:
		return Reason{}
	case it.lost():
		return g.lossReason(it)
	case it.status == Superseded:
		return because(ReplacedBy, it.replacedBy.ID)
	case it.phase == cut:
		return g.endReason()
	case it.status == Stopped:
		return retry(it.stop, it.ID)
	case it.phase == doubted:
		return doubtReason(it.doubted())
	case it.phase == competing:
		return because(AwaitsJudge, it.AttemptAt).after(g.failsAlone(it))
	case it.phase == queued:
		return g.queueReason(it)
	case it.status == Blocked:
		needs := it.needIDs((*edge).broken)
		if it.judges() {
			needs = it.AttemptIDs()
		} else if len(needs) == 0 {
			needs = []string{g.awaitedBy(it).ID}
		}
		first := g.itemByID[needs[0]]
		why := Naming(NeedsBroken, needs).saying(string(first.status))
		if first.has(ChangeDropped) {
			why.Text = string(ChangeDropped)
		} else if first.canRetry() {
			return retry(why, first.ID)
		}
		return why
	case it.failedReview() != nil && g.status() != GraphStopped:
		return retry(g.flaw(it), it.ID).helpedBy(DoAllow, it.ID)
	case it.phase == ended && it.judges() && g.status() != GraphStopped:
		return retry(g.flaw(it), it.ID).helpedBy(DoChoose, AnyWork)
	case it.phase == ended:
		return retry(g.flaw(it), it.ID)
	case it.phase == checking:
		return g.checkWaits[it.ownCheck.Seq].or(because(InOwnCheck).numbered(it.ownCheck.Number))
	case it.phase == running:
		return g.runReason(it.live)
	case it.phase == ready && it.heldAt(Reviewing) != nil && g.header.Pause.Cause == "":
		return because(AwaitsReview).after(g.readyReason(it))
	case it.phase == ready:
		return g.readyReason(it)
	}
	if needs := it.needIDs(func(e *edge) bool { return e.from.offer == open }); len(needs) > 0 && len(it.repairs) == 0 {
		return Naming(AwaitsNeeds, needs)
	}
	if resolver := g.awaitedBy(it); resolver != nil {
		return because(AwaitsResolution, resolver.ID)
	}
	return because(AwaitsOperator)
}

// flaw says what was last found wrong with an item's work.
func (g *Graph) flaw(it *item) Reason {
	if tries := it.fruitless(); len(tries) > 0 {
		return noVerdict(tries)
	}
	last := it.attempt()
	if len(it.repairs) > 0 && (last == nil || it.unpaid() != nil) {
		return g.repairReason(it.repairs[0])
	}
	return last.record.Reason
}

func (g *Graph) readyReason(it *item) Reason {
	if g.header.Pause.Cause != "" {
		return g.pauseReason()
	}
	if hold := g.hold(g.nextProvider(it)); hold != nil {
		return hold.reason()
	}
	if g.crowdedBy > 0 {
		return because(AwaitsSharedJob).numbered(g.crowdedBy)
	}
	return because(AwaitsJob).numbered(g.header.Settings.Jobs)
}

func (g *Graph) runReason(r *run) Reason {
	switch {
	case r.progress.Holdup != "":
		return because(HeldUp).saying(r.progress.Holdup)
	case !r.progress.Waits.IsZero():
		return r.progress.Waits
	case g.awaitsWorker(r):
		return because(AwaitsWorker)
	case r.Admission == Cancelled:
		return because(EndingRun)
	case r.progress.Ask != nil:
		return because(AsksPermission).saying(OneLine(r.progress.Ask.Title, 200)).helpedBy(DoAllow, r.WorkID).helpedBy(DoDeny, r.WorkID)
	case r.Admission == Claimed:
		return because(PreparingTree)
	case r.isReview():
		return because(InReview, r.Reviewer)
	case r.Purpose == JudgeRun:
		return because(Judging)
	case r.Purpose == ListRun:
		return because(MakingList)
	case r.Purpose == RepairRun:
		return because(Repairing).after(g.flaw(r.item))
	}
	return Reason{}
}

func (g *Graph) queueReason(it *item) Reason {
	wait := it.wait
	switch {
	case wait.Blocked():
		return g.blockReason(wait)
	case it.change != nil && it.change.Failure != 0:
		return Naming(FailedOnUnsure, wait.Items).after(it.task.record.Reason)
	}
	switch wait.Kind {
	case queue.InCheck:
		return because(InCheck).numbered(g.checks[wait.Check-1].Number).after(g.checkWaits[wait.Check])
	case queue.ForBlame:
		return because(AwaitsBlame).numbered(g.checks[wait.Check-1].Number)
	case queue.ForNeeds:
		return Naming(AwaitsMerge, wait.Items)
	case queue.ForWave:
		return because(AwaitsWave, wait.Items...)
	case queue.ForRepair:
		return because(AwaitsRepair, wait.Items...)
	case queue.ForTurn:
		return because(AwaitsTurn, wait.Items...).saying(wait.File)
	case queue.ForEnd:
		return because(AwaitsEnd)
	}
	switch {
	case g.holdup != "":
		return because(MergesHeld).saying(g.holdup)
	case wait.Kind == queue.ForMove || g.header.Settings.Check == "":
		return because(Merging)
	case g.checksKeepDying():
		return g.trouble()
	}
	return because(AwaitsCheck).numbered(g.header.Settings.Checks)
}

func (g *Graph) blockReason(wait queue.Wait) Reason {
	headline := g.checks[wait.Check-1].Failure.Headline
	if wait.Kind == queue.BlockedOnTip {
		return because(BlockedByTip).saying(headline).helpedBy(DoRetry, "").helpedBy(DoSync, "")
	}
	why := Naming(GroupLacks, wait.Items).saying(headline)
	if i := slices.IndexFunc(wait.Items, func(id string) bool { return g.itemByID[id].canRetry() }); i >= 0 {
		why = why.helpedBy(DoRetry, wait.Items[i])
	}
	return why
}

// trouble is what the queue cannot get past by itself.
func (g *Graph) trouble() Reason {
	h := &g.header
	if g.closing != nil {
		return Reason{}
	}
	if g.checksKeepDying() {
		return because(CheckKeepsDying).numbered(h.CutChecks).helpedBy(DoRetry, "")
	}
	if !g.blocked.IsZero() || !g.tip().Red() {
		return g.blocked
	}
	failed := g.checks[h.Proof.Failed-1]
	why := because(RedTip).saying(failed.Failure.Headline).numbered(failed.Number)
	if failed.Why == ForBase {
		why.Code = RedBase
	}
	return why.helpedBy(DoRetry, "").helpedBy(DoSync, "")
}
