package boltstore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"rouse/internal/sys"
	"rouse/model"
)

// ErrHeld means that another process has the store open for writing.
var ErrHeld = errors.New("another process holds the store")

// ErrOutdated means that the store has an earlier format, and is for [Upgrade] to open.
var ErrOutdated = errors.New("the store has an earlier format")

// Options configure a store that is open for writing.
type Options struct {
	Now func() model.Time
	// Changed is called after a commit, with each graph that it changed, or ""
	// for the sessions. It must not block.
	Changed func(graphID string)
}

// Open opens the store at path for writing, and makes it if there is none.
func Open(path string, options Options) (*Store, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := create(path); err != nil {
			return nil, fmt.Errorf("making the store %s: %w", path, err)
		}
	}
	// Readers hold the file for moments, and are waited for.
	s, err := open(path, format, &bolt.Options{Timeout: 10 * time.Second, FreelistType: bolt.FreelistMapType})
	if err != nil {
		return nil, err
	}
	s.options, s.writes, s.stopped = options, make(chan *write, maxBatch), make(chan struct{})
	go s.commitLoop()
	return s, nil
}

// OpenReadOnly opens the store for a look, or returns [ErrHeld] at once. A
// store that does not exist reads as empty.
func OpenReadOnly(path string) (*Store, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return &Store{path: path}, nil
	}
	return open(path, format, forALook())
}

func forALook() *bolt.Options {
	return &bolt.Options{Timeout: time.Nanosecond, ReadOnly: true, PreLoadFreelist: true}
}

// create builds the file under another name, since a power cut while bbolt
// first lays it out would leave it damaged.
func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return sys.ReplaceFileDurably(path, func(draft *os.File) error {
		db, err := bolt.Open(draft.Name(), 0o600, nil)
		if err != nil {
			return err
		}
		defer db.Close()
		return db.Update(func(tx *bolt.Tx) error {
			for _, name := range [][]byte{metaBucket, sessionsBucket, overviewsBucket, graphsBucket} {
				if _, err := tx.CreateBucket(name); err != nil {
					return err
				}
			}
			return tx.Bucket(metaBucket).Put(formatKey, []byte(format))
		})
	})
}

func open(path, wanted string, options *bolt.Options) (*Store, error) {
	s := &Store{path: path, folds: map[string]*model.Graph{}, spoilt: map[string]*model.Graph{}, epoch: time.Now().UnixNano()}
	options.OpenFile = func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
		// bbolt would take an emptied file for a new store.
		if info, err := os.Stat(name); err == nil && info.Size() == 0 {
			return nil, damage{"it is empty"}
		}
		s.file, err = os.OpenFile(name, flag, mode)
		return s.file, err
	}
	err := s.guard(func() (err error) {
		if s.db, err = bolt.Open(path, 0o600, options); err != nil {
			return explainOpen(err)
		}
		return s.db.View(func(tx *bolt.Tx) error { return s.readTop(tx, wanted) })
	})
	switch {
	case err == nil:
		return s, nil
	case s.db != nil:
		s.db.Close()
	case s.file != nil:
		// A panic inside bbolt's Open leaves the file mapped, and so locked.
		_ = syscall.Flock(int(s.file.Fd()), syscall.LOCK_UN)
		s.file.Close()
	}
	return nil, err
}

func explainOpen(err error) error {
	_, fromSystem := errors.AsType[syscall.Errno](err)
	_, known := errors.AsType[damage](err)
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return ErrHeld
	case fromSystem || known:
		return err
	}
	return damage{err.Error()}
}

func (s *Store) readTop(tx *bolt.Tx, wanted string) (err error) {
	if info, err := s.file.Stat(); err == nil && info.Size() < tx.Size() {
		return damage{"it has been cut short"}
	}
	if err := s.walk(tx).whole(shortOfGraphs); err != nil {
		return err
	}
	meta := tx.Bucket(metaBucket)
	if meta == nil {
		return damage{"it has no format version"}
	}
	stored := string(meta.Get(formatKey))
	number, _ := strconv.Atoi(stored)
	switch present, _ := strconv.Atoi(format); {
	case stored == wanted:
	case stored == format:
		return errUpToDate
	case 0 < number && number < present:
		return ErrOutdated
	default:
		return model.Errorf(model.MalformedState,
			"the store %s has format %q and this rouse reads format %s; install a newer rouse. The store was not changed", s.path, stored, format)
	}
	if s.overviews, err = readAll[model.Overview](tx.Bucket(overviewsBucket)); err != nil {
		return err
	}
	s.sessions, err = readAll[model.Session](tx.Bucket(sessionsBucket))
	return err
}

// damage is a sign that the file is not as rouse wrote it.
type damage struct{ what string }

func (d damage) Error() string { return d.what }

// guard turns damage into a sentence. bbolt reports a bad page by panicking,
// and a missing one by faulting.
func (s *Store) guard(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damage{model.OneLine(fmt.Sprint(cause), 200)}
		}
		if found, ok := errors.AsType[damage](err); ok {
			err = model.Errorf(model.MalformedState,
				"the store %s is damaged (%s) and was left untouched; put a backup in its place, or move it away to start afresh. "+
					"Saved work is safe on the rouse/ branches", s.path, found.what)
		}
	}()
	return use()
}
