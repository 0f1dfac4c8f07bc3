package proc

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"strconv"
	"time"

	"rouse/harness"
)

// hangUpGrace lets a program save its conversation once its input is closed.
const hangUpGrace = time.Second

const methodNotFound = -32601

// Peer is a program that speaks JSON-RPC on its standard streams. Messages
// are handled one at a time by the caller's goroutine, so a burst waits in the
// pipe, in order, and no queue can overflow.
type Peer struct {
	*Child
	// Handle gets each notification and request. A request for which it returns
	// nil is refused as unknown.
	Handle func(method string, params json.RawMessage) (result any)

	stdin   *os.File
	next    func() (peerMessage, bool)
	release func()
	calls   int
}

type peerMessage struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *PeerError      `json:"error,omitempty"`
}

// PeerError is the program's refusal of a call.
type PeerError struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

func (e *PeerError) Error() string { return e.Message }

// StartPeer starts the program, which the caller must close.
func (s Spec) StartPeer(ctx context.Context) (*Peer, error) {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	s.Stdin = theirs
	process, err := s.Start(ctx)
	if err != nil {
		ours.Close()
		return nil, err
	}
	p := &Peer{Child: process, stdin: ours, Handle: func(string, json.RawMessage) any { return nil }}
	p.next, p.release = iter.Pull(Events[peerMessage](process.Stdout))
	return p, nil
}

// Close ends the program.
func (p *Peer) Close() {
	p.stdin.Close()
	defer time.AfterFunc(hangUpGrace, p.stop).Stop()
	p.release()
	p.drain()
}

// Notify sends a notification that has no parameters.
func (p *Peer) Notify(method string) { p.send(peerMessage{Method: method}) }

// Call sends a request, and handles what arrives until its answer. Result may be nil.
func (p *Peer) Call(method string, params, result any) error {
	data, err := json.Marshal(params)
	if err != nil {
		return err
	}
	p.calls++
	id := strconv.Itoa(p.calls)
	p.send(peerMessage{ID: []byte(id), Method: method, Params: data})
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

func (p *Peer) receive() (peerMessage, error) {
	message, ok := p.next()
	if !ok {
		return message, p.NoOutcome()
	}
	if message.Method == "" {
		return message, nil
	}
	result := p.Handle(message.Method, message.Params)
	if message.ID == nil {
		return message, nil
	}
	if result == nil {
		p.send(peerMessage{ID: message.ID, Error: &PeerError{Code: methodNotFound, Message: "rouse does not offer " + message.Method}})
		return message, nil
	}
	data, err := json.Marshal(result)
	p.send(peerMessage{ID: message.ID, Result: data})
	return message, err
}

func (p *Peer) send(message peerMessage) {
	message.Version = "2.0"
	_ = json.NewEncoder(p.stdin).Encode(message) // if the program has gone, receive says why
}
