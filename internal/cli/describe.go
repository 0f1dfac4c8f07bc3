package cli

import (
	"cmp"
	"fmt"
	"time"

	"rouse/model"
	"rouse/model/words"
)

// state colours the name of a status or of an event by what it means.
func state[S ~string](s S) span {
	switch name := string(s); name {
	case "succeeded", "passed", "finished", "delivered", "landed", "idle", "approved":
		return green(name)
	case "failed", "exhausted", "attention", "gone", "rejected":
		return red(name)
	case "asking", "interrupted", "flake", "blocked", "stopped", "paused", "retrying", "flagged", "retryable_failed", "waiting_permission":
		return yellow(name)
	case "active", "running", "started", "checking", "busy", "in review", "judging":
		return cyan(name)
	default:
		return plain(name)
	}
}

var phrases, when = words.Phrases, words.When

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

func figures(g model.Overview) string {
	done := fmt.Sprintf("%d/%d succeeded", g.Tally.Succeeded, g.Tally.Total)
	return phrases(done, words.NotSucceeded(g.Tally, g.Queued), elapsed(g.CreatedAt, g.ClosedAt), words.Cost(g.Usage))
}

func headline(g model.Overview) []span {
	more := when(g.Stuck && g.Status == model.GraphActive, " but stuck") + when(g.Landed != "", " and landed")
	return []span{bold(g.GraphID), plain(" is "), state(g.Status), plain(more + ": " + figures(g))}
}

func (p *printer) facts(facts []words.Fact) {
	for _, f := range facts {
		if f.Value != "" {
			p.hanging([]span{faint(fmt.Sprintf("  %-11s", f.Label))}, plain(model.OneLine(f.Value, model.MaxReasonChars)))
		}
	}
}

// next writes the next steps under a view that is not the report.
func (p *printer) next(g model.Overview, hosted bool) {
	p.section("Next", append(nextSteps(g, hosted), when(g.Needs.Code == model.NothingMoves, model.Typed("report", g.GraphID)+" says what went wrong."))...)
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
	step(g.Behind > 0, words.Behind(g)+"; "+model.Typed("sync", id)+" moves the work onto its tip and checks it there.")
	step(g.Why.Code == model.AwaitsApproval, model.Typed("tell", id, "TEXT")+" asks the supervisor to change its plan, which "+model.Typed("status", id)+" shows in full.")
	switch {
	case g.Status == model.GraphFinished && g.Landed == "" && g.HasResult():
		step(true, "Review with "+model.Typed("diff", id)+", then merge with "+model.Typed("land", id)+when(g.BaseBranch == "", " and --onto BRANCH")+".")
	case g.Status.Closed():
		step(g.Landed != "" && !g.TornDown, model.Typed("gc", id)+" removes its worktrees and keeps its branches.")
		step(g.Status == model.GraphStopped, "What its runs left is saved on the branches under rouse/"+model.Slug(id)+"/.")
	case g.Attention == "":
		step(g.Status == model.GraphPaused, model.Typed("resume", id)+" carries on.")
		step(g.Tally.Failed+g.Tally.Interrupted > 0, model.Typed("retry", id)+" runs what failed again"+
			when(g.Tally.Succeeded > 0, "; "+model.Typed("finish", id)+" keeps what succeeded")+".")
	}
	return steps
}
