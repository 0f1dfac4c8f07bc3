package model_test

import (
	"strings"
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

func merging(merge Merge) func(*Work) { return func(w *Work) { w.Merge = merge } }

func TestAStepReachesTheBranchWithWhatNeedsIt(t *testing.T) {
	b := newBench(t, func(s *Settings) { s.Check = "test" })
	b.add(agent("step"), agent("leaf", "step", "eager"), with(agent("eager"), merging(MergeAlways)), with(agent("aside"), merging(MergeNever)))
	b.succeed("step", "eager", "aside")
	same(t, b.merged(), []string{"eager"})

	b.end("leaf", Record{Outcome: RunSucceeded})
	same(t, []any{b.item("leaf").Status, b.item("leaf").Reason, b.FinishesByItself()}, []any{Running, "checking", false})
	b.merge()
	same(t, []any{b.merged(), b.FinishesByItself()}, []any{[]string{"step", "leaf", "eager"}, true})
}

func TestAClashGoesBackToItsAgentTwiceAndFailsACommand(t *testing.T) {
	b := newBench(t)
	b.add(agent("first"), agent("a"), script("cmd"))
	b.succeed("first")
	clash := func(id string) Job {
		job := b.end(id, Record{Outcome: RunSucceeded, Conversation: "talk"})
		b.do(func() { b.Reject(b.item(id).RecordID, nil, "FAIL TestX") })
		return job
	}
	clash("cmd")
	clash("a")
	for range MaxRepairs {
		job := clash("a")
		same(t, []any{job.Purpose, job.Bring, job.Base}, []any{Repair, []string{"tip-first"}, "tip-first"})
		holds(t, job.Turn("/src/app").FollowUp, "FAIL TestX")
	}
	b.stands("first:succeeded a:failed cmd:failed")

	b.retry("cmd")
	same(t, b.claim("cmd").From, []string{"tip-first"})
}

func TestAFinishKeepsItsSelectionAndWhatThatNeeds(t *testing.T) {
	b := newBench(t)
	b.add(agent("step"), with(agent("this", "step"), merging(MergeNever)), with(agent("that", "step"), merging(MergeNever)), agent("other"))
	b.succeed("step", "other", "that", "this")
	byDefault, _ := b.Select(nil)
	same(t, commits(byDefault.Keep), []string{"step", "other"})

	selection := b.finish(b.item("this").RecordID)
	same(t, []any{commits(selection.Keep), commits(selection.Leave)}, []any{[]string{"step", "this"}, []string{"other", "that"}})
	same(t, b.merged(), []string{"step", "this"})
	_, err := b.Selected("that")
	refused(t, err, InvalidInput, "not among the results")
}

func TestADropTakesDependentsAndLeavesNeeds(t *testing.T) {
	b := newBench(t)
	b.add(agent("a"), agent("b", "a"), with(script("look", "b"), func(w *Work) { w.Scratch = true }), agent("c", "look"), agent("d"))
	b.succeed("a", "b", "look", "c", "d")
	_, err := b.SelectDrop([]string{"b"})
	refused(t, err, Refused, "still open")
	b.finish()

	drop := func(id string) Removal {
		selection, err := b.SelectDrop([]string{id})
		same(t, err, nil)
		b.do(func() { b.Drop(selection, Tip{Commit: "rebuilt"}) })
		return selection
	}
	selection := drop("b")
	same(t, []any{selection.WorkIDs, commits(selection.Keep)}, []any{[]string{"b", "c"}, []string{"a", "d"}})
	same(t, commits(drop("d").Keep), []string{"a"})
	same(t, []any{b.merged(), b.item("c").Dropped}, []any{[]string{"a"}, true})

	b.do(func() { b.Land("main", "landed") })
	_, err = b.SelectDrop([]string{"a"})
	refused(t, err, Refused, "already landed")
}

func TestAnOperatorToldMoreAfterTheFinishKeepsWorkThatWasNotDropped(t *testing.T) {
	b := newBench(t)
	b.add(agent("merged"), agent("step"), agent("late", "step"), with(agent("aside"), merging(MergeNever)), agent("broken"), agent("blocked", "broken"))
	b.succeed("merged", "step", "aside")
	b.fail("late")
	b.fail("broken")
	b.finish()
	removal, _ := b.SelectDrop([]string{"step"})
	b.do(func() { b.Drop(removal, Tip{Commit: "rebuilt"}) })

	successor := newBench(t)
	for id, want := range map[string]struct{ brings, says string }{
		"merged": {}, "aside": {brings: b.item("aside").Commit}, "broken": {brings: b.item("broken").Commit},
		"step": {says: "was dropped"}, "late": {says: "was dropped"}, "blocked": {says: agent("blocked").Prompt},
	} {
		request, err := b.Tell(id, "More.")
		same(t, err, nil)
		successor.commit(request)
		job := successor.end(id, Record{Outcome: RunSucceeded})
		same(t, strings.Join(job.From[1:], ""), want.brings)
		holds(t, job.Work.Prompt, "More.", want.says)
	}
}
