package boltstore

import (
	"errors"
	"fmt"
	"os"

	bolt "go.etcd.io/bbolt"

	"rouse/model"
)

// Check reads every row, folds every graph afresh and walks every page. It
// describes a sound store, and may run beside a live host.
func (s *Store) Check() (report string, err error) {
	if s.db == nil {
		return "there is no store yet", nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	err = s.view(func(tx *bolt.Tx) error {
		if err := s.walk(tx).whole(wholeDepth); err != nil {
			return err
		}
		overviews, err := readAll[model.Overview](tx.Bucket(overviewsBucket))
		if err != nil {
			return err
		}
		items := 0
		for id, overview := range overviews {
			if _, err := restore(tx, overview); err != nil {
				return err
			}
			if err := events.read(tx.Bucket(graphsBucket).Bucket([]byte(id)), 0, -1, new([]*model.Event)); err != nil {
				return err
			}
			items += overview.Tally.Total
		}
		sessions, err := readAll[model.Session](tx.Bucket(sessionsBucket))
		if err != nil {
			return err
		}
		report = fmt.Sprintf("%s is sound: format %s, %s, %s, %s, %d KiB", s.path, format,
			model.Count(len(overviews), "graph"), model.Count(items, "item"), model.Count(len(sessions), "session"), tx.Size()>>10)
		return nil
	})
	return report, err
}

// BackUp writes a consistent copy of the store to a new file.
func (s *Store) BackUp(path string) error {
	if s.db == nil {
		return model.Errorf(model.Refused, "there is no store yet, so nothing to back up")
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	err = s.view(func(tx *bolt.Tx) error { _, err := tx.WriteTo(file); return err })
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		os.Remove(path)
	}
	return err
}
