package host

import (
	"time"

	"rouse/model"
)

// lookAtDisk says whether the disk is nearly full, if any work waits to start.
// It is asked outside the store's lock, since a network disk can take long.
func (d *driver) lookAtDisk() (low, err error) {
	var header model.Header
	var matters bool
	err = d.host.store.View(d.graphID, func(g *model.Graph) error {
		header = g.Header()
		matters = g.HasReady() || header.Pause.Cause == model.ForDisk
		return nil
	})
	if err != nil || !matters {
		return nil, err
	}
	return d.host.machine.CheckDisk(header.Dir, header.Settings.Worktrees.MinFreeBytes), nil
}

// watchDisk pauses the graph while the disk is nearly full, and returns when
// to look again.
func (d *driver) watchDisk(g *model.Graph, low error) model.Time {
	header := g.Header()
	paused := header.Pause.Cause == model.ForDisk
	if !paused && (header.Pause.Cause != "" || !g.HasReady()) || g.Closed() {
		return 0
	}
	if low != nil {
		_ = g.Pause(model.Pause{Cause: model.ForDisk, Reason: model.Reason{Code: model.LowDisk, Text: low.Error()}}) // it is open
		return d.host.clock.Now().Add(retryAfter)
	}
	if paused {
		_ = g.Resume() // only a closed or overspent graph refuses
	}
	return 0
}

// meter counts the time that a graph has a live run against its budget.
type meter struct {
	running bool
	// readAt is the clock's Awake at the last look, and owed the time not yet stored.
	readAt, owed time.Duration
}

// charge returns how long until the next charge is due, if the graph has time
// left to spend. Time is stored in steps, since each write brings on a pass; a
// crash loses at most one.
func (m *meter) charge(g *model.Graph, awake time.Duration) time.Duration {
	budget := g.Header().Settings.Budget.Time
	if m.running && budget > 0 {
		m.owed += awake - m.readAt
	}
	m.readAt = awake
	due := func() time.Duration { return min(budget-g.Header().Worked, max(time.Second, budget/1000)) - m.owed }
	if m.owed > 0 && (due() <= 0 || len(g.LiveClaims()) == 0) {
		g.SpendTime(m.owed)
		m.owed = 0
	}
	if due() <= 0 {
		return 0
	}
	return due() + time.Millisecond
}
