package tail

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

const (
	// firstWindow is how much of a plain log's end is read first.
	firstWindow = 64 << 10
	// markBytes is how much of what was read is compared to notice a rewrite.
	markBytes = 256
)

// Reader makes sense of a log's records.
type Reader interface {
	// Restart forgets what was read. Reading goes on from a new place.
	Restart()
	// Read takes one JSON object, which it must not keep. It is abridged if the
	// line was over a megabyte, and nil if even that could not be done.
	Read(record []byte)
	// Enough reports whether the records read make earlier ones irrelevant.
	Enough() bool
}

// Log follows a file of JSON lines, which is a run of zstd frames if its name
// ends in .zst or .zstd.
type Log struct {
	Path   string
	Reader Reader

	file   os.FileInfo // nil until attached
	offset int64
	mark   []byte // the bytes just before offset
	lines  lines
}

// CatchUp gives the reader every whole record that is new on disk, and reports
// whether part of another follows. If the file is new, truncated, rewritten or
// replaced, the reader starts again as near to the end as it can.
func (l *Log) CatchUp() (unfinished bool, err error) {
	defer func() {
		if err != nil {
			l.file = nil
		}
	}()
	file, info, err := open(l.Path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	if l.file != nil && os.SameFile(l.file, info) && bytes.Equal(l.mark, markAt(file, l.offset)) {
		err = l.advance(file, info.Size())
	} else {
		err = l.attach(file, info.Size())
	}
	l.file = info
	return l.lines.unfinished() || l.offset < info.Size(), err
}

// attach reads ever more of the file's end, until the reader has enough.
func (l *Log) attach(file *os.File, size int64) error {
	for window := int64(firstWindow); ; window *= 8 {
		from := max(size-window, 0)
		if compressed(l.Path) {
			from = 0 // frames can only be found from the start
		}
		l.Reader.Restart()
		l.offset, l.mark, l.lines = from, nil, lines{emit: l.Reader.Read, skipping: from > 0}
		if err := l.advance(file, size); err != nil || from == 0 || l.Reader.Enough() {
			return err
		}
	}
}

func (l *Log) advance(file *os.File, size int64) error {
	// The mark is taken first, so that a rewrite during the read shows next time.
	end := size
	if compressed(l.Path) {
		var err error
		if end, err = wholeFrames(file, l.offset, size); err != nil {
			return err
		}
	}
	if end == l.offset {
		return nil
	}
	from := l.offset
	l.offset, l.mark = end, markAt(file, end)
	return decode(&l.lines, io.NewSectionReader(file, from, end-from), l.Path)
}

// markAt returns the bytes just before offset, or fewer if the file has shrunk.
func markAt(file *os.File, offset int64) []byte {
	mark := make([]byte, min(offset, markBytes))
	n, _ := file.ReadAt(mark, offset-int64(len(mark)))
	return mark[:n]
}

// open refuses anything but a file: opening a pipe could block for ever.
func open(path string) (*os.File, os.FileInfo, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file, info, nil
}

func compressed(path string) bool { return strings.HasPrefix(filepath.Ext(path), ".zst") }
