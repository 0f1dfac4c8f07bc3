package claude

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"sync"
)

// input is the standard input of `claude -p`. The program lives until it is closed.
type input struct {
	pipe io.WriteCloser
	// awaited holds, by id, what to do with the answer to each request.
	awaited  map[string]func(answer json.RawMessage)
	requests int

	// mu guards the rest, since the person may speak at any time.
	mu sync.Mutex
	// queued holds the ids of the person's words that the model has yet to get.
	queued map[string]bool
	closed bool
}

// request is a control request of rouse's.
type request struct {
	Subtype string                   `json:"subtype"`
	Hooks   map[string][]hookMatcher `json:"hooks,omitempty"`
	// SkipBehaviors spares get_usage a scan of a week's conversations.
	SkipBehaviors bool      `json:"skip_behaviors,omitempty"`
	Settings      *settings `json:"settings,omitempty"`
}

// controlAnswer answers a control request, in either direction.
type controlAnswer struct {
	Subtype   string          `json:"subtype"`
	RequestID string          `json:"request_id"`
	Response  json.RawMessage `json:"response"`
}

type controlLine struct {
	Type      string        `json:"type"`
	RequestID string        `json:"request_id,omitempty"`
	Request   request       `json:"request,omitzero"`
	Response  controlAnswer `json:"response,omitzero"`
}

func newInput(pipe io.WriteCloser) *input {
	return &input{pipe: pipe, awaited: map[string]func(json.RawMessage){}, queued: map[string]bool{}}
}

// ask sends a request. If the program refuses it, then gets an empty answer.
func (in *input) ask(r request, then func(answer json.RawMessage)) {
	in.requests++
	id := strconv.Itoa(in.requests)
	in.awaited[id] = then
	in.send(controlLine{Type: "control_request", RequestID: id, Request: r})
}

func (in *input) answered(answer controlAnswer) {
	then := in.awaited[answer.RequestID]
	if delete(in.awaited, answer.RequestID); then != nil {
		then(answer.Response)
	}
}

func (in *input) answer(requestID string, v verdict) {
	response, _ := json.Marshal(v)
	in.send(controlLine{Type: "control_response", Response: controlAnswer{"success", requestID, response}})
}

func (in *input) send(line controlLine) {
	_ = json.NewEncoder(in.pipe).Encode(line) // if the program has gone, its output says why
}

// say sends a message, and returns the id by which the program tells of it.
func (in *input) say(message userMessage, text string) string {
	var id [16]byte
	rand.Read(id[:])
	message.UUID = fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	_, _ = in.pipe.Write(message.line(text)) // as in send
	return message.UUID
}

func (in *input) passOn(ctx context.Context, steering <-chan string) {
	for {
		select {
		case words := <-steering:
			in.steer(words)
		case <-ctx.Done():
			return
		}
	}
}

// steer queues the person's words. The model gets them after its next tool
// call, or else as one more prompt.
func (in *input) steer(words string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.closed {
		in.queued[in.say(userMessage{Verbatim: true}, words)] = true
	}
}

// dequeue reports whether id names words that were queued.
func (in *input) dequeue(id string) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	defer delete(in.queued, id)
	return in.queued[id]
}

// closeIfIdle lets the program exit, unless words wait for it.
func (in *input) closeIfIdle() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.queued) == 0 {
		in.closed = true
		in.pipe.Close()
	}
}
