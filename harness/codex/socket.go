package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"rouse/harness"
	"rouse/harness/jsonrpc"
	"rouse/harness/tail"
)

const (
	socketTimeout   = 30 * time.Second
	maxSocketAnswer = 32 << 20
)

// callParams has the parameters of every method but those that open a thread.
type callParams struct {
	ClientInfo   json.RawMessage `json:"clientInfo,omitempty"`
	Capabilities json.RawMessage `json:"capabilities,omitempty"`
	ThreadID     string          `json:"threadId,omitempty"`
	Input        []callInput     `json:"input,omitzero"`
	ClientID     string          `json:"clientUserMessageId,omitempty"`
	QueuedID     string          `json:"queuedSubmissionId,omitempty"`
	ServerName   string          `json:"serverName,omitempty"`
	Detail       string          `json:"detail,omitempty"`
}

type callInput struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func textInput(text string) []callInput { return []callInput{{Type: "text", Text: text}} }

// socketResult has the results of every method that sessions need.
type socketResult struct {
	Thread struct {
		Path   string
		Status threadStatus
	}
	QueuedSubmission listed
	Data             []listed
	Deleted          bool
}

type threadStatus struct {
	Type        string
	ActiveFlags []string
}

// listed is a queued message, or an MCP server.
type listed struct{ ID, ClientUserMessageID, Name, HTTPOrigin string }

// dialSocket connects, and signals changed whenever a thread's status changes
// or the connection ends.
func dialSocket(ctx context.Context, socket string, changed chan<- struct{}) (*jsonrpc.Peer, error) {
	// The daemon's socket is behind a link, whose own path may be too long to dial.
	socket, err := filepath.EvalSymlinks(socket)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, socketTimeout)
	defer cancel()
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
	options := &websocket.DialOptions{HTTPClient: &http.Client{Transport: transport}}
	conn, _, err := websocket.Dial(ctx, "ws://localhost/", options) //nolint:bodyclose // the connection owns it
	if err != nil {
		return nil, err
	}
	peer := socketPeer(conn, changed)
	defer context.AfterFunc(ctx, peer.Close)()
	if err := initialize(peer, json.RawMessage(`{"experimentalApi":true}`)); err != nil {
		peer.Close()
		return nil, err
	}
	return peer, nil
}

// socketPeer passes on only answers: the server's requests are for the person's
// own client to answer.
func socketPeer(conn *websocket.Conn, changed chan<- struct{}) *jsonrpc.Peer {
	running, end := context.WithCancel(context.Background())
	answers := make(chan jsonrpc.Message, 1)
	out := websocket.NetConn(running, conn, websocket.MessageText)
	conn.SetReadLimit(maxSocketAnswer) // after NetConn, which lifts it
	go func() {
		defer tail.Signal(changed)
		defer close(answers)
		defer end()
		for {
			var message jsonrpc.Message
			if wsjson.Read(running, conn, &message) != nil {
				return
			}
			switch message.Method {
			case "":
				answers <- message
			case "thread/status/changed", "thread/closed":
				tail.Signal(changed)
			}
		}
	}()
	next := func() (jsonrpc.Message, error) {
		if answer, open := <-answers; open {
			return answer, nil
		}
		return jsonrpc.Message{}, net.ErrClosed
	}
	return &jsonrpc.Peer{Out: out, Next: next, Running: running, Close: func() {
		_ = conn.CloseNow()
		for range answers { // the reader must not be left waiting
		}
	}}
}

func initialize(peer *jsonrpc.Peer, capabilities json.RawMessage) error {
	err := peer.Call("initialize", callParams{ClientInfo: json.RawMessage(`{"name":"rouse","version":"1"}`), Capabilities: capabilities}, nil)
	if err == nil {
		peer.Notify("initialized")
	}
	return err
}

// call hangs up on a server that does not answer in time.
func call(ctx context.Context, server *jsonrpc.Peer, method string, params callParams) (result socketResult, err error) {
	ctx, cancel := context.WithTimeout(ctx, socketTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, server.Close)()
	var answer json.RawMessage
	if err := server.Call(method, params, &answer); err != nil {
		return result, fmt.Errorf("%s: %w", method, cmp.Or(ctx.Err(), err))
	}
	return harness.Parse[socketResult](answer), nil
}
