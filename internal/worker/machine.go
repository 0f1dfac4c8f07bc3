package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"

	"rouse/executor"
	"rouse/executor/shim"
	"rouse/harness/programs"
	"rouse/model"
)

// Machine is the [Worker] of this machine. All that a later Machine needs in
// order to take over is on disk.
type Machine struct {
	repo  *executor.Repo
	watch *executor.Watch
	// numbering is held while numbers are looked at, since a look locks each for a moment.
	numbering sync.Mutex
	// checkLine keeps the checks that wait in the order of their coming, and
	// checkEnded wakes the first of them.
	checkLine, checkEnded chan struct{}

	mu sync.Mutex
	// reserved has, by tree, the slot that its setup saw and its run is to get.
	reserved map[string]*number
	checking map[Run]*checking
	// flagged has, by graph, the run whose preparation tells of setup's edits.
	flagged map[string]Run
}

var _ Worker = (*Machine)(nil)

// NewMachine returns a worker whose trees belong to repo.
func NewMachine(repo *executor.Repo) *Machine {
	return &Machine{
		repo: repo, watch: executor.NewWatch(repo), checkLine: make(chan struct{}, 1), checkEnded: make(chan struct{}, 1),
		reserved: map[string]*number{}, checking: map[Run]*checking{}, flagged: map[string]Run{},
	}
}

// Start implements [Worker].
func (m *Machine) Start(ctx context.Context, run Run, launch Launch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if launch.Tree.Name == "" {
		return run.start(launch)
	}
	if state, err := run.runs().Observe(run.ID); err != nil || state != shim.NeverStarted {
		return err
	}
	if _, err := os.Stat(run.Folder()); errors.Is(err, fs.ErrNotExist) {
		return ErrForgotten // Prepare made it
	}
	launch.Dir = m.Path(launch.Tree)
	if launch.Inputs != nil {
		path, err := m.handInputs(ctx, run, launch)
		if err != nil {
			return err
		}
		launch.Env = append(slices.Clip(launch.Env), "ROUSE_INPUTS="+path)
	}
	slot := m.unreserve(launch.Dir)
	if slot == nil || slot.holder.Run != run {
		slot.release()
		var err error
		if slot, err = m.takeSlot(holder{Run: run}); err != nil {
			return err
		}
	}
	defer slot.release()
	launch.Env = withSlot(launch.Env, slot)
	return m.startWork(ctx, run, launch)
}

func withSlot(env []string, slot *number) []string {
	return append(slices.Clip(env), fmt.Sprint("ROUSE_SLOT=", slot.n))
}

// Wait implements [Worker].
func (m *Machine) Wait(ctx context.Context, run Run, progress func(model.Progress)) (Ending, error) {
	ending, err := run.wait(ctx, progress)
	if err != nil && !errors.Is(err, ErrNeverStarted) {
		return ending, err
	}
	var watchErr error
	ending.Flags, watchErr = m.watch.End(ctx, run.Folder())
	return ending, cmp.Or(err, watchErr)
}

// stopMark, in the folder of a check, keeps it from going on to its next stage.
const stopMark = "stopped"

// Stop implements [Worker]. A run that has not begun never will.
func (m *Machine) Stop(_ context.Context, run Run) error {
	if err := run.runs().Stop(run.ID); err != nil || run.state() != shim.NeverStarted {
		return err
	}
	// A check enlists and then looks for the mark, so it finds that or is found below.
	if err := os.WriteFile(run.file(stopMark), nil, 0o600); err != nil {
		return err
	}
	m.mu.Lock()
	if check := m.checking[run]; check != nil {
		check.halt()
	}
	m.mu.Unlock()
	m.unreserveAll(func(h holder) bool { return h.Run == run })
	if setup := run.setup(); setup.state() != shim.NeverStarted {
		return setup.runs().Stop(setup.ID)
	}
	return nil
}

// Discard ends a run and forgets it, so that its id can be used again.
func (m *Machine) Discard(ctx context.Context, run Run) error {
	if err := run.setup().discard(ctx); err != nil {
		return err
	}
	return run.discard(ctx)
}

// Answer implements [Worker].
func (m *Machine) Answer(_ context.Context, run Run, askID string, allow bool) (*model.Ask, error) {
	report, err := programs.ReadReport(run.Folder())
	if err != nil || report.Ask == nil || askID != "" && askID != report.Ask.ID || run.state() != shim.Alive {
		return nil, err
	}
	if err := programs.Answer(run.Folder(), report.Ask.ID, allow); model.CodeOf(err) == model.Refused {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return report.Ask, nil
}

// Steer implements [Worker].
func (m *Machine) Steer(_ context.Context, run Run, words []string) error {
	return programs.Steer(run.Folder(), words)
}
