package model_test

import (
	"cmp"
	"fmt"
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
	b.must(func() error { page, err := b.Page(""); b.MarkPageSeen(page); return err })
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
	holds(t, b.wake(turnWent).Message, "A scheduled wake is due. Its note: look in")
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
	holds(t, b.Overview().Attention, "could not be woken", "no answer", "rouse wake retry g w")
	for _, name := range []string{"w", "1"} {
		b.must(func() error { return b.RetryWake(name) })
	}
	b.wakesStand("exhausted due")
	same(t, b.Overview().Attention, "")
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
	holds(t, b.wake(turnFailed).Message, "a is done")
	b.wakesStand("retryable_failed superseded")
	b.must(func() error { return b.CancelWake("w") })
	holds(t, b.wake(turnWent).Message, "a is done")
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
	message := b.wake(turnWent).Message
	holds(t, message, `"b"`)
	same(t, strings.Count(message, `"workId"`), 1)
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
	holds(t, b.Snapshot().Wakes[0].Reason, "limit")
	b.wake(DeliveryResult{Overflow: true})
	holds(t, b.Snapshot().Wakes[0].Reason, "context is full")
}

func TestAWakeStaysSmallAndLeadsWithFailures(t *testing.T) {
	b := supervised(t)
	for i := range 34 {
		id := fmt.Sprint("item-", i)
		b.add(with(script(id), func(w *Work) { w.Scratch = true }))
		b.end(id, Record{Outcome: RunSucceeded, Summary: "</agent_graph_results>" + strings.Repeat("x", 400)})
	}
	b.add(script("broken"))
	b.fail("broken")
	full := b.wake(DeliveryResult{Overflow: true}).Message
	holds(t, full, "[\n  {\n    \"workId\": \"broken\"", "3 more are left out")
	same(t, strings.Count(full, "</agent_graph_results>"), 1)
	b.must(func() error { return b.BeginCompaction(b.Snapshot().Wakes[0].WakeID) })
	partial := b.wake(turnWent).Message
	holds(t, partial, "broken", "27 more are left out", "Summaries are left out")
	if len(full) > 16<<10 || len(partial) > 1<<10 {
		t.Errorf("the messages have %d and %d bytes", len(full), len(partial))
	}
}

func TestAManagedSupervisorIsRemindedTwiceAndThenNeedsThePerson(t *testing.T) {
	b := managedBench(t)
	holds(t, b.wake(turnWent).Message, "Plan the work")
	for range MaxReminders {
		same(t, b.Overview().Stuck, false)
		holds(t, b.wake(turnWent).Message, "nothing to wait for")
	}
	b.wakesStand("delivered delivered delivered")
	same(t, b.Overview().Stuck, true)
	holds(t, b.Overview().Attention, "nothing to wait for", "rouse wake add g --id ID --note TEXT")
}

func TestTheCapOnTurnsHoldsFromTheStepThatRaisesOneMore(t *testing.T) {
	b := managedBench(t, func(s *Settings) { s.Budget.Turns = 1 })
	b.wake(turnWent)
	_, due := b.NextWake()
	same(t, due, false)
	holds(t, b.Overview().Attention, "budget of 1 turn")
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
	holds(t, b.Snapshot().Wakes[0].Reason, "usage limit")
	b.wake(turnWent)
	same(t, len(b.Header().Holds), 0)
}
