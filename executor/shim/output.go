package shim

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode/utf8"

	"rouse/internal/sys"
	"rouse/model"
)

// MaxOutputBytes caps a run's output file. Past it the file gets one notice and,
// when the run ends, the last 256 KiB.
const MaxOutputBytes = 64 << 20

const (
	endingBytes = 256 << 10
	stdoutBytes = model.MaxSummaryBytes + 2*utf8.UTFMax
	stderrBytes = 4 << 10
	// maxPipeBytes is the most that a pipe can hold.
	maxPipeBytes = 1 << 20
)

// output copies a program's two streams to one file, and keeps the parts that an
// outcome quotes. It ignores failed writes: a full disk must not block the program.
type output struct {
	file    *os.File
	pipes   []*os.File
	readers sync.WaitGroup

	stdout head
	stderr sys.Tail

	mu    sync.Mutex
	total int64
	both  sys.Tail
}

func openOutput(path string, moreStdout int) (*output, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	return &output{file: file, stdout: head{keep: stdoutBytes + moreStdout}, stderr: sys.Tail{Keep: 2 * stderrBytes}, both: sys.Tail{Keep: endingBytes}}, err
}

// capture returns the write end of a new stream, of which part keeps an excerpt.
func (o *output) capture(part io.Writer) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	o.pipes = append(o.pipes, r)
	o.readers.Go(func() {
		defer r.Close()
		to := io.MultiWriter(part, o)
		if _, err := io.Copy(to, r); errors.Is(err, os.ErrDeadlineExceeded) && drain(r, to) {
			// Someone must go on reading, or a lingering writer would block or die.
			_ = selfCommand(discardArg, r).Start()
		}
	})
	return w, nil
}

// drain copies what is already in a pipe, and reports whether anyone can still write to it.
func drain(pipe *os.File, to io.Writer) (hasWriter bool) {
	buffer := make([]byte, maxPipeBytes)
	conn, _ := pipe.SyscallConn()
	_ = conn.Control(func(fd uintptr) {
		for range 2 { // The first read empties the pipe, so only the second can see its end.
			n, _ := syscall.Read(int(fd), buffer)
			_, _ = to.Write(buffer[:max(n, 0)])
			hasWriter = n != 0
		}
	})
	return hasWriter
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, _ = o.both.Write(data)
	if room := MaxOutputBytes - o.total; room >= int64(len(data)) {
		_, _ = o.file.Write(data)
	} else if room >= 0 {
		_, _ = fmt.Fprintf(o.file, "%s\n[rouse: over %d MiB of output; only its end will follow]\n", data[:room], MaxOutputBytes>>20)
	}
	o.total += int64(len(data))
	return len(data), nil
}

func (o *output) size() int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.total
}

// close takes what has been written so far, without waiting for the writers to go.
func (o *output) close() (stdout, stderr, both string) {
	for _, pipe := range o.pipes {
		_ = pipe.SetReadDeadline(time.Now())
	}
	o.readers.Wait()
	if over := o.total - MaxOutputBytes; over > 0 {
		_, _ = o.file.Write(o.both.Bytes()[endingBytes-min(over, endingBytes):])
	}
	o.file.Close()
	return model.Head(text(o.stdout.data), o.stdout.keep),
		model.Tail(text(o.stderr.Bytes()), stderrBytes),
		model.Tail(text(o.both.Bytes()), model.MaxEvidenceBytes)
}

// readTail returns the end of an output file, as far as it can be read.
func readTail(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	_, _ = file.Seek(-2*model.MaxEvidenceBytes, io.SeekEnd) // A shorter file is read from its start.
	data, _ := io.ReadAll(file)
	return model.Tail(text(data), model.MaxEvidenceBytes)
}

func text(data []byte) string { return strings.ToValidUTF8(string(data), "\uFFFD") }

// head keeps the start of a stream, and enough beyond that to show a cut.
type head struct {
	data []byte
	keep int
}

func (h *head) Write(data []byte) (int, error) {
	if len(h.data) <= h.keep {
		h.data = append(h.data, data...)
	}
	return len(data), nil
}
