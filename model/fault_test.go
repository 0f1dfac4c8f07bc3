package model_test

import (
	"testing"
	"time"

	. "rouse/model" //nolint:revive // these tests read as the model's own
)

func oneAtATime(s *Settings) { s.Jobs = 1 }

func (b *bench) meets(fault string, ids ...string) {
	b.Helper()
	for _, id := range ids {
		b.end(id, Record{Outcome: RunFailed, Reason: Said("the server had an error"), Fault: fault})
	}
}

// next waits out any hold, and names the item that starts, if one does.
func (b *bench) next() string {
	b.now = max(b.now, b.NextLaunch())
	if b.do(b.Admit); len(b.LiveClaims()) == 0 {
		return ""
	}
	return b.LiveClaims()[0].WorkID
}

func TestTheSameFaultInTwoItemsHoldsTheProviderAndGivesBothAttemptsBack(t *testing.T) {
	b := newBench(t, oneAtATime)
	b.add(agent("a"), agent("b"), agent("c"), agent("after", "a"))
	b.meets("HTTP 500", "a")
	b.stands("a:failed b:waiting c:waiting after:blocked")
	b.restart()
	b.meets("HTTP 500", "b")
	b.do(b.Admit)
	b.stands("a:waiting b:waiting c:waiting after:waiting")
	same(t, b.item("c").Why, Reason{Code: ProviderLimit, Names: []string{"coder"}, Text: "the server had an error", At: b.now.Add(30*time.Second) - 1})

	same(t, b.next(), "c")
	b.succeed("c")
	same(t, len(b.Header().Holds), 0)
	b.succeed("a", "after", "b")
	b.result(GraphFinished, "base+c+a'+after+b'")
}

func TestRunsUnderWayShareTheOutageAndRetriesAreGivenBack(t *testing.T) {
	b := newBench(t)
	b.add(with(agent("a"), func(w *Work) { w.Retries = 1 }), agent("b"), agent("c"))
	b.meets("HTTP 500", "a", "a", "b", "c")
	b.stands("a:waiting b:waiting c:waiting")
	b.now = b.now.Add(time.Minute)
	b.fail("a")
	b.stands("a:waiting b:running c:running")
}

func TestFaultsThatAreNotInARowAreTheItemsOwn(t *testing.T) {
	b := newBench(t, oneAtATime)
	b.add(agent("a"), agent("b"), agent("c"), agent("d"), with(agent("e"), func(w *Work) { w.Agent = "other" }))
	b.meets("HTTP 500", "a")
	b.succeed("b")
	b.meets("HTTP 500", "c")
	b.meets("HTTP 400", "d", "e")
	b.stands("a:failed b:succeeded c:failed d:failed e:failed")
}

func TestAnItemThatWasStoppedMeanwhileIsNotStartedAgain(t *testing.T) {
	b := newBench(t, oneAtATime)
	b.add(agent("a"), agent("b"))
	b.meets("HTTP 500", "a")
	b.stop("a")
	b.meets("HTTP 500", "b")
	b.stands("a:stopped b:waiting")
}

func TestConversationsThatAlwaysMeetAFaultFailInTheEndAndStarveNoOther(t *testing.T) {
	b := newBench(t, oneAtATime)
	b.add(agent("a"), agent("b"), agent("sound"))
	b.meets("HTTP 500", "a", "b")
	same(t, b.next(), "sound")
	b.succeed("sound")
	for id := b.next(); id != "" && b.item(id).Attempts < 50; id = b.next() {
		b.meets("HTTP 500", id)
	}
	b.stands("a:failed b:failed sound:succeeded")
	same(t, []int{b.item("a").Attempts, b.item("b").Attempts, len(b.Header().Holds)}, []int{1 + MaxExcuses, 1 + MaxExcuses, 0})
}

func TestASupervisorSpendsNoAttemptOnTheFaultThatHoldsItsProvider(t *testing.T) {
	b := managedBench(t, func(s *Settings) { s.Agents["other"] = s.Agents["coder"] })
	turn := b.beginWake()
	b.add(agent("a"), agent("b"))
	b.meets("HTTP 500", "a", "b")
	b.endWake(turn, DeliveryResult{Fault: "HTTP 500"})
	same(t, b.Snapshot().Wakes[0].AttemptCount, 0)
}
