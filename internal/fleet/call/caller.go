package call

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"rouse/internal/fleet/hub"
)

// ErrNoAnswer means that the callee or the hub has gone, or has forgotten the call.
var ErrNoAnswer = errors.New("no answer")

// Caller is a host's end of its calls.
type Caller struct {
	link *hub.Link
	id   string

	mu sync.Mutex
	// waiting is keyed by subject, on which only the worker that was called may publish.
	waiting map[string]chan []byte
}

// NewCaller listens for answers until the link is closed.
func NewCaller(link *hub.Link) (*Caller, error) {
	c := &Caller{link: link, id: rand.Text(), waiting: map[string]chan []byte{}}
	_, err := link.Subscribe(hub.Replies("*")+c.id+".*", func(message *nats.Msg) {
		c.mu.Lock()
		defer c.mu.Unlock()
		select {
		case c.waiting[message.Subject] <- message.Data:
		default:
		}
	})
	return c, err
}

// Call sends a request to a worker, and has read take the answer as it comes. If
// ctx ends, the worker is told, and given a moment to return.
func (c *Caller) Call(ctx context.Context, worker string, request []byte, read func(answer io.Reader) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	connected, done := c.link.Within(ctx)
	defer done()
	a := &answer{caller: c, ctx: connected, worker: worker}
	rand.Read(a.call[:])
	err := a.ask(request)
	if err == nil {
		err = read(a)
	}
	switch {
	case a.ended:
		return err
	case ctx.Err() != nil:
		moment, done := c.link.Within(context.Background())
		defer done()
		defer time.AfterFunc(hub.Patience/2, done).Stop()
		_, _, _ = c.exchange(moment, worker, header{Kind: cancel, Call: a.call}, nil) // or it is abandoned
	default:
		_ = c.link.PublishRequest(hub.Calls(worker), hub.Replies(worker)+"nobody", header{Kind: drop, Call: a.call}.with(nil)) // likewise
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// exchange sends one message and waits for its reply.
func (c *Caller) exchange(ctx context.Context, worker string, h header, payload []byte) (kind, []byte, error) {
	subject, replies := hub.Replies(worker)+c.id+"."+rand.Text(), make(chan []byte, 1)
	c.mu.Lock()
	c.waiting[subject] = replies
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.waiting, subject)
	}()
	message := h.with(payload)
	for range hub.Patience / probeEvery {
		if ctx.Err() != nil || c.link.PublishRequest(hub.Calls(worker), subject, message) != nil {
			break
		}
		select {
		case reply := <-replies:
			// The hub replies with an empty message if nobody listens.
			if got, payload, err := parse(reply); err == nil && got.Kind != unknown {
				return got.Kind, payload, nil
			}
			return 0, nil, ErrNoAnswer
		case <-ctx.Done():
		case <-time.After(probeEvery):
			message = header{Kind: probe, Call: h.Call}.with(nil)
		}
	}
	return 0, nil, ErrNoAnswer
}

// answer reads what a callee writes.
type answer struct {
	caller *Caller
	ctx    context.Context
	worker string
	call   [16]byte

	unread   []byte
	received int64
	ended    bool
}

func (a *answer) ask(request []byte) error {
	sent := 0
	for ; len(request)-sent > partBytes; sent += partBytes {
		if err := a.fetch(part, int64(sent), request[sent:sent+partBytes]); err != nil {
			return err
		}
	}
	return a.fetch(lastPart, int64(sent), request[sent:])
}

func (a *answer) fetch(what kind, offset int64, payload []byte) (err error) {
	what, a.unread, err = a.caller.exchange(a.ctx, a.worker, header{what, a.call, offset}, payload)
	a.received, a.ended = a.received+int64(len(a.unread)), what == end
	return err
}

func (a *answer) Read(p []byte) (int, error) {
	for len(a.unread) == 0 {
		if a.ended {
			return 0, io.EOF
		}
		if err := a.fetch(poll, a.received, nil); err != nil {
			return 0, err
		}
	}
	n := copy(p, a.unread)
	a.unread = a.unread[n:]
	return n, nil
}
