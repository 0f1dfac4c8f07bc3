package serve

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"rouse/internal/fleet/wire"
	"rouse/internal/sys"
	"rouse/internal/worker"
	"rouse/model"
)

func (c *request) start(ctx context.Context, asked wire.Starting) (bool, error) {
	run, launch := c.run(asked.Run), asked.Launch
	launch.Tree, launch.Env = c.tree(launch.Tree.Graph, launch.Tree), c.env(launch.Env)
	if asked.HasInputs && launch.Inputs == nil {
		launch.Inputs = []model.Handoff{}
	}
	defer c.sit(run)()
	if launch.Turn != nil {
		// Without the run's folder, which the preparation made, it may have been started before.
		if err := install(filepath.Join(run.Folder(), "scripts"), asked.Scripts, launch.Turn.Agent.Command); errors.Is(err, fs.ErrNotExist) {
			return false, worker.ErrForgotten
		} else if err != nil {
			return false, cmp.Or(c.machine.Excuse(err, c.graphs, 0), err)
		}
	}
	return true, c.machine.Start(ctx, run, launch)
}

func (c *request) wait(ctx context.Context, asked wire.Reading) (worker.Ending, error) {
	run := c.run(asked.Run)
	defer c.sit(run)()
	finish := c.stream(ctx, run, asked.Offset)
	ending, err := c.machine.Wait(ctx, run, func(progress model.Progress) { _ = c.exchange.Report(wire.Event{Progress: &progress}) })
	return ending, cmp.Or(finish(), err)
}

func (c *request) check(ctx context.Context, req worker.CheckRequest) (outcome wire.Outcome[worker.Checked], err error) {
	req.Tree, req.Run, req.Env = c.tree(req.Run.Dir, req.Tree), c.run(req.Run), c.env(req.Env)
	defer c.sit(req.Run)()
	ctx, done := c.supersede(ctx, req.Run)
	defer done()
	finish := c.stream(ctx, req.Run, 0)
	outcome.Result, err = c.machine.Check(ctx, req, func() { _ = c.exchange.Report(wire.Event{Began: true}) })
	if err = cmp.Or(finish(), err); err == nil {
		outcome.Refs, err = c.rescued(ctx, req.RescueRef)
	}
	if ctx.Err() != nil {
		err = worker.ErrUnreachable
	}
	return outcome, err
}

// supersede ends the call about a check that a dead host left, which this one would wait for.
func (m *mirror) supersede(ctx context.Context, check worker.Run) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancel(ctx)
	m.mu.Lock()
	defer m.mu.Unlock()
	if earlier := m.checking[check]; earlier != nil && ctx.Err() == nil {
		(*earlier)()
	}
	m.checking[check] = &cancel
	return ctx, func() {
		cancel()
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.checking[check] == &cancel {
			delete(m.checking, check)
		}
	}
}

// stream reports a run's output from an offset as it comes. finish reports the rest.
func (c *request) stream(ctx context.Context, run worker.Run, offset int64) (finish func() error) {
	// A run that keeps writing is read no more often than this, and one that ends sooner is never watched.
	const readEvery = 100 * time.Millisecond
	report := func(ctx context.Context, wait bool) (size int, err error) {
		chunk, err := c.machine.Read(ctx, run, offset, wait)
		if err != nil || len(chunk.Text) == 0 {
			return 0, err
		}
		offset += int64(len(chunk.Text))
		return len(chunk.Text), c.exchange.Report(wire.Event{Output: chunk})
	}
	watching, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		const flood = 64 << 10
		for size, err := 0, error(nil); err == nil; size, err = report(watching, true) {
			if size < flood {
				sys.Pause(watching, readEvery)
			}
			if watching.Err() != nil {
				return
			}
		}
	}()
	return func() error {
		stop()
		<-stopped
		for {
			if size, err := report(ctx, false); size == 0 || err != nil {
				return err
			}
		}
	}
}

func (c *request) stop(ctx context.Context, run worker.Run) (bool, error) {
	run = c.run(run)
	c.endPreparations(func(prepared worker.Run) bool { return prepared == run })
	return true, c.machine.Stop(ctx, run)
}

func (c *request) read(ctx context.Context, asked wire.Reading) (worker.Chunk, error) {
	return c.machine.Read(ctx, c.run(asked.Run), asked.Offset, asked.Wait)
}

func (c *request) answer(ctx context.Context, asked wire.Answering) (answered wire.Answered, err error) {
	answered.Ask, err = c.machine.Answer(ctx, c.run(asked.Run), asked.AskID, asked.Allow)
	return answered, err
}

func (c *request) steer(ctx context.Context, asked wire.Steering) (bool, error) {
	return true, c.machine.Steer(ctx, c.run(asked.Run), asked.Words)
}
