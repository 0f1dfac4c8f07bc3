package worker_test

import (
	"context"
	"os/exec"
	"sync/atomic"
	"testing"
	"time"

	"rouse/internal/testkit/quick"

	"go.uber.org/goleak"

	"rouse/executor"
	"rouse/internal/worker"
	"rouse/internal/worker/workertest"
	"rouse/model"
)

func TestMain(m *testing.M) {
	workertest.PlayHelper()
	playVictim()
	goleak.VerifyTestMain(m)
}

func TestAMachineOnTheHostsRepository(t *testing.T) {
	workertest.Run(t, func(_ *testing.T, host *executor.Repo) worker.Worker { return worker.NewMachine(host) })
}

func TestAMachineWithARepositoryOfItsOwn(t *testing.T) {
	quick.SkipSlow(t)
	workertest.Run(t, func(t *testing.T, host *executor.Repo) worker.Worker {
		d := distant{t: t, host: host.Root, own: host.Root + "-worker"}
		d.git(d.host, "init", "-q", "--template=", d.own)
		repo, err := executor.Locate(d.own)
		if err != nil {
			t.Fatal(err)
		}
		d.Worker = worker.NewMachine(repo)
		return d
	})
}

func TestAMachineThatComesAndGoes(t *testing.T) {
	quick.SkipSlow(t)
	workertest.Run(t, func(_ *testing.T, host *executor.Repo) worker.Worker { return &flaky{Worker: worker.NewMachine(host)} })
}

// distant is a worker that shares nothing with the host but the commits that a call names.
type distant struct {
	worker.Worker
	t         *testing.T
	host, own string
}

func (d distant) git(dir string, args ...string) {
	if out, err := exec.Command("git", append([]string{"-C", dir, "-c", "maintenance.auto=false"}, args...)...).CombinedOutput(); err != nil {
		d.t.Errorf("git %v: %v\n%s", args, err, out)
	}
}

func (d distant) send(commits ...string) {
	for _, commit := range commits {
		if commit != "" {
			d.git(d.own, "fetch", "-q", "--no-write-fetch-head", d.host, commit)
		}
	}
}

// receive fetches what the worker has saved or rescued.
func (d distant) receive() {
	d.git(d.host, "fetch", "-q", d.own, "+refs/rouse/*:refs/rouse/*", "--no-write-fetch-head")
}

func (d distant) Prepare(ctx context.Context, req worker.PrepareRequest) (worker.Prepared, error) {
	d.send(req.Commit)
	for _, handout := range req.Handouts {
		d.send(handout.Commit)
	}
	defer d.receive()
	return d.Worker.Prepare(ctx, req)
}

func (d distant) Explain(ctx context.Context, run worker.Run, commit string) (model.Failure, error) {
	d.send(commit)
	return d.Worker.Explain(ctx, run, commit)
}

func (d distant) Save(ctx context.Context, req worker.SaveRequest) (worker.Saved, error) {
	d.send(req.Base)
	for _, side := range req.Take {
		d.send(side.Commit)
	}
	defer d.receive()
	return d.Worker.Save(ctx, req)
}

func (d distant) Check(ctx context.Context, req worker.CheckRequest, began func()) (worker.Checked, error) {
	if d.send(req.Commit); req.RescueRef != "" {
		defer d.receive()
	}
	return d.Worker.Check(ctx, req, began)
}

func (d distant) Diff(ctx context.Context, tree worker.Tree, from string) (string, error) {
	d.send(from)
	return d.Worker.Diff(ctx, tree, from)
}

func (d distant) Release(ctx context.Context, req worker.ReleaseRequest) (worker.Released, error) {
	defer d.receive()
	return d.Worker.Release(ctx, req)
}

// flaky is a worker behind a link that, in turn, loses a request, loses an answer and works.
type flaky struct {
	worker.Worker
	calls atomic.Int64
}

// across makes a call over the link. With a patience, the link may also go down while it lasts.
func across[T any](ctx context.Context, f *flaky, patience time.Duration, call func(context.Context) (T, error)) (none T, _ error) {
	switch turn := f.calls.Add(1); turn % 3 {
	case 0:
		return call(ctx)
	case 2:
		if patience > 0 {
			var cancel func()
			ctx, cancel = context.WithTimeout(ctx, patience*time.Duration(turn%7+1))
			defer cancel()
		}
		_, _ = call(ctx)
	}
	return none, worker.ErrUnreachable
}

const patience = 5 * time.Millisecond

func (f *flaky) Prepare(ctx context.Context, req worker.PrepareRequest) (worker.Prepared, error) {
	return across(ctx, f, 0, func(ctx context.Context) (worker.Prepared, error) { return f.Worker.Prepare(ctx, req) })
}

func (f *flaky) Start(ctx context.Context, run worker.Run, launch worker.Launch) error {
	_, err := across(ctx, f, 0, func(ctx context.Context) (bool, error) { return true, f.Worker.Start(ctx, run, launch) })
	return err
}

func (f *flaky) Wait(ctx context.Context, run worker.Run, progress func(model.Progress)) (worker.Ending, error) {
	return across(ctx, f, patience, func(ctx context.Context) (worker.Ending, error) { return f.Worker.Wait(ctx, run, progress) })
}

func (f *flaky) Stop(ctx context.Context, run worker.Run) error {
	_, err := across(ctx, f, 0, func(ctx context.Context) (bool, error) { return true, f.Worker.Stop(ctx, run) })
	return err
}

func (f *flaky) Read(ctx context.Context, run worker.Run, offset int64, wait bool) (worker.Chunk, error) {
	return across(ctx, f, patience, func(ctx context.Context) (worker.Chunk, error) { return f.Worker.Read(ctx, run, offset, wait) })
}

func (f *flaky) Save(ctx context.Context, req worker.SaveRequest) (worker.Saved, error) {
	return across(ctx, f, patience, func(ctx context.Context) (worker.Saved, error) { return f.Worker.Save(ctx, req) })
}

func (f *flaky) Check(ctx context.Context, req worker.CheckRequest, began func()) (worker.Checked, error) {
	return across(ctx, f, patience, func(ctx context.Context) (worker.Checked, error) { return f.Worker.Check(ctx, req, began) })
}
