package model_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	. "rouse/model" //nolint:revive // these tests read as the model's own
)

var (
	turnWent   = DeliveryResult{Kind: WakeDelivered}
	turnFailed = DeliveryResult{Kind: WakeRetryableFailed, FailureReason: "no answer"}
)

// supervised has the session s as its root, and the given work.
func supervised(t *testing.T, work ...Work) *bench {
	t.Parallel()
	b := newBench(t)
	b.must(func() error { return b.Supervise(Supervisor{SessionID: "s"}) })
	if len(work) > 0 {
		b.add(work...)
	}
	return b
}

func managedBench(t *testing.T, adjust ...func(*Settings)) *bench {
	t.Parallel()
	b := newBench(t, adjust...)
	b.must(func() error { return b.Supervise(Supervisor{SessionID: "s", Agent: "other", Goal: "tidy up"}) })
	return b
}

func (b *bench) yield(yield Yield) (yielded Yielded, err error) {
	b.Helper()
	err = b.try(func() error { yielded, err = b.Yield(yield); return err })
	return yielded, cmp.Or(err, yielded.Refusal())
}

func (b *bench) timer(id string, in, every time.Duration) {
	b.Helper()
	b.must(func() error { _, err := b.ScheduleWake(id, in, every, "look in"); return err })
}

func (b *bench) view() {
	b.Helper()
	b.do(func() { listing, _ := b.List("", 64); b.MarkSeen(listing) })
}

// beginWake waits for the next wake to be due, and begins an attempt at it.
func (b *bench) beginWake() (delivery Delivery) {
	b.Helper()
	wake, _ := b.NextWake()
	b.now = max(b.now, wake.DueAt)
	b.must(func() (err error) { delivery, err = b.BeginAttempt(wake); return err })
	return delivery
}

func (b *bench) endWake(delivery Delivery, result DeliveryResult) {
	b.Helper()
	b.must(func() error { return b.CompleteAttempt(delivery.AttemptID, result, true) })
}

func (b *bench) wake(result DeliveryResult) Delivery {
	b.Helper()
	delivery := b.beginWake()
	b.endWake(delivery, result)
	return delivery
}

func (b *bench) exhaust() {
	b.Helper()
	for range MaxWakeAttempts {
		b.wake(turnFailed)
	}
}

// tells compares a wake's results: the summary of each success, or the like of "a failed".
func tells(t tester, delivery Delivery, want ...string) {
	t.Helper()
	var got []string
	for _, result := range delivery.News.Results {
		got = append(got, cmp.Or(result.Summary, result.WorkID+" "+string(result.Status)))
	}
	same(t, got, want)
}

// wakesStand compares the wakes with text such as "delivered held due".
func (b *bench) wakesStand(want string) {
	b.Helper()
	var got []string
	for _, wake := range b.Snapshot().Wakes {
		switch {
		case wake.Status != WakePending:
			got = append(got, string(wake.Status))
		case wake.DueAt == 0:
			got = append(got, "held")
		case wake.DueAt <= b.now:
			got = append(got, "due")
		default:
			got = append(got, "later")
		}
	}
	same(b, strings.Join(got, " "), want)
}

func TestAttemptsBeginAndCompleteOnlyOnce(t *testing.T) {
	b := supervised(t)
	b.timer("w", 0, 0)
	read, _ := b.NextWake()
	delivery := b.beginWake()
	begin := func() error { _, err := b.BeginAttempt(read); return err }
	refused(t, b.try(begin), WakeConflict)
	b.endWake(delivery, turnFailed)
	b.now += 60_000
	refused(t, b.try(begin), WakeConflict)
	refused(t, b.try(func() error { return b.CompleteAttempt(delivery.AttemptID, turnWent, true) }), WakeConflict)
	news := b.wake(turnWent).News
	same(t, []any{news.Kind, news.Note}, []any{Scheduled, "look in"})
}

func TestClosingTheGraphSupersedesOnlyItsOpenWakes(t *testing.T) {
	b := supervised(t, script("a"), script("b"))
	b.timer("delivered", 0, 0)
	b.wake(turnWent)
	b.timer("exhausted", 0, 0)
	b.exhaust()
	b.timer("recurring", 0, time.Minute)
	b.timer("pending", time.Hour, 0)
	b.stop("a")
	late := b.beginWake()
	b.wakesStand("delivered exhausted running later")
	b.commit(Request{Stop: []Stop{{Reason: "enough"}}})
	// The turn keeps its session busy, but nobody need wait for it.
	same(t, len(b.OpenAttempts()), 1)
	same(t, b.Overview().Live, false)
	b.endWake(late, turnWent)
	b.wakesStand("delivered exhausted superseded superseded")
}

func TestAWakeWhoseTurnClosesTheGraphWasDelivered(t *testing.T) {
	b := supervised(t, script("a"))
	b.timer("w", 0, time.Minute)
	b.beginWake()
	b.commit(Request{Source: "s", Stop: []Stop{{Reason: "enough"}}})
	b.wakesStand("delivered")
}

func TestRetryingAnExhaustedWakeMakesOneNewWakeThatRecurs(t *testing.T) {
	b := supervised(t, script("a"))
	b.timer("w", 0, time.Minute)
	b.exhaust()
	says(t, b.Overview().Needs, SupervisorUnheard)
	same(t, *b.Overview().Needs.Cause, Reason{Code: Verbatim, Text: "no answer", Help: []Action{{Verb: DoRetryWake, Target: "w"}}})
	for _, name := range []string{"w", "1"} {
		b.must(func() error { return b.RetryWake(name) })
	}
	b.wakesStand("exhausted due")
	same(t, b.Overview().Needs, Reason{})
	b.wake(turnWent)
	same(t, b.Snapshot().Wakes[2].WakeID, "w#occurrence-1")
	b.must(func() error { return b.CancelWake("w") })
	b.wakesStand("exhausted delivered superseded")
	refused(t, b.try(func() error { return b.RetryWake("w") }), Refused, "superseded")
	refused(t, b.try(func() error { return b.CancelWake("nine") }), InvalidInput, "rouse wake list g")
}

func TestResultsOutliveTheScheduledWakeThatCarriedThem(t *testing.T) {
	b := supervised(t, script("a"))
	b.timer("w", 0, 0)
	b.succeed("a")
	tells(t, b.wake(turnFailed), "a is done")
	b.wakesStand("retryable_failed superseded")
	b.must(func() error { return b.CancelWake("w") })
	tells(t, b.wake(turnWent), "a is done")
}

func TestAWakeCancelledInItsTurnLeavesItsResultsToldOnce(t *testing.T) {
	b := supervised(t, script("a"), script("b"))
	cancelInTurn := func(id string, result DeliveryResult) {
		b.timer(id, 0, 0)
		b.fail(id)
		delivery := b.beginWake()
		b.must(func() error { return b.CancelWake(id) })
		b.endWake(delivery, result)
	}
	cancelInTurn("a", turnWent)
	b.wakesStand("superseded superseded")
	cancelInTurn("b", turnFailed)
	tells(t, b.wake(turnWent), "b failed")
}

func TestARecurrenceSurvivesAChangeOfSupervisorInItsTurn(t *testing.T) {
	b := supervised(t)
	b.timer("w", 0, time.Minute)
	b.beginWake()
	b.must(func() error { return b.Supervise(Supervisor{SessionID: "new"}) })
	same(t, b.wake(turnWent).RootSessionID, "new")
	b.wakesStand("delivered later")
}

func TestAFailureThatGivesNoReasonIsNamedByItsKind(t *testing.T) {
	b := supervised(t)
	b.timer("w", 0, 0)
	b.wake(DeliveryResult{Limited: true})
	says(t, *b.Snapshot().Wakes[0].Why.Cause, SupervisorLimit)
	b.wake(DeliveryResult{Overflow: true})
	says(t, *b.Snapshot().Wakes[0].Why.Cause, ContextFull)
}

func TestAWakeLeadsWithFailuresAndIsPartialAfterACompaction(t *testing.T) {
	b := supervised(t, script("good"), script("broken"))
	b.succeed("good")
	b.fail("broken")
	full := b.wake(DeliveryResult{Overflow: true})
	tells(t, full, "broken failed", "good is done")
	b.must(func() error { return b.BeginCompaction(full.WakeID) })
	partial := b.wake(turnWent)
	same(t, []any{full.Partial, partial.Partial, partial.News.Results}, []any{false, true, full.News.Results})
}

func TestAManagedSupervisorIsRemindedTwiceAndThenNeedsThePerson(t *testing.T) {
	b := managedBench(t)
	same(t, b.wake(turnWent).News.Planned, false)
	for range MaxReminders {
		same(t, b.Overview().Stuck, false)
		same(t, b.wake(turnWent).News.Kind, Reminder)
	}
	b.wakesStand("delivered delivered delivered")
	same(t, b.Overview().Stuck, true)
	says(t, b.Overview().Needs, SupervisorIdles, Action{Verb: DoTell}, Action{Verb: DoFinish})
}

func TestTheCapOnTurnsHoldsFromTheStepThatRaisesOneMore(t *testing.T) {
	b := managedBench(t, func(s *Settings) { s.Budget.Turns = 1 })
	b.wake(turnWent)
	_, due := b.NextWake()
	same(t, due, false)
	says(t, b.Overview().Needs, OverTurns, Action{Verb: DoResume})
}

func TestASupervisorsLimitHoldsItsWakeUntilTheResetAndThenLifts(t *testing.T) {
	b := managedBench(t)
	delivery, reset := b.beginWake(), b.now.Add(5*time.Hour)
	b.do(func() { b.MeetLimit("other", TurnReport{End: TurnLimited, ResetAt: reset}) })
	b.endWake(delivery, DeliveryResult{Limited: true, Lost: true})
	b.restart()
	next, _ := b.NextWake()
	same(t, next.DueAt, reset)
	same(t, next.AttemptCount, 0)
	says(t, *b.Snapshot().Wakes[0].Why.Then, ProviderLimit)
	b.wake(turnWent)
	same(t, len(b.Header().Holds), 0)
}
