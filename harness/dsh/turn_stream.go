package dsh

import (
	"fmt"
	"strings"
	"time"

	"rouse/harness"
	"rouse/model"
)

// turnEvent is a line from turn.mjs.
type turnEvent struct {
	Type, Session string
	Subagent      bool
	Data          turnData
}

type turnData struct {
	Message struct {
		Content []struct{ Type, Text string }
		Source  struct{ CallID string }
	}
	Usage                   struct{ InputTokens, OutputTokens, CacheReadTokens, CacheWriteTokens int64 }
	ID, Text                string
	CallID, Name, Arguments string
	Error, Failure          turnFailure
	Reason                  turnReason
}

type turnReason struct {
	Kind  string
	Error turnFailure
}

type turnFailure struct {
	Code, Message        string
	Status               int
	ProviderRetryAfterMs float64
}

type turnStream struct {
	record *harness.TurnRecord
	price  model.Price

	// calls holds the title of each tool call that has no result yet.
	calls  map[string]string
	usage  model.Usage
	answer string
	reason turnReason
}

func (s *turnStream) read(event turnEvent) {
	data := event.Data
	switch event.Type {
	case "assistant/message", "compaction/summary":
		input, cached, output := data.Usage.InputTokens+data.Usage.CacheWriteTokens, data.Usage.CacheReadTokens, data.Usage.OutputTokens
		s.usage.Tokens += input + cached + output
		s.usage.USD += s.price.Of(input, cached, output)
		s.record.Spent(s.usage)
	case "tool/call":
		s.calls[data.CallID] = harness.ToolTitle(data.Name, []byte(data.Arguments))
		s.record.Called(s.calls[data.CallID])
	case "approval/asked": // nobody is there to answer
		s.record.Denied(s.calls[data.CallID])
	case "tool/result":
		if data.Error.Code == "FS_SANDBOX_DENIED" {
			s.record.Denied(s.calls[data.Message.Source.CallID])
		}
		delete(s.calls, data.Message.Source.CallID)
	case "rouse/reminder":
		s.record.Note("rouse says: " + data.Text)
	case "llm/retry":
		s.record.Note("retrying after an error: " + data.Failure.Message)
	}
	if !event.Subagent {
		s.readOwn(event)
	}
}

func (s *turnStream) readOwn(event turnEvent) {
	switch event.Type {
	case "user/message":
		s.record.Began(event.Session)
		if strings.HasPrefix(event.Data.ID, steeringMark) {
			s.record.Heard()
		}
	case "assistant/message":
		var text strings.Builder
		for _, block := range event.Data.Message.Content {
			if block.Type == "text" {
				text.WriteString(block.Text)
			}
		}
		if text.Len() > 0 {
			s.answer = text.String()
			s.record.Say(s.answer)
		}
	case "compaction/summary":
		s.record.Note("compacted the conversation")
	case "turn/end":
		s.reason = event.Data.Reason
	}
}

func (s *turnStream) failure() error {
	switch s.reason.Kind {
	case "completed":
		return nil
	case "error":
		return s.reason.Error.classify()
	case "":
		return harness.ErrNoOutcome
	}
	return fmt.Errorf("dsh ended the turn early: %s", s.reason.Kind)
}

func (f turnFailure) classify() *harness.TurnError {
	failure := &harness.TurnError{End: harness.EndOfStatus(f.Status), Fault: harness.FaultOfStatus(f.Status), Message: f.Message}
	switch f.Code {
	case "CONTEXT_WINDOW_EXCEEDED":
		failure.End = model.TurnOverflowed
	case "AUTH", "MISSING_CREDENTIAL", "INVALID_CREDENTIAL":
		failure.End = model.TurnLoggedOut
	case "RATE_LIMIT", "QUOTA", "TRANSPORT":
		failure.End = model.TurnLimited
	case "STREAM_CLOSED", "TIMEOUT", "EMPTY_RESPONSE", "MALFORMED_RESPONSE":
		failure.Fault = harness.FaultDropped
	case "INVALID_REQUEST":
		if harness.IsSpendCap(f.Status, f.Message) {
			failure.End = model.TurnLimited
		}
	}
	if f.ProviderRetryAfterMs > 0 {
		failure.ResetAt = model.At(time.Now()) + model.Time(f.ProviderRetryAfterMs)
	}
	return failure
}
