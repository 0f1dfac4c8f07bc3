package claude

import (
	"cmp"
	"encoding/json"
	"strings"

	"rouse/harness"
	"rouse/harness/sessionlog"
	"rouse/model"
)

// logRecord has the fields that matter, from all kinds of record in a session's log.
type logRecord struct {
	Type, Subtype, Version string
	IsSidechain, IsMeta    bool
	Message                struct {
		Model   string
		Content logText
	}

	TurnOrigin, RowSource       string
	IsCompactSummary            bool
	PendingBackgroundAgentCount int

	Operation string
	Content   logText

	IsAPIErrorMessage bool
	Error, APIError   string
	APIErrorStatus    int
	QuotaLimits       usageLimit
}

// logText is a string, or the text in a list of blocks.
type logText string

func (t *logText) UnmarshalJSON(data []byte) error {
	var blocks []struct{ Text string }
	if json.Unmarshal(data, (*string)(t)) != nil && json.Unmarshal(data, &blocks) == nil && len(blocks) > 0 {
		*t = logText(blocks[0].Text)
	}
	return nil
}

// logFormat follows turns in the log alone, which shows neither dialogs nor an
// Esc before any output. The status file does.
type logFormat struct {
	// dequeued is set between a message leaving the queue and starting its turn.
	dequeued bool
	// headless turns have no end record, but their process leaves its costs.
	headless bool
}

func newLogFormat() sessionlog.Format { return new(logFormat) }

func (f *logFormat) Read(t *sessionlog.Transcript, line []byte) {
	r := harness.Parse[logRecord](line)
	if r.IsSidechain {
		return
	}
	if r.Version != "" {
		t.Foreign = foreignVersion(r.Version)
	}
	switch {
	case r.Type == "user":
		f.readUser(t, r)
	case r.Type == "assistant" && r.IsAPIErrorMessage:
		f.endTurn(t, r.failure())
	case r.Type == "assistant" && r.Message.Model != "<synthetic>":
		t.Set(model.SessionBusy, "")
	case r.Type == "system":
		f.readSystem(t, r)
	case r.Type == "queue-operation":
		f.readQueue(t, r)
	case r.Type == "cost-state" && f.headless:
		f.endTurn(t, nil)
	}
}

func (f *logFormat) readUser(t *sessionlog.Transcript, r logRecord) {
	text := string(r.Message.Content)
	switch {
	case r.IsCompactSummary:
	case r.TurnOrigin != "":
		f.dequeued, f.headless = false, r.TurnOrigin == "sdk"
		t.StartTurn()
		t.Note(text, harness.WakeBegun)
	case strings.HasPrefix(text, "[Request interrupted by user"):
		f.endTurn(t, nil)
	case r.RowSource == "local" && f.dequeued:
		f.dequeued = false // what was queued was a command, which starts no turn
		t.Set(model.SessionIdle, "")
	case r.RowSource == "" && !r.IsMeta:
		t.Set(model.SessionBusy, "")
	}
}

func (f *logFormat) readSystem(t *sessionlog.Transcript, r logRecord) {
	text := string(r.Content)
	switch {
	case r.Subtype == "turn_duration":
		if f.endTurn(t, nil); r.PendingBackgroundAgentCount > 0 {
			t.Set(model.SessionBusy, "a subagent runs in the background")
		}
	case r.Subtype == "informational" && strings.HasPrefix(text, "Held peer message") && strings.Contains(text, `"hold"`):
		t.Set(model.SessionWaiting, `Claude Code holds messages from outside; set crossSessionInbound to "accept"`)
	}
}

func (f *logFormat) readQueue(t *sessionlog.Transcript, r logRecord) {
	switch r.Operation {
	case "enqueue":
		t.Note(string(r.Content), harness.WakeQueued)
	case "dequeue":
		f.dequeued = true
		t.Set(model.SessionBusy, "")
	}
}

func (f *logFormat) endTurn(t *sessionlog.Transcript, ending *harness.TurnError) {
	f.headless = false
	if t.EndTurn(ending); f.dequeued {
		t.Set(model.SessionBusy, "")
	}
}

func (r logRecord) failure() *harness.TurnError {
	failure := &harness.TurnError{
		End:     apiError{name: r.Error, cause: r.APIError, status: r.APIErrorStatus}.end(),
		Message: cmp.Or(string(r.Message.Content), r.Error),
		ResetAt: r.QuotaLimits.blocksUntil(),
	}
	if r.Error == "invalid_request" && strings.HasPrefix(failure.Message, "Prompt is too long") {
		failure.End = model.TurnOverflowed
	}
	return failure
}

// foreignVersion names a version whose files may mean something else, if it is one.
func foreignVersion(version string) string {
	if strings.HasPrefix(version, "2.") {
		return ""
	}
	return "Claude Code " + version
}
