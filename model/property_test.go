package model_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	. "rouse/model" //nolint:revive // see fixture_test.go
)

func TestMain(m *testing.M) {
	// The command line may choose otherwise.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

// walk does anything to a graph that a host or a person could.
type walk struct {
	*bench
	t *rapid.T
	// watched is the graph as a console has it, from the changes since mark.
	watched   Snapshot
	mark      int
	succeeded map[string]string
}

func TestAnyHistoryKeepsTheInvariants(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &walk{t: t, succeeded: map[string]string{}, mark: -1}
		w.bench = newBench(t, func(s *Settings) { s.Jobs, s.Worktrees.Max = 3, 3 })
		w.add(agent("w0"))
		t.Repeat(map[string]func(*rapid.T){
			"add": w.addWork, "steer": w.steer, "run": w.run, "run more": w.run, "run again": w.run, "judge": w.judge, "": w.check,
			"restart": func(*rapid.T) { w.restart(); w.mark = -1 },
		})
	})
}

func pick[T any](t *rapid.T, from ...T) T {
	return from[rapid.IntRange(0, len(from)-1).Draw(t, "pick")]
}

func (w *walk) anyItem() WorkView { return pick(w.t, w.Snapshot().Work...) }

func (w *walk) addWork(t *rapid.T) {
	work := pick(t, agent, script)(fmt.Sprint("w", len(w.Snapshot().Work)))
	for range pick(t, 0, 1, 2) {
		work.Needs = append(work.Needs, w.anyItem().WorkID)
	}
	work.When, work.Merge, work.Retries = pick(t, WhenSucceeded, WhenSettled), pick(t, MergeAuto, MergeAuto, MergeAlways, MergeNever), pick(t, 0, 1)
	switch other := w.anyItem(); pick(t, "", "", "scratch", "input", "replace", "edit", "follow") {
	case "scratch":
		work.Scratch = true
	case "input":
		work.Inputs = []string{other.WorkID}
	case "replace":
		work.Replaces = other.WorkID
	case "edit":
		work.ID, work.Replaces = other.WorkID, other.WorkID
	case "follow":
		work.Prompt, work.Run, work.Agent, work.Operator = "more", "", "", other.OperatorID
	}
	_ = w.request(Request{Add: []Work{work}})
}

func (w *walk) steer(t *rapid.T) {
	switch id := w.anyItem().WorkID; pick(t, "stop", "retry", "retry", "interrupt", "resume", "resume", "finish") {
	case "stop":
		_ = w.request(Request{Stop: []Stop{{WorkID: id, Reason: "no", Cascade: pick(t, false, true)}}})
	case "retry":
		_ = w.request(Request{Retry: []Redo{{WorkID: id}}})
	case "interrupt":
		if w.try(func() error { return w.Pause(Pause{Cause: ByPerson, Reason: "paused"}) }) == nil {
			w.do(func() { w.Interrupt("Ctrl-C") })
		}
	case "resume":
		_ = w.try(w.Resume)
	case "finish":
		if !w.Closed() && w.Revision() > 12 {
			w.finish()
		}
	}
}

func (w *walk) run(t *rapid.T) {
	w.do(w.Admit)
	if len(w.LiveClaims()) == 0 {
		return
	}
	id := pick(t, w.LiveClaims()...).WorkID
	if outcome := pick(t, RunSucceeded, RunSucceeded, RunSucceeded, "", RunFailed, RunInterrupted, RunLimited); outcome == "" {
		w.begin(id)
	} else {
		w.end(id, Record{Outcome: outcome, Reason: string(outcome)})
	}
}

func (w *walk) judge(t *rapid.T) {
	if waiting := w.ToMerge(); len(waiting) > 0 && pick(t, false, false, true) {
		w.do(func() {
			if steps := w.SharedSteps(waiting[0].RecordID, waiting); len(steps) > 0 {
				w.NoteRedSteps(steps)
			} else {
				w.Reject(waiting[0].RecordID, []string{"file"}, "")
			}
		})
	}
	w.merge()
}

func (w *walk) check(t *rapid.T) {
	snapshot := w.Snapshot()
	changed, whole := w.Since(w.mark)
	if w.mark = w.Mark(); whole {
		w.watched = changed
	} else {
		w.watched.Merge(changed)
	}
	same(t, asJSON(w.watched), asJSON(snapshot))

	claims := w.LiveClaims()
	same(t, len(claims) <= 3, true)
	for i, claim := range claims {
		same(t, slices.ContainsFunc(claims[:i], func(c Claim) bool {
			return c.WorkID == claim.WorkID || c.OperatorID == claim.OperatorID || c.Tree != "" && c.Tree == claim.Tree
		}), false)
	}
	for _, work := range snapshot.Work {
		if commit, was := w.succeeded[work.WorkID]; was {
			same(t, []any{work.Status, work.Commit}, []any{Succeeded, commit})
		}
		switch work.Status {
		case Succeeded:
			w.succeeded[work.WorkID] = work.Commit
		case Running:
		default:
			same(t, work.Reason != "", true)
		}
	}
	if snapshot.Status == GraphActive && !snapshot.Live {
		same(t, []any{snapshot.Tally.Waiting + snapshot.Tally.Running, snapshot.Stuck, snapshot.Attention != ""}, []any{0, true, true})
	}
}
