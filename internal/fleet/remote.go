package fleet

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"rouse/executor/shim"
	"rouse/internal/fleet/call"
	"rouse/internal/fleet/wire"
	"rouse/internal/worker"
	"rouse/model"
)

// remote is a [worker.Worker] on another machine.
type remote struct {
	*Fleet
	ref model.WorkerRef
}

// Worker implements [worker.Fleet].
func (f *Fleet) Worker(ref model.WorkerRef) worker.Worker { return remote{f, ref} }

// invoke makes one call. report, if not nil, takes its events.
func invoke[Request, Result any](ctx context.Context, r remote, method wire.Method[Request, Result], request Request, report func(wire.Event) error) (result Result, err error) {
	header := r.header
	header.Disk = r.ref.Disk
	encoded, err := method.Encode(header, request)
	if err != nil {
		return result, err
	}
	var fault *wire.Fault
	err = r.caller.Call(ctx, r.ref.Name, encoded, func(answer io.Reader) (err error) {
		result, fault, err = method.Decode(answer, report)
		return err
	})
	switch {
	case errors.Is(err, call.ErrNoAnswer):
		err = worker.ErrUnreachable
	case err == nil && fault != nil:
		err = fault.Err(r.ref.Name)
	}
	return result, err
}

func runAbroad(run worker.Run) worker.Run {
	return worker.Run{Dir: filepath.Base(run.Dir), ID: run.ID}
}

func treeAbroad(tree worker.Tree, included included) worker.Tree {
	tree.Graph, tree.Checkout = filepath.Base(tree.Graph), included.digest
	return tree
}

// setupAbroad leaves out the commands and agents that only the host runs.
func setupAbroad(setup worker.Setup) worker.Setup {
	setup.Settings.Agents, setup.Settings.Notify = nil, ""
	return setup
}

func (r remote) Prepare(ctx context.Context, req worker.PrepareRequest) (worker.Prepared, error) {
	included, err := r.included(ctx, req.Tree)
	if err != nil {
		return worker.Prepared{}, err
	}
	asked := wire.Preparing{PrepareRequest: req, Logs: map[string][]byte{}}
	asked.Tree, asked.Run, asked.Setup, asked.Handouts = treeAbroad(req.Tree, included), runAbroad(req.Run), setupAbroad(req.Setup), nil
	for _, handout := range req.Handouts {
		if handout.Log.ID != "" {
			if asked.Logs[handout.Log.ID], err = os.ReadFile(handout.Log.OutputPath()); errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return worker.Prepared{}, err
			}
			handout.Log = runAbroad(handout.Log)
		}
		asked.Handouts = append(asked.Handouts, handout)
	}
	outcome, err := invokeSupplied(ctx, r, included, wire.Prepare, asked, nil)
	if err == nil {
		err = r.collect(ctx, req.RescueRef, outcome.Refs, req.Commit)
	}
	return outcome.Result, err
}

func (r remote) Start(ctx context.Context, run worker.Run, launch worker.Launch) (err error) {
	if launch.Tree.Name == "" {
		return model.Errorf(model.InvalidInput, "a command in one of the host's folders cannot run on %s", r.ref.Name)
	}
	asked := wire.Starting{Run: runAbroad(run), Launch: launch, HasInputs: launch.Inputs != nil}
	asked.Launch.Tree, asked.Launch.Dir = treeAbroad(launch.Tree, included{}), ""
	if launch.Turn != nil {
		turn := *launch.Turn
		if filepath.IsAbs(turn.Home) {
			if turn.Home, _ = filepath.Rel(run.Dir, turn.Home); !filepath.IsLocal(turn.Home) {
				return model.Errorf(model.InvalidInput, "a conversation that is kept in %s cannot go on at %s", launch.Turn.Home, r.ref.Name)
			}
		}
		if turn.Agent, asked.Scripts, err = r.agentAbroad(turn.Agent); err != nil {
			return err
		}
		asked.Launch.Turn = &turn
	}
	_, err = invoke(ctx, r, wire.Start, asked, nil)
	return err
}

func (r remote) Wait(ctx context.Context, run worker.Run, progress func(model.Progress)) (worker.Ending, error) {
	asked := wire.Reading{Run: runAbroad(run)}
	if copied, err := os.Stat(run.OutputPath()); err == nil {
		asked.Offset = copied.Size()
	}
	ending, err := invoke(ctx, r, wire.Wait, asked, func(event wire.Event) error {
		if event.Progress != nil && progress != nil {
			progress(*event.Progress)
		}
		return r.copyOutput(run, event.Output)
	})
	if err != nil {
		return ending, err
	}
	return ending, r.excuse(run.CopyExit(ending.Exit), run.Dir)
}

func (r remote) copyOutput(run worker.Run, chunk worker.Chunk) error {
	if len(chunk.Text) == 0 || chunk.From > 2*shim.MaxOutputBytes {
		return nil
	}
	return r.excuse(run.CopyOutput(chunk), run.Dir)
}

// excuse says so if the host has failed for want of disk or the like.
func (r remote) excuse(err error, graphDir string) error {
	if err == nil {
		return nil
	}
	return cmp.Or(r.local.Excuse(err, graphDir, 0), err)
}

func (r remote) Stop(ctx context.Context, run worker.Run) error {
	_, err := invoke(ctx, r, wire.Stop, runAbroad(run), nil)
	return unlessForgotten(err)
}

func unlessForgotten(err error) error {
	if errors.Is(err, worker.ErrForgotten) {
		return nil
	}
	return err
}

func (r remote) Read(ctx context.Context, run worker.Run, offset int64, wait bool) (worker.Chunk, error) {
	return invoke(ctx, r, wire.Read, wire.Reading{Run: runAbroad(run), Offset: offset, Wait: wait}, nil)
}

// Explain reads the copy that Wait has made.
func (r remote) Explain(ctx context.Context, run worker.Run, commit string) (model.Failure, error) {
	return r.local.Explain(ctx, run, commit)
}

func (r remote) Answer(ctx context.Context, run worker.Run, askID string, allow bool) (*model.Ask, error) {
	answered, err := invoke(ctx, r, wire.Answer, wire.Answering{Run: runAbroad(run), AskID: askID, Allow: allow}, nil)
	return answered.Ask, err
}

func (r remote) Steer(ctx context.Context, run worker.Run, words []string) error {
	_, err := invoke(ctx, r, wire.Steer, wire.Steering{Run: runAbroad(run), Words: words}, nil)
	return err
}

func (r remote) Save(ctx context.Context, req worker.SaveRequest) (worker.Saved, error) {
	included, err := r.included(ctx, req.Tree)
	if err != nil {
		return worker.Saved{}, err
	}
	asked := req
	asked.Tree = treeAbroad(req.Tree, included)
	outcome, err := invokeSupplied(ctx, r, included, wire.Save, asked, nil)
	if err != nil {
		return worker.Saved{}, err
	}
	return r.adopt(ctx, req, outcome)
}

func (r remote) Check(ctx context.Context, req worker.CheckRequest, began func()) (worker.Checked, error) {
	included, err := r.included(ctx, req.Tree)
	if err != nil {
		return worker.Checked{}, err
	}
	asked := req
	asked.Tree, asked.Run, asked.Setup = treeAbroad(req.Tree, included), runAbroad(req.Run), setupAbroad(req.Setup)
	// The output comes from its start each time, since a check may be run again.
	var size int64
	outcome, err := invokeSupplied(ctx, r, included, wire.Check, asked, func(event wire.Event) error {
		if event.Began && began != nil {
			began()
		}
		size += int64(len(event.Output.Text))
		return r.copyOutput(req.Run, event.Output)
	})
	if err == nil {
		err = r.collect(ctx, req.RescueRef, outcome.Refs, req.Commit)
	}
	if err != nil {
		return worker.Checked{}, err
	}
	_ = os.Truncate(req.Run.OutputPath(), size) // it may have had none
	return outcome.Result, r.excuse(req.Run.CopyVerdict(outcome.Result), req.Run.Dir)
}

func (r remote) Diff(ctx context.Context, tree worker.Tree, from string) (string, error) {
	return invokeSupplied(ctx, r, included{}, wire.Diff, wire.Diffing{Tree: treeAbroad(tree, included{}), From: from}, nil)
}

func (r remote) Release(ctx context.Context, req worker.ReleaseRequest) (worker.Released, error) {
	if req.Graph != "" {
		req.Graph = filepath.Base(req.Graph)
	}
	outcome, err := invoke(ctx, r, wire.Release, req, nil)
	for i, why := range outcome.Result.Kept {
		outcome.Result.Kept[i] = "on " + r.ref.Name + ": " + why
	}
	if err != nil || req.DryRun || req.Graph == "" {
		return outcome.Result, unlessForgotten(err)
	}
	if err = r.collectLast(ctx, req.RescueRefs, outcome.Refs); err == nil && len(outcome.Result.Kept) == 0 {
		_, err = invoke(ctx, r, wire.Forget, wire.Forgetting{Graph: req.Graph, RescueRefs: req.RescueRefs, Refs: outcome.Refs}, nil)
	}
	return outcome.Result, err
}
