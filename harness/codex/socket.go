package codex

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"rouse/harness/tail"
)

const (
	socketTimeout   = 30 * time.Second
	maxSocketAnswer = 32 << 20
)

// socketClient speaks JSON-RPC to an app server on a Unix socket, one call at a time.
type socketClient struct {
	conn    *websocket.Conn
	calls   int
	answers chan socketMessage // closed when the connection is
	closed  atomic.Bool
}

type socketRequest struct {
	ID     int        `json:"id,omitempty"`
	Method string     `json:"method"`
	Params callParams `json:"params"`
}

var clientInfo = json.RawMessage(`{"name":"rouse","version":"1"}`)

// callParams has the parameters of every method but those that open a thread.
type callParams struct {
	ClientInfo   json.RawMessage `json:"clientInfo,omitempty"`
	Capabilities json.RawMessage `json:"capabilities,omitempty"`
	ThreadID     string          `json:"threadId,omitempty"`
	Input        []callInput     `json:"input,omitempty"`
	ClientID     string          `json:"clientUserMessageId,omitempty"`
	QueuedID     string          `json:"queuedSubmissionId,omitempty"`
}

type callInput struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func textInput(text string) []callInput { return []callInput{{Type: "text", Text: text}} }

type socketMessage struct {
	ID     int
	Method string
	Result socketResult
	Error  *struct{ Message string }
}

// socketResult has the results of every method that sessions need.
type socketResult struct {
	Thread struct {
		Path   string
		Status threadStatus
	}
	QueuedSubmission queuedSubmission
	Data             []queuedSubmission
	Deleted          bool
}

type threadStatus struct {
	Type        string
	ActiveFlags []string
}

type queuedSubmission struct{ ID, ClientUserMessageID string }

// dialSocket connects, and signals changed whenever a thread's status changes
// or the connection ends.
func dialSocket(ctx context.Context, socket string, changed chan<- struct{}) (*socketClient, error) {
	// The daemon's socket is behind a link, whose own path may be too long to dial.
	socket, err := filepath.EvalSymlinks(socket)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
	options := &websocket.DialOptions{HTTPClient: &http.Client{Transport: transport, Timeout: socketTimeout}}
	conn, _, err := websocket.Dial(ctx, "ws://localhost/", options) //nolint:bodyclose // the connection owns it
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(maxSocketAnswer)
	c := &socketClient{conn: conn, answers: make(chan socketMessage, 1)}
	go c.receive(changed)
	_, err = c.call(ctx, "initialize", callParams{
		ClientInfo:   clientInfo,
		Capabilities: json.RawMessage(`{"experimentalApi":true}`),
	})
	if err == nil {
		err = wsjson.Write(ctx, conn, socketRequest{Method: "initialized"})
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *socketClient) receive(changed chan<- struct{}) {
	defer tail.Signal(changed)
	defer close(c.answers)
	defer c.closed.Store(true)
	for {
		_, data, err := c.conn.Read(context.Background())
		if err != nil {
			return
		}
		var message socketMessage
		_ = json.Unmarshal(data, &message) // fields of an unexpected type are left out
		switch message.Method {
		case "":
			c.answers <- message
		case "thread/status/changed", "thread/closed":
			tail.Signal(changed)
		}
	}
}

func (c *socketClient) call(ctx context.Context, method string, params callParams) (socketResult, error) {
	ctx, cancel := context.WithTimeout(ctx, socketTimeout)
	defer cancel()
	c.calls++
	if err := wsjson.Write(ctx, c.conn, socketRequest{ID: c.calls, Method: method, Params: params}); err != nil {
		return socketResult{}, err
	}
	for {
		select {
		case <-ctx.Done():
			return socketResult{}, fmt.Errorf("%s: %w", method, ctx.Err())
		case answer, open := <-c.answers:
			switch {
			case !open:
				return socketResult{}, fmt.Errorf("%s: %w", method, net.ErrClosed)
			case answer.ID != c.calls:
			case answer.Error != nil:
				return socketResult{}, fmt.Errorf("%s: %s", method, answer.Error.Message)
			default:
				return answer.Result, nil
			}
		}
	}
}

func (c *socketClient) close() {
	_ = c.conn.CloseNow()
	for range c.answers { // receive must not be left waiting
	}
}
