package codex

import (
	"cmp"
	"encoding/json"
	"fmt"

	"rouse/harness"
	"rouse/model"
)

// turnEvent has the parameters of every message that matters.
type turnEvent struct {
	ThreadID   string
	Item       turnItem
	Turn       turnState
	TokenUsage struct{ Total, Last turnTokens }
	RateLimits rateLimits
	Error      failure
	WillRetry  bool
	Reason     string
	ServerName string
}

type turnItem struct {
	Type, Status, Text, Command, Tool, Query string
	Changes                                  []struct{ Path string }
}

type turnState struct {
	Status string
	Error  failure
}

// turnTokens leaves out totalTokens, which after an overflow or a compaction is
// the size of the context.
type turnTokens struct{ InputTokens, OutputTokens int64 }

func (t turnTokens) sum() int64 { return t.InputTokens + t.OutputTokens }

// turnStream folds the messages about a thread and its subagents' threads.
type turnStream struct {
	record *harness.TurnRecord
	thread string

	started bool
	totals  map[string]int64
	usage   model.Usage
	limits  resets
	answer  string
	ended   *turnState
}

func (s *turnStream) handle(method string, params json.RawMessage) any {
	event := harness.Parse[turnEvent](params)
	switch method {
	case "item/commandExecution/requestApproval", "item/fileChange/requestApproval":
		return map[string]string{"decision": "decline"} // the item then completes as declined
	case "item/permissions/requestApproval":
		s.record.Denied("more permissions: " + event.Reason)
		return map[string]struct{}{"permissions": {}}
	case "mcpServer/elicitation/request":
		s.record.Denied("a request from the MCP server " + event.ServerName)
		return map[string]string{"action": "decline"}
	}
	s.read(method, event)
	return nil
}

func (s *turnStream) read(method string, event turnEvent) {
	own := event.ThreadID == s.thread
	switch {
	case method == "turn/started":
		s.started = true
	case method == "item/started" && event.Item.title() != "":
		s.record.Called(event.Item.title())
	case method == "item/completed" && event.Item.Status == "declined":
		s.record.Denied(event.Item.title())
	case method == "item/completed" && event.Item.Type == "agentMessage" && own:
		s.answer = event.Item.Text
		s.record.Say(s.answer)
	case method == "item/completed" && event.Item.Type == "contextCompaction":
		s.record.Note("compacted the conversation")
	case method == "thread/tokenUsage/updated":
		s.count(event)
	case method == "account/rateLimits/updated":
		s.limits.note(event.RateLimits)
	case method == "error" && event.WillRetry:
		s.record.Note("retrying after an error: " + event.Error.Message)
	case method == "turn/completed" && own && s.started:
		s.ended = &event.Turn
	}
}

// count adds the last request if it is a new one. Codex repeats its figures,
// and on resuming states those of the turn before.
func (s *turnStream) count(event turnEvent) {
	total := event.TokenUsage.Total.sum()
	if s.started && total != s.totals[event.ThreadID] {
		s.usage.Tokens += event.TokenUsage.Last.sum()
		s.record.Spent(s.usage)
	}
	s.totals[event.ThreadID] = total
}

// title is empty for an item that is no tool call.
func (i turnItem) title() string {
	switch i.Type {
	case "commandExecution":
		return i.Command
	case "fileChange":
		var paths []string
		for _, change := range i.Changes {
			paths = append(paths, harness.LocalPath(change.Path))
		}
		return "edit " + model.List(paths)
	case "webSearch":
		return "search " + i.Query
	}
	return i.Tool
}

func (s *turnStream) failure() error {
	switch s.ended.Status {
	case "completed":
		return nil
	case "failed", "interrupted":
		message := cmp.Or(s.ended.Error.Message, "the turn was "+s.ended.Status)
		return &harness.TurnError{End: s.ended.Error.end(), Message: message, ResetAt: s.limits.last()}
	}
	return fmt.Errorf("%w: the turn's status is %q", harness.ErrNoOutcome, s.ended.Status)
}
