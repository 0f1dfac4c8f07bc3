package proc

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"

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

// TextTail keeps as much of the end of what is written as a summary can hold.
type TextTail struct{ text []byte }

func (t *TextTail) Write(p []byte) (int, error) {
	const keep = 2 * model.MaxSummaryBytes
	if t.text = append(t.text, p...); len(t.text) > 2*keep {
		t.text = bytes.Clone(t.text[len(t.text)-keep:])
	}
	return len(p), nil
}

func (t *TextTail) String() string { return model.Tail(string(t.text), model.MaxSummaryBytes) }
