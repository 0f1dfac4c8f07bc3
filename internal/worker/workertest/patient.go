package workertest

import (
	"context"
	"errors"

	"rouse/internal/worker"
	"rouse/model"
)

// patient repeats a call until the worker is reached.
type patient struct{ worker worker.Worker }

func repeat[T any](ctx context.Context, call func() (T, error)) (T, error) {
	for {
		if value, err := call(); !errors.Is(err, worker.ErrUnreachable) {
			return value, err
		} else if ctx.Err() != nil {
			return value, ctx.Err()
		}
	}
}

func (p patient) Prepare(ctx context.Context, req worker.PrepareRequest) (worker.Prepared, error) {
	return repeat(ctx, func() (worker.Prepared, error) { return p.worker.Prepare(ctx, req) })
}

func (p patient) Start(ctx context.Context, run worker.Run, launch worker.Launch) error {
	_, err := repeat(ctx, func() (struct{}, error) { return struct{}{}, p.worker.Start(ctx, run, launch) })
	return err
}

func (p patient) Wait(ctx context.Context, run worker.Run, progress func(model.Progress)) (worker.Ending, error) {
	return repeat(ctx, func() (worker.Ending, error) { return p.worker.Wait(ctx, run, progress) })
}

func (p patient) Stop(ctx context.Context, run worker.Run) error {
	_, err := repeat(ctx, func() (struct{}, error) { return struct{}{}, p.worker.Stop(ctx, run) })
	return err
}

func (p patient) Read(ctx context.Context, run worker.Run, offset int64, wait bool) (worker.Chunk, error) {
	return repeat(ctx, func() (worker.Chunk, error) { return p.worker.Read(ctx, run, offset, wait) })
}

func (p patient) Explain(ctx context.Context, run worker.Run, commit string) (model.Failure, error) {
	return repeat(ctx, func() (model.Failure, error) { return p.worker.Explain(ctx, run, commit) })
}

func (p patient) Answer(ctx context.Context, run worker.Run, askID string, allow bool) (*model.Ask, error) {
	return repeat(ctx, func() (*model.Ask, error) { return p.worker.Answer(ctx, run, askID, allow) })
}

func (p patient) Save(ctx context.Context, req worker.SaveRequest) (worker.Saved, error) {
	return repeat(ctx, func() (worker.Saved, error) { return p.worker.Save(ctx, req) })
}

func (p patient) Check(ctx context.Context, req worker.CheckRequest, began func()) (worker.Checked, error) {
	return repeat(ctx, func() (worker.Checked, error) { return p.worker.Check(ctx, req, began) })
}

func (p patient) Diff(ctx context.Context, tree worker.Tree, from string) (string, error) {
	return repeat(ctx, func() (string, error) { return p.worker.Diff(ctx, tree, from) })
}

func (p patient) Release(ctx context.Context, req worker.ReleaseRequest) (worker.Released, error) {
	return repeat(ctx, func() (worker.Released, error) { return p.worker.Release(ctx, req) })
}

func (p patient) Steer(ctx context.Context, run worker.Run, words []string) error {
	_, err := repeat(ctx, func() (struct{}, error) { return struct{}{}, p.worker.Steer(ctx, run, words) })
	return err
}
