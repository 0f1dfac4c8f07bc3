package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"rouse/harness"
	"rouse/harness/proc"
	"rouse/internal/sys"
	"rouse/model"
)

// stream folds what the agent sends during one prompt.
type stream struct {
	// running ends with the agent.
	running context.Context
	turn    model.Turn
	record  *harness.TurnRecord
	traits  traits

	// metered means that usage is recorded from a better source than the protocol.
	metered bool
	// requested is the sum of the requests' tokens, and unfinished says that a
	// reply has begun since the last. Both need countsRequests.
	requested  int64
	unfinished bool
	// retried says that the agent began a reply again. Without that or a count,
	// the provider may just be one that counts no tokens.
	retried bool

	// asking lets one request at a time wait for the person, a subagent's included.
	asking sync.Mutex

	saved      memory
	remembered bool
	costBefore float64
	// calls holds the tool calls that have not ended.
	calls map[string]*toolCall
	// message is the latest, and speaking says that more of it may come.
	message   sys.Tail
	messageID string
	speaking  bool
	// lastDenied is a refused call that the agent has done nothing since.
	lastDenied string
}

type update struct {
	SessionUpdate, MessageID, ToolCallID, Status string
	Content                                      struct{ Text string }
	Used                                         int64
	Meta                                         struct{ Retry bool } `json:"_meta"`
	Cost                                         struct {
		Amount   float64
		Currency string
	}
}

func (s *stream) handle(method string, params json.RawMessage) any {
	var message struct {
		SessionID        sdk.SessionId
		Update, ToolCall json.RawMessage
		Options          []sdk.PermissionOption
	}
	_ = json.Unmarshal(params, &message) // what is missing is never allowed
	switch {
	case method == sdk.ClientMethodSessionRequestPermission:
		return s.decide(s.call(message.ToolCall), message.Options)
	case method == sdk.ClientMethodSessionUpdate && message.SessionID == s.saved.Session:
		s.read(message.Update)
	}
	return nil
}

func (s *stream) read(raw json.RawMessage) {
	u := harness.Parse[update](raw)
	s.retried = s.retried || u.Meta.Retry
	switch u.SessionUpdate {
	case "agent_message_chunk":
		if u.MessageID != s.messageID {
			s.endMessage()
		}
		s.messageID, s.unfinished = u.MessageID, true
		s.say(u.Content.Text)
	case "tool_call", "tool_call_update":
		if u.SessionUpdate == "tool_call" {
			s.lastDenied = ""
		}
		// A pending call may not have its arguments yet.
		if call := s.call(raw); u.Status != "pending" {
			s.show(call)
		}
		if u.Status == "completed" || u.Status == "failed" {
			delete(s.calls, u.ToolCallID)
		}
	case "usage_update":
		if u.Cost.Currency == "USD" && u.Cost.Amount > s.saved.USD {
			s.saved.USD, s.remembered = u.Cost.Amount, false
		}
		if s.unfinished = false; s.traits.countsRequests {
			s.requested += u.Used
		}
		// Only the end tells the kinds of tokens apart.
		s.spent(sdk.Usage{InputTokens: s.requested, TotalTokens: s.requested})
	default:
		return
	}
	s.remember()
}

func (s *stream) spent(tokens sdk.Usage) {
	if s.metered {
		return
	}
	usage := model.Usage{Tokens: tokens.TotalTokens, USD: s.saved.USD - s.costBefore}
	if usage.USD == 0 {
		usage.USD = priceOf(tokens, s.turn.Agent.Price)
	}
	s.record.Spent(usage)
}

func priceOf(tokens sdk.Usage, price model.Price) float64 {
	count := func(n *int64) int64 { return *cmp.Or(n, new(int64)) }
	input, cached := tokens.InputTokens, count(tokens.CachedReadTokens)
	if tokens.TotalTokens == input+tokens.OutputTokens { // so the agent counts cached tokens as input
		input -= cached
	}
	return price.Of(input+count(tokens.CachedWriteTokens), cached, tokens.OutputTokens+count(tokens.ThoughtTokens))
}

func (s *stream) remember() {
	if s.remembered {
		return
	}
	s.remembered = true
	if err := harness.ReplaceJSON(memoryPath(s.turn), s.saved); err != nil {
		s.record.Note("the next turn will start a new conversation: " + err.Error())
	}
}

func (s *stream) say(text string) {
	if !s.speaking && strings.TrimSpace(text) == "" {
		return
	}
	if !s.speaking {
		s.message, s.speaking, s.lastDenied = *proc.NewTail(), true, ""
	}
	_, _ = io.WriteString(&s.message, text)
	fmt.Fprint(s.record.Transcript, model.Printable(text))
}

func (s *stream) endMessage() {
	if s.speaking && !strings.HasSuffix(proc.Summary(&s.message), "\n") {
		fmt.Fprintln(s.record.Transcript)
	}
	s.speaking = false
}

// call applies an update to the call that it names.
func (s *stream) call(raw json.RawMessage) *toolCall {
	s.endMessage()
	id := harness.Parse[struct{ ToolCallID string }](raw)
	call := s.calls[id.ToolCallID]
	if call == nil {
		call = new(toolCall)
		s.calls[id.ToolCallID] = call
	}
	_ = json.Unmarshal(raw, call) // fields that are left out stay as they were
	return call
}

func (s *stream) show(call *toolCall) {
	if !call.shown && call.title() != "" {
		call.shown = true
		s.record.Called(call.title())
	}
}

var errDropped = &harness.TurnError{Message: "the model's reply broke off", Fault: harness.FaultDropped}

func (s *stream) finish(response sdk.PromptResponse) (string, error) {
	s.remember()
	if response.Usage != nil {
		s.spent(*response.Usage)
	}
	switch {
	case response.StopReason == "":
		return "", harness.ErrNoOutcome
	case response.StopReason != sdk.StopReasonEndTurn:
		return proc.Summary(&s.message), fmt.Errorf("the agent ended the turn early: %s", response.StopReason)
	case s.traits.countsRequests && s.unfinished && (s.requested > 0 || s.retried):
		return proc.Summary(&s.message), errDropped
	case s.lastDenied != "": // some agents give up there, and still say end_turn
		return proc.Summary(&s.message), fmt.Errorf("the agent stopped when it was denied: %s", s.lastDenied)
	}
	return proc.Summary(&s.message), nil
}
