package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"rouse/executor"
	"rouse/executor/shim"
	"rouse/model"
)

func (m *Machine) tree(t Tree, settings model.Settings) executor.Tree {
	return executor.Tree{Path: m.Path(t), Branch: t.Branch, Settings: settings.Worktrees, Attic: attic(t.Graph)}
}

// setup is named after the tree, so that whoever gets the tree next can end it.
func (t Tree) setup() Run { return Run{Dir: t.Graph, ID: "setup-" + t.Name} }

func (s Setup) script() executor.Setup {
	return executor.Setup{Script: s.Settings.Setup, Inputs: s.Settings.SetupInputs}
}

func (s Setup) launch(script, dir string, slot *number) Launch {
	return Launch{Script: script, Dir: dir, Env: withSlot(s.Env, slot), Timeout: s.Settings.CheckTimeout, Joined: true}
}

// Prepare implements [Worker].
func (m *Machine) Prepare(ctx context.Context, req PrepareRequest) (Prepared, error) {
	prepared := Prepared{Where: m.Path(req.Tree)}
	var err error
	if req.Scratch {
		err = os.MkdirAll(prepared.Where, 0o700)
	} else {
		prepared.Flags, err = m.prepare(ctx, req)
	}
	if err == nil && req.Run.ID != "" {
		err = os.MkdirAll(req.Run.Folder(), 0o700)
	}
	if err != nil {
		return Prepared{}, cmp.Or(ctx.Err(), m.Excuse(err, req.Graph, req.Settings.Worktrees.MinFreeBytes), err)
	}
	return prepared, nil
}

func (m *Machine) prepare(ctx context.Context, req PrepareRequest) (flags []string, err error) {
	tree := m.tree(req.Tree, req.Settings)
	m.unreserve(tree.Path).release()
	if err := req.Tree.setup().discard(ctx); err != nil {
		return nil, err
	}
	placed, err := m.repo.From(req.Checkout).Place(ctx, tree, executor.Placement{Commit: req.Commit, Continue: req.Continue, RescueRef: req.RescueRef, Setup: req.script()})
	if _, unsaved := errors.AsType[*executor.UnsavedError](err); unsaved {
		return nil, &KeptError{Why: err.Error()}
	} else if err != nil {
		return nil, fmt.Errorf("making its worktree: %w", err)
	}
	if placed.NeedsSetup {
		edited, err := m.setUp(ctx, req)
		if err != nil {
			return nil, err
		}
		if len(edited) > 0 && m.firstToFlag(req.Graph, req.Run) {
			placed.Flags = append(placed.Flags, "setup changes "+model.List(edited)+", which rouse leaves out of each item's work; commit that change, or list the files in .gitignore")
		}
	}
	if len(req.Handouts) == 0 {
		return placed.Flags, nil
	}
	handouts := make([]executor.Handout, len(req.Handouts))
	for i, handout := range req.Handouts {
		if handouts[i] = (executor.Handout{Name: handout.Name, Text: handout.Text, Commit: handout.Commit, Path: handout.Path}); handout.Log.ID != "" {
			handouts[i].Source = handout.Log.OutputPath()
		}
	}
	return placed.Flags, m.repo.Hand(ctx, tree, handouts)
}

func (m *Machine) firstToFlag(graph string, run Run) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, flagged := m.flagged[graph]; !flagged {
		m.flagged[graph] = run
	}
	return m.flagged[graph] == run
}

// setUp runs the setup of an item's tree, and returns the files that it changed.
func (m *Machine) setUp(ctx context.Context, req PrepareRequest) (edited []string, err error) {
	tree, run := m.tree(req.Tree, req.Settings), req.setup()
	slot, err := m.takeSlot(holder{Run: req.Run, Setup: run})
	if err != nil {
		return nil, err
	}
	exit, runErr := m.runSetup(ctx, run, req.launch(req.Settings.Setup, tree.Path, slot))
	edited, err = m.repo.From(req.Checkout).NoteSetup(context.WithoutCancel(ctx), tree, req.script(), exit.OK())
	if runErr == nil && !exit.OK() {
		var found model.Failure
		if found, runErr = m.Explain(ctx, run, req.Commit); runErr == nil {
			runErr = &SetupError{found}
		}
	}
	if err = cmp.Or(runErr, err); err != nil || req.Run.ID == "" {
		slot.release()
	} else {
		m.reserve(tree.Path, slot)
	}
	return edited, err
}

// TrySetup runs setup in a tree that the host has made itself. It is no error if that fails.
func (m *Machine) TrySetup(ctx context.Context, tree Tree, setup Setup) error {
	if setup.Settings.Setup == "" {
		return nil
	}
	slot, err := m.takeSlot(holder{Setup: tree.setup()})
	if err != nil {
		return err
	}
	defer slot.release()
	_, err = m.runSetup(ctx, tree.setup(), setup.launch(setup.Settings.Setup, m.Path(tree), slot))
	return err
}

// runSetup repeats a setup that is cut short. If ctx ends, so does the setup.
func (m *Machine) runSetup(ctx context.Context, run Run, launch Launch) (shim.Exit, error) {
	const repeats = 3
	for range 1 + repeats {
		if err := run.discard(ctx); err != nil {
			return shim.Exit{}, err
		}
		if err := m.startSetup(run, launch); err != nil {
			return shim.Exit{}, err
		}
		exit, err := run.runs().Wait(ctx, run.ID)
		if err != nil {
			return exit, cmp.Or(run.end(context.WithoutCancel(ctx)), err)
		}
		if !cutShort(exit) {
			return exit, nil
		}
	}
	return shim.Exit{}, &SetupError{model.Failure{Headline: fmt.Sprintf("it was cut short %d times in a row", 1+repeats)}}
}

func cutShort(exit shim.Exit) bool { return exit.Cause == shim.Lost || exit.Cause == shim.Stopped }
