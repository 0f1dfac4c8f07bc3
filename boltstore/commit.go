package boltstore

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	bolt "go.etcd.io/bbolt"

	"rouse/model"
)

const maxBatch = 256

// write is one caller's part of a transaction.
type write struct {
	apply func(*transaction) error
	err   error
	done  chan struct{}
}

func (s *Store) submit(apply func(*transaction) error) error {
	w := &write{apply: apply, done: make(chan struct{})}
	s.intake.RLock()
	if s.closed || s.writes == nil {
		s.intake.RUnlock()
		return errClosed
	}
	s.writes <- w
	s.intake.RUnlock()
	<-w.done
	return w.err
}

// commitLoop commits together whatever arrived during the last commit. A lone
// writer never waits, and a crowd shares one sync.
func (s *Store) commitLoop() {
	defer close(s.stopped)
	for first := range s.writes {
		runtime.Gosched() // writers that the last commit released get to join
		batch := []*write{first}
		for n := len(s.writes); n > 0; n-- {
			batch = append(batch, <-s.writes)
		}
		changed, err := s.commit(batch)
		for _, w := range batch {
			w.err = cmp.Or(err, w.err)
			close(w.done)
		}
		for id := range changed {
			s.options.Changed(id)
		}
	}
}

// transaction is a batch on its way to disk.
type transaction struct {
	*bolt.Tx
	store *Store
	// changed says, of each graph that changed, whether it has rows to write.
	changed map[string]bool
	// before has the overviews as they were, nil for a new graph.
	before map[string]*model.Overview
	// broken is a failure of the file, which fails the whole batch.
	broken error
}

func (s *Store) commit(batch []*write) (changed map[string]bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := &transaction{store: s, changed: map[string]bool{}, before: map[string]*model.Overview{}}
	err = s.guard(func() (err error) {
		if t.Tx, err = s.db.Begin(true); err != nil {
			return err
		}
		defer t.Rollback() //nolint:errcheck // it has nothing to do after a commit
		for _, w := range batch {
			w.err = s.guard(func() error { return w.apply(t) })
		}
		return t.finish()
	})
	if err != nil {
		t.undo()
		return nil, fmt.Errorf("writing the store: %w", err)
	}
	return t.changed, nil
}

func (t *transaction) finish() error {
	dirty := false
	for id, hasRows := range t.changed {
		if dirty = dirty || hasRows; hasRows && id != "" {
			t.broken = cmp.Or(t.broken, put(t.Bucket(overviewsBucket), []byte(id), new(t.store.overviews[id])))
		}
	}
	if t.broken != nil || !dirty {
		return t.broken
	}
	return t.Commit()
}

// undo brings memory back to what is on disk.
func (t *transaction) undo() {
	s := t.store
	for id, overview := range t.before {
		s.spoil(id)
		if delete(s.overviews, id); overview != nil {
			s.overviews[id] = *overview
		}
	}
	_ = s.view(func(tx *bolt.Tx) error {
		sessions, err := readAll[model.Session](tx.Bucket(sessionsBucket))
		if err == nil {
			s.sessions = sessions
		}
		return err
	})
}

func (t *transaction) wrote(graphID string, err error) error {
	t.changed[graphID], t.broken = true, cmp.Or(t.broken, err)
	return err
}

func (t *transaction) update(graphID string, change func(*model.Graph) error) error {
	g, err := t.store.fold(t.Tx, graphID)
	if err != nil {
		return err
	}
	return t.step(g, change)
}

func (t *transaction) step(g *model.Graph, change func(*model.Graph) error) error {
	s, id, mark := t.store, g.Header().ID, g.Mark()
	rows, panicked, err := stepSafely(g, s.options.Now(), change)
	if panicked || err != nil && !rows.Empty() {
		// It got part of the way, so the fold is to be read again.
		s.spoil(id)
		return err
	}
	s.folds[id] = g
	if err != nil || rows.Empty() && g.Mark() == mark {
		return err
	}
	t.remember(id)
	s.overviews[id] = g.Overview()
	if t.changed[id] = t.changed[id] || !rows.Empty(); rows.Empty() {
		return nil
	}
	return t.wrote(id, s.guard(func() error {
		bucket, err := t.Bucket(graphsBucket).CreateBucketIfNotExists([]byte(id))
		if err != nil {
			return err
		}
		return writeRows(bucket, rows)
	}))
}

// stepSafely keeps a bug in one change from ending the host, or passing for damage.
func stepSafely(g *model.Graph, now model.Time, change func(*model.Graph) error) (rows model.Rows, panicked bool, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			panicked, err = true, fmt.Errorf("a bug in rouse; nothing was changed: %v\n%s", cause, debug.Stack())
		}
	}()
	rows, err = g.Step(now, change)
	return rows, false, err
}

func (t *transaction) remember(graphID string) {
	if _, noted := t.before[graphID]; noted {
		return
	}
	t.before[graphID] = nil
	if overview, known := t.store.overviews[graphID]; known {
		t.before[graphID] = &overview
	}
}
