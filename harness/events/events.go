// Package events reads the log format that any program can write to say what it
// is doing: one JSON object a line, whose status is busy, idle or waiting.
package events

import (
	"bytes"
	"context"

	"rouse/harness"
	"rouse/harness/sessionlog"
	"rouse/harness/tail"
	"rouse/model"
)

// Sessions observes sessions that write an events log.
type Sessions struct{}

// Observe implements [harness.Observer].
func (Sessions) Observe(ctx context.Context, s model.Session, wake harness.Sought, see func(harness.Observation)) {
	log := sessionlog.New(s.Log, wake, newFormat)
	tail.Follow(ctx, tail.Changes(ctx, s.Log), func() { see(log.Look()) })
}

type format struct{}

func newFormat() sessionlog.Format { return format{} }

func (format) Read(t *sessionlog.Transcript, line []byte) {
	// The last status may lie behind a great deal else, which is not worth parsing.
	if !bytes.Contains(line, []byte(`"status"`)) {
		return
	}
	switch status := harness.Parse[struct{ Status model.SessionState }](line).Status; status {
	case model.SessionBusy, model.SessionWaiting:
		t.Set(status, "")
	case model.SessionIdle:
		t.EndTurn(nil)
	}
}
