// Package sessionlog follows an interactive session's log, and says what it
// shows. Each program supplies the [Format].
package sessionlog

import (
	"errors"
	"io/fs"
	"strings"

	"rouse/harness"
	"rouse/harness/tail"
	"rouse/model"
)

// Transcript is what a session's log has shown so far. A program's reader
// tells it what each record means.
type Transcript struct {
	harness.Observation
	Token string
	// Foreign names a version that the reader does not know. No state that it
	// finds in such a log is trusted.
	Foreign string
}

// Note records that text has come so far, if it is the wake.
func (t *Transcript) Note(text string, progress harness.Progress) {
	if t.Token != "" && strings.Contains(text, t.Token) {
		t.Wake = max(t.Wake, progress)
	}
}

// StartTurn records the start of a turn. An interruption may have left the one
// before with no end.
func (t *Transcript) StartTurn() {
	if t.Wake == harness.WakeBegun {
		t.EndTurn(nil)
	}
	t.Set(model.SessionBusy, "")
}

// EndTurn records the end of a turn, which answers the wake if that has begun.
func (t *Transcript) EndTurn(ending *harness.TurnError) {
	if t.State != model.SessionIdle {
		t.Turns++
	}
	t.Set(model.SessionIdle, "")
	if t.Wake != harness.WakeAnswered {
		t.Ending = ending
	}
	if t.Wake == harness.WakeBegun {
		t.Wake = harness.WakeAnswered
	}
}

// Format reads one program's records into a transcript, from any point in
// its log. It leaves the state unknown until a record settles it.
type Format interface {
	Read(t *Transcript, record []byte)
}

// HeadedFormat is a [Format] that needs a log's first record, wherever
// reading starts. That record is nil if the log has none yet.
type HeadedFormat interface {
	ReadHeader(t *Transcript, first []byte)
}

// Log follows the log of one session.
type Log struct {
	fold fold
	// turns counts ends across every restart of the fold.
	turns  int
	looked bool
}

// New reads the log at path with a fresh format from begin each time
// that it has to start again.
func New(path string, wake harness.Sought, begin func() Format) *Log {
	l := &Log{fold: fold{wake: wake, begin: begin}}
	l.fold.log = tail.Log{Path: path, Reader: &l.fold}
	return l
}

// Move goes on in another file.
func (l *Log) Move(path string) { l.fold.log.Path = path }

// Look catches up with all that is on disk, and only then says what it shows.
func (l *Log) Look() harness.Observation {
	l.fold.Turns, l.fold.restarted = 0, false
	unfinished, err := l.fold.log.CatchUp()
	observation := l.fold.Observation
	switch {
	case errors.Is(err, fs.ErrNotExist):
		observation = harness.Unknown(l.fold.log.Path + " does not exist yet")
	case err != nil:
		observation = harness.Unknown("cannot read the log: " + err.Error())
	case l.fold.Foreign != "":
		observation.Set(model.SessionUnknown, "rouse cannot read the log of "+l.fold.Foreign)
	case unfinished && observation.State == model.SessionIdle:
		// It may be the record that starts the next turn.
		observation.Set(model.SessionBusy, "the log ends in a half-written record")
	}
	if l.fold.restarted {
		observation.Turns = min(observation.Turns, 1) // how many are new cannot be told
	}
	if l.looked {
		l.turns += observation.Turns
	}
	l.looked, observation.Turns = true, l.turns
	return observation
}

// fold is the [tail.Reader] behind a [Log].
type fold struct {
	Transcript
	log       tail.Log
	wake      harness.Sought
	begin     func() Format
	format    Format
	restarted bool
}

func (f *fold) Restart() {
	f.Transcript = Transcript{Observation: harness.Unknown("the log shows no turn yet"), Token: f.wake.Token}
	f.format, f.restarted = f.begin(), true
	if headed, ok := f.format.(HeadedFormat); ok {
		headed.ReadHeader(&f.Transcript, tail.First(f.log.Path))
	}
}

func (f *fold) Read(record []byte) {
	if record == nil {
		f.Set(model.SessionUnknown, "the log has a record that is too large to read")
		return
	}
	f.format.Read(&f.Transcript, record)
}

func (f *fold) Enough() bool {
	return f.Foreign != "" || f.State != model.SessionUnknown && (!f.wake.Sent || f.Wake != harness.WakeUnseen)
}
