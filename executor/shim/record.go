package shim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"rouse/model"
)

// reservedBytes is the room that a mark claims, so that an outcome fits on a full disk.
const reservedBytes = 4096

// record is the content of a record file: a JSON line with the mark, and later one with the outcome.
type record struct {
	Mark mark  `json:",omitzero"`
	Exit *Exit `json:",omitzero"`
}

// mark commits a run to its one start, and holds what is needed should the shim die.
type mark struct {
	StartedAt model.Time
	Heartbeat string
	Family    family
}

// sighting is a run as seen from outside its shim.
type sighting struct {
	record
	state State
	shim  int // the process that holds the lock
}

// inspect must not be called in a shim: closing the file there would drop the lock.
func inspect(dir string) (sighting, error) {
	file, err := os.Open(filepath.Join(dir, recordFile))
	if errors.Is(err, fs.ErrNotExist) {
		return sighting{state: NeverStarted}, nil
	} else if err != nil {
		return sighting{}, err
	}
	defer file.Close()
	// A shim locks, marks, writes the outcome and unlocks. Only a mark seen before a
	// free lock, with no outcome after it, proves a death.
	marked, markErr := isMarked(file)
	shim, lockErr := lockHolder(file)
	content, readErr := io.ReadAll(file)
	if err := errors.Join(markErr, lockErr, readErr); err != nil {
		return sighting{}, err
	}
	seen := sighting{record: parseRecord(content), shim: shim}
	switch {
	case seen.Exit != nil && seen.Exit.Cause != Lost:
		seen.state = Ended
	case seen.Exit == nil && shim != 0:
		seen.state = Alive
	case seen.Exit == nil && !marked, len(content) == 0: // A mark that failed is taken back.
		seen.state = NeverStarted
	default:
		seen.state = Died
	}
	return seen, nil
}

// parseRecord reads up to the first line that is torn.
func parseRecord(content []byte) (whole record) {
	for line := range bytes.Lines(content) {
		next := whole
		if json.Unmarshal(line, &next) != nil {
			break
		}
		if whole = next; whole.Exit != nil {
			break
		}
	}
	return whole
}

// isMarked counts any content as a mark, so that damage never leads to a second start.
func isMarked(file *os.File) (bool, error) {
	info, err := file.Stat()
	return err == nil && info.Size() > 0, err
}

// lockHolder returns the process that has locked file, or 0.
func lockHolder(file *os.File) (int, error) {
	lock := syscall.Flock_t{Type: syscall.F_WRLCK}
	switch err := syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &lock); {
	case err != nil:
		return 0, &fs.PathError{Op: "test the lock of", Path: file.Name(), Err: err}
	case lock.Type == syscall.F_UNLCK:
		return 0, nil
	case lock.Pid <= 0:
		return 0, fmt.Errorf("%s is locked from another container or machine; use rouse there", file.Name())
	}
	return int(lock.Pid), nil
}

func isShim(dir string, pid int) bool {
	seen, _ := inspect(dir)
	return seen.shim == pid
}

var errTaken = errors.New("another shim has taken the run")

// recorder is a shim's hold on its run's record.
type recorder struct {
	file      *os.File
	outcomeAt int64
}

// lockRecord gives errTaken if the run belongs, or once belonged, to another shim.
func lockRecord(dir string) (*recorder, error) {
	file, err := os.OpenFile(filepath.Join(dir, recordFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	lockErr := syscall.FcntlFlock(file.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK})
	marked, err := isMarked(file)
	switch {
	case marked || errors.Is(lockErr, syscall.EAGAIN) || errors.Is(lockErr, syscall.EACCES):
		return nil, errTaken
	case lockErr != nil:
		return nil, &fs.PathError{Op: "lock", Path: file.Name(), Err: lockErr}
	}
	return &recorder{file: file}, err
}

// mark commits to the start. If it fails, the run is still never started.
func (r *recorder) mark(m mark) error {
	line := record{Mark: m}.line()
	r.outcomeAt = int64(len(line))
	padding := bytes.Repeat([]byte{' '}, max(0, reservedBytes-len(line)))
	if err := r.write(append(line, padding...), 0); err != nil {
		return errors.Join(err, r.file.Truncate(0))
	}
	return nil
}

// finish writes the outcome, shortened to the reserved room if it must be.
func (r *recorder) finish(exit Exit) error {
	const shortBytes = 128
	err := r.write(record{Exit: &exit}.line(), r.outcomeAt)
	if err == nil {
		return nil
	}
	exit.Stdout = model.Head(exit.Stdout, shortBytes)
	exit.Stderr = model.Tail(exit.Stderr, shortBytes)
	exit.Tail = model.Tail(exit.Tail, shortBytes)
	exit.Error = model.Tail("its output was cut short: "+err.Error(), 2*shortBytes)
	return r.write(record{Exit: &exit}.line(), r.outcomeAt)
}

func (r *recorder) write(data []byte, offset int64) error {
	if _, err := r.file.WriteAt(data, offset); err != nil {
		return err
	}
	return syncData(r.file)
}

func (r record) line() []byte {
	line, _ := json.Marshal(r) // Strings and integers always encode.
	return append(line, '\n')
}
