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
	TokenUsage tokenUsage
	RateLimits rateLimits
	Error      failure
	WillRetry  bool
	Reason     string
	ServerName string
}

type turnItem struct {
	ID, Type, Status, Text, Command, Tool, Query string
	ClientID, Kind, AgentThreadID, AgentPath     string
	Changes                                      []struct{ Path string }
}

type turnState struct {
	ID, Status string
	Error      failure
}

// requestsToHear allows for a request that was under way when news came.
const requestsToHear = 2

// turnStream folds the messages about a thread and its subagents' threads.
type turnStream struct {
	record *harness.TurnRecord
	meter  *meter
	turn   model.Turn
	thread string

	// working has each thread that has had a turn in this run, and whether it is in one.
	working map[string]bool
	// unmetered lists the subagents whose logs the meter has yet to be given.
	unmetered []string
	// commands holds the commands that are running, by their items' ids.
	commands map[string]string
	// commandEnded is set if one ended after the model's answer.
	commandEnded bool
	// staleFor is how many more requests must end before one is sure to have had
	// the last subagent's result.
	staleFor int
	limits   resets
	answer   string
	// ended holds the thread's own turns that are over, in order.
	ended []turnState
}

func (s *turnStream) handle(method string, params json.RawMessage) any {
	event := harness.Parse[turnEvent](params)
	switch method {
	case "item/commandExecution/requestApproval", "item/fileChange/requestApproval":
		if harness.Parse[escalation](params).isCheck(s.turn) {
			return map[string]string{"decision": "accept"}
		}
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
	switch method {
	case "turn/started":
		s.startWork(event.ThreadID)
	case "item/started":
		s.startItem(event.Item)
	case "item/completed":
		s.completeItem(event.Item, event.ThreadID == s.thread)
	case "thread/tokenUsage/updated":
		// Codex repeats its figures, and on resuming states those of the turn before.
		if s.meter.told(event.ThreadID, event.TokenUsage, s.working[event.ThreadID]) && event.ThreadID == s.thread {
			s.staleFor--
		}
	case "account/rateLimits/updated":
		s.limits.note(event.RateLimits)
	case "error":
		if event.WillRetry {
			s.record.Note("retrying after an error: " + event.Error.Message)
		}
	case "turn/completed":
		if !s.working[event.ThreadID] {
			return
		}
		if s.working[event.ThreadID] = false; event.ThreadID == s.thread {
			s.ended = append(s.ended, event.Turn)
		} else {
			s.staleFor = requestsToHear
		}
	}
}

func (s *turnStream) startWork(thread string) {
	if _, known := s.working[thread]; !known && thread != s.thread {
		s.unmetered = append(s.unmetered, thread)
	}
	s.working[thread] = true
}

func (s *turnStream) startItem(item turnItem) {
	switch _, known := s.working[item.AgentThreadID]; {
	case item.Type == "commandExecution":
		s.commands[item.ID] = item.Command
	case item.Kind == "started" && !known: // its turn may start after its parent's has ended
		s.startWork(item.AgentThreadID)
	}
	if title := item.title(); title != "" {
		s.record.Called(title)
	}
}

func (s *turnStream) completeItem(item turnItem, own bool) {
	if _, awaited := s.commands[item.ID]; awaited && !s.working[s.thread] {
		s.commandEnded = true
	}
	delete(s.commands, item.ID)
	switch {
	case item.Status == "declined":
		s.record.Denied(item.title())
	case item.Type == "agentMessage" && own:
		s.answer = item.Text
		s.record.Say(s.answer)
	case item.Type == "userMessage" && item.ClientID == steeringID:
		s.record.Heard()
	case item.Type == "contextCompaction":
		s.record.Note("compacted the conversation")
	}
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
	case "subAgentActivity":
		if i.Kind == "started" {
			return "subagent " + i.AgentPath
		}
	case "webSearch":
		return "search " + i.Query
	}
	return i.Tool
}

// failure is that of the thread's latest turn to end, if there is one.
func (s *turnStream) failure() error {
	if len(s.ended) == 0 {
		return nil
	}
	last := s.ended[len(s.ended)-1]
	switch last.Status {
	case "completed":
		return nil
	case "failed", "interrupted":
		last.Error.Message = cmp.Or(last.Error.Message, "the turn was "+last.Status)
		return last.Error.classify(s.limits)
	}
	return fmt.Errorf("%w: the turn's status is %q", harness.ErrNoOutcome, last.Status)
}
