package shim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"rouse/model"
)

const (
	recordFile = "shim.json"
	stopFile   = "shim.stop"
	outputFile = "output"

	// stopSignal is not SIGTERM, which means that the machine is going down.
	stopSignal = syscall.SIGUSR1
)

// ErrNeverStarted means that no shim has committed to the run, so it may still be started.
var ErrNeverStarted = errors.New("the run never started")

// State is what has become of a run.
type State string

// The states of a run.
const (
	NeverStarted State = "never started"
	Alive        State = "alive"
	Ended        State = "ended"
	Died         State = "died" // Wait gives Lost
)

// Runs keeps one folder for each run under Dir, which is made if missing.
type Runs struct{ Dir string }

// Path returns the run's private folder. The caller may make it, and put files
// of its own there, before Start.
func (r Runs) Path(id string) string { return filepath.Join(r.Dir, cmp.Or(model.Slug(id), "-")) }

// OutputPath returns the file to which the run's standard output and error are
// appended as they arrive.
func (r Runs) OutputPath(id string) string { return filepath.Join(r.Path(id), outputFile) }

// Observe reports the run's state and changes nothing.
func (r Runs) Observe(id string) (State, error) {
	seen, err := inspect(r.Path(id))
	return seen.state, err
}

// Wait returns the outcome of a run that any process started, once none of its
// processes is left. Cancelling ctx leaves the run alone.
func (r Runs) Wait(ctx context.Context, id string) (Exit, error) {
	dir := r.Path(id)
	for {
		seen, err := inspect(dir)
		switch {
		case err != nil:
			return Exit{}, err
		case seen.Exit != nil:
			return *seen.Exit, nil
		case seen.state == NeverStarted:
			return Exit{}, ErrNeverStarted
		case seen.state == Died:
			return settleLost(ctx, dir, seen.Mark)
		}
		if err := awaitExit(ctx, seen.shim, func() bool { return isShim(dir, seen.shim) }); err != nil {
			return Exit{}, fmt.Errorf("wait for run %s: %w", id, err)
		}
	}
}

// Stop asks for the run's whole process tree to end, and does not wait. A run
// that has not started yet never will: a later Start ends it as Stopped.
func (r Runs) Stop(id string) error {
	dir := r.Path(id)
	// A shim locks and then looks for this file, so it finds the file or is found below.
	noteErr := os.MkdirAll(dir, 0o700)
	if noteErr == nil {
		noteErr = os.WriteFile(filepath.Join(dir, stopFile), nil, 0o600)
	}
	seen, err := inspect(dir)
	switch seen.state {
	case NeverStarted:
		return noteErr
	case Alive:
		return signalIf(seen.shim, func() bool { return isShim(dir, seen.shim) }, stopSignal)
	case Died:
		return seen.Mark.Family.kill()
	default:
		return err
	}
}

// settleLost ends what a dead shim left running and pieces an outcome together.
func settleLost(ctx context.Context, dir string, m mark) (Exit, error) {
	survivors, err := m.Family.end(ctx)
	if err != nil {
		return Exit{}, err
	}
	return Exit{
		Cause:     Lost,
		Code:      noCode,
		Tail:      readTail(filepath.Join(dir, outputFile)),
		StartedAt: m.StartedAt,
		EndedAt:   max(m.StartedAt, changedAt(dir, outputFile), changedAt(dir, m.Heartbeat)),
		Survivors: survivors,
	}, nil
}

// changedAt returns when a file of the run was last written, or zero if there is none.
func changedAt(dir, name string) model.Time {
	info, err := os.Stat(filepath.Join(dir, name))
	if err != nil || name == "" {
		return 0
	}
	return model.At(info.ModTime())
}
