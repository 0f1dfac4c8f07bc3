package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"rouse/harness"
	"rouse/model"
)

type openCodeEvent struct {
	Type       string
	Properties struct {
		SessionID sdk.SessionId
		Info      openCodeMessage
		Part      openCodeStep
		Status    struct{ Type, Message string }
		Error     struct{ Data struct{ StatusCode int } }
		openCodeAsk
	}
}

type openCodeMessage struct {
	// IDs sort by age. A reply's parent is the newest prompt that the model got.
	ID, ParentID, Role, Agent string
	Model                     json.RawMessage
}

// openCodeStep is one request, if its type is "step-finish".
type openCodeStep struct {
	Type, Reason string
	Cost         float64
	Tokens       struct {
		Input, Output, Reasoning int64
		Cache                    struct{ Read, Write int64 }
	}
}

type openCodeAsk struct {
	ID, Permission string
	Patterns       []string
	Metadata       struct{ Command, Filepath string }
}

// maxDropped is how many replies in a row may break off. OpenCode would ask again for ever.
const maxDropped = 3

// openCodeWatch records what a turn spends, answers its subagents, and passes
// on the person's words.
type openCodeWatch struct {
	server  *openCodeServer
	session sdk.SessionId
	price   model.Price
	record  *harness.TurnRecord
	allows  func(*toolCall) bool

	running    context.Context
	stop       context.CancelFunc
	idle, done chan struct{}

	spent model.Usage
	// status is the provider's, if it failed the session.
	status  int
	dropped int
	prompt  openCodeMessage
	// unheard holds the ids of the person's words that no request has had.
	unheard []string
}

func (w *openCodeWatch) run(events <-chan openCodeEvent) {
	defer close(w.done)
	var steering <-chan string
	for {
		select {
		case event, open := <-events:
			if !open {
				return
			}
			begun := w.prompt.ID != ""
			if w.read(event); !begun && w.prompt.ID != "" {
				steering = w.record.Steering(w.running)
			}
		case words := <-steering:
			if err := w.steer(words); err != nil {
				w.record.Note("your words wait for the next turn: " + err.Error())
				steering = nil // later ones must not overtake them
			}
		}
	}
}

func (w *openCodeWatch) read(event openCodeEvent) {
	switch p := event.Properties; {
	case p.Part.Type == "step-finish": // of any session, since the others are subagents
		w.count(p.Part)
		w.abortIfDropping(p.Part)
	case event.Type == "permission.asked" && p.SessionID != w.session:
		go w.answer(p.openCodeAsk)
	case p.Status.Type == "retry":
		w.record.Note("retrying after an error: " + p.Status.Message)
	case p.SessionID != w.session:
	case p.Info.Role == "user" && w.prompt.ID == "":
		w.prompt = p.Info
	case p.Info.Role == "assistant":
		for ; len(w.unheard) > 0 && w.unheard[0] <= p.Info.ParentID; w.unheard = w.unheard[1:] {
			w.record.Heard()
		}
	case event.Type == "session.error":
		w.status = p.Error.Data.StatusCode
	case p.Status.Type == "idle" && len(w.idle) == 0:
		w.idle <- struct{}{}
	}
}

func (w *openCodeWatch) count(step openCodeStep) {
	tokens := step.Tokens
	input, output := tokens.Input+tokens.Cache.Write, tokens.Output+tokens.Reasoning
	usd := cmp.Or(step.Cost, w.price.Of(input, tokens.Cache.Read, output))
	w.spent = w.spent.Plus(model.Usage{Tokens: input + tokens.Cache.Read + output, USD: usd})
	w.record.Spent(w.spent)
}

// steer adds words to the conversation, where the turn's next request finds
// them. They start no turn of their own.
func (w *openCodeWatch) steer(words string) error {
	body, _ := json.Marshal(struct {
		NoReply bool               `json:"noReply"`
		Agent   string             `json:"agent"`
		Model   json.RawMessage    `json:"model"`
		Parts   []sdk.ContentBlock `json:"parts"`
	}{true, w.prompt.Agent, w.prompt.Model, []sdk.ContentBlock{sdk.TextBlock(words)}})
	answer, err := w.post("session", string(w.session), "message", body)
	if err != nil {
		return err
	}
	var added struct{ Info openCodeMessage }
	if err := json.Unmarshal(answer, &added); err != nil {
		return err
	}
	w.unheard = append(w.unheard, added.Info.ID)
	return nil
}

func (w *openCodeWatch) post(kind, id, action string, body []byte) ([]byte, error) {
	answer, err := w.server.call(w.running, http.MethodPost, "/"+kind+"/"+url.PathEscape(id)+"/"+action, body)
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	return io.ReadAll(answer)
}

func (w *openCodeWatch) abortIfDropping(step openCodeStep) {
	if step.Reason != "unknown" {
		w.dropped = 0
	} else if w.dropped++; w.dropped == maxDropped {
		_, _ = w.post("session", string(w.session), "abort", nil) // the turn fails either way
	}
}

// answer decides a subagent's request as it would the agent's own.
func (w *openCodeWatch) answer(ask openCodeAsk) {
	kinds := map[string]sdk.ToolKind{"bash": sdk.ToolKindExecute, "edit": sdk.ToolKindEdit}
	call := toolCall{
		Kind: kinds[ask.Permission], Title: cmp.Or(ask.Metadata.Command, ask.Permission+" "+model.List(ask.Patterns)),
	}
	call.RawInput.Command = ask.Metadata.Command
	if path := ask.Metadata.Filepath; filepath.IsAbs(path) && len(ask.Patterns) == 1 {
		call.Locations = []struct{ Path string }{{path}}
	}
	reply := `{"reply":"once"}`
	if !w.allows(&call) {
		reply = `{"reply":"reject"}`
		w.record.Denied(call.title())
	}
	if _, err := w.post("permission", ask.ID, "reply", []byte(reply)); err != nil {
		w.record.Note("cannot answer a subagent: " + err.Error())
	}
}

// end waits for the turn's last events, and classifies how the prompt ended.
func (w *openCodeWatch) end(promptErr error) error {
	if w == nil {
		return classify(promptErr, 0)
	}
	select {
	case <-w.idle:
	case <-w.done:
	case <-time.After(eventLag):
	}
	w.stop()
	<-w.done
	if w.dropped >= maxDropped {
		return errDropped
	}
	return classify(promptErr, w.status)
}
