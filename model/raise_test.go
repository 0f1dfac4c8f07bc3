package model_test

import (
	"testing"
	"time"

	. "rouse/model" //nolint:revive // these tests read as the model's own
)

func (b *bench) yields(yield Yield) Yielded {
	b.Helper()
	yielded, err := b.yield(yield)
	if err != nil {
		b.Fatalf("the yield was refused: %v", err)
	}
	return yielded
}

func (b *bench) cannotYield(code Code) {
	b.Helper()
	_, err := b.yield(Yield{})
	refused(b, err, code)
}

func TestAYieldIsHeldUntilTheGraphIsQuiet(t *testing.T) {
	b := supervised(t)
	b.cannotYield(NothingToYield)
	b.add(script("a"), script("b"))
	yielded := b.yields(Yield{})
	same(t, yielded.PendingWorkCount, 2)
	same(t, b.yields(Yield{}), yielded)
	b.succeed("a")
	b.wakesStand("held")
	b.succeed("b")
	delivery := b.beginWake()
	same(t, delivery.WakeID, yielded.WakeID)
	tells(t, delivery, "a is done", "b is done")
	same(t, []any{delivery.News.Tally.Succeeded, delivery.News.Quiet}, []any{2, true})
	b.cannotYield(NothingToYield)
	b.endWake(delivery, turnWent)
	b.cannotYield(NothingToYield)
	b.finish()
	b.cannotYield(GraphClosed)
}

func TestAFailureWakesAtOnceAndBlockedWorkIsNothingToWaitFor(t *testing.T) {
	b := supervised(t, script("a"), script("after", "a"), script("b"))
	b.fail("a")
	news := b.wake(turnWent).News
	same(t, []any{news.Results[0].Why.Text, news.Tally.Blocked, news.Quiet}, []any{"exit 1", 1, false})
	b.yields(Yield{})
	b.stop("b")
	b.must(func() error { return b.End(b.LiveClaims()[0].ID, Ending{}) })
	b.wake(turnWent)
	b.cannotYield(NothingToYield)
}

func TestAWakeSaysThatItsGraphIsPaused(t *testing.T) {
	b := supervised(t, script("a"), script("b"))
	b.fail("a")
	b.must(func() error { return b.Pause(Pause{Cause: ByPerson, Reason: Reason{Code: PausedByHand}}) })
	same(t, b.wake(turnWent).News.Paused, true)
}

func TestAYieldIsDueAtAnyResultIfItAsksOrHasMissedOne(t *testing.T) {
	b := supervised(t, script("a"), script("b"), script("c"))
	b.yields(Yield{OnAny: true})
	b.succeed("a")
	b.wake(turnWent)
	b.succeed("b")
	b.wakesStand("delivered")
	b.yields(Yield{})
	tells(t, b.wake(turnWent), "b is done")
}

func TestAWakeOutlastsAViewAndIsTakenBackByTheNextYield(t *testing.T) {
	b := supervised(t, script("a"), script("b"))
	b.fail("a")
	b.view()
	b.wakesStand("due")
	b.yields(Yield{})
	b.wakesStand("held")
	b.succeed("b")
	b.view()
	b.wakesStand("due")
	b.cannotYield(NothingToYield)
	b.wakesStand("superseded")
}

func TestResultsCountAsSeenInWhateverOrderTheyAreViewed(t *testing.T) {
	b := supervised(t, script("a"), script("b"), script("c"))
	look := func(id string) {
		b.must(func() error { listing, err := b.ListOne(id); b.MarkSeen(listing); return err })
	}
	b.succeed("a", "b")
	look("b")
	b.restart()
	look("a")
	b.yields(Yield{})
	b.wakesStand("held")

	b.add(script("d"))
	b.succeed("c", "d")
	look("d")
	tells(t, b.wake(turnWent), "c is done")
	b.cannotYield(NothingToYield)
}

func TestATurnThatFailsAfterItsYieldIsRetriedWithNoEmptyWakeBehindIt(t *testing.T) {
	b := supervised(t, script("a"), script("b"))
	b.fail("a")
	first := b.beginWake()
	b.yields(Yield{})
	b.endWake(first, turnFailed)
	b.succeed("b")
	tells(t, b.wake(turnWent), "a failed", "b is done")
	b.wakesStand("delivered superseded")
}

func TestASupervisorThatCouldNotBeWokenGetsItsResultsAtItsNextYield(t *testing.T) {
	b := supervised(t, script("a"))
	b.succeed("a")
	b.exhaust()
	b.wakesStand("exhausted")
	b.yields(Yield{})
	same(t, b.Overview().Needs, Reason{})
	tells(t, b.wake(turnWent), "a is done")
}

func TestARetriedItemIsToldOfOnce(t *testing.T) {
	b := supervised(t, script("a"))
	b.fail("a")
	b.retry("a")
	b.succeed("a")
	tells(t, b.wake(turnWent), "a is done")
}

func TestYieldingTheSameWayEachTurnKeepsOneTimer(t *testing.T) {
	b := supervised(t)
	b.yields(Yield{Every: time.Minute, Reason: "the deploy"})
	for range 2 {
		delivery := b.beginWake()
		same(t, delivery.News.Note, "the deploy")
		b.yields(Yield{Every: time.Minute})
		b.yields(Yield{})
		b.endWake(delivery, turnWent)
	}
	b.wakesStand("delivered delivered later")
}

func TestAYieldsTimerTakesThePlaceOfItsLike(t *testing.T) {
	b := supervised(t)
	b.timer("theirs", 24*time.Hour, time.Hour)
	b.yields(Yield{In: 5 * time.Hour})
	b.yields(Yield{In: 6 * time.Hour})
	b.wakesStand("later superseded later")

	b.yields(Yield{Every: time.Minute})
	delivery := b.beginWake()
	b.yields(Yield{Every: time.Hour, Reason: "less often"})
	b.endWake(delivery, turnWent)
	b.wakesStand("later superseded later delivered later")
	same(t, b.wake(turnWent).News.Note, "less often")
}

func TestANewSupervisorIsToldEverything(t *testing.T) {
	b := supervised(t, script("a"))
	b.succeed("a")
	b.wake(turnWent)
	b.timer("w", time.Hour, 0)
	b.must(func() error { return b.Supervise(Supervisor{SessionID: "new", Agent: "other"}) })
	delivery := b.wake(turnWent)
	same(t, delivery.RootSessionID, "new")
	same(t, []any{delivery.News.Kind, delivery.News.Planned}, []any{ForGoal, true})
	tells(t, delivery, "a is done")
	b.wakesStand("delivered later delivered")
}

func TestARedBaseWakesTheSupervisorOnceWhileTheWorkGoesOn(t *testing.T) {
	b := supervised(t)
	b.configure(checked)
	b.failsWith("base")
	b.add(agent("a"))
	b.yields(Yield{})
	b.begin("a")
	b.merge()

	news := b.wake(turnWent).News
	says(t, news.Trouble, RedBase, retrying(""), Action{Verb: DoSync})
	same(t, []any{news.Quiet, b.Overview().Needs.Code}, []any{false, RedBase})
	b.yields(Yield{})
	b.wakesStand("delivered held")
}

func TestABlockedGroupWakesTheSupervisorWhileOtherWorkGoesOn(t *testing.T) {
	b := supervised(t)
	b.configure(checked)
	b.fails = redUntil("step", "caller'")
	b.add(agent("step"), agent("caller", "step"), agent("slow"))
	b.yields(Yield{})
	b.succeed("step")
	b.wakesStand("held")
	b.stop("caller") // which is no failure, and so raises no wake itself
	b.merge()

	b.stands("step:blocked caller:stopped slow:running")
	says(t, b.wake(turnWent).News.Trouble, GroupLacks, retrying("caller"))
}
