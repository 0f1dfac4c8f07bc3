package model_test

import (
	"testing"

	. "rouse/model" //nolint:revive // these tests read as the model's own
)

func capped(s *Settings) { s.Budget.USD = 2 }

// forget is a new host, which has seen nothing of the runs.
func (b *bench) forget() {
	g, err := Restore(*clone(&b.rows))
	same(b, err, nil)
	b.Graph = g
}

func TestWhatALiveRunHasSpentIsStoredAndCountedOnce(t *testing.T) {
	b := newBench(t, capped)
	b.add(agent("a"), agent("b"))
	first, second := b.begin("a"), b.begin("b")
	b.do(func() { b.Observe(first.ID, Progress{Usage: Usage{USD: 0.5}}) })
	b.do(func() { b.Observe(second.ID, Progress{Usage: Usage{USD: 0.25}}) })
	b.forget()
	same(t, b.Overview().Usage.USD, 0.75)
	b.do(func() { b.Observe(first.ID, Progress{Usage: Usage{USD: 0.5}}) })
	b.do(func() { b.Observe(second.ID, Progress{Holdup: "no disk"}) })
	same(t, b.Overview().Usage.USD, 0.75)

	b.end("a", Record{Outcome: RunSucceeded, Usage: Usage{USD: 1}})
	b.end("b", Record{Outcome: RunInterrupted}) // its files were lost
	same(t, []float64{b.Overview().Usage.USD, b.item("b").Usage.USD}, []float64{1.25, 0.25})
}

func TestATurnThatCompletesAsItCrossesTheCapIsComplete(t *testing.T) {
	b := newBench(t, capped)
	b.add(agent("a"))
	job := b.begin("a")
	b.do(func() { b.Observe(job.ID, Progress{Usage: Usage{USD: 3}}) })
	same(t, b.claim("a").Admission, Cancelled)
	b.end("a", Record{Outcome: RunSucceeded, Usage: Usage{USD: 3}})
	b.merge()
	b.result(GraphFinished, "base+a")
}

func TestASupervisorsTurnCountsWhileItLastsAndAfterATakeover(t *testing.T) {
	b := managedBench(t, capped)
	turn := b.beginWake()
	b.do(func() { b.SpendOnTurn(turn.AttemptID, Usage{USD: 1.5}) })
	same(t, b.Overspent(), false)
	b.do(func() { b.SpendOnCompaction(Usage{USD: 0.5}) })
	b.forget()
	same(t, b.Overspent(), true)
	says(t, b.Overview().Why, OverMoney, Action{Verb: DoResume})
	b.must(func() error { return b.Supervise(Supervisor{SessionID: "next", Agent: "coder"}) })
	same(t, b.Overview().Usage.USD, 2.0)
}

func TestAnUnpricedTurnPausesOnceForEachPriceAndLeavesTheCapInForce(t *testing.T) {
	b := newBench(t, capped)
	b.add(agent("a"), agent("b"), agent("c"), agent("d"), agent("e"))
	b.end("a", Record{Outcome: RunInterrupted, Usage: Usage{Tokens: 9}})
	same(t, b.Overview().Status, GraphActive)
	b.succeed("a")
	says(t, b.Overview().Needs, TurnUnpriced, Action{Verb: DoResume})
	b.must(b.Resume)
	b.succeed("b")
	same(t, b.Overview().Status, GraphActive)

	b.do(func() { b.TakePrices(map[string]Agent{"coder": {Price: Price{Input: 1}}}) })
	b.succeed("c")
	says(t, b.Overview().Needs, TurnUncounted, Action{Verb: DoResume})
	job := b.begin("d")
	b.do(func() { b.Observe(job.ID, Progress{Usage: Usage{USD: 2}}) })
	same(t, b.claim("d").Admission, Cancelled)
}

func TestNeitherAFreeAgentNorACommandIsUnpriced(t *testing.T) {
	b := newBench(t, capped, func(s *Settings) { s.Agents["coder"] = Agent{Harness: "one", Price: Price{Free: true}} })
	b.add(agent("a"), script("b"), agent("c"))
	b.succeed("a", "b")
	same(t, b.Overview().Status, GraphActive)
}
