package executor

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"strconv"
)

// An indexEntry is a file as git last saw it; gitformat-index(5) has the layout.
type indexEntry struct {
	path string
	// fields are ten numbers, and then the object's id.
	fields []byte
	// special entries are in conflict, hidden, or only intended.
	special bool
}

// The numbers of an entry. Each time is in seconds, and followed by its nanoseconds.
const (
	changedField  = 0
	modifiedField = 2
	inodeField    = 5
	modeField     = 6
	sizeField     = 9
	fieldsBytes   = 40
)

func (e indexEntry) number(field int) uint32 { return binary.BigEndian.Uint32(e.fields[4*field:]) }

func (e indexEntry) nanoseconds(field int) int64 {
	return int64(e.number(field))*1e9 + int64(e.number(field+1))
}

func (e indexEntry) isSubmodule() bool { return e.number(modeField) == 0o160000 }

func (e indexEntry) object() treeEntry {
	return treeEntry{strconv.FormatUint(uint64(e.number(modeField)), 8), hex.EncodeToString(e.fields[fieldsBytes:])}
}

// parseIndex is not ok for an index that is torn, or of a version that it does not know.
func parseIndex(data []byte, idBytes int) (entries []indexEntry, ok bool) {
	const headerBytes, specialFlags, extendedFlag = 12, 0xf000, 0x4000
	if len(data) < headerBytes || string(data[:7]) != "DIRC\x00\x00\x00" || data[7] < 2 || data[7] > 4 {
		return nil, false
	}
	shortensPaths, count, flagsAt := data[7] == 4, int(binary.BigEndian.Uint32(data[8:])), fieldsBytes+idBytes
	entries, data = make([]indexEntry, 0, min(count, len(data)/flagsAt)), data[headerBytes:]
	for previous := ""; len(entries) < count; {
		if len(data) < flagsAt+idBytes { // a checksum follows the last
			return nil, false
		}
		flags, at, stem := binary.BigEndian.Uint16(data[flagsAt:]), flagsAt+2, ""
		if flags&extendedFlag != 0 {
			at += 2
		}
		if shortensPaths {
			dropped := int(data[at] & 0x7f)
			for at++; data[at-1] >= 0x80 && dropped <= len(previous); at++ {
				dropped = (dropped+1)<<7 | int(data[at]&0x7f)
			}
			if dropped > len(previous) {
				return nil, false
			}
			stem = previous[:len(previous)-dropped]
		}
		length := bytes.IndexByte(data[at:], 0)
		end := at + length + 1
		if !shortensPaths {
			end = (end + 7) &^ 7
		}
		if length < 0 || end > len(data) {
			return nil, false
		}
		entry := indexEntry{stem + string(data[at:at+length]), data[:flagsAt], flags&specialFlags != 0}
		if entry.path <= previous {
			return nil, false
		}
		entries, previous, data = append(entries, entry), entry.path, data[end:]
	}
	return entries, true
}
