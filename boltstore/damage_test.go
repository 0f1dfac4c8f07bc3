package boltstore

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"rouse/model"
)

// soundFile returns the bytes of a store with some history, and what it says.
func soundFile(t *testing.T, edit func(*bolt.Tx) error) ([]byte, model.Snapshot) {
	s := newStore(t)
	for i := range 30 {
		must(t, s.Update("g", add(fmt.Sprint("w", i))))
		must(t, s.Update("g", runOne))
	}
	// bbolt reads a damaged newest meta page as a commit that never happened.
	must(t, s.db.Update(edit))
	var file bytes.Buffer
	must(t, s.db.View(func(tx *bolt.Tx) error { _, err := tx.WriteTo(&file); return err }))
	return file.Bytes(), snapshot(t, s)
}

func unchanged(*bolt.Tx) error { return nil }

// useFile opens content as a store and reads all of it, which must leave it untouched.
func useFile(t *testing.T, content []byte) (got model.Snapshot, err error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "control.db")
	must(t, os.WriteFile(path, content, 0o600))
	s, err := Open(path, Options{})
	if err == nil {
		if _, err = s.Check(); err == nil {
			got = snapshot(t, s)
		}
		must(t, s.Close())
	}
	after, _ := os.ReadFile(path)
	same(t, bytes.Equal(after, content), true)
	return got, err
}

func refusedWith(t *testing.T, err error, advice string) {
	t.Helper()
	if model.CodeOf(err) != model.MalformedState || !strings.Contains(err.Error(), advice) {
		t.Fatalf("got %v, want a refusal that says %q", err, advice)
	}
}

func TestAFileThatIsNotWholeGetsASentence(t *testing.T) {
	t.Parallel()
	sound, _ := soundFile(t, unchanged)
	for _, content := range [][]byte{
		nil, sound[:100], sound[:2*os.Getpagesize()], sound[:len(sound)/2], sound[:len(sound)-1],
		bytes.Repeat([]byte("not a store "), 10_000),
		bytes.ReplaceAll(sound, []byte("summary of w7"), []byte("summary of w8")),
	} {
		_, err := useFile(t, content)
		refusedWith(t, err, "put a backup in its place")
	}
}

func TestALostRowIsNoticed(t *testing.T) {
	t.Parallel()
	for table, seq := range map[string]int{schedule.name: 30, claims.name: 31, records.name: 29, changes.name: 4, provisions.name: 30} {
		content, _ := soundFile(t, func(tx *bolt.Tx) error {
			return tx.Bucket(graphsBucket).Bucket([]byte("g")).Bucket([]byte(table)).Delete(seqKey(seq))
		})
		_, err := useFile(t, content)
		refusedWith(t, err, "damaged")
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	t.Parallel()
	content, _ := soundFile(t, func(tx *bolt.Tx) error { return tx.Bucket(metaBucket).Put(formatKey, []byte("99")) })
	_, err := useFile(t, content)
	refusedWith(t, err, "install a newer rouse")
}

func TestAFlippedBitIsHarmlessOrRefused(t *testing.T) {
	t.Parallel()
	sound, want := soundFile(t, unchanged)
	random, page, refusals := rand.New(rand.NewPCG(1, 2)), os.Getpagesize(), 0
	for i := range 300 {
		content, at := bytes.Clone(sound), random.IntN(len(sound))
		if i%2 == 0 {
			at = at/page*page + random.IntN(64) // where a page says what it is and where its rows are
		}
		content[at] ^= 1 << random.IntN(8)
		if got, err := useFile(t, content); err != nil {
			refusedWith(t, err, "store")
			refusals++
		} else {
			same(t, got, want)
		}
	}
	same(t, refusals > 50, true)
}
