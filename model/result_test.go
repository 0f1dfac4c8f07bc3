package model_test

import (
	"testing"

	. "rouse/model" //nolint:revive // see fixture_test.go
)

func (b *bench) merged() (ids []string) {
	for _, work := range b.Snapshot().Work {
		if work.Merged {
			ids = append(ids, work.WorkID)
		}
	}
	return ids
}

func keptAside(w *Work) { w.Merge = MergeNever }

// redUntil is a check that fails on a step until the patch cure has joined it.
func redUntil(step, cure string) func(string) *Failure {
	return func(commit string) *Failure {
		if has(commit, step) && !has(commit, cure) {
			return &Failure{Headline: "undefined: Do", Digest: "do"}
		}
		return nil
	}
}

func TestAGreenStepMergesAloneAndARedOneWithWhatNeedsIt(t *testing.T) {
	b := newBench(t, checked)
	b.fails = redUntil("red", "leaf")
	b.add(agent("red"), agent("green"), agent("leaf", "red", "green"), with(agent("aside"), keptAside))
	b.succeed("red", "green", "aside")
	same(t, b.merged(), []string{"green"})
	says(t, b.item("red").Why, AwaitsWave)

	b.end("leaf", Record{Outcome: RunSucceeded})
	b.stands("red:running green:succeeded leaf:running aside:succeeded")
	b.merge()
	b.result(GraphFinished, "base+green+red+leaf")
	shipment, err := b.ToLand(nil)
	same(t, []any{len(shipment.Layers), shipment.Layers[1].Message, err}, []any{2, "do red\n\nAssisted-by: coder", nil})
}

func TestAFailureGoesBackToItsAgentTwiceAndFailsACommand(t *testing.T) {
	b := newBench(t, checked)
	b.add(agent("first"), agent("a"), script("cmd"))
	b.succeed("first")
	b.fails = func(commit string) *Failure {
		if commit == "base+first" {
			return nil
		}
		return &Failure{Headline: "FAIL TestX"}
	}
	b.succeed("cmd", "a")
	for range DefaultRepairs {
		job := b.end("a", Record{Outcome: RunSucceeded})
		same(t, []any{job.Purpose, job.Base, job.Brief.Failed.Failure.Headline}, []any{RepairRun, "base+first", "FAIL TestX"})
		b.merge()
	}
	b.stands("first:succeeded a:failed cmd:failed")
	says(t, b.item("a").Why, FailsCheck, retrying("a"))

	b.retry("cmd")
	same(t, b.begin("cmd").Base, "base+first")
}

func TestAFailureThatDoesNotComeAgainIsAFlakeAndCostsNoRepair(t *testing.T) {
	b := newBench(t, checked)
	b.add(agent("a"))
	b.merge()
	failure := &Failure{Headline: "timed out"}
	b.fails = func(string) (once *Failure) { once, failure = failure, nil; return once }
	b.succeed("a")
	b.result(GraphFinished, "base+a")
	same(t, []any{b.item("a").Attempts, b.Snapshot().Checks[1].Flake}, []any{1, true})
}

func TestABaseThatFailedOnceIsNotCheckedForEverOnceTheWorkHasFailed(t *testing.T) {
	b := newBench(t, checked)
	b.add(agent("a"))
	step, _ := b.NextMerge()
	b.answerMerge(step)
	b.endCheck(b.LiveChecks()[0], &Failure{Headline: "timed out"})
	b.fail("a")
	b.merge()
	same(t, []bool{len(b.Snapshot().Checks) <= 2, b.Overview().Stuck}, []bool{true, true})
}

func TestAnItemDoesNotWaitForAResolverThatHasFailed(t *testing.T) {
	b := newBench(t)
	b.add(agent("a"), agent("b"), with(agent("join", "a", "b"), func(w *Work) { w.When = WhenSettled }))
	b.end("a", Record{Outcome: RunSucceeded})
	b.end("b", Record{Outcome: RunSucceeded})
	job := b.claim("join")
	b.must(func() error {
		return b.Obstruct(job, Conflict{Below: "base+a", Files: []ConflictFile{{Path: "shared"}}})
	})
	b.fail("b")
	b.merge()
	same(t, b.begin("join").Base, "base+a")
}

func TestARepairsReplyDoesNotReplaceTheSummary(t *testing.T) {
	b := newBench(t, checked)
	b.failsWith("a")
	b.add(agent("a"))
	b.succeed("a")
	b.end("a", Record{Outcome: RunSucceeded, Summary: "Fixed the test."})
	b.merge()
	b.add(agent("b", "a"))
	same(t, []string{b.item("a").Summary, b.claim("b").Inputs[0].Summary}, []string{"a is done", "a is done"})
	b.finish()
	shipment, _ := b.ToLand(nil)
	same(t, shipment.Layers[0].Message, "do a\n\nAssisted-by: coder")
}

func TestAFinishKeepsItsSelectionAndWhatThatNeeds(t *testing.T) {
	b := newBench(t)
	b.add(agent("step"), with(agent("this", "step"), keptAside), with(agent("that", "step"), keptAside), agent("other"))
	b.succeed("step", "other", "that", "this")
	b.result(GraphFinished, "base+step+other")

	b.finish(b.item("this").RecordID)
	b.result(GraphFinished, "base+step+this")
	same(t, b.merged(), []string{"step", "this"})
	_, err := b.Selected("that")
	refused(t, err, InvalidInput, "not among the results")
}

func TestADropTakesDependentsAndLeavesNeeds(t *testing.T) {
	b := newBench(t)
	b.add(agent("a"), agent("b", "a"), with(script("look", "b"), func(w *Work) { w.Scratch = true }), agent("c", "look"), agent("d"))
	b.succeed("a", "b", "look", "c")
	_, err := b.SelectDrop([]string{"b"}, nil)
	refused(t, err, Refused, "still open")
	b.succeed("d")

	same(t, b.drop("b"), []string{"b", "c"})
	b.result(GraphFinished, "base+a+d")
	b.drop("d")
	same(t, []any{b.merged(), b.item("c").Dropped}, []any{[]string{"a"}, true})

	shipment, _ := b.ToLand(nil)
	b.do(func() { b.NoteLanding(shipment, Landing{Branch: "main"}); b.Land("main", "landed") })
	_, err = b.SelectDrop([]string{"a"}, []bool{true})
	refused(t, err, Refused, "already landed")
	_, err = b.SelectDrop([]string{"a"}, []bool{false}) // the landing was undone
	same(t, err, nil)
}

func TestADropThatConflictsGoesToTheAgentsWhoAreToldWhatWasTakenOut(t *testing.T) {
	b := newBench(t, checked)
	b.add(agent("a"), agent("b"))
	b.succeed("a", "b")
	b.clashes = func(_ string, patch Patch) bool { return has(patch.Commit, "b") }
	b.drop("a")
	b.merge()

	brief := b.claim("b").Brief
	same(t, []any{brief.Repair, brief.TakenOut}, []any{ConflictRepair, []string{"a"}})
	b.succeed("b")
	b.result(GraphFinished, "base+b'")
}

func TestABaseThatFailedOnceIsLeftAloneWhenNothingIsBuiltOnIt(t *testing.T) {
	b := newBench(t, checked)
	b.add(agent("a"))
	b.begin("a")
	step, _ := b.NextMerge()
	b.answerMerge(step)
	b.endCheck(b.LiveChecks()[0], &Failure{Headline: "FAIL"})
	b.end("a", Record{Outcome: RunFailed})
	same(t, b.HasMerges(), false)
}

func TestWorkThatWaitsForAConflictGoesOnIfItsOwnerFails(t *testing.T) {
	b := newBench(t, func(s *Settings) { s.Repairs = 0 })
	b.add(agent("a"), agent("b"), with(agent("after", "a", "b"), func(w *Work) { w.When = WhenSettled }))
	b.end("a", Record{Outcome: RunSucceeded})
	b.end("b", Record{Outcome: RunSucceeded})
	job := b.claim("after")
	recipe := job.Recipes[len(job.Recipes)-1]
	b.must(func() error {
		return b.Obstruct(job, Conflict{Patch: len(recipe.Patches) - 1, Below: recipe.Onto, Files: []ConflictFile{{Path: "shared"}}})
	})
	b.succeed("after")
	b.stands("a:succeeded b:failed after:succeeded")
}
