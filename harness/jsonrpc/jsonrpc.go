// Package jsonrpc speaks JSON-RPC to an agent program, over any transport.
package jsonrpc

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"sync"

	"rouse/harness"
)

const methodNotFound = -32601

// Peer is the program at the other end. Messages are handled one at a time by
// the caller's goroutine, so a burst waits in the transport, in order, and no
// queue can overflow.
type Peer struct {
	// Out takes one message in each write.
	Out io.Writer
	// Next waits for a message, or says why no more will come.
	Next func() (Message, error)
	// Close hangs up.
	Close func()
	// Running ends when the program has gone.
	Running context.Context
	// Handle, if set, gets each notification and request. A request with no
	// result is refused as unknown.
	Handle func(method string, params json.RawMessage) (result any)

	calls int
	// ahead, if set, is Next for a message that [Peer.Arrived] began to read.
	ahead func() (Message, error)
}

// Message is a request, a notification or an answer.
type Message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}

// Error is the program's refusal of a call.
type Error struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Notify sends a notification that has no parameters.
func (p *Peer) Notify(method string) { p.send(Message{Method: method}) }

// Call sends a request, and handles what arrives until its answer. Result may be nil.
func (p *Peer) Call(method string, params, result any) error {
	data, err := json.Marshal(params)
	if err != nil {
		return err
	}
	p.calls++
	id := strconv.Itoa(p.calls)
	p.send(Message{ID: []byte(id), Method: method, Params: data})
	for {
		message, err := p.receive()
		switch {
		case err != nil:
			return err
		case message.Method != "" || string(message.ID) != id:
			continue
		case message.Error != nil:
			return message.Error
		case result == nil:
			return nil
		}
		if err := json.Unmarshal(message.Result, result); err != nil {
			return fmt.Errorf("%w: its answer to %s: %w", harness.ErrNoOutcome, method, err)
		}
		return nil
	}
}

// Until handles what arrives until done reports true.
func (p *Peer) Until(done func() bool) error {
	for !done() {
		if _, err := p.receive(); err != nil {
			return err
		}
	}
	return nil
}

// Arrived is closed once [Peer.Receive] would not wait.
func (p *Peer) Arrived() <-chan struct{} {
	arrived := make(chan struct{})
	if p.ahead == nil {
		p.ahead = sync.OnceValues(p.Next)
	}
	ahead := p.ahead
	go func() {
		defer close(arrived)
		_, _ = ahead()
	}()
	return arrived
}

// Receive handles one message.
func (p *Peer) Receive() error {
	_, err := p.receive()
	return err
}

func (p *Peer) receive() (Message, error) {
	next := p.Next
	if p.ahead != nil {
		next, p.ahead = p.ahead, nil
	}
	message, err := next()
	if err != nil || message.Method == "" {
		return message, err
	}
	var result any
	if p.Handle != nil {
		result = p.Handle(message.Method, message.Params)
	}
	if message.ID == nil {
		return message, nil
	}
	if result == nil {
		p.send(Message{ID: message.ID, Error: &Error{Code: methodNotFound, Message: "rouse does not offer " + message.Method}})
		return message, nil
	}
	data, err := json.Marshal(result)
	p.send(Message{ID: message.ID, Result: data})
	return message, err
}

func (p *Peer) send(message Message) {
	message.Version = "2.0"
	_ = json.NewEncoder(p.Out).Encode(message) // if the program has gone, receive says why
}
