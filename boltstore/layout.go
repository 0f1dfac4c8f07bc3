// Package boltstore is the control store: one bbolt file that holds every graph
// of a repository, and a fold of each graph in use.
//
//	meta/format            the format version, in decimal
//	sessions/ID            model.Session
//	overviews/GRAPH        model.Overview as of the last commit, so that listing folds nothing
//	graphs/GRAPH/header    model.Header
//	graphs/GRAPH/TABLE/SEQ one row; SEQ is big-endian, from 1, with no gap
//
// The tables are schedule, claims, provisions, records, changes, checks,
// repairs, wakes, attempts and events. Keys in sequence keep a commit to the last page of each.
// A value is JSON after a CRC-32C of its key and itself.
package boltstore

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"

	bolt "go.etcd.io/bbolt"

	"rouse/model"
)

const format = "2"

var (
	metaBucket      = []byte("meta")
	sessionsBucket  = []byte("sessions")
	overviewsBucket = []byte("overviews")
	graphsBucket    = []byte("graphs")
	formatKey       = []byte("format")
	headerKey       = []byte("header")
)

// table is the rows of one type in a graph's bucket.
type table[Row any] struct {
	name string
	seq  func(*Row) int
}

var (
	schedule   = table[model.Update]{"schedule", func(r *model.Update) int { return r.Revision }}
	claims     = table[model.Claim]{"claims", func(r *model.Claim) int { return r.Seq }}
	provisions = table[model.Provision]{"provisions", func(r *model.Provision) int { return r.Seq }}
	changes    = table[model.Change]{"changes", func(r *model.Change) int { return r.Seq }}
	checks     = table[model.Check]{"checks", func(r *model.Check) int { return r.Seq }}
	repairs    = table[model.Repair]{"repairs", func(r *model.Repair) int { return r.Seq }}
	records    = table[model.Record]{"records", func(r *model.Record) int { return r.Seq }}
	wakes      = table[model.Wake]{"wakes", func(r *model.Wake) int { return r.Seq }}
	attempts   = table[model.Attempt]{"attempts", func(r *model.Attempt) int { return r.Seq }}
	events     = table[model.Event]{"events", func(r *model.Event) int { return r.Seq }}
)

func writeRows(graph *bolt.Bucket, rows model.Rows) (err error) {
	if rows.Header != nil {
		err = put(graph, headerKey, rows.Header)
	}
	return errors.Join(err,
		schedule.write(graph, rows.Updates), claims.write(graph, rows.Claims),
		provisions.write(graph, rows.Provisions), changes.write(graph, rows.Changes),
		checks.write(graph, rows.Checks), repairs.write(graph, rows.Repairs),
		records.write(graph, rows.Records), wakes.write(graph, rows.Wakes),
		attempts.write(graph, rows.Attempts), events.write(graph, rows.Events),
	)
}

func readRows(graph *bolt.Bucket) (rows model.Rows, err error) {
	rows.Header, err = decode[model.Header](headerKey, graph.Get(headerKey))
	if timeline := graph.Bucket([]byte(events.name)); timeline != nil {
		last, _ := timeline.Cursor().Last()
		rows.LastEvent = int(binary.BigEndian.Uint64(last))
	}
	const all = -1
	return rows, errors.Join(err,
		schedule.read(graph, 0, all, &rows.Updates), claims.read(graph, 0, all, &rows.Claims),
		provisions.read(graph, 0, all, &rows.Provisions), changes.read(graph, 0, all, &rows.Changes),
		checks.read(graph, 0, all, &rows.Checks), repairs.read(graph, 0, all, &rows.Repairs),
		records.read(graph, 0, all, &rows.Records), wakes.read(graph, 0, all, &rows.Wakes),
		attempts.read(graph, 0, all, &rows.Attempts),
	)
}

func seqKey(seq int) []byte { return binary.BigEndian.AppendUint64(nil, uint64(seq)) }

func (t table[Row]) write(graph *bolt.Bucket, rows []*Row) error {
	if len(rows) == 0 {
		return nil
	}
	bucket, err := graph.CreateBucketIfNotExists([]byte(t.name))
	if err != nil {
		return err
	}
	bucket.FillPercent = 0.9
	for _, row := range rows {
		if err := put(bucket, seqKey(t.seq(row)), row); err != nil {
			return err
		}
	}
	return nil
}

// read appends up to limit rows that follow the one numbered after.
func (t table[Row]) read(graph *bolt.Bucket, after, limit int, rows *[]*Row) error {
	bucket := graph.Bucket([]byte(t.name))
	if bucket == nil {
		return nil
	}
	cursor := bucket.Cursor()
	for key, value := cursor.Seek(seqKey(after + 1)); key != nil && len(*rows) != limit; key, value = cursor.Next() {
		row, err := decode[Row](key, value)
		if after++; err != nil || t.seq(row) != after {
			return damage{fmt.Sprintf("row %d of %s is altered or missing", after, t.name)}
		}
		*rows = append(*rows, row)
	}
	return nil
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(key, body []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, body)
}

func put[Row any](bucket *bolt.Bucket, key []byte, row *Row) error {
	body, err := json.Marshal(row)
	if err != nil {
		return err
	}
	value := binary.BigEndian.AppendUint32(make([]byte, 0, 4+len(body)), checksum(key, body))
	return bucket.Put(key, append(value, body...))
}

func decode[Row any](key, value []byte) (*Row, error) {
	row := new(Row)
	if len(value) < 4 || binary.BigEndian.Uint32(value) != checksum(key, value[4:]) || json.Unmarshal(value[4:], row) != nil {
		return nil, damage{fmt.Sprintf("the row %.64q fails its checksum", key)}
	}
	return row, nil
}

func readAll[Row any](bucket *bolt.Bucket) (map[string]Row, error) {
	rows := map[string]Row{}
	return rows, bucket.ForEach(func(key, value []byte) error {
		row, err := decode[Row](key, value)
		if err == nil {
			rows[string(key)] = *row
		}
		return err
	})
}
