package words

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rouse/model"
)

// Phrases joins the parts that are not empty.
func Phrases(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// When is text if a condition holds, and otherwise empty.
func When(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// GraphState is a graph's status, or that it has landed.
func GraphState(g model.Overview) string {
	return cmp.Or(When(g.Landed != "", "landed"), string(g.Status))
}

// ClaimState is a review's verdict, a run's outcome, or how far its claim got.
func ClaimState(c model.ClaimView) string {
	return cmp.Or(When(c.Purpose == model.ReviewRun, strings.ToLower(string(c.Verdict))), string(c.Outcome), string(c.Admission))
}

// WorkState is an item's status, told apart where people would.
func WorkState(w model.WorkView) string {
	return cmp.Or(
		When(w.Ask != nil, "asking"), When(w.InDoubt(), "in doubt"), When(w.Dropped, "dropped"), When(w.Why.Code == model.InCheck || w.Why.Code == model.InOwnCheck, "checking"),
		When(w.Why.Code == model.InReview, "in review"), When(w.Why.Code == model.Judging, "judging"), When(w.Lost(), "lost"),
		When(w.Queued && w.Status == model.Running, "queued"), string(w.Status))
}

// Note says what an item is doing, why it is not moving, or what it did.
func (v Voice) Note(w model.WorkView) string {
	return cmp.Or(When(w.Dropped, "dropped"), v.Say(w.Why), w.Activity, When(w.Status != model.Running, w.Gist()), w.Title)
}

// Fact is a labelled value, which is left out if it is empty.
type Fact struct{ Label, Value string }

// Flag reads "it deletes the test a_test.go (+2 more)", and is empty for an item with no flag.
func (v Voice) Flag(w model.WorkView) string {
	return v.Cause(w.Flag) + When(w.Flagged > 1, fmt.Sprintf(" (+%d more)", w.Flagged-1))
}

// Behind reads "main has gained 3 commits", and is empty if it has not moved.
func Behind(g model.Overview) string {
	return When(g.Behind > 0, g.BaseBranch+" has gained "+model.Count(g.Behind, "commit"))
}

// GraphFacts describes a graph.
func GraphFacts(g model.Overview) []Fact {
	return []Fact{
		{"Reason", g.Reason},
		{"Goal", g.Goal},
		{"Base", Phrases(model.ShortCommit(g.Base)+prefixed(" on ", g.BaseBranch), When(g.EditsLeftOut, "without your uncommitted edits")) + prefixed("; ", Behind(g))},
		{"Result", When(g.HasResult(), Phrases(g.Result.Branch+" at "+model.ShortCommit(g.Result.Commit), Verdict(g.Result)))},
		{"Landed", prefixed("as ", model.ShortCommit(g.Landed))},
	}
}

// WorkFacts describes an item's needs, runs and commit.
func WorkFacts(w model.WorkView) []Fact {
	spent := When(w.EndedAt != 0, Duration(w.EndedAt.Sub(w.ClockStart())))
	merged := cmp.Or(When(w.Dropped, "dropped"), When(w.Merged, "on the result branch"), When(w.Optional, "merged only if chosen"), "not merged")
	return []Fact{
		{cmp.Or(When(w.BestOf > 0, "Judges"), "Needs"), model.List(w.Needs)},
		{"Run", Phrases(cmp.Or(w.Agent, "a command")+prefixed(" on ", w.Worker), spent, Runs(w), Cost(w.Usage))},
		{"Attempt", When(w.AttemptAt != "", "at "+w.AttemptAt+When(w.Winner == w.WorkID, ", and the winner"))},
		{"Commit", When(w.Commit != "", Phrases(model.ShortCommit(w.Commit), w.Branch, merged))},
	}
}

// Runs reads "3 runs, 1 repair", and is empty for an item that ran once.
func Runs(w model.WorkView) string {
	return When(w.Attempts > 1, Phrases(model.Count(w.Attempts, "run"), When(w.Repairs > 0, model.Count(w.Repairs, "repair"))))
}

// Count is how many items are in a state.
type Count struct {
	N     int
	State string
}

func (c Count) String() string { return fmt.Sprint(c.N, " ", c.State) }

// Unfinished counts the items that have not succeeded, by state.
func Unfinished(t model.Tally, queued int) []Count {
	return slices.DeleteFunc([]Count{
		{t.Running - queued, "running"}, {queued, "queued"}, {t.Waiting, "waiting"}, {t.Failed, "failed"},
		{t.Interrupted, "interrupted"}, {t.Blocked, "blocked"}, {t.Stopped, "stopped"},
	}, func(c Count) bool { return c.N == 0 })
}

// NotSucceeded reads "2 running, 1 failed".
func NotSucceeded(t model.Tally, queued int) (text string) {
	for _, c := range Unfinished(t, queued) {
		text = Phrases(text, c.String())
	}
	return text
}

// Load reads "box1 2/4", or "box1 unreachable".
func Load(w model.Worker) string {
	return w.Name + " " + cmp.Or(When(w.Status == model.WorkerUnreachable, string(w.Status)), fmt.Sprintf("%d/%d", w.Load, w.Jobs))
}

// Workers gives the load of each, or why that is not known. It is empty with no hub.
func Workers(workers *model.Workers) string {
	switch {
	case workers == nil:
		return ""
	case workers.ConnectedAt == 0:
		return "no connection to the hub" + prefixed(": ", workers.Fault)
	}
	loads := make([]string, len(workers.All))
	for i, w := range workers.All {
		loads[i] = Load(w)
	}
	return cmp.Or(Phrases(loads...), "none has joined")
}
