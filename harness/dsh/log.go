package dsh

import (
	"fmt"
	"slices"

	"rouse/harness"
	"rouse/harness/sessionlog"
	"rouse/model"
)

// logRecord has the fields that matter, from all kinds of record in a session's log.
type logRecord struct {
	Type string
	Time int64
	Data struct {
		logMessage

		Target              string
		Start, RemovedCount int
		Inserted            []logMessage

		CallID, Name, Arguments string
		Message                 struct{ Source struct{ CallID string } }

		Reason turnReason
	}

	// These are the header's.
	Version           int
	ID, ParentSession string
	Origin            string
}

type logMessage struct {
	ID     string
	Source struct{ RPCID string }
}

// logInbox holds the messages that wait for a turn of their own.
type logInbox []logMessage

// splice applies a record, and reports whether it was about this inbox.
func (inbox *logInbox) splice(r logRecord) bool {
	if r.Type != "agent/inbox/spliced" || r.Data.Target != "next-turn" {
		return false
	}
	from := min(max(r.Data.Start, 0), len(*inbox))
	to := from + min(max(r.Data.RemovedCount, 0), len(*inbox)-from)
	*inbox = slices.Replace(*inbox, from, to, r.Data.Inserted...)
	return true
}

// logFormat works out idleness, for which there is no record: no turn and no
// compaction is open, and no queued message is about to start.
type logFormat struct {
	// Reading may start anywhere, so it takes a while to know of both.
	knowsTurn, knowsInbox bool

	inTurn, betweenSteps, compacting bool
	inbox                            logInbox
	// parked is set while the inbox waits for another prompt, after a bad end.
	parked bool
	// asks holds the ids of open approvals and questions.
	asks map[string]bool
}

func newLogFormat() *logFormat { return &logFormat{asks: map[string]bool{}} }

// mayHaveStopped reports whether the turn may be over though the log has no end
// for it, as after a cancel that came before the model's first byte.
func (f *logFormat) mayHaveStopped() bool { return f.inTurn && f.betweenSteps && !f.compacting }

func (*logFormat) ReadHeader(t *sessionlog.Transcript, first []byte) {
	switch r := harness.Parse[logRecord](first); {
	case first == nil:
	case r.Type != "session":
		t.Foreign = "a program other than dsh: it does not start with a session header"
	case r.Version != 0:
		t.Foreign = fmt.Sprint("a dsh that writes format version ", r.Version)
	}
}

func (f *logFormat) Read(t *sessionlog.Transcript, line []byte) {
	r := harness.Parse[logRecord](line)
	switch r.Type {
	case "session":
		f.ReadHeader(t, line)
		f.knowsInbox = true
	case "agent/inbox/spliced":
		f.readSplice(t, r)
	case "turn/start":
		f.knowsTurn, f.inTurn, f.betweenSteps = true, true, false
		clear(f.asks)
		t.StartTurn()
	case "step/start", "step/end":
		f.betweenSteps = r.Type == "step/end"
	case "user/message":
		t.Note(r.Data.Source.RPCID, harness.WakeBegun)
	case "turn/end":
		f.knowsTurn, f.inTurn, f.compacting, f.parked = true, false, false, r.Data.Reason.Kind != "completed"
		clear(f.asks)
		t.EndTurn(r.failure())
	case "compaction/start":
		f.compacting = true
	case "compaction/end":
		f.compacting = false
	case "session/end-seed": // resumed by a new process
		f.compacting, f.parked = false, true
	case "approval/asked":
		f.asks[r.Data.ID] = true
	case "approval/decided":
		delete(f.asks, r.Data.ID)
	case "tool/call":
		if r.Data.Name == "ask_user_question" {
			f.asks[r.Data.CallID] = true
		}
	case "tool/result":
		delete(f.asks, r.Data.Message.Source.CallID)
	}
	f.setState(t)
}

func (f *logFormat) readSplice(t *sessionlog.Transcript, r logRecord) {
	if !f.inbox.splice(r) {
		return
	}
	for _, message := range r.Data.Inserted {
		t.Note(message.Source.RPCID, harness.WakeQueued)
		f.parked = false
	}
	if len(r.Data.Inserted) > 0 && r.Data.Start == 0 && r.Data.RemovedCount == 0 {
		f.knowsInbox = true // messages are appended, so it was empty
	}
}

func (f *logFormat) setState(t *sessionlog.Transcript) {
	switch {
	case !f.knowsTurn || !f.knowsInbox:
		t.Set(model.SessionUnknown, "the log shows no turn yet")
	case len(f.asks) > 0:
		t.Set(model.SessionWaiting, "dsh is asking a question")
	case f.inTurn || f.compacting || len(f.inbox) > 0 && !f.parked:
		t.Set(model.SessionBusy, "")
	default:
		t.Set(model.SessionIdle, "")
	}
}

func (r logRecord) failure() *harness.TurnError {
	switch reason := r.Data.Reason; reason.Kind {
	case "completed", "aborted", "max-tokens":
		return nil
	case "error":
		return reason.Error.classify()
	default:
		return &harness.TurnError{End: model.TurnFailed, Message: "the turn ended as " + reason.Kind}
	}
}
