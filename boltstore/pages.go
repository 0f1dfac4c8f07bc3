package boltstore

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// pageWalk checks the shape of bbolt's pages before bbolt follows them, since
// they have no checksum. bbolt's own Tx.Check does not serve: it trusts the pages
// too, in a goroutine where a fault cannot be caught. With bbolt 1.5.0 and 1,000
// flips as in TestAFlippedBitIsHarmlessOrRefused, Tx.Check crashed the process
// 36 times and ran for over 10 s 3 times. This walk did neither.
type pageWalk struct {
	tx   *bolt.Tx
	file io.ReaderAt
	size uint64
	seen map[uint64]bool
}

// The layout of a page, in version 2 of bbolt's file format.
const (
	pageHeaderSize, elementSize, bucketHeaderSize = 16, 16, 16

	branchPage, leafPage, freelistPage = 0x01, 0x02, 0x10
	bucketElement                      = 0x01

	metaFreelistAt, metaTransactionAt = 48, 64
)

var native = binary.NativeEndian

// Depths of a walk, in buckets. A graph's pages wait until it is first used.
const (
	shortOfGraphs = 1
	wholeDepth    = 3
)

func (s *Store) walk(tx *bolt.Tx) pageWalk {
	return pageWalk{tx, s.file, uint64(s.db.Info().PageSize), map[uint64]bool{}}
}

// whole walks from the file's root.
func (w pageWalk) whole(depth int) error {
	for _, meta := range []uint64{0, 1} {
		fields := make([]byte, metaTransactionAt+8)
		if _, err := w.file.ReadAt(fields, int64(meta*w.size)); err != nil {
			return err
		}
		if native.Uint64(fields[metaTransactionAt:]) == uint64(w.tx.ID()) && len(w.seen) == 0 {
			if page, err := w.read(native.Uint64(fields[metaFreelistAt:])); err != nil || native.Uint16(page[8:]) != freelistPage {
				return damage{"its list of free pages is unreadable"}
			}
		}
	}
	return w.bucket(w.tx.Cursor().Bucket(), depth)
}

func (w pageWalk) bucket(bucket *bolt.Bucket, depth int) error {
	if bucket.RootPage() == 0 {
		return nil // it is inside its parent's page
	}
	return w.tree(uint64(bucket.RootPage()), depth)
}

// read returns a page with its overflow, provided that it is used just once.
func (w pageWalk) read(id uint64) ([]byte, error) {
	bad, pages := damage{fmt.Sprintf("page %d is out of place", id)}, uint64(w.tx.Size())/w.size
	page := make([]byte, w.size)
	if _, err := w.file.ReadAt(page, int64(id*w.size)); id >= pages || err != nil || native.Uint64(page) != id {
		return nil, bad
	}
	last := id + uint64(native.Uint32(page[12:]))
	for part := id; part <= last; part++ {
		if info, _ := w.tx.Page(int(part)); info == nil || info.Type == "free" || w.seen[part] {
			return nil, bad
		}
		w.seen[part] = true
	}
	page = append(page, make([]byte, (last-id)*w.size)...)
	_, err := w.file.ReadAt(page[w.size:], int64((id+1)*w.size))
	return page, err
}

func (w pageWalk) tree(id uint64, depth int) error {
	page, err := w.read(id)
	if err != nil {
		return err
	}
	if native.Uint16(page[8:]) != branchPage || native.Uint16(page[10:]) == 0 {
		return w.leaf(page, depth)
	}
	for i := range int(native.Uint16(page[10:])) {
		element := page[pageHeaderSize+i*elementSize:]
		if uint64(native.Uint32(element))+uint64(native.Uint32(element[4:])) > uint64(len(element)) {
			return damage{"a key runs past its page"}
		}
		if err := w.tree(native.Uint64(element[8:]), depth); err != nil {
			return err
		}
	}
	return nil
}

// leaf relies on slicing to panic when a size is wrong, which guard reports.
func (w pageWalk) leaf(page []byte, depth int) (err error) {
	if page = slices.Clip(page); native.Uint16(page[8:]) != leafPage {
		return damage{"a page is of the wrong kind"}
	}
	for i := 0; i < int(native.Uint16(page[10:])) && err == nil; i++ {
		element := page[pageHeaderSize+i*elementSize:]
		value := element[native.Uint32(element[4:]):][native.Uint32(element[8:]):][:native.Uint32(element[12:])]
		switch {
		case native.Uint32(element)&bucketElement == 0:
		case native.Uint64(value) == 0:
			err = w.leaf(value[bucketHeaderSize:], depth)
		case depth > 0:
			err = w.tree(native.Uint64(value), depth-1)
		}
	}
	return err
}
