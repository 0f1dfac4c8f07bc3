package codex

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"rouse/harness"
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
		RateLimits struct{ Primary, Secondary logLimit } `json:"rate_limits"`
	}
}

type logLimit struct {
	UsedPercent float64 `json:"used_percent"`
	ResetsAt    int64   `json:"resets_at"`
}

func parseLogRecord(line []byte) (r logRecord) {
	_ = json.Unmarshal(line, &r) // fields of an unexpected type are left out
	return r
}

// logFormat follows turns in a rollout, which does not show dialogs.
type logFormat struct {
	// pauses makes an interrupted session count as waiting, as its queue is.
	pauses bool
	// resetAt is when the limits that are used up will all have lifted.
	resetAt model.Time
}

func (*logFormat) ReadHeader(t *harness.Transcript, first []byte) {
	switch r := parseLogRecord(first); {
	case first == nil:
	case r.Type != "session_meta":
		t.Foreign = "a program other than Codex: it does not start with session_meta"
	case r.Payload.CLIVersion != "" && !strings.HasPrefix(r.Payload.CLIVersion, "0."):
		t.Foreign = "Codex " + r.Payload.CLIVersion
	}
}

func (f *logFormat) Read(t *harness.Transcript, line []byte) {
	r := parseLogRecord(line)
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
		f.resetAt = max(turnWindow(event.RateLimits.Primary).blocksUntil(), turnWindow(event.RateLimits.Secondary).blocksUntil())
	case "task_complete":
		t.EndTurn(f.failure(r))
	case "turn_aborted":
		if t.EndTurn(nil); f.pauses {
			t.Set(model.SessionWaiting, "Codex paused its queue at Esc; send it any message")
		}
	}
}

var snakeCase = regexp.MustCompile(`_[a-z]`)

func (f *logFormat) failure(r logRecord) *harness.TurnError {
	reported := r.Payload.Error
	if reported == nil {
		return nil
	}
	// The log spells in snake case what the server spells in camel case.
	info := snakeCase.ReplaceAllFunc(reported.Info, func(joint []byte) []byte { return bytes.ToUpper(joint[1:]) })
	return &harness.TurnError{End: turnFailure{Info: info}.end(), Message: reported.Message, ResetAt: f.resetAt}
}
