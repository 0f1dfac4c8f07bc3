package codex

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"rouse/harness"
	"rouse/harness/sessionlog"
	"rouse/model"
)

// logRecord has the fields that matter, from all kinds of record in a rollout.
type logRecord struct {
	Type    string
	Payload struct {
		Type       string
		ID         string
		CLIVersion string `json:"cli_version"`
		Item       struct {
			Type     string
			ClientID string `json:"client_id"`
		}
		Error *struct {
			Message string
			// Info is a name, or an object under that name with a status in it.
			Info json.RawMessage `json:"codex_error_info"`
		}
		RateLimits json.RawMessage `json:"rate_limits"`
	}
}

// logFormat follows turns in a rollout, which does not show dialogs.
type logFormat struct {
	// pauses makes an interrupted session count as waiting, as its queue is.
	pauses bool
	limits resets
}

func newLogFormat(pauses bool) *logFormat { return &logFormat{pauses: pauses, limits: resets{}} }

func (*logFormat) ReadHeader(t *sessionlog.Transcript, first []byte) {
	switch r := harness.Parse[logRecord](first); {
	case first == nil:
	case r.Type != "session_meta":
		t.Foreign = "a program other than Codex: it does not start with session_meta"
	case r.Payload.CLIVersion != "" && !strings.HasPrefix(r.Payload.CLIVersion, "0."):
		t.Foreign = "Codex " + r.Payload.CLIVersion
	}
}

func (f *logFormat) Read(t *sessionlog.Transcript, line []byte) {
	r := harness.Parse[logRecord](line)
	if r.Type == "session_meta" {
		f.ReadHeader(t, line)
	}
	if r.Type != "event_msg" {
		return
	}
	switch event := r.Payload; event.Type {
	case "task_started":
		t.StartTurn()
	case "item_completed":
		if event.Item.Type == "UserMessage" {
			t.Note(event.Item.ClientID, harness.WakeBegun)
		}
	case "token_count":
		f.limits.note(harness.Parse[rateLimits](camelCase(event.RateLimits)))
	case "task_complete":
		t.EndTurn(f.failure(r))
	case "turn_aborted":
		if t.EndTurn(nil); f.pauses {
			t.Set(model.SessionWaiting, "Codex paused its queue at Esc; send it any message")
		}
	}
}

func (f *logFormat) failure(r logRecord) *harness.TurnError {
	reported := r.Payload.Error
	if reported == nil {
		return nil
	}
	return failure{reported.Message, camelCase(reported.Info)}.classify(f.limits)
}

var snakeCase = regexp.MustCompile(`_[a-z]`)

// camelCase respells part of a log as the server would have sent it.
func camelCase(logged []byte) []byte {
	return snakeCase.ReplaceAllFunc(logged, func(joint []byte) []byte { return bytes.ToUpper(joint[1:]) })
}
