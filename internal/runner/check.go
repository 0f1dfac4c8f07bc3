package runner

import (
	"cmp"
	"context"
	"time"

	"rouse/executor"
	"rouse/internal/sys/crashpoint"
	"rouse/internal/worker"
	"rouse/model"
)

// Check sees a check to its verdict. When halt ends, it is stopped. After an
// error, or when ctx ends, it is still live.
func (r *Runner) Check(ctx, halt context.Context, check model.Check) error {
	var header model.Header
	var job model.Job
	var script string
	err := r.Store.View(r.GraphID, func(g *model.Graph) error {
		header, check = g.Header(), g.CheckAt(check.Seq)
		if script, job.RunsOn = header.Settings.Check, header.Settings.RunsOn; check.Why == model.ForItem {
			script, job = g.OwnCheck(check)
		}
		return r.Repo.CheckPresent()
	})
	if err == nil && check.Layers != nil && check.BeganAt == 0 {
		err = r.pin(ctx, r.Repo.From(header.Checkout), check)
	}
	if err != nil {
		return err
	}
	// An item's own check is where its tree is, unless that was lost with its worker.
	inOwnTree := check.Why == model.ForItem && check.Worker == job.Worker
	abroad := check.Worker.Name != "" || !inOwnTree && check.BeganAt == 0 && model.Remote(job.RunsOn)
	request := worker.CheckRequest{
		Setup: worker.Setup{Settings: header.Settings, Env: r.env(header, abroad)},
		Run:   worker.Run{Dir: header.Dir, ID: check.ID}, Script: script, Commit: check.Commit,
		Tree: worker.Tree{Checkout: header.Checkout},
	}
	if check.Why == model.ForItem {
		request.Env = append(request.Env, variablesOf(job)...)
	}
	if inOwnTree {
		request.Tree, request.RescueRef = treeOf(header, job), model.RescueRef(header.ID, job.Tree, model.At(time.Now()))
	}
	if abroad {
		return r.checkAbroad(ctx, halt, header, check, job.RunsOn, request)
	}
	return r.check(ctx, halt, r.Worker, check.Seq, request)
}

func (r *Runner) check(ctx, halt context.Context, w worker.Worker, seq int, request worker.CheckRequest) error {
	if halt.Err() != nil {
		if err := w.Stop(ctx, request.Run); err != nil {
			return err
		}
	}
	crashpoint.At("check-queued")
	defer context.AfterFunc(halt, func() { _ = w.Stop(ctx, request.Run) })() // Check tells whether it ended
	checked, err := w.Check(ctx, request, func() {
		_ = r.Store.Change(r.GraphID, func(g *model.Graph) { g.BeginCheck(seq) }) // if the store has failed, so will the next step
		crashpoint.At("check-begun")
	})
	if err != nil {
		return err
	}
	crashpoint.At("check-ended")
	return r.Store.Change(r.GraphID, func(g *model.Graph) { g.EndCheck(seq, checked.Passed, checked.Failure) })
}

// pin keeps the commit of a check from git gc, and builds it again if that came first.
func (r *Runner) pin(ctx context.Context, repo *executor.Repo, check model.Check) error {
	ref := model.CheckRef(r.GraphID, check.Number)
	if repo.Pin(ctx, ref, check.Commit) == nil {
		return nil
	}
	var onto string
	var layers []model.Layer
	err := r.Store.View(r.GraphID, func(g *model.Graph) error { onto, layers = g.PartsOf(check.Seq); return nil })
	if err == nil {
		_, err = repo.Stack(ctx, onto, layers)
	}
	return cmp.Or(err, repo.Pin(ctx, ref, check.Commit))
}
