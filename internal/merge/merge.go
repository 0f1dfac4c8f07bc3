// Package merge does with git what the merge queue has decided, builds the
// stack anew for a finish, a drop or a sync, and lands it.
//
// The branch always moves before the store is told. A stack is built to the
// same commits each time, so after a crash in between the move is found done.
package merge

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"rouse/boltstore"
	"rouse/executor"
	"rouse/harness/tail"
	"rouse/internal/environ"
	"rouse/internal/sys"
	"rouse/internal/sys/crashpoint"
	"rouse/internal/worker"
	"rouse/model"
)

// Config is what a [Merger] works with.
type Config struct {
	Store   *boltstore.Store
	Repo    *executor.Repo
	Machine *worker.Machine
	Envs    *environ.Envs
	// Changed is raised at each commit of the store.
	Changed *sys.Signal
	GraphID string
}

// Merger is the only writer of one graph's result branch.
type Merger struct {
	Config
	// turn is held by whoever is working on the branch.
	turn chan struct{}
}

// New makes a graph's merger.
func New(config Config) *Merger { return &Merger{Config: config, turn: make(chan struct{}, 1)} }

// WithBranch runs work when no one else is at the branch.
func (m *Merger) WithBranch(ctx context.Context, work func(model.Header) error) error {
	select {
	case m.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-m.turn }()
	header, err := m.Store.Header(m.GraphID)
	if err = cmp.Or(err, m.Repo.CheckPresent()); err != nil {
		return err
	}
	return work(header)
}

// Advance does the queue's next step. If the branch is checked out somewhere,
// it waits until that changes.
func (m *Merger) Advance(ctx context.Context) error {
	advance := func(header model.Header) error {
		err := m.step(ctx, header)
		if _, checkedOut := errors.AsType[*executor.CheckedOutError](err); err == nil || checkedOut {
			return err
		}
		return cmp.Or(m.Machine.Excuse(err, header.Dir, header.Settings.Worktrees.MinFreeBytes), err)
	}
	err := m.WithBranch(ctx, advance)
	// The person hears only of a fault that lasts, not of one git that was killed.
	for tries := 1; err != nil && ctx.Err() == nil && tries < 3; tries++ {
		err = m.WithBranch(ctx, advance)
	}
	if err == nil || ctx.Err() != nil {
		return nil
	}
	hold := (*model.Graph).HoldUpMerges
	if _, passes := errors.AsType[worker.PassingError](err); passes {
		hold = (*model.Graph).DelayMerges
	}
	holdErr := m.Store.Change(m.GraphID, func(g *model.Graph) { hold(g, model.OneLine(err.Error(), 500)) })
	checkedOut, isCheckedOut := errors.AsType[*executor.CheckedOutError](err)
	if !isCheckedOut || holdErr != nil {
		return cmp.Or(holdErr, err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for headMoved := tail.Changes(ctx, checkedOut.HeadFile); m.Repo.Holds(ctx, checkedOut); {
		if sys.Await(ctx, headMoved) != nil {
			break
		}
	}
	return m.Store.Change(m.GraphID, func(g *model.Graph) { g.HoldUpMerges("") })
}

func (m *Merger) step(ctx context.Context, header model.Header) error {
	var step model.MergeStep
	var wanted bool
	if err := m.Store.View(m.GraphID, func(g *model.Graph) error { step, wanted = g.NextMerge(); return nil }); err != nil || !wanted {
		return err
	}
	done := func(change func(*model.Graph)) error {
		return m.Store.Change(m.GraphID, func(g *model.Graph) { change(g); g.HoldUpMerges("") })
	}
	if step.MoveTo == "" {
		built, err := m.Repo.From(header.Checkout).Stack(ctx, step.Onto, step.Layers)
		if err == nil && built.Conflict != nil {
			err = m.Repo.Pin(ctx, model.ConflictRef(m.GraphID, built.Conflict.Below), built.Conflict.Below)
		}
		if err != nil {
			return err
		}
		crashpoint.At("stacked")
		return done(func(g *model.Graph) { g.Built(step, built) })
	}
	tip, edits, err := m.edits(ctx, header)
	if err != nil {
		return err
	}
	if edits.Commit != "" {
		return done(func(g *model.Graph) { g.TakeEdits(edits) })
	}
	if err := m.Repo.Move(ctx, header.Result.Branch, tip, step.MoveTo); err != nil {
		if step.Accepts != 0 {
			m.rebuild(ctx, header, step.Accepts)
		}
		return err
	}
	crashpoint.At("result-moved")
	defer crashpoint.At("merged")
	return done(func(g *model.Graph) { g.Moved(step) })
}

// rebuild makes the commit of a check again for the next try, in case git gc has pruned it.
func (m *Merger) rebuild(ctx context.Context, header model.Header, seq int) {
	var onto string
	var layers []model.Layer
	if m.Store.View(m.GraphID, func(g *model.Graph) error { onto, layers = g.PartsOf(seq); return nil }) == nil {
		_, _ = m.Repo.From(header.Checkout).Stack(ctx, onto, layers) // that try tells
	}
}

// edits returns where git's result branch is, and what the person has done to it.
func (m *Merger) edits(ctx context.Context, header model.Header) (tip string, edits model.Edits, err error) {
	since := cmp.Or(header.Branch, header.Result.Commit)
	found, err := m.Repo.EditsOn(ctx, header.Result.Branch, since)
	if err != nil || found.Tip == "" {
		return "", edits, err
	}
	ours, err := boltstore.Read(m.Store, m.GraphID, func(g *model.Graph) (bool, error) { return g.Made(found.Tip), nil })
	if ours || err != nil {
		return found.Tip, edits, err
	}
	edits = model.Edits{Patch: model.Patch{Base: since, Commit: found.Tip}, Files: found.Files, At: model.At(time.Now())}
	messages, err := m.Repo.Messages(ctx, edits.Patch, time.Unix(0, 0))
	edits.Message = cmp.Or(strings.Join(messages, "\n\n"), "Edit the result by hand")
	return found.Tip, edits, err
}

// EditsToLand returns the patch of what the person has done to a finished graph's branch.
func (m *Merger) EditsToLand(ctx context.Context) (patch string, err error) {
	if graph, err := m.Store.Overview(m.GraphID); err != nil || graph.Status != model.GraphFinished {
		return "", err
	}
	err = m.WithBranch(ctx, func(header model.Header) error {
		_, edits, err := m.edits(ctx, header)
		if err == nil && len(edits.Files) > 0 {
			patch, err = m.Repo.Diff(ctx, edits.Base, edits.Commit)
		}
		return err
	})
	return patch, err
}
