package model_test

import (
	"regexp"
	"testing"

	. "rouse/model" //nolint:revive // see fixture_test.go
)

func TestUpdatesAreNumberedAndAKeyMakesThemIdempotent(t *testing.T) {
	b := newBench(t)
	first := Request{Source: "root", Key: "wave-1", Add: []Work{agent("")}}
	b.commit(first)
	b.add(agent("b"))
	b.must(func() error {
		update, created, err := b.Commit(first, Fingerprint(first))
		same(t, []any{update.Revision, created}, []any{1, false})
		return err
	})
	same(t, b.Revision(), 2)
	same(t, regexp.MustCompile(`^graph_work_[0-9a-f]{32}$`).MatchString(b.Snapshot().Work[0].WorkID), true)

	first.Add = []Work{agent("c")}
	refused(t, b.request(first), UpdateConflict, "wave-1")
	first.Source = "another"
	b.commit(first)
}

func TestAnUpdateThatCannotBeFoldedIsRefusedWhole(t *testing.T) {
	replacing := func(work Work, old string) Work { work.Replaces = old; return work }
	for want, request := range map[string]Request{
		"is empty":                     {},
		"both add work and finish":     {Add: []Work{agent("x")}, Finish: &Finish{}},
		`"a" is already in use`:        {Add: []Work{agent("x"), agent("a")}},
		`"x" is already in use`:        {Add: []Work{agent("x"), agent("x")}},
		"differ only by case":          {Add: []Work{agent("A")}},
		`needs "nope"`:                 {Add: []Work{agent("x", "nope")}},
		"x → y → x":                    {Add: []Work{agent("w", "x"), agent("x", "y"), agent("y", "x")}},
		"x → b → x":                    {Add: []Work{replacing(agent("x", "b"), "a")}},
		"a → b → a":                    {Add: []Work{replacing(agent("a", "b"), "a")}},
		"not work from an earlier":     {Add: []Work{replacing(agent("x"), "x")}},
		"already replaced by x":        {Add: []Work{replacing(agent("x"), "a"), replacing(agent("y"), "a")}},
		"the agents are coder, other":  {Add: []Work{{ID: "x", Prompt: "p", Agent: "nope"}}},
		`no operator "nope"`:           {Add: []Work{{ID: "x", Prompt: "p", Operator: "nope"}}},
		"control character":            {Add: []Work{agent("x\x1b[2J")}},
		"an instruction or a command":  {Add: []Work{{ID: "x"}}},
		`no item "nope"`:               {Add: []Work{agent("x")}, Stop: []Stop{{WorkID: "nope"}}},
		"only an item that succeeded ": {Finish: &Finish{WorkIDs: []string{"a"}}},
	} {
		b := newBench(t)
		b.add(agent("a"), agent("b", "a"))
		refused(t, b.request(request), InvalidInput, want)
		b.stands("a:waiting b:waiting")
	}
}

func TestAFinishEndsWhatIsLeftAndAStopIsFinal(t *testing.T) {
	b := newBench(t)
	b.add(agent("w1"), agent("w2"), agent("done"))
	b.stop("w1")
	b.add(with(agent("w3"), func(w *Work) { w.Replaces = "w2" }))
	b.stands("w1:stopped w2:superseded done:waiting w3:waiting")
	b.succeed("done")
	claimed := b.claim("w3")
	b.finish()

	b.stands("w1:stopped w2:superseded done:succeeded w3:stopped")
	refused(t, b.request(Request{Source: "root", Add: []Work{agent("late")}}), GraphClosed)
	same(t, b.Overview().Live, true)
	b.must(func() error {
		claim, err := b.Begin(claimed, Start{}, "")
		same(t, claim.Admission, Cancelled)
		return err
	})
	b.must(func() error { return b.End(claimed.ID, Ending{}) })
	b.do(b.Admit)
	same(t, b.Overview().Live, false)

	b.retry("w1")
	b.commit(Request{Stop: []Stop{{Reason: "enough"}}})
	refused(t, b.request(Request{Add: []Work{agent("late")}}), GraphClosed)
	refused(t, b.try(func() error { return b.Sync(Rebase{Commit: "newer"}) }), GraphClosed)
}

func TestRowsThatDoNotFitEachOtherDoNotFold(t *testing.T) {
	b := newBench(t)
	b.add(agent("a"))
	b.add(agent("b", "a"))
	b.rows.Updates = b.rows.Updates[1:]
	_, err := Restore(b.rows)
	refused(t, err, MalformedState, "do not fit")
}

func TestStoredHistoryIsNotHeldToTodaysRules(t *testing.T) {
	b := newBench(t)
	b.add(agent("a"), agent("b"))
	stored := b.rows.Updates[0].Add
	stored[0].Agent, stored[0].Prompt, stored[1].ID = "retired", "ring \a", "A"
	b.restart()
	b.stands("a:waiting A:waiting")
}

func TestWhatNeededAnItemNeedsItsReplacement(t *testing.T) {
	b := newBench(t)
	b.add(agent("a"), agent("b", "a"))
	b.fail("a")
	b.stands("a:failed b:blocked")

	b.add(with(agent("a2"), func(w *Work) { w.Replaces, w.Inputs = "a", []string{"a"} }), agent("c", "a"))
	b.stands("a:superseded b:waiting a2:waiting c:waiting")
	job := b.claim("a2")
	same(t, []any{job.Inputs[0].WorkID, startOf(job).Base}, []any{"a", "base"})
	b.succeed("a2")
	same(t, b.begin("b").Base, "base+a2")
	same(t, b.begin("c").Base, "base+a2")
	refused(t, b.request(Request{Add: []Work{with(agent("a3"), func(w *Work) { w.Replaces = "a2" })}}), InvalidInput, "already succeeded")
}

func TestACascadeStopsWhatIsDownstreamAndSparesWhatSucceeded(t *testing.T) {
	b := newBench(t)
	b.add(agent("a"), agent("b", "a"), agent("c", "b"), agent("apart"))
	b.succeed("a")
	b.begin("b")
	b.commit(Request{Stop: []Stop{{WorkID: "a", Reason: "wrong", Cascade: true}}})

	b.stands("a:succeeded b:stopped c:stopped apart:running")
	same(t, b.item("c").Why, Reason{Code: StoppedWith, Number: 1, Cause: new(Said("wrong")), Help: []Action{retrying("c")}})
	same(t, b.claim("b").Admission, Cancelled)
}

func TestACascadeSparesWorkAddedWithIt(t *testing.T) {
	b := newBench(t)
	b.add(agent("a"))
	review := with(agent("review"), func(w *Work) { w.Inputs = []string{"a"} })
	b.commit(Request{Add: []Work{review}, Stop: []Stop{{WorkID: "a", Cascade: true}}})
	b.begin("review")
	b.stands("a:stopped review:running")
}

func TestRunningAPlanAgainRepeatsNothing(t *testing.T) {
	b := newBench(t)
	plan := []Work{script("a"), script("b", "a"), script("c", "b")}
	b.add(plan...)
	b.succeed("a")
	b.fail("b")
	same(t, len(b.Revise(plan)), 0)

	plan[1].Run = "mended"
	b.add(b.Revise(append(plan, script("d")))...)
	b.stands("a:succeeded b:waiting c:waiting d:waiting")
	job := b.claim("b")
	same(t, []any{job.Work.Run, job.Purpose, job.Tree}, []any{"mended", FirstRun, "tree-1"})

	plan[0].Run = "too late"
	refused(t, b.request(Request{Add: b.Revise(plan)}), InvalidInput, "a has already succeeded")
}
