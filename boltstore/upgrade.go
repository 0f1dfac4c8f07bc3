package boltstore

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	bolt "go.etcd.io/bbolt"

	"rouse/internal/sys"
	"rouse/internal/sys/crashpoint"
	"rouse/model"
)

var errUpToDate = errors.New("the store has the present format")

// FormerGraph is a graph as an earlier format has it.
type FormerGraph struct {
	Header json.RawMessage
	Tables map[string][]json.RawMessage
}

// Conversion turns graphs of an earlier format into rows. Each of those has its
// graph's header, and is written over any that came before it.
type Conversion func([]FormerGraph) ([]model.Rows, error)

// Upgrade copies a store of the format from to backup, and then rewrites its
// graphs in one transaction. It reports false if another process has done so.
//
// The store is free while convert runs, however long that takes. The error is
// [ErrHeld] if another process has the store, or has changed it meanwhile.
func Upgrade(path, from, backup string, convert Conversion) (upgraded bool, err error) {
	graphs, version, err := readFormer(path, from)
	var rows []model.Rows
	if err == nil {
		rows, err = convert(graphs)
	}
	if err == nil {
		err = rewrite(path, from, backup, version, rows)
	}
	if errors.Is(err, errUpToDate) {
		return false, nil
	}
	return err == nil, err
}

// readFormer returns the graphs, and the id of the store's last transaction.
func readFormer(path, from string) (graphs []FormerGraph, version int, err error) {
	s, err := open(path, from, forALook())
	if err != nil {
		return nil, 0, err
	}
	defer s.Close()
	err = s.view(func(tx *bolt.Tx) error {
		if err := s.walk(tx).whole(wholeDepth); err != nil {
			return err
		}
		version = tx.ID()
		for _, overview := range s.Overviews() {
			graph, err := readFormerGraph(tx.Bucket(graphsBucket).Bucket([]byte(overview.GraphID)), overview)
			if err != nil {
				return err
			}
			graphs = append(graphs, graph)
		}
		return nil
	})
	return graphs, version, err
}

func readFormerGraph(bucket *bolt.Bucket, want model.Overview) (FormerGraph, error) {
	if bucket == nil {
		return FormerGraph{}, damage{"the graph " + want.GraphID + " is missing"}
	}
	header, err := decode[json.RawMessage](headerKey, bucket.Get(headerKey))
	if err != nil {
		return FormerGraph{}, err
	}
	graph, count := FormerGraph{Header: *header, Tables: map[string][]json.RawMessage{}}, 0
	err = bucket.ForEachBucket(func(name []byte) error {
		return bucket.Bucket(name).ForEach(func(key, value []byte) error {
			row, err := decode[json.RawMessage](key, value)
			if err == nil {
				graph.Tables[string(name)], count = append(graph.Tables[string(name)], *row), count+1
			}
			return err
		})
	})
	if err == nil && count != want.Rows {
		err = damage{"the graph " + want.GraphID + " has lost rows"}
	}
	return graph, err
}

func rewrite(path, from, backup string, version int, converted []model.Rows) error {
	// Readers are waited for. A process that stays longer has become the host.
	s, err := open(path, from, &bolt.Options{Timeout: time.Second, FreelistType: bolt.FreelistMapType})
	if err != nil {
		return err
	}
	defer s.Close()
	return s.db.Update(func(tx *bolt.Tx) error {
		if tx.ID() != version+1 {
			return ErrHeld
		}
		err := sys.ReplaceFileDurably(backup, func(draft *os.File) error {
			_, err := io.Copy(draft, io.NewSectionReader(s.file, 0, math.MaxInt64))
			return err
		})
		if err != nil {
			return fmt.Errorf("backing it up: %w", err)
		}
		crashpoint.At("upgrade-backed-up")
		if err := replaceGraphs(tx, converted); err != nil {
			return err
		}
		crashpoint.At("upgrade-written")
		return tx.Bucket(metaBucket).Put(formatKey, []byte(format))
	})
}

// replaceGraphs folds each graph from what it has written, so that one which
// would not open is never committed.
func replaceGraphs(tx *bolt.Tx, converted []model.Rows) error {
	if err := tx.DeleteBucket(graphsBucket); err != nil {
		return err
	}
	graphs, err := tx.CreateBucket(graphsBucket)
	if err != nil {
		return err
	}
	for _, rows := range converted {
		id := []byte(rows.Header.ID)
		bucket, err := graphs.CreateBucketIfNotExists(id)
		if err != nil {
			return err
		}
		if err := writeRows(bucket, rows); err != nil {
			return err
		}
		if rows, err = readRows(bucket); err != nil {
			return err
		}
		g, err := model.Restore(rows)
		if err != nil {
			return err
		}
		if err := put(tx.Bucket(overviewsBucket), id, new(g.Overview())); err != nil {
			return err
		}
	}
	return nil
}
