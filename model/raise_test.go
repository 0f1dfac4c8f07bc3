package model_test

import (
	"strings"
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
	holds(t, delivery.Message, delivery.AttemptID, "2 succeeded", "a is done", "b is done", "Nothing is running")
	b.cannotYield(NothingToYield)
	b.endWake(delivery, turnWent)
	b.cannotYield(NothingToYield)
	b.finish()
	b.cannotYield(GraphClosed)
}

func TestAFailureWakesAtOnceAndBlockedWorkIsNothingToWaitFor(t *testing.T) {
	b := supervised(t, script("a"), script("after", "a"), script("b"))
	b.fail("a")
	holds(t, b.wake(turnWent).Message, "exit 1", "1 blocked", "still under way")
	b.yields(Yield{})
	b.stop("b")
	b.must(func() error { return b.End(b.LiveClaims()[0].ID, Record{}) })
	b.wake(turnWent)
	b.cannotYield(NothingToYield)
}

func TestAWakeSaysThatItsGraphIsPaused(t *testing.T) {
	b := supervised(t, script("a"), script("b"))
	b.fail("a")
	b.must(func() error { return b.Pause(Pause{Cause: ByPerson, Reason: "paused by hand"}) })
	holds(t, b.wake(turnWent).Message, "until it is resumed")
}

func TestAYieldIsDueAtAnyResultIfItAsksOrHasMissedOne(t *testing.T) {
	b := supervised(t, script("a"), script("b"), script("c"))
	b.yields(Yield{OnAny: true})
	b.succeed("a")
	b.wake(turnWent)
	b.succeed("b")
	b.wakesStand("delivered")
	b.yields(Yield{})
	message := b.wake(turnWent).Message
	holds(t, message, "b is done")
	same(t, strings.Contains(message, "a is done"), false)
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
		b.must(func() error { page, err := b.PageOf(id); b.MarkPageSeen(page); return err })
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
	message := b.wake(turnWent).Message
	holds(t, message, "c is done")
	same(t, strings.Count(message, `"workId"`), 1)
	b.cannotYield(NothingToYield)
}

func TestATurnThatFailsAfterItsYieldIsRetriedWithNoEmptyWakeBehindIt(t *testing.T) {
	b := supervised(t, script("a"), script("b"))
	b.fail("a")
	first := b.beginWake()
	b.yields(Yield{})
	b.endWake(first, turnFailed)
	b.succeed("b")
	holds(t, b.wake(turnWent).Message, "exit 1", "b is done")
	b.wakesStand("delivered superseded")
}

func TestASupervisorThatCouldNotBeWokenGetsItsResultsAtItsNextYield(t *testing.T) {
	b := supervised(t, script("a"))
	b.succeed("a")
	b.exhaust()
	b.wakesStand("exhausted")
	b.yields(Yield{})
	same(t, b.Overview().Attention, "")
	holds(t, b.wake(turnWent).Message, "a is done")
}

func TestARetriedItemIsToldOfOnce(t *testing.T) {
	b := supervised(t, script("a"))
	b.fail("a")
	b.retry("a")
	b.succeed("a")
	same(t, strings.Count(b.wake(turnWent).Message, `"workId"`), 1)
}

func TestYieldingTheSameWayEachTurnKeepsOneTimer(t *testing.T) {
	b := supervised(t)
	b.yields(Yield{Every: time.Minute, Reason: "the deploy"})
	for range 2 {
		delivery := b.beginWake()
		holds(t, delivery.Message, "the deploy")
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
	holds(t, b.wake(turnWent).Message, "less often")
}

func TestANewSupervisorIsToldEverything(t *testing.T) {
	b := supervised(t, script("a"))
	b.succeed("a")
	b.wake(turnWent)
	b.timer("w", time.Hour, 0)
	b.must(func() error { return b.Supervise(Supervisor{SessionID: "new", Agent: "other"}) })
	delivery := b.wake(turnWent)
	same(t, delivery.RootSessionID, "new")
	holds(t, delivery.Message, "already has work", "a is done")
	b.wakesStand("delivered later delivered")
}
