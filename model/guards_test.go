package model_test

import (
	"cmp"
	"errors"
	"testing"

	. "rouse/model" //nolint:revive // these tests read as the model's own
)

// everyState has an item in each state that a guard tells apart.
func everyState(t *testing.T) *bench {
	b := newBench(t, checked, func(s *Settings) { s.Jobs = 8 })
	b.add(agent("merged"), script("command"), agent("failed"), agent("blocked", "failed"), agent("stopped"), agent("queued"), agent("live"), agent("waits", "live"))
	b.succeed("merged", "command")
	b.fail("failed")
	b.stop("stopped")
	b.begin("live")
	b.end("queued", Record{Outcome: RunSucceeded})
	return b
}

func TestAGuardOnTheViewsAnswersAsTheGraphDoes(t *testing.T) {
	for name, arrive := range map[string]func(*bench){
		"open":     func(*bench) {},
		"finished": func(b *bench) { b.finish() },
		"stopped":  func(b *bench) { b.stop("") },
	} {
		t.Run(name, func(t *testing.T) {
			b := everyState(t)
			arrive(b)
			s := b.Snapshot()
			for _, w := range s.Work {
				_, retried := b.restored().Retry([]string{w.WorkID})
				same(t, s.CheckRetry(w), retried)
				_, dropped := b.SelectDrop([]string{w.WorkID}, nil)
				same(t, s.CheckDrop(w), dropped)
				request, told := b.Tell(w.WorkID, "more")
				same(t, s.CheckTell(w), cmp.Or(told, b.CheckRequest(request)))
			}
			_, retried := b.restored().Retry(nil)
			same(t, s.CheckRetryAll(), retried)
		})
	}
}

func TestADetourIsARefusalThatNamesItsCommand(t *testing.T) {
	err := everyState(t).Overview().CheckFinished()
	refused(t, err, Refused, "still open; `rouse finish g` comes first")
	detour, _ := errors.AsType[Detour](err)
	same(t, detour.Verb, DoFinish)
}

func TestOnlyItemsThatWaitToMergeCountAsQueued(t *testing.T) {
	b := everyState(t)
	b.add(with(agent("own"), func(w *Work) { w.Check = "lint" }))
	b.end("own", Record{Outcome: RunSucceeded})
	same(t, b.item("own").Why.Code, InOwnCheck)
	same(t, [2]int{b.Overview().Tally.Running, b.Overview().Queued}, [2]int{3, 1})
}
