package tail

import (
	"bytes"
	"io"
)

// First returns the first record of a log, or nil if it has none yet.
func First(path string) []byte {
	file, _, err := open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	var first firstRecord
	first.lines.emit = first.keep
	_ = decode(&first, file, path) // ends with an error once the record is found
	return first.record
}

type firstRecord struct {
	lines  lines
	record []byte
}

func (f *firstRecord) keep(record []byte) {
	if f.record == nil {
		f.record = bytes.Clone(record)
	}
}

func (f *firstRecord) Write(p []byte) (int, error) {
	if f.record != nil {
		return 0, io.EOF
	}
	return f.lines.Write(p)
}

// Each passes every record of a log to read, as far as it can be read.
func Each(path string, read func(record []byte)) {
	if file, _, err := open(path); err == nil {
		defer file.Close()
		_ = decode(&lines{emit: read}, file, path)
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
