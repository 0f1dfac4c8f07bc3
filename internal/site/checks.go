package site

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"sync"

	"rouse/executor"
	"rouse/executor/shim"
	"rouse/internal/worker"
	"rouse/model"
)

// Chore is a script that rouse runs for itself, such as setup or a check.
// Unlike work it is safe to repeat, so one cut short is simply run again.
type Chore struct {
	// Name tells it from the graph's other chores that may run at the same time.
	Name, Script, Dir string
	Env               []string
}

// Clear ends a chore that an earlier host left running.
func (s *Site) Clear(ctx context.Context, header model.Header, name string) error {
	return s.Engine.Discard(ctx, worker.Run{Dir: header.Dir, ID: name})
}

// Do runs a chore to its end. If ctx ends, so does the chore.
func (s *Site) Do(ctx context.Context, header model.Header, chore Chore) (executor.Checked, error) {
	if chore.Script == "" {
		return executor.Checked{Passed: true}, nil
	}
	if err := cmp.Or(s.Clear(ctx, header, chore.Name), s.CheckDisk(header)); err != nil {
		return executor.Checked{}, err
	}
	launch := worker.Launch{Script: chore.Script, Dir: chore.Dir, Env: chore.Env, Timeout: header.Settings.CheckTimeout}
	ending, err := worker.Finish(context.WithoutCancel(ctx), ctx, s.Engine, worker.Run{Dir: header.Dir, ID: chore.Name}, launch, nil)
	switch {
	case ctx.Err() != nil:
		return executor.Checked{}, ctx.Err()
	case err != nil:
		return executor.Checked{}, err
	case ending.Cause == shim.Lost || ending.Cause == shim.Stopped: // a stop meant for the chore before can arrive late
		return s.Do(ctx, header, chore)
	case ending.OK():
		return executor.Checked{Passed: true, Output: ending.Tail}, nil
	case ending.Cause != shim.Exited || ending.Tail == "":
		ending.Tail += "\n" + ending.String()
	}
	return executor.Checked{Output: ending.Tail}, s.CheckDisk(header)
}

// Check runs a check when the cap on checks allows. Waiting does not count
// against its time limit.
func (s *Site) Check(ctx context.Context, header model.Header, chore Chore) (executor.Checked, error) {
	if err := s.checks.acquire(ctx, header.Settings.Checks); err != nil {
		return executor.Checked{}, err
	}
	defer s.checks.release()
	return s.Do(ctx, header, chore)
}

// Checker returns the graph's check, or nil if it has none. It runs on a commit
// in a tree of its own, so its callers take turns.
func (s *Site) Checker(header model.Header, env []string) executor.Check {
	if header.Settings.Check == "" {
		return nil
	}
	const name = CheckTree
	tree := SpareTree(header, name)
	return func(ctx context.Context, commit string) (executor.Checked, error) {
		if err := s.Clear(ctx, header, name); err != nil {
			return executor.Checked{}, err
		}
		if _, err := s.Repo.Fresh(ctx, tree, []string{commit}); err != nil {
			return executor.Checked{}, fmt.Errorf("making the tree for the check: %w", err)
		}
		setup, err := s.Do(ctx, header, Chore{name, header.Settings.Setup, tree.Path, env})
		if err != nil || !setup.Passed {
			return executor.Checked{Output: setup.Output + "\nsetup failed: " + model.LastLine(setup.Output)}, err
		}
		return s.Check(ctx, header, Chore{name, header.Settings.Check, tree.Path, env})
	}
}

// CheckTree names the spare tree in which the graph's check runs, and its chore.
const CheckTree = "check"

// SpareTree is a graph's tree that belongs to no operator, and never holds work.
func SpareTree(header model.Header, name string) executor.Tree {
	return executor.Tree{Path: filepath.Join(header.Dir, name), Settings: header.Settings.Worktrees}
}

// limiter caps the checks of all graphs together, each by its own setting.
type limiter struct {
	mu      sync.Mutex
	running int
	freed   Signal
}

func (l *limiter) acquire(ctx context.Context, limit int) error {
	for {
		freed := l.freed.Next()
		l.mu.Lock()
		admitted := l.running < max(limit, 1)
		if admitted {
			l.running++
		}
		l.mu.Unlock()
		if admitted {
			return nil
		}
		if err := Await(ctx, freed); err != nil {
			return err
		}
	}
}

func (l *limiter) release() {
	l.mu.Lock()
	l.running--
	l.mu.Unlock()
	l.freed.Raise()
}
