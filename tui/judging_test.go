package tui

import (
	"testing"

	"rouse/model"
)

// judged has a contest that is decided, an item in review and one that was rejected, on two workers.
func judged() *memoryHost {
	g := newGraph("rename-api")
	contest := addWork(g, "parser", model.Succeeded, "parser-1", "parser-2")
	contest.BestOf, contest.Winner, contest.Commit, contest.Merged = 2, "parser-2", "", false
	contest.Why, g.Claims[0].Purpose = model.Reason{Code: model.ChosenByJudge, Names: []string{"parser-2"}}, model.JudgeRun
	loser := addWork(g, "parser-1", model.Superseded)
	loser.AttemptAt, loser.Winner, loser.Choosable, loser.Why = "parser", "parser-2", true, model.Reason{
		Code: model.LostTo, Names: []string{"parser-2"}, Cause: &model.Reason{Code: model.FailsAlone, Text: "TestParse"}, Help: []model.Action{{Verb: model.DoChoose, Target: "parser-1"}},
	}
	winner := addWork(g, "parser-2", model.Succeeded)
	winner.AttemptAt, winner.Winner = "parser", "parser-2"
	docs := addWork(g, "docs", model.Running, "parser-2")
	docs.Why, docs.Worker = model.Reason{Code: model.InReview, Names: []string{"codex"}}, "box1"
	login := addWork(g, "login", model.Failed)
	login.Reviewer, login.Verdict, login.Why = "codex", model.Rejected, model.Reason{
		Code: model.WasRejected, Names: []string{"codex"}, Text: "A password.", Help: []model.Action{{Verb: model.DoAllow, Target: "login"}},
	}
	review := &g.Claims[len(g.Claims)-1]
	review.Purpose, review.Reviewer, review.Verdict, review.Outcome, review.Worker = model.ReviewRun, "codex", model.Rejected, model.RunSucceeded, "box2"
	g.Checks = []model.CheckView{{Number: 1, CheckID: "check", Purpose: model.ForBase, Worker: "box1", BeganAt: ago(0)}}
	g.Workers = &model.Workers{ConnectedAt: ago(0), All: []model.Worker{
		{WorkerRef: model.WorkerRef{Name: "box1"}, Status: model.WorkerReady, Load: 2, Jobs: 4},
		{WorkerRef: model.WorkerRef{Name: "box2"}, Status: model.WorkerUnreachable, Jobs: 4},
	}}
	return newMemoryHost(g)
}

func TestAReviewIsShownAndCanBeOverruled(t *testing.T) {
	drive(t, judged, func(d *driver) {
		d.see("docs in review", "login failed: rejected by codex: A password.", "A overrule")
		d.press("A")
		d.see("Overrule the review of login?")
		d.press("v")
		d.see("Review 1 rejected by codex", sampleReview)
		d.press("A y")
		d.sent(command(model.DoAllow, "login"))
		d.press("esc 2")
		d.see("login 1 review by codex ✗ rejected")
		d.press("4")
		d.see("login review rejected", "parser judge")
	})
}

func TestChoosingAnAttemptSaysWhatRunsAgain(t *testing.T) {
	drive(t, judged, func(d *driver) {
		d.goTo("parser-1")
		d.see("parser-1 lost", "C choose")
		d.press("C")
		d.see("Choose parser-1 for parser?", "takes the place of parser-2", "from the start: docs.", "the check fails on it: TestParse")
		d.press("y")
		d.sent(command(model.DoChoose, "parser-1"))
		d.press("g j j C")
		d.see("Select the attempt of parser")
	})
}

func TestAFinishOffersAWinnerButNotItsContestWhichWouldBringItBack(t *testing.T) {
	drive(t, judged, func(d *driver) {
		d.press("F")
		d.see("1 of 1 succeeded item", "[x] parser-2")
	})
}

func TestWorkersAreShownWithTheirLoadAndWhatRunsOnThem(t *testing.T) {
	drive(t, judged, func(d *driver) {
		d.see("workers box1 2/4 · box2 unreachable", "in review box1", "check 1 running on box1")
		d.press("7")
		d.see("check 1 ● running box1")
		d.host.edit(func() {
			many := *d.host.graphs[0].Workers
			for _, name := range packages {
				many.All = append(many.All, model.Worker{WorkerRef: model.WorkerRef{Name: name}, Status: model.WorkerBusy, Load: 1, Jobs: 1})
			}
			d.host.graphs[0].Workers = &many
		})
		d.settle()
		d.see("workers 22/24 on 21 · unreachable: box2")
		d.host.edit(func() { d.host.graphs[0].Workers = &model.Workers{Fault: "connection refused"} })
		d.settle()
		d.see("workers no connection to the hub: connection refused")
	})
}
