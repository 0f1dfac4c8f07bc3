// Package site is what the parts of a host share: the store, the repository,
// the engine, the clock and the environments that runs get.
package site

import (
	"fmt"
	"os"
	"sync"

	"rouse/boltstore"
	"rouse/executor"
	"rouse/internal/worker"
	"rouse/model"
)

// Site is one repository's host, as its workers see it.
type Site struct {
	Store  *boltstore.Store
	Repo   *executor.Repo
	Engine worker.Engine
	Clock  Clock

	mu   sync.Mutex
	envs Envs

	checks limiter
}

// Read returns a value taken from a graph.
func Read[T any](store *boltstore.Store, graphID string, read func(*model.Graph) (T, error)) (value T, err error) {
	err = store.View(graphID, func(g *model.Graph) error {
		value, err = read(g)
		return err
	})
	return value, err
}

// Header returns a graph's header, with Checkout brought up to date if the
// repository has moved.
func (s *Site) Header(graphID string) (model.Header, error) {
	header, err := Read(s.Store, graphID, func(g *model.Graph) (model.Header, error) { return g.Header(), nil })
	if _, missing := os.Stat(header.Checkout); missing != nil {
		header.Checkout = s.Repo.Root
	}
	return header, err
}

// Change is [boltstore.Store.Update] for a change that cannot be refused.
func (s *Site) Change(graphID string, change func(*model.Graph)) error {
	return s.Store.Update(graphID, func(g *model.Graph) error {
		change(g)
		return nil
	})
}

// CheckDisk fails while the disk of a graph's trees, or the repository's, is
// nearly full. Whatever fails meanwhile is to be tried again, and blamed on no one.
func (s *Site) CheckDisk(header model.Header) error {
	reserve := header.Settings.Worktrees.MinFreeBytes
	for _, dir := range []string{header.Dir, s.Repo.CommonDir} {
		if free, err := executor.FreeBytes(dir); err == nil && free < reserve {
			// The text stays the same from try to try, so the person is told once.
			return fmt.Errorf("less than %d MiB of disk is free at %s", reserve>>20, dir)
		}
	}
	return nil
}

// MeetLimit holds back an agent's provider in every open graph, after a turn
// in one of them ended in a limit or an expired login.
func (s *Site) MeetLimit(graphID, agent string, report model.TurnReport) error {
	var hold model.Hold
	err := s.Change(graphID, func(g *model.Graph) { hold = g.MeetLimit(agent, report) })
	for _, other := range s.Store.Overviews() {
		if err == nil && other.Live && other.GraphID != graphID {
			err = s.Change(other.GraphID, func(g *model.Graph) { g.ShareHold(hold) })
		}
	}
	return err
}
