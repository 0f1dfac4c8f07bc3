package model_test

import (
	"testing"

	. "rouse/model" //nolint:revive // see fixture_test.go
)

func reviewed(s *Settings) { s.Check, s.Review = "test", "other" }

// advise ends the item's review, judgement or listing.
func (b *bench) advise(id string, purpose Purpose, ending Ending) Job {
	b.Helper()
	job := b.begin(id)
	same(b, job.Purpose, purpose)
	b.must(func() error { return b.End(job.ID, ending) })
	return job
}

func verdict(v Verdict) Ending {
	return Ending{Record: Record{Outcome: RunSucceeded, Verdict: v, Summary: "my finding\n\n" + string(v), Usage: Usage{Tokens: 10}}}
}

func TestARejectionGoesToTheAuthorAndTheMendedWorkIsReviewedAgain(t *testing.T) {
	b := newBench(t, reviewed)
	b.add(agent("a"), agent("b", "a"))
	author := b.end("a", Record{Outcome: RunSucceeded, Conversation: "talk", Summary: "done"})
	b.merge()
	b.stands("a:waiting b:waiting")

	review := b.advise("a", ReviewRun, verdict(Rejected))
	same(t, []string{review.AgentName, review.Conversation, review.Branch, review.Exhibits[0].Commit}, []string{"other", "", "", "base+a"})
	same(t, review.Tree != author.Tree, true)
	repair := b.end("a", Record{Outcome: RunSucceeded})
	same(t, []string{repair.Conversation, repair.Tree}, []string{"talk", author.Tree})
	holds(t, repair.Brief.Last.Evidence, "my finding")

	again := b.advise("a", ReviewRun, verdict(Approved))
	same(t, []string{again.Exhibits[0].Commit, again.Tree, string(again.Brief.Reviewed.Verdict)}, []string{"base+a'", review.Tree, "REJECTED"})
	b.merge()
	b.stands("a:succeeded b:waiting")
	same(t, []int64{b.item("a").Usage.Tokens, b.Overview().Usage.Tokens}, []int64{20, 20})
	same(t, b.item("a").Summary, "done")
}

func TestOnlyAWholeReviewThatChangesNothingApproves(t *testing.T) {
	crashed, edited := verdict(Approved), verdict(Approved)
	crashed.Outcome, edited.Changed = RunFailed, true
	b := newBench(t, reviewed)
	b.add(agent("a"))
	b.succeed("a")
	for _, ending := range []Ending{crashed, edited, verdict("")} {
		b.advise("a", ReviewRun, ending)
		b.merge()
	}
	b.stands("a:failed")
	says(t, b.item("a").Why, Unreviewed, retrying("a"), Action{Verb: DoAllow, Target: "a"})
	b.result(GraphActive, "base")

	b.retry("a")
	b.advise("a", ReviewRun, verdict(Approved))
	b.merge()
	b.result(GraphFinished, "base+a")
}

func TestThePersonCanOverruleAReviewer(t *testing.T) {
	b := newBench(t, reviewed, func(s *Settings) { s.Repairs = 0 })
	b.add(agent("a"))
	b.succeed("a")
	b.advise("a", ReviewRun, verdict(Rejected))
	b.stands("a:failed")
	b.do(func() { same(t, b.Decide("a", true), true) })
	b.merge()
	b.result(GraphFinished, "base+a")
	same(t, b.item("a").Flag.Code, Overruled)
}

func TestARepairForTheQueueIsReviewedToo(t *testing.T) {
	b := newBench(t, reviewed)
	b.failsWith("a")
	b.add(agent("a"))
	b.succeed("a")
	b.advise("a", ReviewRun, verdict(Approved))
	b.merge()
	b.succeed("a")
	b.result(GraphActive, "base")
	same(t, b.advise("a", ReviewRun, verdict(Approved)).Brief.Repair, FailureRepair)
	b.merge()
	b.result(GraphFinished, "base+a'")
}

func TestTheGraphsReviewerSparesCommandsAndItemsThatOptOut(t *testing.T) {
	b := newBench(t, reviewed)
	b.add(script("a"), with(agent("b"), func(w *Work) { w.Unreviewed = true }), with(script("c"), func(w *Work) { w.Review = "coder" }))
	b.succeed("a", "b", "c")
	b.stands("a:succeeded b:succeeded c:waiting")
	same(t, b.claim("c").AgentName, "coder")
}

func TestAResultWaitsForTheReviewerThatTheSettingsNowName(t *testing.T) {
	b := newBench(t, reviewed)
	b.add(agent("a"), agent("b"))
	b.do(b.Admit)
	b.end("b", Record{Outcome: RunSucceeded})
	b.configure(func(s *Settings) { s.Review = "" })
	b.merge()
	b.stands("a:running b:succeeded")
}

func TestASupervisorCannotTakeAReviewAway(t *testing.T) {
	b := newBench(t)
	b.must(func() error { return b.Supervise(Supervisor{SessionID: "s"}) })
	b.add(with(agent("a"), func(w *Work) { w.Review = "other" }))
	b.fail("a")
	lenient := with(agent("b"), func(w *Work) { w.Replaces, w.Review = "a", "coder" })
	refused(t, b.request(Request{Source: "s", Add: []Work{lenient}}), InvalidInput, "reviewed by other")
	lenient.Review, lenient.Unreviewed = "", true
	b.commit(Request{Source: "s", Add: []Work{lenient}})
	b.succeed("b")
	same(t, b.claim("b").AgentName, "other")
}

func TestAReviewWaitsOutItsOwnProvidersLimit(t *testing.T) {
	b := newBench(t, reviewed)
	b.add(agent("a"))
	b.succeed("a")
	b.do(func() { b.MeetLimit("other", TurnReport{End: TurnLimited, ResetAt: b.now + 100}) })
	b.do(b.Admit)
	same(t, []ReasonCode{b.item("a").Why.Code, b.item("a").Why.Cause.Code}, []ReasonCode{AwaitsReview, ProviderLimit})
	same(t, b.AgentsWithWork(), []string{"coder", "other"})
}

func TestAFindingLeavesOutTheVerdict(t *testing.T) {
	for answer, want := range map[string]string{
		"A password.\nIn login.go.\n\nMore.\nREJECTED": "A password. In login.go.",
		"Let me look.\n**REJECTED**: a password\n":     "a password",
		"REJECTED": "",
	} {
		b, rejection := newBench(t, reviewed, func(s *Settings) { s.Repairs = 0 }), verdict(Rejected)
		b.add(agent("a"))
		b.succeed("a")
		rejection.Summary = answer
		b.advise("a", ReviewRun, rejection)
		same(t, b.item("a").Why.Text, want)
	}
}

func TestAnAgentsWorkThatThePersonFinishesIsReviewedUnlessItHasBeen(t *testing.T) {
	b := newBench(t, reviewed, func(s *Settings) { s.Repairs = 0 })
	b.add(agent("a"))
	b.fail("a")
	b.editByHand("a", Record{})
	b.advise("a", ReviewRun, verdict(Rejected))
	b.stands("a:failed")
	b.editByHand("a", Record{})
	b.merge()
	b.stands("a:succeeded")
}

func TestASupervisorCannotGetRoundAReviewWithAFollowUpOrAReplacedListing(t *testing.T) {
	listing := listingC()
	listing.Each.Review = "coder"
	b := supervised(t, with(agent("a"), func(w *Work) { w.Unreviewed = true }), listing)
	b.configure(func(s *Settings) { s.Review = "other" })
	b.succeed("a")
	b.fail("c")
	b.commit(Request{Source: "s", Add: []Work{{ID: "more", Prompt: "more", Operator: b.item("a").OperatorID}, with(agent("d"), func(w *Work) { w.Replaces = "c" })}})
	b.succeed("more", "d")
	same(t, []string{b.claim("more").Reviewer, b.claim("d").Reviewer}, []string{"other", "coder"})
}

func TestASupervisorHearsOfWorkThatSucceedsAfterFailingItsReview(t *testing.T) {
	b := supervised(t, with(agent("a"), func(w *Work) { w.Review = "other" }))
	b.succeed("a")
	for range 2 {
		for range MaxVerdictTries {
			b.advise("a", ReviewRun, verdict(""))
		}
		same(t, b.wake(turnWent).News.Results[0].Status, Failed)
		b.retry("a")
	}
	b.advise("a", ReviewRun, verdict(Approved))
	b.merge()
	same(t, b.wake(turnWent).News.Results[0].Status, Succeeded)
}

func TestTheDiffOfARejectedRepairIsWhatAnOverrulingLetsThrough(t *testing.T) {
	b := newBench(t, reviewed, func(s *Settings) { s.Repairs = 1 })
	b.failsWith("a")
	b.add(agent("a"))
	for _, v := range []Verdict{Approved, Rejected} {
		b.succeed("a")
		b.advise("a", ReviewRun, verdict(v))
		b.merge()
	}
	trace, _ := b.Trace("a")
	b.do(func() { b.Decide("a", true) })
	b.merge()
	b.result(GraphFinished, trace.Patches[0].Commit)
}

func TestEditsByHandDoNotLetThroughWhatNoReviewerHasJudged(t *testing.T) {
	b := newBench(t, reviewed)
	b.failsWith("mine")
	b.add(agent("a"))
	b.succeed("a")
	for range MaxVerdictTries {
		b.advise("a", ReviewRun, verdict(""))
	}
	b.editByHand("a", Record{})
	b.advise("a", ReviewRun, verdict(Approved))
	b.merge()

	b.fail("a")
	b.editByHand("a", Record{})
	same(t, b.advise("a", ReviewRun, verdict(Approved)).Brief.Repair, FailureRepair)
}
