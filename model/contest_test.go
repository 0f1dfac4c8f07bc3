package model_test

import (
	"testing"

	. "rouse/model" //nolint:revive // see fixture_test.go
)

func bestOf(n int, work Work) Work {
	for range n {
		work.BestOf, work.Agent = append(work.BestOf, "coder"), "other"
	}
	return work
}

func (b *bench) choose(id string) (redone []string) {
	b.Helper()
	b.must(func() (err error) { redone, err = b.Choose(id, nil); return err })
	return redone
}

func exhibited(job Job) (ids []string) {
	for _, exhibit := range job.Exhibits {
		ids = append(ids, exhibit.WorkID)
	}
	return ids
}

func TestOneAttemptLeftNeedsNoJudge(t *testing.T) {
	b := newBench(t, checked)
	b.failsWith("p-1")
	b.add(bestOf(3, agent("p")))
	b.succeed("p-1", "p-2")
	b.fail("p-3")
	b.merge()
	b.stands("p:succeeded p-1:superseded p-2:succeeded p-3:superseded")
	b.result(GraphFinished, "base+p-2")
	same(t, len(b.Snapshot().Claims), 3)
	says(t, b.item("p").Why, ChosenAlone)
	says(t, b.item("p-1").Why, LostTo, Action{Verb: DoChoose, Target: "p-1"})
	says(t, b.item("p-3").Why, LostTo)
}

func TestOnlyTheJudgesChoiceMergesAndReachesDependents(t *testing.T) {
	b := newBench(t, checked)
	b.failsWith("p-1")
	b.add(bestOf(3, agent("p")), agent("d", "p"))
	b.succeed("p-1", "p-2", "p-3")
	judge := b.advise("p", JudgeRun, verdict("p-1"))
	same(t, exhibited(judge), []string{"p-2", "p-3"})
	b.result(GraphActive, "base")
	b.advise("p", JudgeRun, verdict("p-3"))

	job := b.end("d", Record{Outcome: RunSucceeded})
	same(t, []string{job.Base, job.Inputs[0].WorkID}, []string{"base+p-3", "p-3"})
	same(t, len(job.Inputs), 1)
	b.merge()
	b.result(GraphFinished, "base+p-3+d")
}

func TestIfNoAttemptPassesTheJudgeSeesAllAndTheWinnerIsRepaired(t *testing.T) {
	b := newBench(t, checked)
	b.fails = func(commit string) *Failure {
		if has(commit, "p-1") || has(commit, "p-2") {
			return &Failure{Headline: "FAIL", Excerpt: "want 1"}
		}
		return nil
	}
	b.add(bestOf(2, agent("p")))
	b.succeed("p-1", "p-2")
	judge := b.advise("p", JudgeRun, verdict("p-2"))
	same(t, []string{judge.Exhibits[0].Failure, judge.Exhibits[1].Failure}, []string{"want 1", "want 1"})
	b.merge()
	b.succeed("p-2")
	b.result(GraphFinished, "base+p-2'")
}

func TestAContestWithNoAttemptLeftIsBlockedUntilOneIsRetried(t *testing.T) {
	b := newBench(t)
	b.add(bestOf(2, agent("p")), agent("d", "p"))
	b.fail("p-1")
	b.fail("p-2")
	b.stands("p:blocked p-1:failed p-2:failed d:blocked")
	b.retry("p-2")
	b.succeed("p-2", "d")
	b.result(GraphFinished, "base+p-2'+d")
}

func TestAJudgeThatNamesNobodyFailsAndThePersonChooses(t *testing.T) {
	b := newBench(t)
	b.add(bestOf(2, agent("p")))
	b.succeed("p-1", "p-2")
	for range MaxVerdictTries {
		b.advise("p", JudgeRun, verdict(""))
	}
	b.stands("p:failed p-1:waiting p-2:waiting")
	b.choose("p-2")
	b.merge()
	b.result(GraphFinished, "base+p-2")
}

func TestChoosingAnotherAttemptRedoesWhatWasBuiltOnTheFirst(t *testing.T) {
	b := newBench(t, checked)
	b.add(agent("x"), bestOf(2, agent("p")), script("d", "p"))
	b.succeed("x", "p-1", "p-2")
	b.advise("p", JudgeRun, verdict("p-1"))
	b.succeed("d")
	b.result(GraphFinished, "base+x+p-1+d")

	same(t, b.choose("p-2"), []string{"d"})
	b.merge()
	same(t, b.end("d", Record{Outcome: RunSucceeded}).Base, "base+p-2")
	b.merge()
	b.result(GraphFinished, "base+x+p-2+d'")

	refused(t, b.try(func() error { _, err := b.Choose("p-2", nil); return err }), Refused, "already the winner")
	refused(t, b.try(func() error { _, err := b.Choose("p", nil); return err }), Refused, "p-1 to p-2")
	b.choose("p-1")
	b.succeed("d")
	b.result(GraphFinished, "base+x+p-1+d''")
}

func TestAWinnerThatIsExchangedLeavesItsRedStepWaiting(t *testing.T) {
	b := newBench(t, checked)
	b.fails = func(commit string) *Failure {
		if has(commit, "core") && !has(commit, "p-1") && !has(commit, "p-2") {
			return &Failure{Headline: "undefined", Digest: "x"}
		}
		return nil
	}
	b.add(agent("core"), with(bestOf(2, agent("p", "core")), func(w *Work) { w.Review = "other" }))
	b.succeed("core", "p-1", "p-2")
	b.advise("p", JudgeRun, verdict("p-1"))
	b.advise("p-1", ReviewRun, verdict(Approved))
	b.merge()
	b.result(GraphFinished, "base+core+p-1")

	b.choose("p-2")
	b.merge()
	b.advise("p-2", ReviewRun, verdict(Approved))
	b.merge()
	b.result(GraphFinished, "base+core+p-2")
	same(t, b.item("core").Attempts, 1)
}

func TestWordsForAContestGoToItsWinner(t *testing.T) {
	b := newBench(t)
	b.add(bestOf(2, agent("p")))
	b.succeed("p-1")
	for _, work := range []Work{{ID: "more", Prompt: "more", Operator: b.item("p-1").OperatorID}, agent("d", "p-1"), with(agent("q"), func(w *Work) { w.Replaces = "p-2" })} {
		same(t, b.request(Request{Add: []Work{work}}) != nil, true)
	}
	b.fail("p-2")
	b.merge()
	b.tell("p", "more")
	same(t, b.claim("p-1-2").OperatorID, b.item("p-1").OperatorID)
}

func TestStoppingOrEditingAContestReachesItsAttempts(t *testing.T) {
	b := newBench(t)
	plan := []Work{bestOf(2, agent("p"))}
	b.add(plan...)
	same(t, len(b.Revise(plan)), 0)
	b.stop("p")
	b.stands("p:stopped p-1:stopped p-2:stopped")
	b.retry("p")
	b.succeed("p-1")
	plan[0].Prompt = "better"
	b.add(b.Revise(plan)...)
	same(t, b.claim("p-1").Work.Prompt, "better")
	refused(t, b.request(Request{Add: b.Revise([]Work{bestOf(3, agent("p"))})}), InvalidInput, "has begun with 2 attempts")
}

func TestWhatReplacesAWinnerCannotNeedItsContest(t *testing.T) {
	b := newBench(t, reviewed, func(s *Settings) { s.Repairs = 0 })
	b.add(bestOf(2, agent("p")))
	b.succeed("p-1")
	b.fail("p-2")
	b.advise("p-1", ReviewRun, verdict(Rejected))
	refused(t, b.request(Request{Add: []Work{with(agent("q", "p"), func(w *Work) { w.Replaces = "p-1" })}}), InvalidInput, "q → p → q")
}

func TestAnAttemptThatIsReplacedHasNotLost(t *testing.T) {
	b := newBench(t)
	b.add(bestOf(2, agent("p")), bestOf(2, agent("q")))
	b.fail("p-1")
	b.end("p-2", Record{Outcome: RunSucceeded})
	b.add(with(agent("new p"), func(w *Work) { w.Replaces = "p-2" }), with(agent("new q"), func(w *Work) { w.Replaces = "q" }))
	says(t, b.item("p-2").Why, ReplacedBy)
	says(t, b.item("q-1").Why, ReplacedBy)
	same(t, b.item("p-1").Why.Names, []string{"p-2"})
}

func TestALoserSaysWhatItsChoiceWouldRunAgain(t *testing.T) {
	b := newBench(t, checked)
	b.add(bestOf(2, agent("p")), agent("begun", "p"), agent("not yet", "begun"), agent("apart"))
	b.succeed("p-1", "p-2", "apart")
	b.advise("p", JudgeRun, verdict("p-2"))
	b.begin("begun")
	loser, _ := b.Detail("p-1")
	same(t, loser.Redoes, []string{"begun"})
	same(t, b.choose("p-1"), loser.Redoes)
}

func TestASupervisorIsWokenForAnAttemptOnlyIfItsContestHasNoOther(t *testing.T) {
	b := supervised(t, bestOf(2, agent("p")), script("slow"))
	b.yields(Yield{})
	b.fail("p-1")
	b.wakesStand("held")
	b.fail("p-2")
	same(t, len(b.wake(turnWent).News.Results), 2)
}

func TestASupervisorIsWokenIfAWinnerFails(t *testing.T) {
	b := supervised(t, with(bestOf(2, agent("p")), func(w *Work) { w.Review = "other" }), script("slow"))
	b.configure(func(s *Settings) { s.Repairs = 0 })
	b.yields(Yield{})
	b.fail("p-1")
	b.succeed("p-2")
	b.restart()
	b.wakesStand("held")
	b.advise("p-2", ReviewRun, verdict(Rejected))
	says(t, b.wake(turnWent).News.Results[0].Why, WasRejected, retrying("p-2"), Action{Verb: DoAllow, Target: "p-2"})
}

func TestAContestStandsForItsWinnerInAStopARetryAndAReplacement(t *testing.T) {
	b := supervised(t, with(bestOf(2, agent("p")), func(w *Work) { w.Review = "other" }))
	b.fail("p-1")
	b.fail("p-2")
	retryContest := func() error { _, err := b.Retry([]string{"p"}); return err }
	b.must(retryContest)
	b.fail("p-1")
	b.succeed("p-2")
	b.commit(Request{Source: "s", Stop: []Stop{{WorkID: "p", Reason: "no"}}})
	b.stands("p:succeeded p-1:superseded p-2:stopped")
	b.must(retryContest)
	b.stands("p:succeeded p-1:superseded p-2:waiting")

	b.commit(Request{Source: "s", Add: []Work{with(agent("q"), func(w *Work) { w.Replaces = "p" })}})
	b.succeed("q")
	b.advise("q", ReviewRun, verdict(Approved))
	b.merge()
	b.result(GraphActive, "base+q")
	refused(t, b.request(Request{Stop: []Stop{{WorkID: "p", Reason: "no"}}}), Refused, "nothing to stop")
}

func TestAnotherJudgeCostsNoAttempt(t *testing.T) {
	b := newBench(t)
	plan := []Work{bestOf(2, agent("p"))}
	b.add(plan...)
	b.succeed("p-1", "p-2")
	plan[0].Agent = "coder"
	b.add(b.Revise(plan)...)
	same(t, b.advise("p", JudgeRun, verdict("p-2")).AgentName, "coder")
	b.merge()
	b.result(GraphFinished, "base+p-2")

	plan[0].Agent = "other"
	same(t, len(b.Revise(plan)), 0)
}

func TestAnAgentThatAChoiceLeavesInConflictIsToldWhatWasTakenOut(t *testing.T) {
	b := newBench(t)
	b.add(bestOf(2, agent("p")), agent("x"))
	b.succeed("p-1", "p-2")
	b.advise("p", JudgeRun, verdict("p-1"))
	b.merge()
	b.succeed("x")
	b.clashes = func(_ string, patch Patch) bool { return has(patch.Commit, "x") }
	b.choose("p-2")
	b.merge()
	same(t, b.claim("x").Brief.TakenOut, []string{"p-1"})
}

func TestAContestCanBeEditedWhileItsAttemptsWaitForTheJudge(t *testing.T) {
	b := newBench(t)
	plan := []Work{bestOf(2, agent("p"))}
	b.add(plan...)
	b.succeed("p-1", "p-2")
	plan[0].Prompt = "better"
	b.add(b.Revise(plan)...)
	b.succeed("p-1", "p-2")
	b.advise("p", JudgeRun, verdict("p-2"))
	b.merge()
	b.result(GraphFinished, "base+p-2'")
}
