// Package runner carries a claim to its record, and a check to its verdict.
// Each step is stored or can be repeated, so a new host takes either up by
// running the same code from the top.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"rouse/boltstore"
	"rouse/executor"
	"rouse/internal/environ"
	"rouse/internal/remote"
	"rouse/internal/sys/crashpoint"
	"rouse/internal/worker"
	"rouse/model"
	"rouse/model/prompt"
)

// Runner carries out the claims and checks of one graph.
type Runner struct {
	Store *boltstore.Store
	Repo  *executor.Repo
	// Worker is this machine, and Remote the others.
	Worker  worker.Worker
	Remote  *remote.Workers
	Envs    *environ.Envs
	GraphID string
	// Record stores the step that ends a run.
	Record func(model.Header, func(*model.Graph) error) error

	checkout checkoutWatch
	scripts  memo[[2]string]
	subjects memo[string]
	vetted   memo[string]
}

// task is one claim in hand.
type task struct {
	runner *Runner
	worker worker.Worker
	header model.Header
	job    model.Job
	// halt ends when the claim is cancelled.
	halt         context.Context
	tries        int
	handMessages []string
}

// Carry sees a claim to its record: prepare the tree, begin, run, save, judge.
// When halt ends, the run is stopped and saved. After an error, or when ctx
// ends, the claim is still live. tries counts the calls for it, from 1.
func (r *Runner) Carry(ctx, halt context.Context, claimID string, tries int) (err error) {
	t := &task{runner: r, worker: r.Worker, halt: halt, tries: tries}
	t.job.ID = claimID
	if err := cmp.Or(r.Repo.CheckPresent(), t.reread()); err != nil {
		return err
	}
	carry := t.carry
	if t.isAbroad() {
		carry = t.carryAbroad
	}
	ending, err := carry(ctx)
	defer func() {
		if err == nil {
			r.Remote.Vacate(t.job.Worker, t.id())
		}
	}()
	if errors.Is(err, errUnplaced) {
		return nil
	} else if errors.Is(err, remote.ErrLost) {
		return r.Record(t.header, func(g *model.Graph) error { return g.GiveUp(claimID) })
	}
	if obstacle, isOne := errors.AsType[obstacle](err); isOne {
		return r.Store.Update(r.GraphID, func(g *model.Graph) error { return g.Obstruct(t.job, obstacle.Conflict) })
	}
	if err = cmp.Or(r.Repo.CheckPresent(), err, ctx.Err()); err != nil {
		return err
	}
	err = r.Record(t.header, func(g *model.Graph) error { return g.End(claimID, ending) })
	crashpoint.At("recorded")
	return err
}

func (t *task) reread() error {
	return t.runner.Store.View(t.runner.GraphID, func(g *model.Graph) (err error) {
		t.header = g.Header()
		t.job, err = g.Job(t.job.ID)
		return err
	})
}

func (t *task) carry(ctx context.Context) (model.Ending, error) {
	if t.job.Admission == model.Claimed {
		crashpoint.At("claimed")
		start, where, err := t.prepare(ctx)
		if err != nil {
			return t.unprepared(err)
		}
		crashpoint.At("prepared")
		if err := t.begin(start, where); err != nil {
			return model.Ending{}, err
		}
		crashpoint.At("begun")
	}
	if t.job.BeganAt == 0 {
		return model.Ending{}, nil
	}
	run := t.run
	if t.job.Purpose == model.ByHand {
		run = t.awaitPerson
	}
	ending, report, err := run(ctx)
	if err = cmp.Or(err, t.runner.Repo.CheckPresent()); err != nil {
		return ending, err
	}
	crashpoint.At("ended")
	ending.Heard = report.Heard
	if err := t.save(ctx, &ending, report); err != nil {
		return ending, err
	}
	crashpoint.At("saved")
	if err := t.question(ctx, &ending); err != nil {
		return ending, err
	}
	if t.job.Work.Run != "" && ending.Outcome == model.RunFailed && len(t.job.Carries) > 0 {
		// Its output may yet be what the agents that it needs are shown. Without it they get the rest.
		ending.Failure, _ = t.worker.Explain(ctx, t.id(), ending.Commit)
	}
	return ending, nil
}

// begin admits the run under the revision that the job was read at. If the
// schedule has moved on, the job is read again.
func (t *task) begin(start model.Start, where string) error {
	for {
		err := t.runner.Store.Update(t.runner.GraphID, func(g *model.Graph) error {
			claim, err := g.Begin(t.job, start, where)
			if err == nil {
				t.job.Claim = claim
			}
			return err
		})
		if model.CodeOf(err) != model.RevisionConflict {
			return err
		}
		if err := t.reread(); err != nil {
			return err
		}
	}
}

func (t *task) id() worker.Run { return worker.Run{Dir: t.header.Dir, ID: t.job.RunID} }

func treeOf(header model.Header, job model.Job) worker.Tree {
	return worker.Tree{Graph: header.Dir, Name: job.Folder, Scratch: job.Tree == "", Branch: job.Branch, Checkout: header.Checkout}
}

func (t *task) env() []string {
	return t.runner.env(t.header, t.job.Worker.Name != "", variablesOf(t.job)...)
}

func (r *Runner) env(header model.Header, abroad bool, more ...string) []string {
	if abroad {
		return r.Envs.Abroad(header, more...)
	}
	return r.Envs.Of(header, more...)
}

func variablesOf(job model.Job) []string {
	more := []string{"ROUSE_WORK=" + job.WorkID, "ROUSE_RUN=" + job.RunID}
	if job.Advises() {
		more = append(more, "ROUSE_ROLE="+string(job.Purpose))
	}
	if job.Work.Item != "" {
		more = append(more, "ROUSE_ITEM="+job.Work.Item)
	}
	return more
}

// run starts the claim's process, or adopts it, and says how it ended.
func (t *task) run(ctx context.Context) (ending model.Ending, report model.TurnReport, err error) {
	r, job, isAgent := t.runner, t.job, t.job.Work.Prompt != ""
	launch := worker.Launch{Script: job.Work.Run, Tree: treeOf(t.header, job), Env: t.env(), Inputs: job.Inputs, Timeout: job.Work.Timeout}
	checkout := r.Repo.Checkout(t.header.Checkout)
	if job.Purpose == model.ListRun {
		launch.MoreStdout = model.MaxListingBytes
	}
	if isAgent {
		if err := t.readExhibits(ctx); err != nil {
			return ending, report, err
		}
		launch.Turn, launch.Stall = new(prompt.Operator(t.job, checkout, t.style(ctx))), t.header.Settings.Stall
	}
	mayStray := isAgent && job.Worker.Name == ""
	if mayStray {
		r.checkout.enter(ctx, r.Repo, checkout)
	}
	ended, err := worker.Finish(ctx, t.halt, t.worker, t.id(), launch, t.observe)
	strayed := mayStray && r.checkout.leave(ctx, r.Repo, checkout)
	switch {
	case errors.Is(err, worker.ErrForgotten) && job.Worker.Name == "":
		ending.Outcome, ending.Reason = model.RunInterrupted, model.Said(err.Error())
		return ending, report, nil
	case errors.Is(err, worker.ErrNeverStarted) && t.halt.Err() != nil:
		ending.Outcome = model.RunInterrupted
		return ending, report, nil
	case err != nil:
		return ending, report, fmt.Errorf("starting %s: %w", job.WorkID, err)
	case job.Purpose == model.ListRun:
		return judgeListing(ended), report, nil
	case !isAgent:
		return model.Ending{Record: judgeCommand(ended)}, report, nil
	}
	if ending.Record = judgeTurn(ended); ending.Outcome == model.RunLimited {
		err = r.Store.MeetLimit(r.GraphID, job.AgentName, ended.Report)
	}
	ending.Verdict = prompt.Verdict(job.Purpose, ended.Report.Answer)
	if ending.Flags = append(ending.Flags, ended.Flags...); strayed {
		ending.Flags = append(ending.Flags, "your own checkout changed while it ran; if that was not you, see `git status`")
	}
	return ending, ended.Report, err
}

func (t *task) observe(progress model.Progress) {
	// The next report, or the record, makes up for one that is not stored.
	_ = t.runner.Store.Change(t.runner.GraphID, func(g *model.Graph) { g.Observe(t.job.ID, progress) })
}
