package model_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "rouse/model" //nolint:revive // see fixture_test.go
)

var fresh = flag.Bool("fresh", false, "draw random histories from a new seed, which a failure prints")

func TestMain(m *testing.M) {
	// The command line may choose otherwise.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	if flag.Parse(); *fresh {
		_ = flag.Set("rapid.seed", "0")
	}
	m.Run()
}

// walk does anything to a graph that a host or a person could, and much that is refused.
type walk struct {
	*bench
	t *rapid.T
	// watched is the graph as a console has it, from the changes since mark.
	watched Snapshot
	mark    int
	// pending is a step that git is still at, whatever has happened since.
	pending *MergeStep
	// proven are the commits that have passed a check, and dropped the items taken out.
	proven, dropped map[string]bool
}

func TestAnyHistoryKeepsTheInvariants(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &walk{t: t, mark: -1, proven: map[string]bool{}, dropped: map[string]bool{}}
		w.bench = newBench(t, func(s *Settings) {
			s.Jobs, s.Worktrees.Max, s.Check, s.Checks, s.Repairs = 3, 3, pick(t, "test", "test", ""), pick(t, 1, 2), pick(t, 1, 2, 0)
			s.Review = pick(t, "", "", "other")
		})
		w.clashes = func(string, Patch) bool { return pick(t, false, false, false, false, false, true) }
		if pick(t, false, false, true) {
			w.must(func() error { return w.Supervise(Supervisor{SessionID: "s", Agent: "other"}) })
		}
		w.add(pick(t, agent("w0"), bestOf(2, agent("w0"))))
		if pick(t, false, false, true) {
			template := pick(t, agent("c"), bestOf(2, agent("c")))
			w.add(Work{ID: "c", Run: "ls", Needs: []string{"w0"}, Each: &template}, agent("last", "c"))
		}
		t.Repeat(map[string]func(*rapid.T){
			"add": w.addWork, "steer": w.steer, "review": w.review, "": w.check,
			"attach": w.attach, "run": w.run, "merge": w.mergeOnce, "judge": w.judge, "work on": w.workOn, "work on more": w.workOn,
			"restart": func(*rapid.T) { w.restart(); w.mark, w.pending = -1, nil },
		})
		w.comeToRest(t)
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
	switch other := w.anyItem(); pick(t, "", "", "", "scratch", "check", "input", "replace", "edit", "follow", "taken id", "no such need", "review", "best of", "best of", "each") {
	case "scratch":
		work.Scratch = true
	case "check":
		work.Check = "lint"
	case "review":
		work.Review = "other"
	case "best of":
		work = bestOf(2, work)
	case "each":
		template := pick(t, agent(work.ID), script(work.ID), bestOf(2, agent(work.ID)))
		work.Prompt, work.Agent, work.Run, work.Each = "", "", "ls", &template
	case "input":
		work.Inputs = []string{other.WorkID}
	case "replace":
		work.Replaces = other.WorkID
	case "edit":
		// The bench names a run by its item, and could not tell the person's stay from the new version's run.
		if other.Why.Code != Attached {
			work.ID, work.Replaces = other.WorkID, other.WorkID
			work = bestOf(other.BestOf, work)
		}
	case "follow":
		work.Prompt, work.Run, work.Agent, work.Operator = "more", "", "", other.OperatorID
	case "taken id":
		work.ID = other.WorkID
	case "no such need":
		work.Needs = append(work.Needs, "nope")
	}
	t.Logf("add %s: %v", asJSON(work), w.request(Request{Source: pick(t, "", "", "", "s"), Add: []Work{work}}))
}

func (w *walk) steer(t *rapid.T) {
	var err error
	id, verb := w.anyItem().WorkID, pick(t, "retry", "stop", "tell", "retry all", "resume", "interrupt", "tell the supervisor", "change the check", "stop all", "allow", "change the reviewer")
	switch verb {
	case "stop":
		err = w.request(Request{Stop: []Stop{{WorkID: id, Reason: "no", Cascade: pick(t, false, true)}}})
	case "stop all":
		if w.Revision() > 12 {
			err = w.request(Request{Stop: []Stop{{Reason: "enough"}}})
		}
	case "retry":
		err = w.try(func() error { _, err := w.Retry([]string{id}); return err })
	case "retry all":
		err = w.try(func() error { _, err := w.Retry(nil); return err })
	case "tell":
		var request Request
		if request, err = w.Tell(id, "more"); err == nil {
			err = w.request(request)
		}
	case "tell the supervisor":
		err = w.try(func() error { return w.TellSupervisor("more") })
	case "interrupt":
		if err = w.try(func() error { return w.Pause(Pause{Cause: ByPerson, Reason: Said("paused")}) }); err == nil {
			w.do(func() { w.Interrupt(Said("Ctrl-C")) })
		}
	case "allow":
		w.do(func() { w.Decide(id, pick(t, true, true, false)) })
	case "change the reviewer":
		w.configure(func(s *Settings) { s.Review = pick(t, "", "coder", "other") })
	case "resume":
		err = w.try(w.Resume)
	case "change the check":
		if w.Header().Settings.Check != "" {
			w.configure(func(s *Settings) { s.Check += "!" })
		}
	}
	t.Logf("%s %s: %v", verb, id, err)
}

// review finishes, drops or syncs. Like git's steps, these wait their turn at the branch.
func (w *walk) review(t *rapid.T) {
	if w.pending != nil {
		w.mergeOnce(t)
	}
	var selection Selection
	var request Request
	var err error
	id, verb := w.anyItem().WorkID, pick(t, "drop", "sync", "select", "finish", "choose", "choose")
	switch verb {
	case "choose":
		for _, work := range w.Snapshot().Work {
			if work.Choosable && pick(t, true, false) {
				id = work.WorkID
			}
		}
		t.Logf("choose %s: %v", id, w.try(func() error { _, err := w.Choose(id, nil); return err }))
		clear(w.dropped) // a winner that was dropped may be chosen again
		return
	case "sync":
		onto := Rebase{Commit: pick(t, w.Header().Base, fmt.Sprint("base", w.now))}
		t.Logf("sync onto %s: %v", onto.Commit, w.try(func() error { return w.Sync(onto) }))
		return
	case "drop":
		selection, err = w.SelectDrop([]string{id}, nil)
	default:
		if request.Finish = new(Finish); verb == "select" {
			request.Finish.WorkIDs = []string{id}
		}
		if err = w.CheckRequest(request); err == nil {
			selection, err = w.Select(request.Finish.WorkIDs)
		}
	}
	if err == nil {
		err = w.restack(selection, request)
	}
	if t.Logf("%s %s: %v", verb, id, err); err != nil {
		return
	}
	w.proven[w.Header().Result.Commit] = true
	switch verb {
	case "select":
		clear(w.dropped) // a finish may name what was dropped
	case "drop":
		w.dropped[id] = true
	}
}

func (w *walk) run(t *rapid.T) {
	w.do(w.Admit)
	if len(w.LiveClaims()) == 0 {
		return
	}
	claim := pick(t, w.LiveClaims()...)
	if claim.Purpose == ByHand {
		w.leave(t, claim)
		return
	}
	if claim.Advises() && pick(t, true, true, true, false) {
		w.giveAdvice(t, claim, pick(t, true, true, false))
		return
	}
	id := claim.WorkID
	const begins, obstructed, changesNothing Outcome = "begins", "is obstructed", "changes nothing"
	job, outcome := w.claim(id), pick(t, RunSucceeded, RunSucceeded, RunSucceeded, begins, RunFailed, RunInterrupted, RunLimited, obstructed, changesNothing)
	t.Logf("%s (%s %s) %s", id, job.Purpose, job.Brief.Repair, outcome)
	switch outcome {
	case begins:
		w.begin(id)
	case changesNothing:
		w.endWith(id, Record{Outcome: RunSucceeded})
	case obstructed:
		if n := len(job.Recipes); n > 0 && w.endsWithFiles(job.Recipes[n-1]) {
			conflict := Conflict{Patch: len(job.Recipes[n-1].Patches) - 1, Below: job.Recipes[n-1].Onto, Files: []ConflictFile{{Path: "shared"}}}
			w.must(func() error { return w.Obstruct(job, conflict) })
		}
	default:
		record := Record{Outcome: outcome, Reason: Said(string(outcome))}
		if outcome == RunFailed {
			record.Fault = pick(t, "", "HTTP 500", "HTTP 500")
		}
		w.endWith(id, record, pick(t, id, "shared"))
		if len(w.Header().Holds) > 0 {
			w.do(func() { w.LiftHolds(func(Hold) bool { return true }) })
		}
		refused(t, w.try(func() error { return w.End(job.ID, Ending{}) }), ClaimConflict)
	}
}

// giveAdvice ends a review, a judgement or a listing.
func (w *walk) giveAdvice(t *rapid.T, claim Claim, well bool) {
	ending := verdict(Approved)
	if exhibits := w.begin(claim.WorkID).Exhibits; claim.Purpose == JudgeRun && len(exhibits) > 0 {
		ending.Verdict = Verdict(pick(t, exhibits...).WorkID)
	}
	if ending.Listing = pick(t, "a\nb", "a", "b", ""); !well {
		ending.Verdict, ending.Listing = pick(t, Rejected, Rejected, ""), "a\nA"
	}
	t.Logf("%s (%s) says %s, or lists %q", claim.WorkID, claim.Purpose, ending.Verdict, ending.Listing)
	w.advise(claim.WorkID, claim.Purpose, ending)
}

// endsWithFiles reports whether a recipe's last patch could conflict, as an empty one cannot.
func (w *walk) endsWithFiles(recipe Recipe) bool {
	n := len(recipe.Patches)
	return n > 0 && !slices.ContainsFunc(w.rows.Changes, func(c *Change) bool { return c.Patch == recipe.Patches[n-1] && len(c.Files) == 0 })
}

func (w *walk) attach(t *rapid.T) {
	id := w.anyItem().WorkID
	t.Logf("attach %s: %v", id, w.try(func() error { _, err := w.Attach(id); return err }))
}

// leave ends the person's stay in a tree, with or without edits.
func (w *walk) leave(t *rapid.T, claim Claim) {
	job := w.begin(claim.WorkID)
	ending := Ending{Record: Record{Outcome: RunSucceeded, Commit: job.Left}}
	if pick(t, true, true, false) {
		ending.Commit, ending.Changed = job.Base+"+"+job.WorkID+strings.Repeat("'", job.Attempt-1), true
		ending.Files, ending.Edits, ending.Edited = []string{job.WorkID}, []string{job.WorkID}, true
		switch pick(t, "", "", "", "secret", "markers") {
		case "secret":
			ending.Doubts = []Reason{{Code: AddsSecret, Names: ending.Files}}
		case "markers":
			ending.Stage, ending.Reason = Faulty, Naming(LeftMarkers, ending.Files)
		}
	}
	t.Logf("the person leaves %s with %v %v %s", job.WorkID, ending.Edits, ending.Doubts != nil, ending.Stage)
	w.must(func() error { return w.End(job.ID, ending) })
}

// mergeOnce ends the step that git is at, and begins the next.
func (w *walk) mergeOnce(t *rapid.T) {
	if step := w.pending; step != nil {
		repairs := len(w.rows.Repairs)
		w.answerMerge(*step)
		t.Logf("git: move to %q or build %d layers on %s; new repairs %s", step.MoveTo, len(step.Layers), step.Onto, asJSON(w.rows.Repairs[repairs:]))
	}
	step, wanted := w.NextMerge()
	if w.pending = nil; wanted {
		w.pending = &step
	}
}

// judge gives a verdict that owes nothing to the commit, so flakes abound.
func (w *walk) judge(t *rapid.T) {
	if wake, ok := w.NextWake(); ok && wake.DueAt <= w.now {
		w.wake(turnWent)
	}
	if len(w.LiveChecks()) == 0 {
		return
	}
	check, verdict := pick(t, w.LiveChecks()...), pick(t, Pass, Fail, Pass, Fail, CutShort)
	t.Logf("check %d (%s) of %s: %s", check.Number, check.Why, check.Commit, verdict)
	switch verdict {
	case Pass:
		w.pass(check)
	case Fail:
		w.endCheck(check, &Failure{Headline: "FAIL", Digest: pick(t, "one", "other"), Files: pick(t, nil, []string{w.anyItem().WorkID})})
	default:
		w.do(func() { w.EndCheck(check.Seq, false, nil) })
	}
}

func (w *walk) pass(check Check) {
	w.proven[check.Commit] = true
	w.endCheck(check, nil)
}

func (w *walk) workOn(t *rapid.T) {
	for _, step := range []func(*rapid.T){w.run, w.mergeOnce, w.mergeOnce, w.judge, w.mergeOnce, w.mergeOnce, w.judge} {
		step(t)
		w.check(t)
	}
}

// comeToRest lets all go well from here on, with no help from the person. A
// graph that claims to move must then get to where it no longer does.
func (w *walk) comeToRest(t *rapid.T) {
	w.clashes = func(string, Patch) bool { return false }
	for steps := 0; w.Overview().Live; steps++ {
		w.do(w.Admit)
		_, wakes := w.NextWake()
		switch {
		case steps > 500:
			t.Fatalf("it never comes to rest: %s", asJSON(w.Snapshot().Work))
		case w.pending != nil || w.HasMerges():
			w.mergeOnce(t)
		case len(w.LiveChecks()) > 0:
			w.pass(w.LiveChecks()[0])
		case len(w.LiveClaims()) > 0 && w.LiveClaims()[0].Purpose == ByHand:
			w.leave(t, w.LiveClaims()[0])
		case len(w.LiveClaims()) > 0 && w.LiveClaims()[0].Advises():
			w.giveAdvice(t, w.LiveClaims()[0], true)
		case len(w.LiveClaims()) > 0:
			t.Logf("%s succeeds", w.end(w.LiveClaims()[0].WorkID, Record{Outcome: RunSucceeded}).WorkID)
		case wakes:
			w.wake(turnWent)
		default:
			t.Fatalf("it is live with nothing to do: %s", asJSON(w.Snapshot()))
		}
		w.check(t)
	}
}

func (w *walk) check(t *rapid.T) {
	snapshot := w.Snapshot()
	changed, whole := w.Since(w.mark)
	if w.mark = w.Mark(); whole {
		w.watched = changed
	} else {
		w.watched.Merge(changed)
	}
	if watched, actual := asJSON(w.watched), asJSON(snapshot); watched != actual {
		t.Fatalf("a watcher has missed a change:\n%s", difference(watched, actual))
	}
	w.checkClaims(t)
	w.checkReviews(t)
	for _, work := range snapshot.Work {
		if work.Merged && work.AttemptAt != "" && work.Winner != work.WorkID {
			t.Fatalf("%s has merged, and the winner is %q", work.WorkID, work.Winner)
		}
		if work.Status != Succeeded && work.Status != Running && work.Why.IsZero() {
			t.Fatalf("%s is %s, and does not say why", work.WorkID, work.Status)
		}
		if work.Merged && w.dropped[work.WorkID] {
			t.Fatalf("%s was dropped, and has come back", work.WorkID)
		}
	}
	if h := w.Header(); h.Settings.Check != "" && h.Result.Commit != h.Base && !w.proven[h.Result.Commit] {
		t.Fatalf("the result is %s, which no check has passed", h.Result.Commit)
	}
	if snapshot.Status == GraphActive && !snapshot.Live {
		w.checkAtRest(t, snapshot)
	}
}

func (w *walk) checkClaims(t *rapid.T) {
	claims := w.LiveClaims()
	same(t, len(slices.DeleteFunc(w.LiveClaims(), func(c Claim) bool { return c.Purpose == ByHand })) <= 3, true)
	for i, claim := range claims {
		same(t, slices.ContainsFunc(claims[:i], func(c Claim) bool {
			return c.WorkID == claim.WorkID || c.OperatorID == claim.OperatorID || c.Tree != "" && c.Tree == claim.Tree
		}), false)
	}
}

// checkReviews holds that work which came to a reviewer gets no further without an approval, or the person's word.
func (w *walk) checkReviews(t *rapid.T) {
	for _, record := range w.rows.Records {
		if record.Change == 0 {
			continue
		}
		c := w.rows.Changes[record.Change-1]
		if (record.Stage == Reviewing || record.Reason.Code == WasRejected) && c.State != ChangeUnchecked {
			t.Fatalf("the change of %s is %s without an approval", c.WorkID, c.State)
		}
	}
}

// checkAtRest holds that a graph in which nothing can move says so, and shows
// no item as being on its way unless it names what holds that up.
func (w *walk) checkAtRest(t *rapid.T, snapshot Snapshot) {
	if !snapshot.Stuck || snapshot.Needs.IsZero() {
		t.Fatalf("nothing can move, and the person is not told: %s", asJSON(snapshot.Overview))
	}
	if snapshot.Tally.Waiting+snapshot.Tally.Running > 0 && snapshot.Tally.Blocked == 0 && !slices.ContainsFunc(snapshot.Work, failedJudge) && snapshot.Needs.Code != CheckKeepsDying {
		t.Fatalf("nothing can move, yet some items seem to: %s", w.rowsInBrief())
	}
}

func failedJudge(work WorkView) bool {
	return work.BestOf > 0 && (work.Status == Failed || work.Status == Interrupted)
}

func (w *walk) rowsInBrief() (text string) {
	for _, work := range w.Snapshot().Work {
		text += fmt.Sprintf("\n%s %s %s", work.WorkID, work.Status, asJSON(work.Why))
	}
	return text
}
