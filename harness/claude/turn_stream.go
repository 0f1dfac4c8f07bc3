package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"rouse/harness"
	"rouse/model"
)

// turnEvent is a line of --output-format=stream-json.
type turnEvent struct {
	Type, Subtype string
	SessionID     string                          `json:"session_id"`
	Servers       []struct{ Name, Status string } `json:"mcp_servers"`
	// Parent is set on a subagent's messages.
	Parent  string `json:"parent_tool_use_id"`
	Message struct {
		Content []struct {
			Type, Text, Name string
			Input            json.RawMessage
		}
	}
	Event  struct{ Type string }
	Error  string
	Cause  string `json:"api_error"`
	Status int    `json:"api_error_status"`
	Detail struct {
		Words string `json:"server_message"`
	} `json:"api_error_params"`
	Limit usageLimit `json:"rate_limit_info"`
	// State is that of the message named by Command.
	Command   string `json:"command_uuid"`
	State     string
	RequestID string `json:"request_id"`
	Request   question
	Response  controlAnswer
	turnResult
}

type turnResult struct {
	Result         string
	Errors         []string
	IsError        *bool  `json:"is_error"`
	Reason         string `json:"terminal_reason"`
	StartupFailure string `json:"startup_failure_reason"`
	Denials        []struct {
		Name  string          `json:"tool_name"`
		Input json.RawMessage `json:"tool_input"`
	} `json:"permission_denials"`
	Spent spending `json:"model_usage_since_last_result"`
}

// turnStream folds the events of one process, and answers them. Words that come
// too late for a tool call add a result; the last one decides.
type turnStream struct {
	// running ends with the turn.
	running context.Context
	turn    model.Turn
	record  *harness.TurnRecord
	input   *input

	meter     meter
	promptID  string
	apiError  apiError
	resetAt   model.Time
	compacted bool
	result    *turnEvent
}

// begin prepares the program, which takes requests in order, and prompts it.
func (s *turnStream) begin() {
	s.readMeter()
	if !isOperator(s.turn) {
		s.prompt()
		return
	}
	s.input.ask(request{Subtype: "initialize", Hooks: operatorHooks}, nil)
	s.input.ask(request{Subtype: "get_settings"}, func(answer json.RawMessage) {
		if added := sandboxSettings(s.running, answer); added != nil {
			s.input.ask(request{Subtype: "apply_flag_settings", Settings: added}, nil)
		}
		s.prompt()
	})
}

func (s *turnStream) prompt() {
	if s.turn.Compact {
		s.input.say(userMessage{}, "/compact")
		return
	}
	s.promptID = s.input.say(userMessage{Verbatim: true}, harness.TurnPrompt(s.turn))
}

func (s *turnStream) read(event turnEvent) error {
	switch event.Type {
	case "system":
		return s.readSystem(event)
	case "assistant":
		s.readMessage(event)
	case "stream_event":
		if event.Event.Type == "message_stop" {
			s.readMeter()
		}
	case "user": // a subagent's replies are not streamed, but its tool results follow them
		s.readMeter()
	case "control_request":
		s.input.answer(event.RequestID, decide(s.turn, event.Request))
	case "control_response":
		s.input.answered(event.Response)
	case "command_lifecycle":
		s.readCommand(event.Command, event.State)
	case "rate_limit_event":
		s.resetAt = event.Limit.blocksUntil()
	case "result":
		s.readResult(event)
	}
	return nil
}

func (s *turnStream) readCommand(id, state string) {
	switch {
	case state == "started" && id == s.promptID:
		go s.input.passOn(s.running, s.record.Steering(s.running))
	case state == "queued" || !s.input.dequeue(id):
	case state == "started":
		s.result = nil
		s.record.Heard()
	case s.result != nil: // the words were thrown away
		s.input.closeIfIdle()
	}
}

func (s *turnStream) readMeter() {
	if s.meter.stale = s.meter.reading; s.meter.stale {
		return
	}
	s.meter.reading = true
	s.input.ask(request{Subtype: "get_usage", SkipBehaviors: true}, func(answer json.RawMessage) {
		s.meter.reading = false
		s.meter.take(harness.Parse[usageAnswer](answer).Session.Spent)
		s.record.Spent(s.meter.total())
		if s.meter.stale {
			s.readMeter()
		}
	})
}

func (s *turnStream) readSystem(event turnEvent) error {
	switch event.Subtype {
	case "init":
		s.record.Began(event.SessionID)
		for _, server := range event.Servers {
			if len(s.turn.Tools) > 0 && server.Name == harness.ToolServer && server.Status == "failed" {
				return fmt.Errorf("claude could not start rouse's tools with `%s`", strings.Join(s.turn.Tools, " "))
			}
		}
	case "api_retry":
		s.record.Note("retrying after an error: " + event.Error)
	case "compact_boundary":
		s.compacted = true
		s.record.Note("compacted the conversation")
	}
	return nil
}

func (s *turnStream) readMessage(event turnEvent) {
	if event.Parent == "" {
		s.apiError = apiError{name: event.Error, words: event.Detail.Words}
	}
	for _, block := range event.Message.Content {
		switch {
		case block.Type == "tool_use":
			s.record.Called(harness.ToolTitle(block.Name, block.Input))
		case block.Type == "text" && event.Parent == "":
			s.record.Say(block.Text)
		}
	}
}

func (s *turnStream) readResult(event turnEvent) {
	s.result = &event
	s.record.Conclude(s.running)
	for _, denial := range event.Denials {
		s.record.Denied(harness.ToolTitle(denial.Name, denial.Input))
	}
	s.meter.settle(event.Spent)
	s.record.Spent(s.meter.total())
	s.apiError.cause, s.apiError.status = event.Cause, event.Status
	s.input.closeIfIdle()
}

// failure is nil only for a result that says in every field that all went well:
// an API error comes with the subtype "success".
func (s *turnStream) failure() error {
	result := s.result
	switch {
	case result.StartupFailure == "resume_target_not_found":
		return harness.ErrCannotResume
	case result.IsError == nil:
		return harness.ErrNoOutcome
	case *result.IsError || result.Subtype != "success" || result.Reason != "" && result.Reason != "completed":
		message := cmp.Or(strings.Join(result.Errors, "; "), result.Result, result.Reason, result.Subtype)
		return &harness.TurnError{End: s.end(), Message: message, ResetAt: s.resetAt, Fault: s.apiError.fault()}
	case s.turn.Compact && !s.compacted:
		return errors.New(cmp.Or(result.Result, "claude did not compact the conversation"))
	}
	return nil
}

func (s *turnStream) end() model.TurnEnd {
	switch result := s.result; {
	case result.Reason == "prompt_too_long" || result.Reason == "blocking_limit":
		return model.TurnOverflowed
	case result.StartupFailure == "org_signin_ended" || result.StartupFailure == "org_config_refused":
		return model.TurnLoggedOut
	}
	return s.apiError.end()
}
