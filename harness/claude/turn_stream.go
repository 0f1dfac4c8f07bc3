package claude

import (
	"cmp"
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
		ID      string
		Usage   turnTokens
		Content []struct {
			Type, Text, Name string
			Input            json.RawMessage
		}
	}
	Event struct {
		Type  string
		Usage turnTokens
	}
	Error  string
	Cause  string     `json:"api_error"`
	Status int        `json:"api_error_status"`
	Limit  usageLimit `json:"rate_limit_info"`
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
	// Spent is the only figure that has subagents and leaves out earlier turns.
	Spent map[string]struct {
		InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64
		CostUSD                                                                   float64
	} `json:"model_usage_since_last_result"`
}

type turnTokens struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

// turnStream folds the events of one process. Background work can add results
// after the first; the last one decides.
type turnStream struct {
	turn   model.Turn
	record *harness.TurnRecord

	// settled is what results have stated, and running a count since the last.
	settled, running model.Usage
	counted          map[string]bool
	apiError         string
	resetAt          model.Time
	compacted        bool
	result           *turnEvent
}

func (s *turnStream) read(event turnEvent) error {
	switch event.Type {
	case "system":
		return s.readSystem(event)
	case "assistant":
		s.readMessage(event)
	case "stream_event":
		if event.Event.Type == "message_delta" {
			s.count(event.Event.Usage.Output)
		}
	case "rate_limit_event":
		s.resetAt = event.Limit.blocksUntil()
	case "result":
		s.readResult(event)
	}
	return nil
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
		s.apiError = event.Error
	}
	// Each block of a reply comes as its own event, with the same usage.
	if message := event.Message; !s.counted[message.ID] {
		s.counted[message.ID] = true
		s.count(message.Usage.Input + message.Usage.CacheRead + message.Usage.CacheWrite)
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

func (s *turnStream) count(tokens int64) {
	s.running.Tokens += tokens
	s.record.Spent(s.settled.Plus(s.running))
}

func (s *turnStream) readResult(event turnEvent) {
	s.result = &event
	for _, denial := range event.Denials {
		s.record.Denied(harness.ToolTitle(denial.Name, denial.Input))
	}
	if event.Spent == nil {
		return
	}
	for _, spent := range event.Spent {
		tokens := spent.InputTokens + spent.OutputTokens + spent.CacheReadInputTokens + spent.CacheCreationInputTokens
		s.settled = s.settled.Plus(model.Usage{Tokens: tokens, USD: spent.CostUSD})
	}
	s.running = model.Usage{}
	s.record.Spent(s.settled)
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
		return &harness.TurnError{End: s.end(), Message: message, ResetAt: s.resetAt}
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
	return apiError{s.apiError, s.result.Cause, s.result.Status}.end()
}
