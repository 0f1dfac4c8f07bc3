package model_test

import (
	"testing"

	. "rouse/model" //nolint:revive // see fixture_test.go
)

func TestAReopenedGraphLeavesCutWorkStoppedAndFinishesAgain(t *testing.T) {
	b := newBench(t, func(s *Settings) { s.Jobs = 1 })
	plan := []Work{script("a"), script("broken"), script("cut")}
	b.add(plan...)
	b.succeed("a")
	b.fail("broken")
	b.finish()

	b.add(b.Revise(append(plan, script("b", "a")))...)
	b.result(GraphActive, "base+a")
	b.stands("a:succeeded broken:failed cut:stopped b:waiting")
	same(t, b.claim("b").Inputs[0].Summary, "a is done")
	b.succeed("b")
	b.result(GraphFinished, "base+a+b")

	b.retry("cut")
	b.fail("cut")
	same(t, []any{b.Overview().Status, b.Overview().Stuck}, []any{GraphActive, true})
	b.retry("cut")
	b.succeed("cut")
	b.result(GraphFinished, "base+a+b+cut'")
}

func TestEarlierChoicesAndDropsStandInAReopenedGraph(t *testing.T) {
	b := newBench(t, checked)
	b.add(agent("kept"), agent("dropped"), agent("passed over"), with(agent("chosen"), keptAside))
	b.succeed("kept", "dropped", "passed over", "chosen")
	b.finish("kept", "dropped", "chosen")
	b.drop("dropped")

	refused(t, b.request(Request{Add: []Work{agent("more", "dropped")}}), InvalidInput, "was dropped")
	b.add(agent("more"))
	b.succeed("more")
	b.result(GraphFinished, "base+kept+chosen+more")

	b.must(func() error { return b.Sync(Rebase{Commit: "newer"}) })
	b.result(GraphActive, "newer")
	b.merge()
	b.result(GraphFinished, "newer+kept+chosen+more")
}

func TestAnOperatorToldMoreAfterTheFinishKeepsWorkThatWasNotDropped(t *testing.T) {
	for id, want := range map[string]struct {
		runs, base, left string
		dropped          bool
	}{
		"merged": {runs: "merged-2", base: "base+merged"},
		"aside":  {runs: "aside-2", base: "base+aside"},
		"broken": {runs: "broken", base: "base", left: "base+broken"},
		"step":   {runs: "step-2", base: "base", dropped: true},
	} {
		t.Run(id, func(t *testing.T) {
			b := newBench(t)
			b.add(agent("merged"), agent("step"), with(agent("aside"), keptAside), agent("broken"))
			b.succeed("merged", "step", "aside")
			b.fail("broken")
			b.finish()
			b.drop("step")

			b.tell(id, "More.")
			job := b.claim(want.runs)
			same(t, []any{startOf(job).Base, job.Left, job.Brief.Dropped}, []any{want.base, want.left, want.dropped})
			holds(t, job.Work.Prompt+job.Brief.Note, "More.")
			b.succeed(want.runs)
			same(t, []any{b.Overview().Status, has(b.Header().Result.Commit, "step")}, []any{GraphFinished, false})
		})
	}
}

func TestWorkOnTopOfADroppedItemCannotBringItBack(t *testing.T) {
	b := newBench(t)
	b.add(agent("step"), agent("late", "step"))
	b.succeed("step")
	b.fail("late")
	b.finish()
	b.drop("step")

	b.tell("late", "More.")
	b.do(b.Admit)
	b.stands("step:succeeded late:blocked")
	same(t, b.item("late").Why.Text, string(ChangeDropped))
}

func TestASupervisorStaysDismissedUntilThePersonTellsIt(t *testing.T) {
	b := supervised(t, script("a"))
	b.succeed("a")
	b.finish()
	b.add(script("b"))
	b.fail("b")
	b.wakesStand("superseded")
	b.cannotYield(GraphClosed)
	refused(t, b.request(Request{Source: "s", Add: []Work{script("c")}}), GraphClosed)
	b.retry("b")
	b.succeed("b")
	b.result(GraphFinished, "base+a+b'")

	b.must(func() error { return b.TellSupervisor("Add docs.") })
	news := b.wake(turnWent).News
	same(t, []any{news.Kind, news.Note, b.Overview().Dismissed}, []any{FromPerson, "Add docs.", false})
	b.commit(Request{Source: "s", Add: []Work{script("c")}})
	b.succeed("c")
	b.result(GraphActive, "base+a+b'+c") // the finish is the supervisor's again
}
