package tail

import (
	"bytes"
	"iter"
)

// First returns the first record of a log, or nil if it has none yet.
func First(path string) []byte {
	for record := range Records(path) {
		return bytes.Clone(record)
	}
	return nil
}

// Records yields each record of a log, as far as it can be read. A record is
// valid until the next.
func Records(path string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		file, _, err := open(path)
		if err != nil {
			return
		}
		defer file.Close()
		more := true
		_ = decode(&lines{emit: func(record []byte) {
			if more = more && yield(record); !more {
				file.Close() // which ends the decoding
			}
		}}, file, path)
	}
}

// Recent passes at least the last n records of a log to read, oldest first, and
// may pass some more than once. A log that cannot be read has none.
func Recent(path string, n int, read func(record []byte)) {
	log := Log{Path: path, Reader: &counter{want: n, read: read}}
	_, _ = log.CatchUp()
}

type counter struct {
	want, seen int
	read       func([]byte)
}

func (c *counter) Restart()     { c.seen = 0 }
func (c *counter) Enough() bool { return c.seen >= c.want }

func (c *counter) Read(record []byte) {
	c.seen++
	c.read(record)
}
