package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"

	"rouse/executor"
	"rouse/executor/shim"
	"rouse/internal/sys/crashpoint"
)

// verdictFile, in the folder of a check, is how it ended. Once it is there, the
// check has no more use for its tree.
const verdictFile = "checked.json"

func (r Run) verdict() (checked Checked, judged bool) {
	content, err := os.ReadFile(r.file(verdictFile))
	return checked, err == nil && json.Unmarshal(content, &checked) == nil
}

// setup is the run that readies the tree of a check.
func (r Run) setup() Run { return Run{Dir: r.Dir, ID: r.ID + "-setup"} }

// A checking is one call of [Machine.Check]. Each stage looks on disk for what
// an earlier call did.
type checking struct {
	machine *Machine
	request CheckRequest
	// halted ends with the call, or when the check is stopped.
	halted context.Context
	halt   func()
	done   chan struct{}
}

// Check implements [Worker].
func (m *Machine) Check(ctx context.Context, req CheckRequest, began func()) (Checked, error) {
	c := &checking{machine: m, request: req, done: make(chan struct{})}
	c.halted, c.halt = context.WithCancel(ctx)
	defer c.halt()
	if err := c.enlist(ctx); err != nil {
		return Checked{}, err
	}
	defer c.leave()
	if began == nil {
		began = func() {}
	}
	if checked, judged := req.Run.verdict(); judged {
		began()
		return checked, nil
	}
	checked, err := c.run(ctx, began)
	if ctx.Err() != nil {
		return Checked{}, ctx.Err()
	} else if err != nil && c.halted.Err() != nil {
		checked, err = Checked{}, req.Run.setup().end(ctx)
	}
	if full := c.checkDisk(); full != nil && (err != nil || checked.Failure != nil) {
		return Checked{}, cmp.Or(m.Discard(ctx, req.Run), full)
	} else if err != nil {
		return Checked{}, cmp.Or(m.Excuse(err, req.Run.Dir, 0), err)
	}
	return checked, req.Run.writeJSON(verdictFile, checked)
}

func (c *checking) checkDisk() error {
	return c.machine.CheckDisk(c.request.Run.Dir, c.request.Settings.Worktrees.MinFreeBytes)
}

// enlist waits for any other call about the same check to return.
func (c *checking) enlist(ctx context.Context) error {
	for m := c.machine; ; {
		m.mu.Lock()
		other := m.checking[c.request.Run]
		if other == nil {
			m.checking[c.request.Run] = c
		}
		m.mu.Unlock()
		if other == nil {
			return nil
		}
		select {
		case <-other.done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *checking) leave() {
	c.machine.mu.Lock()
	defer c.machine.mu.Unlock()
	delete(c.machine.checking, c.request.Run)
	close(c.done)
}

func (c *checking) run(ctx context.Context, began func()) (Checked, error) {
	m, req := c.machine, c.request
	if req.Run.state() != shim.NeverStarted {
		began()
		return c.finish(ctx)
	}
	if _, err := os.Stat(req.Run.file(stopMark)); err == nil {
		c.halt()
		return Checked{}, c.halted.Err()
	}
	turn, err := m.awaitTurn(c.halted, req.Run, req.Settings.Checks)
	if err != nil {
		return Checked{}, err
	}
	defer m.endTurn(turn)
	began()
	if err := c.checkDisk(); err != nil {
		return Checked{}, err
	}
	slot, err := m.resumeSlot(turn.holder)
	if err != nil {
		return Checked{}, err
	}
	defer slot.release()
	tree := req.Tree
	if tree.Name == "" {
		tree.Name = strconv.Itoa(turn.n)
		if tree.Graph, err = m.checksDir(); err != nil {
			return Checked{}, err
		}
		if ready, err := c.setUp(ctx, m.tree(tree, req.Settings), slot); err != nil || !ready.Passed {
			return ready, err
		}
	}
	launch := req.launch(req.Script, m.Path(tree), slot)
	launch.Tree = tree
	if err := m.startCheck(ctx, req.Run, launch); err != nil {
		return Checked{}, err
	}
	crashpoint.At("check-started")
	return c.finish(ctx)
}

// setUp puts a check tree at the commit and sets it up. A setup that has begun
// did so in this tree, which nobody else has had since.
func (c *checking) setUp(ctx context.Context, tree executor.Tree, slot *number) (Checked, error) {
	repo, req, setup := c.machine.repo.From(c.request.Tree.Checkout), c.request, c.request.Run.setup()
	if setup.state() == shim.NeverStarted {
		placed, err := repo.Place(c.halted, tree, executor.Placement{Commit: req.Commit, Setup: req.script()})
		if err != nil {
			return Checked{}, fmt.Errorf("making the tree for the check: %w", err)
		}
		if !placed.NeedsSetup {
			return Checked{Passed: true}, nil
		}
		if err := c.machine.startSetup(setup, req.launch(req.Settings.Setup, tree.Path, slot)); err != nil {
			return Checked{}, err
		}
	}
	ready, err := c.judge(c.halted, setup)
	if err != nil {
		return Checked{}, err
	}
	if ready.Failure == nil {
		_, err = repo.NoteSetup(ctx, tree, req.script(), ready.Passed)
		return ready, err
	}
	ready.Failure.Headline = (&SetupError{*ready.Failure}).Error()
	if err := os.MkdirAll(req.Run.Folder(), 0o700); err != nil {
		return Checked{}, err
	}
	if err := os.Rename(setup.OutputPath(), req.Run.OutputPath()); !errors.Is(err, fs.ErrNotExist) {
		return ready, err
	}
	return ready, nil
}

// finish waits for the script, and clears an item's tree of what it left.
func (c *checking) finish(ctx context.Context) (Checked, error) {
	m, req := c.machine, c.request
	checked, err := c.judge(ctx, req.Run)
	if err != nil || req.Tree.Name == "" || req.Tree.Scratch {
		return checked, err
	}
	err = m.repo.From(req.Tree.Checkout).Revert(ctx, m.tree(req.Tree, req.Settings), req.Commit, req.RescueRef)
	if _, unsaved := errors.AsType[*executor.UnsavedError](err); unsaved {
		err = nil // the verdict stands, and the tree's next use says why it is kept
	}
	return checked, err
}

func (c *checking) judge(ctx context.Context, run Run) (Checked, error) {
	exit, err := run.runs().Wait(ctx, run.ID)
	if err != nil {
		return Checked{}, err
	}
	checked := Checked{Passed: exit.OK(), Took: exit.EndedAt.Std().Sub(exit.StartedAt.Std())}
	if checked.Passed || cutShort(exit) {
		return checked, nil
	}
	found, err := c.machine.Explain(ctx, run, c.request.Commit)
	checked.Failure = &found
	return checked, err
}
