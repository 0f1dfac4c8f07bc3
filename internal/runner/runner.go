// Package runner carries one claim from its lease to its record: prepare the
// tree, begin, run, save, judge. Each step is stored or can be repeated, so a
// new host takes up a claim by running the same code from the top.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"rouse/executor"
	"rouse/internal/site"
	"rouse/internal/sys/crashpoint"
	"rouse/internal/worker"
	"rouse/model"
)

// Runner carries out the claims of one graph.
type Runner struct {
	*site.Site
	GraphID string

	checkout   checkoutWatch
	firstSetup sync.Once
}

// task is one claim in hand.
type task struct {
	*Runner
	header model.Header
	job    model.Job
	// halt ends when the claim is cancelled.
	halt context.Context
}

// Carry sees a claim to its record. When halt ends, the run is stopped and
// saved. After an error, or when ctx ends, the claim is still live.
func (c *Runner) Carry(ctx, halt context.Context, claimID string) (err error) {
	t := &task{Runner: c, halt: halt}
	t.job.ID = claimID
	if t.header, err = c.Header(c.GraphID); err != nil {
		return err
	}
	if err := cmp.Or(t.reread(), c.Repo.CheckPresent()); err != nil {
		return err
	}
	record, err := t.carry(ctx)
	if err = cmp.Or(c.Repo.CheckPresent(), err, ctx.Err()); err != nil {
		return err
	}
	err = c.Store.Update(c.GraphID, func(g *model.Graph) error { return g.End(claimID, record) })
	crashpoint.At("recorded")
	return err
}

func (t *task) reread() (err error) {
	id := t.job.ID
	t.job, err = site.Read(t.Store, t.GraphID, func(g *model.Graph) (model.Job, error) { return g.Job(id) })
	return err
}

func (t *task) carry(ctx context.Context) (model.Record, error) {
	if t.job.Admission == model.Claimed {
		crashpoint.At("claimed")
		start, failure := t.prepare(ctx)
		if failure != nil || ctx.Err() != nil {
			return failed(failure), t.excuse()
		}
		crashpoint.At("prepared")
		if err := t.begin(start); err != nil {
			return model.Record{}, err
		}
		crashpoint.At("begun")
	}
	if t.job.BeganAt == 0 {
		return model.Record{}, nil
	}
	if t.job.Draft != nil {
		return t.checkOwnTree(ctx, *t.job.Draft)
	}
	record, mayLeaveUnchanged, err := t.run(ctx)
	if err = cmp.Or(err, t.Repo.CheckPresent()); err != nil {
		return record, err
	}
	crashpoint.At("ended")
	if err := t.save(ctx, &record, mayLeaveUnchanged); err != nil {
		return record, err
	}
	crashpoint.At("saved")
	if t.job.Work.Check == "" || record.Outcome != model.RunSucceeded || record.Review != model.Accepted || ctx.Err() != nil {
		return record, nil
	}
	if err := t.Store.Update(t.GraphID, func(g *model.Graph) error { return g.Draft(t.job.ID, record) }); err != nil {
		return record, err
	}
	return t.checkOwnTree(ctx, record)
}

// excuse gives a reason to try a failed step again later: a full disk, unless
// someone is waiting for the claim to end.
func (t *task) excuse() error {
	if t.halt.Err() != nil {
		return nil
	}
	return t.CheckDisk(t.header)
}

// begin admits the run under the revision that the job was read at. If the
// schedule has moved on, the job is read again.
func (t *task) begin(start executor.Start) error {
	for {
		err := t.Store.Update(t.GraphID, func(g *model.Graph) error {
			claim, err := g.Begin(t.job, start.Commit, start.Conflicts)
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

func (t *task) dir() string { return t.job.Tree + t.job.Scratch }

func (t *task) env() []string {
	more := []string{"ROUSE_WORK=" + t.job.WorkID, "ROUSE_RUN=" + t.job.RunID}
	if t.job.Work.Item != "" {
		more = append(more, "ROUSE_ITEM="+t.job.Work.Item)
	}
	return t.Env(t.header, more...)
}

func (t *task) launch() worker.Launch {
	launch := worker.Launch{
		Script: t.job.Work.Run, Dir: t.dir(), Scratch: t.job.Tree == "", Env: t.env(), Inputs: t.job.Inputs, Timeout: t.job.Work.Timeout,
	}
	if t.job.Work.Prompt != "" {
		launch.Turn, launch.Stall = new(t.job.Turn(t.header.Checkout)), t.header.Settings.Stall
	}
	return launch
}

// run starts the claim's process, or adopts it, and says how it ended.
func (t *task) run(ctx context.Context) (record model.Record, mayLeaveUnchanged bool, err error) {
	isAgent := t.job.Work.Prompt != ""
	if isAgent {
		t.checkout.enter(ctx, t.Repo, t.header.Checkout)
	}
	ending, err := worker.Finish(ctx, t.halt, t.Engine, worker.Run{Dir: t.header.Dir, ID: t.job.RunID}, t.launch(), t.observe)
	strayed := isAgent && t.checkout.leave(ctx, t.Repo, t.header.Checkout)
	switch {
	case errors.Is(err, worker.ErrNeverStarted) && t.halt.Err() != nil:
		return model.Record{Outcome: model.RunInterrupted}, true, nil
	case err != nil:
		return record, false, fmt.Errorf("starting %s: %w", t.job.WorkID, err)
	case !isAgent:
		return judgeCommand(ending), true, nil
	}
	record = judgeTurn(ending)
	if record.Outcome == model.RunLimited {
		err = t.MeetLimit(t.GraphID, t.job.AgentName, ending.Report)
	}
	if strayed {
		record.Flags = append(record.Flags, "your own checkout changed while it ran; if that was not you, see `git status`")
	}
	return record, ending.Report.NoChange || !t.job.OwesChange(), err
}

func (t *task) observe(progress model.Progress) {
	// Progress is only shown, and the next report replaces it.
	_ = t.Change(t.GraphID, func(g *model.Graph) { g.Observe(t.job.ID, progress) })
}
