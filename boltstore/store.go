package boltstore

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	bolt "go.etcd.io/bbolt"

	"rouse/model"
)

// Store is the control store. Each method is one transaction.
type Store struct {
	path    string
	file    *os.File
	db      *bolt.DB
	options Options

	// intake guards writes against being closed under a sender.
	intake  sync.RWMutex
	closed  bool
	writes  chan *write
	stopped chan struct{}

	// mu is held from a transaction's first change until it is on disk, so
	// that no reader sees what a crash could take back.
	mu sync.RWMutex
	// spoilt are folds that a failed step has left ahead of the rows.
	folds, spoilt map[string]*model.Graph
	overviews     map[string]model.Overview
	sessions      map[string]model.Session
	epoch         int64
}

// Close finishes the writes under way and lets go of the file.
func (s *Store) Close() error {
	if s.writes != nil {
		s.intake.Lock()
		if !s.closed {
			s.closed = true
			close(s.writes)
		}
		s.intake.Unlock()
		<-s.stopped
	}
	if s.db == nil {
		return nil
	}
	return s.db.Close()
}

// Create stores a new graph together with its first change, or neither.
func (s *Store) Create(header model.Header, change func(*model.Graph) error) error {
	return s.submit(func(t *transaction) error {
		for id := range s.overviews {
			if strings.EqualFold(id, header.ID) {
				return model.Errorf(model.Refused, "there is already a graph %s", id)
			}
		}
		header.CreatedAt = s.options.Now()
		return t.step(model.NewGraph(header), change)
	})
}

// Update runs change on a graph as one [model.Graph.Step], and returns when its
// rows are on disk. If change fails, nothing of it is kept. It runs exactly
// once, must be quick, and must not call the store or keep the graph.
func (s *Store) Update(graphID string, change func(*model.Graph) error) error {
	return s.submit(func(t *transaction) error { return t.update(graphID, change) })
}

// UpdateThen is [Store.Update] with a second step after one that succeeds, for the cost of one sync.
func (s *Store) UpdateThen(graphID string, change func(*model.Graph) error, next func(*model.Graph)) error {
	return s.submit(func(t *transaction) error {
		if err := t.update(graphID, change); err != nil {
			return err
		}
		return t.update(graphID, func(g *model.Graph) error { next(g); return nil })
	})
}

// Delete removes every row of a graph that is closed and at rest.
func (s *Store) Delete(graphID string) error {
	return s.submit(func(t *transaction) error {
		if overview, known := s.overviews[graphID]; !known {
			return unknownGraph(graphID)
		} else if !overview.Status.Closed() || overview.Live {
			return model.Errorf(model.Refused, "graph %s is in use again", graphID)
		}
		t.remember(graphID)
		s.spoil(graphID)
		delete(s.spoilt, graphID)
		delete(s.overviews, graphID)
		delete(t.changed, graphID)
		return t.wrote("", errors.Join(t.Bucket(graphsBucket).DeleteBucket([]byte(graphID)), t.Bucket(overviewsBucket).Delete([]byte(graphID))))
	})
}

// View runs read on a graph as it is on disk, under the same rules as [Store.Update].
func (s *Store) View(graphID string, read func(*model.Graph) error) error {
	s.mu.RLock()
	if g := s.folds[graphID]; g != nil {
		defer s.mu.RUnlock()
		return read(g)
	}
	s.mu.RUnlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.overviews[graphID]; !known {
		return unknownGraph(graphID)
	}
	var g *model.Graph
	if err := s.view(func(tx *bolt.Tx) (err error) { g, err = s.fold(tx, graphID); return err }); err != nil {
		return err
	}
	return read(g)
}

func (s *Store) view(read func(*bolt.Tx) error) error {
	return s.guard(func() error { return s.db.View(read) })
}

func unknownGraph(id string) error {
	return model.Errorf(model.UnknownGraph, "there is no graph %q; `rouse status` lists them", id)
}

// fold returns a graph, reading it on first use. The caller holds mu.
func (s *Store) fold(tx *bolt.Tx, graphID string) (*model.Graph, error) {
	if g := s.folds[graphID]; g != nil {
		return g, nil
	}
	overview, known := s.overviews[graphID]
	if !known {
		return nil, unknownGraph(graphID)
	}
	if err := s.checkPages(tx, graphID); err != nil {
		return nil, err
	}
	g, err := restore(tx, overview)
	if err != nil {
		return nil, err
	}
	if earlier := s.spoilt[graphID]; earlier != nil {
		g.KeepSeen(earlier)
		delete(s.spoilt, graphID)
	}
	s.folds[graphID] = g
	return g, nil
}

// spoil has a graph read again at its next use. The caller holds mu.
func (s *Store) spoil(graphID string) {
	if g := s.folds[graphID]; g != nil {
		s.spoilt[graphID] = g
		delete(s.folds, graphID)
	}
	s.epoch++
}

func (s *Store) checkPages(tx *bolt.Tx, graphID string) error {
	bucket := tx.Bucket(graphsBucket).Bucket([]byte(graphID))
	if bucket == nil {
		return damage{"the graph " + graphID + " is missing"}
	}
	return s.walk(tx).bucket(bucket, wholeDepth)
}

// restore folds a graph's rows, and holds the result against its overview,
// which shows up rows lost from the end of a table.
func restore(tx *bolt.Tx, want model.Overview) (*model.Graph, error) {
	rows, err := readRows(tx.Bucket(graphsBucket).Bucket([]byte(want.GraphID)))
	if err != nil {
		return nil, err
	}
	g, err := model.Restore(rows)
	if err != nil {
		return nil, damage{err.Error()}
	}
	if g.Overview().Rows != want.Rows {
		return nil, damage{"the graph " + want.GraphID + " has lost rows"}
	}
	return g, nil
}

// Epoch changes whenever a graph's [model.Graph.Mark] may have started again.
func (s *Store) Epoch() int64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.epoch
}

// Overviews lists the graphs, newest first.
func (s *Store) Overviews() []model.Overview {
	s.mu.RLock()
	defer s.mu.RUnlock()
	overviews := slices.AppendSeq([]model.Overview{}, maps.Values(s.overviews))
	slices.SortFunc(overviews, func(a, b model.Overview) int {
		return cmp.Or(cmp.Compare(b.CreatedAt, a.CreatedAt), strings.Compare(b.GraphID, a.GraphID))
	})
	return overviews
}

// Overview gives one graph in brief.
func (s *Store) Overview(graphID string) (model.Overview, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	overview, known := s.overviews[graphID]
	if !known {
		return overview, unknownGraph(graphID)
	}
	return overview, nil
}

// Events returns up to limit events that follow the one numbered after, and
// the graph as it stood at that moment.
func (s *Store) Events(graphID string, after, limit int) ([]model.Event, model.Overview, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	overview, known := s.overviews[graphID]
	if !known {
		return nil, overview, unknownGraph(graphID)
	}
	if after >= overview.LastEvent {
		return []model.Event{}, overview, nil
	}
	var rows []*model.Event
	err := s.view(func(tx *bolt.Tx) error {
		if s.folds[graphID] == nil {
			if err := s.checkPages(tx, graphID); err != nil {
				return err
			}
		}
		return events.read(tx.Bucket(graphsBucket).Bucket([]byte(graphID)), max(after, 0), limit, &rows)
	})
	page := make([]model.Event, len(rows))
	for i, row := range rows {
		page[i] = *row
	}
	return page, overview, err
}

// Sessions lists the sessions by id.
func (s *Store) Sessions() []model.Session {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.SortedFunc(maps.Values(s.sessions), func(a, b model.Session) int { return model.CompareIDs(a.ID, b.ID) })
}

// Session finds a session.
func (s *Store) Session(id string) (model.Session, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	session, ok := s.sessions[id]
	return session, ok
}

// PutSession adds a session or replaces the one with its id.
func (s *Store) PutSession(session model.Session) error {
	return s.submit(func(t *transaction) error {
		s.sessions[session.ID] = session
		return t.wrote("", put(t.Bucket(sessionsBucket), []byte(session.ID), &session))
	})
}

// RemoveSession forgets a session.
func (s *Store) RemoveSession(id string) error {
	return s.submit(func(t *transaction) error {
		if _, known := s.sessions[id]; !known {
			return model.Errorf(model.InvalidInput, "there is no session %q; `rouse session list` lists them", id)
		}
		delete(s.sessions, id)
		return t.wrote("", t.Bucket(sessionsBucket).Delete([]byte(id)))
	})
}

var errClosed = errors.New("the store is closed")
