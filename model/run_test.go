package model_test

import (
	"strings"
	"testing"
	"time"

	. "rouse/model" //nolint:revive // see fixture_test.go
)

func TestAnItemIsClaimedOnceHoweverOftenTheGraphIsDriven(t *testing.T) {
	b := newBench(t)
	b.add(agent("a"))
	first := b.begin("a")
	b.restart()
	again := b.begin("a")
	same(t, again.Claim, first.Claim)

	b.must(func() error { return b.End(first.ID, Ending{Record: Record{Outcome: RunSucceeded, Commit: "a"}}) })
	refused(t, b.try(func() error { return b.End(first.ID, Ending{}) }), ClaimConflict)
	b.merge()
	b.restart()
	b.do(b.Admit)
	same(t, []int{len(b.rows.Claims), len(b.rows.Provisions), len(b.rows.Changes), len(b.rows.Records)}, []int{1, 1, 1, 1})
}

func TestAClaimPinsItsInstruction(t *testing.T) {
	one, other := newBench(t), newBench(t)
	one.add(agent("a"))
	other.add(with(agent("a"), func(w *Work) { w.Prompt = "something else" }))
	same(t, one.claim("a").RunID == other.claim("a").RunID, false)
}

func TestARunBeginsOnlyUnderTheRevisionAndLeaseThatWereRead(t *testing.T) {
	b := newBench(t)
	b.add(agent("a"))
	begin := func(job Job) error { return b.try(func() error { _, err := b.Begin(job, Start{}, ""); return err }) }
	stale := b.claim("a")
	b.add(agent("b"))
	refused(t, begin(stale), RevisionConflict)

	elsewhere := b.claim("a")
	elsewhere.Tree = "tree-9"
	refused(t, begin(elsewhere), BindingConflict)
	same(t, len(b.rows.Provisions), 0)
}

func TestAStopBeforeARunBeginsLeavesNoRecord(t *testing.T) {
	b := newBench(t, func(s *Settings) { s.Jobs = 1 })
	b.add(agent("claimed"), agent("unclaimed"))
	job := b.claim("claimed")
	b.stop("claimed")
	b.stop("unclaimed")

	same(t, b.begin("claimed").Admission, Cancelled)
	b.must(func() error { return b.End(job.ID, Ending{}) })
	b.do(b.Admit)
	b.stands("claimed:stopped unclaimed:stopped")
	same(t, []int{len(b.rows.Claims), len(b.rows.Provisions), len(b.rows.Records)}, []int{1, 0, 0})
	same(t, b.rows.Claims[0].CancelReason, Reason{Code: StoppedWith, Cause: new(Said("no"))})
}

func TestATreeThatCannotBeMadeFailsItsItemAndProvisionsNothing(t *testing.T) {
	b := newBench(t)
	b.add(agent("a"))
	job := b.claim("a")
	b.must(func() error {
		return b.End(job.ID, Ending{Record: Record{Outcome: RunFailed, Reason: Said("no disk")}})
	})
	same(t, b.item("a").Why, Reason{Code: Verbatim, Text: "no disk", Help: []Action{retrying("a")}})
	same(t, len(b.rows.Provisions), 0)
}

func TestNeedsCarryCodeAndAFailureBlocksOnlyItsDependents(t *testing.T) {
	b := newBench(t)
	b.add(script("a"), script("bad"), with(script("look", "a"), func(w *Work) { w.Scratch = true }), script("b", "look"),
		script("stuck", "bad"), with(script("sweep", "stuck", "b"), func(w *Work) { w.When = WhenSettled }))
	same(t, b.item("sweep").Why, Naming(AwaitsNeeds, []string{"stuck", "b"}))
	b.fail("bad")
	b.succeed("a", "look")
	same(t, b.begin("b").Base, "base+a")
	b.succeed("b")

	job := b.begin("sweep")
	same(t, []any{job.Base, job.Inputs[0].Status, job.Inputs[1].Summary}, []any{"base+a+b", Blocked, "b is done"})
	says(t, b.item("stuck").Why, NeedsBroken, retrying("bad"))
	b.retry("bad")
	b.stands("a:succeeded bad:waiting look:succeeded b:succeeded stuck:waiting sweep:running")
}

func TestACommandRunsAgainOnlyUnderRetriesAndFromTheStart(t *testing.T) {
	b := newBench(t)
	b.add(with(script("flaky"), func(w *Work) { w.Retries = 1 }), script("once"))
	b.end("once", Record{Outcome: RunInterrupted})
	b.fail("flaky")
	job := b.claim("flaky")
	same(t, []any{job.Purpose, job.InPlace, startOf(job).Commit}, []any{RetryRun, false, "base"})
	b.fail("flaky")
	b.stands("flaky:failed once:interrupted")
	same(t, b.Overview().Stuck, true)
	b.must(func() error {
		ids, err := b.Retry(nil)
		same(t, ids, []string{"flaky", "once"})
		return err
	})
}

func TestAnInterruptedAgentResumesInItsTreeABoundedNumberOfTimes(t *testing.T) {
	b := newBench(t)
	b.add(agent("a"))
	first := b.end("a", Record{Outcome: RunInterrupted, Conversation: "talk"})
	for range MaxResumes {
		job := b.end("a", Record{Outcome: RunInterrupted})
		same(t, []any{job.Purpose, job.InPlace, job.Tree, job.Base}, []any{ResumeRun, true, first.Tree, "base"})
		same(t, job.Conversation, "talk")
	}
	b.stands("a:interrupted")
}

func TestFollowUpsTakeTurnsOnTheirOperatorsTreeAndBranch(t *testing.T) {
	b := newBench(t)
	b.add(agent("a"))
	first := b.begin("a")
	b.tell("a", "and the tests")
	b.do(b.Admit)
	b.stands("a:running a-2:waiting")

	b.end("a", Record{Outcome: RunSucceeded, Conversation: "talk"})
	b.merge()
	job := b.claim("a-2")
	same(t, []any{job.Tree, job.Branch, job.InPlace, startOf(job).Base}, []any{first.Tree, "rouse/g/work/a", true, "base+a"})
	same(t, []any{job.Conversation, job.Work.Prompt, job.Brief.Knows}, []any{"talk", "and the tests", false})
	b.succeed("a-2")
	same(t, []int{len(b.rows.Provisions), len(b.rows.Records)}, []int{1, 2})
}

func TestOnlyTheTreesOfItemsThatSucceededAreRecycled(t *testing.T) {
	b := newBench(t, func(s *Settings) { s.Jobs, s.Worktrees.Max = 1, 2 })
	b.add(agent("bad"), agent("good"), agent("worse"), agent("next"))
	b.fail("bad")
	b.succeed("good")
	b.fail("worse")
	b.succeed("next")
	var trees []string
	for _, work := range b.Snapshot().Work {
		trees = append(trees, strings.TrimPrefix(work.Worktree, "/state/"))
	}
	same(t, trees, []string{"tree-1", "", "tree-2", "tree-3"})
}

func TestALimitHoldsOneProviderSpendsNoAttemptAndLiftsGradually(t *testing.T) {
	b := newBench(t, func(s *Settings) { s.Jobs = 3 })
	b.add(agent("a"))
	b.begin("a")
	reset := b.now.Add(5 * time.Hour)
	b.do(func() { b.MeetLimit("coder", TurnReport{End: TurnLimited, ResetAt: reset}) })
	b.end("a", Record{Outcome: RunLimited})
	b.add(agent("b"), agent("c"), with(agent("free"), func(w *Work) { w.Agent = "other" }))
	b.restart()
	b.succeed("free")
	b.stands("a:waiting b:waiting c:waiting free:succeeded")
	same(t, b.item("b").Why, Reason{Code: ProviderLimit, Names: []string{"coder"}, At: reset})
	same(t, []any{b.NextLaunch(), b.Overview().Stuck}, []any{reset, false})

	b.now = reset
	b.do(b.Admit)
	b.stands("a:running b:waiting c:waiting free:succeeded")
	b.succeed("a")
	b.do(b.Admit)
	b.stands("a:succeeded b:running c:running free:succeeded")
}

func TestAnExpiredLoginTellsThePersonOnce(t *testing.T) {
	b := newBench(t, func(s *Settings) { s.Notify = "say" })
	b.add(agent("a"), agent("b"))
	b.do(b.Admit)
	for _, id := range []string{"a", "b"} {
		b.do(func() { b.MeetLimit("coder", TurnReport{End: TurnLoggedOut}) })
		b.end(id, Record{Outcome: RunLimited})
	}
	same(t, []any{len(b.Header().Notices), b.Overview().Stuck}, []any{1, true})
	says(t, b.Header().Notices[0].Why, LoginExpired, Action{Verb: DoResume})
}

func TestASpentBudgetInterruptsAndHoldsUntilItIsRaised(t *testing.T) {
	b := newBench(t, func(s *Settings) { s.Budget.USD = 1 })
	b.add(agent("a"), agent("b"))
	b.begin("b")
	b.end("a", Record{Outcome: RunSucceeded, Usage: Usage{USD: 1.5}})
	same(t, b.claim("b").Admission, Cancelled)
	b.end("b", Record{Outcome: RunInterrupted})
	b.restart()
	same(t, b.item("b").Status, Interrupted)
	refused(t, b.try(b.Resume), Refused, "still spent")
	same(t, b.Header().Pause.Reason, Reason{Code: OverMoney, Number: 1.5, Limit: 1})

	b.must(func() error { b.RaiseBudget(Budget{USD: 5}); return b.Resume() })
	same(t, b.claim("b").Purpose, ResumeRun)
}

func TestHandedOnSummariesAreBoundedAndShareTheRoom(t *testing.T) {
	b := newBench(t)
	b.add(agent("big1"), agent("big2"), agent("big3"), agent("big4"), agent("small"), agent("join", "big1", "big2", "big3", "big4", "small"))
	for _, id := range []string{"big1", "big2", "big3", "big4"} {
		b.end(id, Record{Outcome: RunSucceeded, Summary: strings.Repeat("é", 10_000)})
	}
	b.end("small", Record{Outcome: RunSucceeded, Summary: "short"})
	stored := b.item("big1").Summary
	same(t, []bool{len(stored) <= MaxSummaryBytes, strings.HasSuffix(stored, "é…")}, []bool{true, true})

	job, total := b.claim("join"), 0
	for _, input := range job.Inputs {
		total += len(input.Summary)
		same(t, input.Truncated, input.WorkID != "small")
	}
	same(t, total <= MaxHandoffBytes && total > MaxHandoffBytes-16, true)
}

func TestTimeAndCostCountOnlyWhatIsKnown(t *testing.T) {
	b := newBench(t)
	b.add(agent("a"), agent("b"))
	b.end("a", Record{Outcome: RunFailed, Usage: Usage{Tokens: 500, USD: 2}})
	b.end("b", Record{Outcome: RunFailed, Usage: Usage{Tokens: 3000}})
	b.now = b.now.Add(5 * time.Hour)
	b.retry("a")
	b.succeed("a")

	a := b.item("a")
	same(t, []any{a.EndedAt.Sub(a.ClockStart()) < time.Second, b.Overview().Usage}, []any{true, Usage{Tokens: 3500, USD: 2, Unpriced: 3000}})
}

func TestTheLongestChainStartsFirst(t *testing.T) {
	b := newBench(t, func(s *Settings) { s.Jobs = 1 })
	b.add(agent("alone"), agent("pair"), agent("pair2", "pair"), agent("late"))
	b.add(agent("late2", "late"), agent("late3", "late2"))
	b.restart()
	b.succeed("late", "pair", "late2", "alone")

	b.add(agent("late4", "late3")) // which lengthens the chain of an item that is ready
	b.succeed("late3", "pair2", "late4")
}

func TestAnItemThatWaitsForItsOwnCheckHoldsNoJob(t *testing.T) {
	b := newBench(t, func(s *Settings) { s.Jobs = 1 })
	b.add(with(agent("a"), func(w *Work) { w.Check = "lint" }), agent("after", "a"), agent("b"))
	first := b.end("a", Record{Outcome: RunSucceeded})
	same(t, b.begin("b").Tree == first.Tree, false)
	b.stands("a:running after:waiting b:running")
	says(t, b.item("a").Why, InOwnCheck)

	b.merge()
	b.stands("a:succeeded after:waiting b:running")
	says(t, b.item("after").Why, AwaitsJob)
}

func TestAnItemsOwnCheckFailsTwiceBeforeItIsSentBack(t *testing.T) {
	b := newBench(t)
	b.failsWith("a")
	b.add(with(agent("a"), func(w *Work) { w.Check = "lint" }))
	b.succeed("a")
	job := b.claim("a")
	same(t, []any{len(b.Snapshot().Checks), job.Purpose, job.Brief.Failed.Failure.Headline}, []any{2, RepairRun, "FAIL TestX"})
	b.succeed("a")
	b.result(GraphFinished, "base+a'")
}

func TestACommandsTreeIsReusedAtOnceAndAnAgentsIsKept(t *testing.T) {
	b := newBench(t, checked, func(s *Settings) { s.Jobs = 1 })
	b.add(agent("kept"), script("first"), script("second"), script("bad"), script("last"))
	var trees []string
	for _, id := range []string{"kept", "first", "second", "bad", "last"} {
		outcome := RunSucceeded
		if id == "bad" {
			outcome = RunFailed
		}
		trees = append(trees, b.end(id, Record{Outcome: outcome}).Tree) // with nothing merged yet
		b.restart()
	}
	same(t, trees, []string{"tree-1", "tree-2", "tree-2", "tree-2", "tree-3"})
}

func TestWordsThatATurnEndsWithoutBecomeAFollowUp(t *testing.T) {
	b := newBench(t)
	b.add(agent("a"))
	job := b.begin("a")
	for _, text := range []string{"Be brief.", "And kind."} {
		b.do(func() { b.Steer("a", text, func(Agent) bool { return true }) })
	}
	b.must(func() error {
		return b.End(job.ID, Ending{Record: Record{Outcome: RunSucceeded, Commit: "base+a", Changed: true}, Files: []string{"a"}, Heard: 1})
	})
	same(t, b.claim("a-2").Work.Prompt, "And kind.")
}
