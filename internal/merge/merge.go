// Package merge keeps a graph's result branch: it merges and checks results
// as they come, and rebuilds the branch for a finish or a drop, then lands it.
//
// The branch always moves before the store is told. After a crash in between,
// the work is found on the branch and recorded then.
package merge

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"rouse/executor"
	"rouse/harness/tail"
	"rouse/internal/site"
	"rouse/internal/sys/crashpoint"
	"rouse/model"
)

// Merger is the only writer of one graph's result branch.
type Merger struct {
	*site.Site
	graphID string
	// turn is held by whoever is working on the branch.
	turn chan struct{}
	// greenStart is the last start of an item that was seen to pass the check.
	greenStart string

	mu sync.Mutex
	// batch is being merged under settings, until abandon is called.
	batch    []model.Piece
	settings model.Settings
	abandon  context.CancelFunc
}

// NewMerger makes a graph's merger.
func NewMerger(s *site.Site, graphID string) *Merger {
	return &Merger{Site: s, graphID: graphID, turn: make(chan struct{}, 1)}
}

// WithBranch runs work when no one else is at the branch.
func (m *Merger) WithBranch(ctx context.Context, work func(model.Header) error) error {
	select {
	case m.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-m.turn }()
	header, err := m.Header(m.graphID)
	if err = cmp.Or(err, m.Repo.CheckPresent()); err != nil {
		return err
	}
	return work(header)
}

// Open makes the branch at the base, so that it is there to look at from the start.
func (m *Merger) Open(ctx context.Context) error {
	return m.WithBranch(ctx, func(header model.Header) error {
		if header.Result.Commit != header.Base {
			return nil
		}
		return m.Repo.Move(ctx, header.Result.Branch, "", header.Base)
	})
}

// Advance merges the results that wait, and finishes a plan that is all done.
// If the branch is checked out somewhere, it waits until that changes.
func (m *Merger) Advance(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	advance := func(header model.Header) error {
		if err := m.advance(ctx, cancel, header); err != nil {
			return cmp.Or(m.CheckDisk(header), err)
		}
		return nil
	}
	err := m.WithBranch(ctx, advance)
	// The person hears only of a fault that lasts, not of one git that was killed.
	for tries := 1; err != nil && ctx.Err() == nil && tries < 3; tries++ {
		err = m.WithBranch(ctx, advance)
	}
	checkedOut, isCheckedOut := errors.AsType[*executor.CheckedOutError](err)
	switch {
	case err == nil || ctx.Err() != nil:
	case isCheckedOut:
		if err := m.holdUp(checkedOut.Error()); err != nil {
			return err
		}
		for headMoved := tail.Changes(ctx, checkedOut.HeadFile); m.Repo.Holds(ctx, checkedOut); {
			if site.Await(ctx, headMoved) != nil {
				break
			}
		}
	default:
		return errors.Join(err, m.holdUp("merging failed, and will be tried again: "+model.OneLine(err.Error(), 500)))
	}
	return m.holdUp("")
}

func (m *Merger) holdUp(why string) error {
	return m.Change(m.graphID, func(g *model.Graph) { g.HoldUpMerges(why) })
}

func (m *Merger) advance(ctx context.Context, abandon context.CancelFunc, header model.Header) error {
	var allDone bool
	var pieces []executor.Piece
	// The batch is noted under the store's lock, so that Reconsider misses no change.
	err := m.Store.View(m.graphID, func(g *model.Graph) error {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.batch, m.settings, m.abandon = g.ToMerge(), header.Settings, abandon
		allDone, pieces = g.FinishesByItself(), gitPieces(m.batch)
		return nil
	})
	switch {
	case err != nil:
		return err
	case allDone:
		return m.finishByItself(ctx, header)
	case len(pieces) == 0:
		return nil
	}
	check := m.Checker(header, m.Env(header))
	err = m.Repo.Integrate(ctx, header.Result.Branch, header.Result.Commit, tested(header), pieces, check, func(verdict executor.Verdict) error {
		crashpoint.At("merged")
		if verdict.Failed {
			if err := m.excuse(ctx, check, verdict.Rejected); err != nil {
				return err
			}
		}
		return m.record(header, verdict)
	})
	if errors.Is(err, errTooEarly) {
		return nil
	}
	return err
}

var errTooEarly = errors.New("the results are to be checked together with those still to come")

// excuse returns errTooEarly if an item that failed the check started from a
// commit that fails it too, and on which others are still building.
func (m *Merger) excuse(ctx context.Context, check executor.Check, workID string) error {
	var piece model.Piece
	steps, err := site.Read(m.Store, m.graphID, func(g *model.Graph) ([]string, error) {
		m.mu.Lock()
		defer m.mu.Unlock()
		piece = m.batch[slices.IndexFunc(m.batch, func(p model.Piece) bool { return p.WorkID == workID })]
		return g.SharedSteps(piece.RecordID, m.batch), nil
	})
	if len(steps) == 0 || piece.Base == m.greenStart {
		return err
	}
	checked, err := check(ctx, piece.Base)
	if checked.Passed {
		m.greenStart = piece.Base
	}
	if err != nil || checked.Passed {
		return err
	}
	return cmp.Or(m.Change(m.graphID, func(g *model.Graph) { g.NoteRedSteps(steps) }), errTooEarly)
}

func (m *Merger) record(header model.Header, verdict executor.Verdict) error {
	m.mu.Lock()
	var merged []string
	var rejected string
	m.batch = slices.DeleteFunc(m.batch, func(piece model.Piece) bool {
		switch {
		case piece.WorkID == verdict.Rejected:
			rejected = piece.RecordID
		case slices.Contains(verdict.Merged, piece.WorkID):
			merged = append(merged, piece.RecordID)
		default:
			return false
		}
		return true
	})
	m.mu.Unlock()
	return m.Change(m.graphID, func(g *model.Graph) {
		if !sameCheck(header.Settings, g) {
			return
		}
		if len(merged) > 0 {
			g.Advance(passed(header, verdict.Tip), merged)
		}
		g.Reject(rejected, verdict.Conflicts, verdict.Output)
	})
}

// Reconsider abandons the merge under way if some of it is no longer wanted, or
// is to be checked in another way.
func (m *Merger) Reconsider(g *model.Graph) {
	if !g.HasMerges() {
		g.HoldUpMerges("")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	unwanted := func(p model.Piece) bool { return !g.AwaitsMerge(p.RecordID) }
	if m.abandon != nil && (g.Closed() || !sameCheck(m.settings, g) || slices.ContainsFunc(m.batch, unwanted)) {
		m.abandon()
	}
}

// sameCheck reports whether a verdict reached under settings still holds for a graph.
func sameCheck(settings model.Settings, g *model.Graph) bool {
	now := g.Header().Settings
	return settings.Check == now.Check && settings.Setup == now.Setup
}

// tested is the last commit known to have passed the graph's check.
func tested(header model.Header) string {
	if header.Result.Check == model.CheckPassed {
		return header.Result.Commit
	}
	return ""
}

// passed is a commit that has passed the check, if the graph has one.
func passed(header model.Header, commit string) model.Tip {
	if header.Settings.Check == "" {
		return model.Tip{Commit: commit, Check: model.CheckNone}
	}
	return model.Tip{Commit: commit, Check: model.CheckPassed}
}

func gitPieces(pieces []model.Piece) []executor.Piece {
	converted := make([]executor.Piece, len(pieces))
	for i, piece := range pieces {
		converted[i] = executor.Piece{Name: piece.WorkID, Commit: piece.Commit, Base: piece.Base, Message: piece.Message}
	}
	return converted
}
