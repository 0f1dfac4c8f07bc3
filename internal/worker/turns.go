package worker

import (
	"context"
	"path/filepath"
	"sync"

	"rouse/executor/shim"
	"rouse/harness/tail"
)

// turns numbers the checks of the repository that run now. A check that needs a
// tree gets the one with its number.
func (m *Machine) turns() (numbers, error) {
	dir, err := m.checksDir()
	return numbers(filepath.Join(dir, turnsFolder)), err
}

// awaitTurn returns once fewer than limit other checks run.
func (m *Machine) awaitTurn(ctx context.Context, run Run, limit int) (*number, error) {
	// A check whose setup still runs has its turn already.
	if turn, _, err := m.tryTurn(ctx, run, 0); turn != nil || err != nil {
		return turn, err
	}
	select {
	case m.checkLine <- struct{}{}:
		defer func() { <-m.checkLine }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for ctx.Err() == nil {
		turn, u, err := m.tryTurn(ctx, run, max(limit, 1))
		if turn != nil || err != nil {
			return turn, err
		}
		m.awaitCheckEnd(ctx, u.unattended)
	}
	return nil, ctx.Err()
}

// tryTurn returns no number if the check has to wait.
func (m *Machine) tryTurn(ctx context.Context, run Run, limit int) (*number, usage, error) {
	turns, err := m.turns()
	if err != nil {
		return nil, usage{}, err
	}
	m.numbering.Lock()
	defer m.numbering.Unlock()
	u, err := turns.survey(run)
	if err != nil || u.own != nil && (len(u.used) < limit || run.setup().state() == shim.Alive) {
		return u.own, u, err
	}
	if u.own.release(); len(u.used) >= limit {
		return nil, u, nil
	}
	// A setup in another tree must be gone before the new one is on record.
	if err := run.setup().discard(ctx); err != nil {
		return nil, u, err
	}
	turn, err := turns.take(holder{Run: run, Setup: run.setup()}, u.used...)
	return turn, u, err
}

// awaitCheckEnd returns when a turn is given up, or one of the runs that no call attends has ended.
func (m *Machine) awaitCheckEnd(ctx context.Context, unattended []Run) {
	var watchers sync.WaitGroup
	defer watchers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for _, run := range unattended {
		watchers.Go(func() {
			if _, err := run.runs().Wait(ctx, run.ID); err == nil {
				cancel()
			}
		})
	}
	select {
	case <-m.checkEnded:
	case <-ctx.Done():
	}
}

func (m *Machine) endTurn(turn *number) {
	turn.release()
	tail.Signal(m.checkEnded)
}
