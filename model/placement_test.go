package model_test

import (
	"testing"

	. "rouse/model" //nolint:revive // see fixture_test.go
)

var box1, box2 = WorkerRef{Name: "box1", Disk: "a"}, WorkerRef{Name: "box2", Disk: "b"}

func onAny(s *Settings) { s.RunsOn = OnAny }

func (b *bench) bind(id string, worker WorkerRef) Job {
	b.Helper()
	claim := b.claim(id)
	b.must(func() error { return b.Bind(claim.ID, worker) })
	return b.claim(id)
}

func TestAClaimIsBoundToItsFirstWorkerForGood(t *testing.T) {
	b := newBench(t, onAny)
	b.add(agent("a"))
	b.claim("a")
	says(t, b.item("a").Why, AwaitsWorker)
	job := b.bind("a", box1)
	b.restart()
	for _, other := range []WorkerRef{box2, {Name: "box1", Disk: "empty"}} {
		refused(t, b.try(func() error { return b.Bind(job.ID, other) }), ClaimConflict)
	}
	b.succeed("a")
	same(t, []string{b.item("a").Worker, b.item("a").Worktree}, []string{"box1", ""})
	b.tell("a", "more")
	same(t, b.claim("a-2").LastWorker, box1)
}

func TestARunThatIsGivenUpLeavesItsTreeAndIsOnlyRescued(t *testing.T) {
	b := newBench(t, onAny)
	b.add(agent("a"), script("c"))
	b.bind("a", box1)
	b.bind("c", box1)
	lost, command := b.begin("a"), b.begin("c")
	b.must(func() error { return b.GiveUp(lost.ID) })
	b.must(func() error { return b.GiveUp(command.ID) })
	b.restart()
	b.stands("a:waiting c:interrupted")
	refused(t, b.try(func() error { return b.End(lost.ID, Ending{Record: Record{Outcome: RunSucceeded}}) }), ClaimConflict)

	again := b.claim("a")
	same(t, []bool{again.Tree == lost.Tree, again.Tree == command.Tree, again.InPlace}, []bool{false, false, false})
	same(t, len(b.LostRuns()), 2)
	b.do(func() { b.Rescue(lost.ID, "refs/late") })
	b.restart()
	same(t, len(b.LostRuns()), 1)
	same(t, b.item("a").Flag.Text, "refs/late")
}

func TestAStopThatNeverReachedItsWorkerIsFlagged(t *testing.T) {
	b := newBench(t, onAny)
	b.add(agent("a"))
	b.bind("a", box1)
	job := b.begin("a")
	b.stop("a")
	b.must(func() error { return b.GiveUp(job.ID) })
	b.restart()
	b.stands("a:stopped")
	says(t, b.item("a").Flag, WorkerLost)
}

func TestChecksThatAreLostWithTheirWorkerCountAgainstNobody(t *testing.T) {
	b := newBench(t, onAny, checked)
	b.add(with(agent("a"), func(w *Work) { w.Check = "lint" }))
	b.bind("a", box1)
	b.end("a", Record{Outcome: RunSucceeded})
	same(t, b.LiveChecks()[0].Worker, box1)
	for range 2 * MaxResumes {
		b.do(func() { b.GiveUpCheck(b.LiveChecks()[0].Seq) })
	}
	same(t, b.LiveChecks()[0].Worker, WorkerRef{})
	b.merge()
	b.result(GraphFinished, "base+a")
}

func TestWorkThatNoWorkerTakesSaysWhy(t *testing.T) {
	up := Workers{ConnectedAt: 1, All: []Worker{
		{WorkerRef: box1, Status: WorkerBusy, Programs: []string{"claude"}}, {WorkerRef: box2, Status: WorkerUnreachable, Programs: []string{"codex"}},
	}}
	full := Workers{ConnectedAt: 1, All: []Worker{
		{WorkerRef: box1, Status: WorkerBusy, Programs: []string{"claude"}, Holdup: "no disk"}, {WorkerRef: box2, Status: WorkerBusy},
	}}
	same(t, []Reason{full.WhyNone("box1", ""), full.WhyNone(OnAny, "")}, []Reason{Said("on box1: no disk"), {Code: WorkersBusy}})
	for want, got := range map[ReasonCode]Reason{
		Verbatim:  full.WhyNone(OnAny, "claude"),
		HubIsAway: Workers{}.WhyNone(OnAny, ""), NoWorkerIsUp: Workers{ConnectedAt: 1}.WhyNone(OnAny, ""), NoSuchWorker: up.WhyNone("box3", ""),
		WorkerIsAway: up.WhyNone("box2", ""), NoWorkerHasIt: up.WhyNone(OnAny, "codex"), WorkersBusy: up.WhyNone(OnAny, "claude"),
	} {
		same(t, got.Code, want)
		b := newBench(t, onAny)
		b.add(agent("a"))
		claim := b.claim("a")
		b.do(func() { b.Observe(claim.ID, Progress{Waits: got}) })
		same(t, b.item("a").Why, got)
		same(t, b.Overview().Needs.IsZero(), want == WorkersBusy)
	}
}
