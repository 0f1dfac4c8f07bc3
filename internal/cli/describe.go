package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"rouse/model"
	"rouse/model/words"
)

// state colours the name of a status or of an event by what it means.
func state[S ~string](s S) span {
	switch name := string(s); name {
	case "succeeded", "passed", "finished", "delivered", "landed", "idle":
		return green(name)
	case "failed", "exhausted", "attention", "gone":
		return red(name)
	case "interrupted", "flake", "blocked", "stopped", "paused", "retrying", "flagged", "retryable_failed", "waiting_permission":
		return yellow(name)
	case "active", "running", "started", "checking", "busy":
		return cyan(name)
	default:
		return plain(name)
	}
}

// phrases joins the parts that are not empty.
func phrases(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func now() model.Time { return model.At(time.Now()) }

// elapsed is the time from start to end, or to now if there is no end.
func elapsed(start, end model.Time) string {
	return when(start != 0, words.Duration(cmp.Or(end, now()).Sub(start)))
}

// clock gives a time of day, with the date if it is not today's.
func clock(t model.Time) string {
	if t.Std().Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return t.Std().Format(time.TimeOnly)
	}
	return t.Std().Format("Jan 02 " + time.TimeOnly)
}

func progress(t model.Tally) string {
	return phrases(fmt.Sprintf("%d/%d succeeded", t.Succeeded, t.Total), notSucceeded(t))
}

func notSucceeded(t model.Tally) string {
	t.Succeeded, t.Total = 0, 0
	return when(t != model.Tally{}, words.Tally(t))
}

func figures(g model.Overview) string {
	return phrases(progress(g.Tally), elapsed(g.CreatedAt, g.ClosedAt), words.Cost(g.Usage))
}

func headline(g model.Overview) []span {
	more := when(g.Stuck && g.Status == model.GraphActive, " but stuck") + when(g.Landed != "", " and landed")
	return []span{bold(g.GraphID), plain(" is "), state(g.Status), plain(more + ": " + figures(g))}
}

// fact is a labelled value about a graph or an item.
type fact struct{ label, value string }

func (p *printer) facts(facts []fact) {
	for _, f := range facts {
		if f.value != "" {
			p.hanging([]span{faint(fmt.Sprintf("  %-11s", f.label))}, plain(model.OneLine(f.value, model.MaxReasonChars)))
		}
	}
}

func graphFacts(g model.Overview) []fact {
	origin := when(g.BaseBranch != "", " on "+g.BaseBranch)
	return []fact{
		{"Reason", g.Reason},
		{"Goal", g.Goal},
		{"Base", phrases(model.ShortCommit(g.Base)+origin, when(g.EditsLeftOut, "without your uncommitted edits"))},
		{"Result", when(g.HasResult(), phrases(g.Result.Branch+" at "+model.ShortCommit(g.Result.Commit), words.Verdict(g.Result)))},
		{"Landed", when(g.Landed != "", "as "+model.ShortCommit(g.Landed))},
	}
}

// note says what an item is doing, why it is not moving, or what it did.
func note(w model.WorkView) string {
	switch {
	case w.Ask != nil:
		return "asks permission: " + w.Ask.Title
	case w.Dropped:
		return "dropped"
	case w.Status == model.Running:
		return cmp.Or(w.Reason, w.Activity, w.Title)
	}
	return cmp.Or(w.Reason, w.Gist(), model.OneLine(w.Title, 120))
}

// nextSteps says what the person can do about a graph.
func nextSteps(g model.Overview, hosted bool) []string {
	id := g.GraphID
	var steps []string
	step := func(applies bool, text string) {
		if applies {
			steps = append(steps, text)
		}
	}
	step(g.Attention != "", g.Attention)
	step(g.Live && !hosted, "No host is running: "+model.Typed("wait", id)+" or "+model.Typed("serve")+" carries on.")
	switch {
	case g.Status == model.GraphFinished && g.Landed == "" && g.HasResult():
		step(true, "Review with "+model.Typed("diff", id)+", then merge with "+model.Typed("land", id)+when(g.BaseBranch == "", " and --onto BRANCH")+".")
	case g.Status.Closed():
		step(g.Landed != "" && !g.TornDown, model.Typed("gc", id)+" removes its worktrees and keeps its branches.")
		step(g.Status == model.GraphStopped, "What its runs left is saved on the branches under rouse/"+model.Slug(id)+"/.")
	case g.Attention == "":
		step(g.Status == model.GraphPaused, model.Typed("resume", id)+" carries on.")
		step(g.Tally.Failed+g.Tally.Interrupted > 0, model.Typed("retry", id)+" runs what failed again; "+model.Typed("finish", id)+" keeps what succeeded.")
	}
	return steps
}
