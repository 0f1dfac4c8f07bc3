package runner

import (
	"cmp"
	"context"
	"errors"
	"time"

	"rouse/internal/remote"
	"rouse/internal/sys/crashpoint"
	"rouse/internal/worker"
	"rouse/model"
)

// errUnplaced leaves a claim to be taken up from the top, as it now stands.
var errUnplaced = errors.New("no worker is wanted any more")

// isAbroad reports whether the claim is bound to a worker, or is yet to be.
func (t *task) isAbroad() bool {
	return t.job.Worker.Name != "" || t.job.Admission == model.Claimed && model.Remote(t.job.RunsOn)
}

// carryAbroad is carry on another machine.
func (t *task) carryAbroad(ctx context.Context) (ending model.Ending, err error) {
	r, tell := t.runner, func(why model.Reason) { t.observe(model.Progress{Waits: why}) }
	if t.job.Worker.Name == "" {
		need := remote.Need{Run: t.id(), RunsOn: t.job.RunsOn, Home: t.job.LastWorker}
		if t.job.Work.Prompt != "" {
			need.Agent = &t.job.Agent
		}
		ref, err := r.place(ctx, t.halt, t.header, need, tell)
		if err != nil || ref.Name == "" {
			tell(model.Reason{})
			return ending, cmp.Or(err, errUnplaced)
		}
		crashpoint.At("placed")
		if err := r.Store.Update(r.GraphID, func(g *model.Graph) error { return g.Bind(t.job.ID, ref) }); err != nil {
			return ending, err
		}
		t.job.Worker = ref
	}
	err = r.Remote.Outlast(ctx, remote.Errand{
		Worker: t.job.Worker, LostAfter: t.header.Settings.LostAfter(), Halt: t.halt, Tell: tell,
		Do: func(ctx context.Context, w worker.Worker) (err error) {
			if t.worker, err = w, t.reread(); err == nil {
				ending, err = t.carry(ctx)
			}
			return err
		},
	})
	return ending, err
}

// place finds a worker, unless halt ends first.
func (r *Runner) place(ctx, halt context.Context, header model.Header, need remote.Need, tell func(model.Reason)) (model.WorkerRef, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(halt, cancel)()
	// A sync may have moved the graph to code that cannot travel.
	if _, err := r.vetted.of(header.Base, func() ([]string, error) { return nil, r.Remote.Vet(ctx, header.Base) }); err != nil {
		return model.WorkerRef{}, err
	}
	need.LostAfter, need.Outdated = header.Settings.LostAfter(), func() bool {
		now, err := r.Store.Header(r.GraphID)
		return err != nil || now.Settings.RunsOn != header.Settings.RunsOn
	}
	return r.Remote.Place(ctx, need, tell)
}

// checkAbroad is Check on another machine.
func (r *Runner) checkAbroad(ctx, halt context.Context, header model.Header, check model.Check, runsOn string, request worker.CheckRequest) error {
	tell := func(why model.Reason) {
		_ = r.Store.Change(r.GraphID, func(g *model.Graph) { g.ObserveCheck(check.Seq, why) }) // if the store has failed, so will the next step
	}
	if check.Worker.Name == "" {
		ref, err := r.place(ctx, halt, header, remote.Need{Run: request.Run, RunsOn: runsOn}, tell)
		if halt.Err() != nil && ref.Name == "" {
			return r.Store.Change(r.GraphID, func(g *model.Graph) { g.EndCheck(check.Seq, false, nil) })
		} else if err != nil || ref.Name == "" {
			tell(model.Reason{})
			return err
		}
		if err := r.Store.Change(r.GraphID, func(g *model.Graph) { g.BindCheck(check.Seq, ref) }); err != nil {
			return err
		}
		check.Worker = ref
	}
	err := r.Remote.Outlast(ctx, remote.Errand{
		Worker: check.Worker, LostAfter: header.Settings.LostAfter(), Halt: halt, Tell: tell,
		Do: func(ctx context.Context, w worker.Worker) error { return r.check(ctx, halt, w, check.Seq, request) },
	})
	if errors.Is(err, remote.ErrLost) {
		return r.Store.Change(r.GraphID, func(g *model.Graph) { g.GiveUpCheck(check.Seq) })
	}
	if err == nil {
		r.Remote.Vacate(check.Worker, request.Run)
	}
	return err
}

// Rescue waits for the worker of a run that was given up, ends the run there, and keeps what it made.
func (r *Runner) Rescue(ctx context.Context, job model.Job) error {
	header, err := r.Store.Header(r.GraphID)
	if err != nil {
		return err
	}
	w, err := r.Remote.AwaitReturn(ctx, job.Worker)
	if err != nil {
		return err
	}
	run, ref := worker.Run{Dir: header.Dir, ID: job.RunID}, model.RescueRef(header.ID, job.Tree, model.At(time.Now()))
	var saved worker.Saved
	if err = w.Stop(ctx, run); err == nil {
		_, err = w.Wait(ctx, run, nil)
	}
	if err == nil && job.Branch != "" && job.Tree != "" && !header.TornDown {
		saved, err = w.Save(ctx, worker.SaveRequest{Tree: treeOf(header, job), Ref: ref, Start: job.Commit, Base: job.Base, Message: job.Work.Subject(), Late: true})
	}
	if _, stays := errors.AsType[*worker.KeptError](err); err != nil && !stays && !errors.Is(err, worker.ErrForgotten) && !errors.Is(err, worker.ErrNeverStarted) {
		return err
	}
	if r.Remote.Vacate(job.Worker, run); !saved.Changed {
		ref = ""
	}
	return r.Store.Change(r.GraphID, func(g *model.Graph) { g.Rescue(job.ID, ref) })
}
