package proc

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"

	"rouse/internal/sys"
	"rouse/model"
)

// MaxEventBytes bounds one line of a program's output. Only the echo of a huge
// file or command output comes near it, and no outcome rests on those.
const MaxEventBytes = 32 << 20

// Lines yields each line that is not blank, cut at [MaxEventBytes]. A line
// is valid until the next.
func Lines(stream io.Reader) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		reader := bufio.NewReaderSize(stream, 64<<10)
		var line []byte
		for {
			piece, err := reader.ReadSlice('\n')
			line = append(line, piece[:min(len(piece), MaxEventBytes-len(line))]...)
			if errors.Is(err, bufio.ErrBufferFull) {
				continue
			}
			if text := bytes.TrimSpace(line); len(text) > 0 && !yield(text) || err != nil {
				return
			}
			line = line[:0]
		}
	}
}

// Events yields each line that is a JSON object. A field of another type
// than expected stays zero, since unrelated events reuse names.
func Events[Event any](stream io.Reader) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		for line := range Lines(stream) {
			var event Event
			if _, malformed := errors.AsType[*json.SyntaxError](json.Unmarshal(line, &event)); !malformed && !yield(event) {
				return
			}
		}
	}
}

// NewTail returns a buffer for [Summary].
func NewTail() *sys.Tail { return &sys.Tail{Keep: 2 * model.MaxSummaryBytes} }

// Summary is as much of the end of what was written as a summary can hold.
func Summary(t *sys.Tail) string { return model.Tail(string(t.Bytes()), model.MaxSummaryBytes) }
