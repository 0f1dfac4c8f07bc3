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
	var request worker.CheckRequest
	err := r.Store.View(r.GraphID, func(g *model.Graph) error {
		header := g.Header()
		request = worker.CheckRequest{
			Setup: worker.Setup{Settings: header.Settings, Env: r.Envs.Of(header)},
			Run:   worker.Run{Dir: header.Dir, ID: check.ID}, Script: header.Settings.Check, Commit: check.Commit,
			Tree: worker.Tree{Checkout: header.Checkout},
		}
		if check.Why == model.ForItem {
			var job model.Job
			request.Script, job = g.OwnCheck(check)
			request.Tree, request.Env = treeOf(header, job), r.env(header, job)
			request.RescueRef = model.RescueRef(header.ID, job.Tree, model.At(time.Now()))
		}
		return r.Repo.CheckPresent()
	})
	if err == nil && check.Layers != nil && check.BeganAt == 0 {
		err = r.pin(ctx, r.Repo.From(request.Tree.Checkout), check)
	}
	if err == nil && halt.Err() != nil {
		err = r.Worker.Stop(ctx, request.Run)
	}
	if err != nil {
		return err
	}
	crashpoint.At("check-queued")
	defer context.AfterFunc(halt, func() { _ = r.Worker.Stop(ctx, request.Run) })() // Check tells whether it ended
	checked, err := r.Worker.Check(ctx, request, func() {
		_ = r.Store.Change(r.GraphID, func(g *model.Graph) { g.BeginCheck(check.Seq) }) // if the store has failed, so will the next step
		crashpoint.At("check-begun")
	})
	if err != nil {
		return err
	}
	crashpoint.At("check-ended")
	return r.Store.Change(r.GraphID, func(g *model.Graph) { g.EndCheck(check.Seq, checked.Passed, checked.Failure) })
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
