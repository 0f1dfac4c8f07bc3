package call

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"rouse/internal/fleet/hub"
	"rouse/internal/sys"
)

// ErrCancelled is the cause with which a handler's context ends when the caller
// wants it to. Any other means that the caller may well call again.
var ErrCancelled = errors.New("the call was cancelled")

// Handler answers a request. What it writes reaches the caller as it is written,
// except for last, which goes with the end of the call.
type Handler func(ctx context.Context, request []byte, answer io.Writer) (last []byte)

// Callee is a worker's end of its calls.
type Callee struct {
	link   *hub.Link
	life   context.Context
	handle Handler
	calls  *nats.Subscription

	mu      sync.Mutex
	open    map[[16]byte]*served
	serving sync.WaitGroup
}

// Listen takes calls, each of which ends with ctx at the latest.
func Listen(ctx context.Context, link *hub.Link, handle Handler) (c *Callee, err error) {
	c = &Callee{link: link, life: ctx, handle: handle, open: map[[16]byte]*served{}}
	c.calls, err = link.Subscribe(hub.Calls(link.Key.Worker), c.take)
	return c, err
}

// Close, after the context of [Listen] has ended, waits for the handlers to return.
func (c *Callee) Close() {
	_ = c.calls.Unsubscribe() // the link may be gone
	c.mu.Lock()
	clear(c.open)
	c.mu.Unlock()
	c.serving.Wait()
}

// served is one call. Its fields are under the callee's lock.
type served struct {
	callee    *Callee
	id        [16]byte
	ctx       context.Context
	cancel    context.CancelCauseFunc
	abandoned *time.Timer
	request   []byte

	// unsent is what the handler wrote after the first sent bytes.
	unsent            []byte
	sent              int64
	started, returned bool
	// pollReply, unless empty, is where a poll waits.
	pollReply string
	pollEnds  *time.Timer
	drained   sys.Signal
}

func (c *Callee) take(message *nats.Msg) {
	h, payload, err := parse(message.Data)
	// The hub can be made to send stored bytes to any subject, but never with such a reply.
	fromHost := message.Subject == message.Sub.Subject && strings.HasPrefix(message.Reply, hub.Replies(c.link.Key.Worker))
	if err != nil || !fromHost {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.open[h.Call]
	if s == nil && (h.Kind == part || h.Kind == lastPart) && h.Offset == 0 && c.life.Err() == nil {
		s = c.begin(h.Call)
	}
	if s == nil {
		c.reply(message.Reply, unknown, nil)
		return
	}
	s.abandoned.Reset(abandonAfter)
	switch {
	case h.Kind == probe:
	case h.Kind == part && h.Offset == int64(len(s.request)):
		s.request = append(s.request, payload...)
		c.reply(message.Reply, more, nil)
	case h.Kind == lastPart && h.Offset == int64(len(s.request)) && !s.started:
		s.start(append(s.request, payload...))
		s.poll(message.Reply)
	case h.Kind == poll && h.Offset == s.sent:
		s.poll(message.Reply)
	case h.Kind == cancel && s.started && !s.returned:
		s.cancel(ErrCancelled)
		s.pollEnds.Stop()
		s.pollReply, s.unsent = message.Reply, nil
	default:
		s.forget()
		c.reply(message.Reply, unknown, nil)
	}
}

func (c *Callee) reply(subject string, what kind, payload []byte) {
	_ = c.link.Publish(subject, header{Kind: what}.with(payload)) // the caller's patience ends
}

func (c *Callee) begin(id [16]byte) *served {
	s := &served{callee: c, id: id}
	s.ctx, s.cancel = context.WithCancelCause(c.life)
	s.abandoned = time.AfterFunc(abandonAfter, c.locked(s.forget))
	s.pollEnds = time.AfterFunc(abandonAfter, c.locked(s.flush))
	c.open[id] = s
	return s
}

func (c *Callee) locked(do func()) func() {
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		do()
	}
}

func (s *served) forget() {
	s.cancel(nil)
	s.abandoned.Stop()
	s.pollEnds.Stop()
	s.pollReply = ""
	delete(s.callee.open, s.id)
}

func (s *served) start(request []byte) {
	c := s.callee
	s.request, s.started = nil, true
	c.serving.Go(func() {
		last := c.handle(s.ctx, request, s)
		c.mu.Lock()
		defer c.mu.Unlock()
		if s.ctx.Err() != nil {
			// What a handler says when it is cut short is no answer.
			if s.pollReply != "" {
				c.reply(s.pollReply, unknown, nil)
			}
			s.forget()
			return
		}
		s.unsent, s.returned = append(s.unsent, last...), true
		s.flush()
	})
}

func (s *served) poll(reply string) {
	s.pollReply = reply
	if s.pollEnds.Reset(pollWait); len(s.unsent) > 0 || s.returned {
		s.flush()
	}
}

// flush answers the poll that waits, if one does.
func (s *served) flush() {
	if s.pollReply == "" || s.ctx.Err() != nil {
		return
	}
	n, reply, what := min(len(s.unsent), partBytes), s.pollReply, more
	if s.returned && n == len(s.unsent) {
		what = end
		s.forget()
	}
	s.callee.reply(reply, what, s.unsent[:n])
	s.unsent, s.sent, s.pollReply = s.unsent[n:], s.sent+int64(n), ""
	s.drained.Raise()
}

// Write waits while the caller is behind.
func (s *served) Write(p []byte) (int, error) {
	for s.ctx.Err() == nil {
		s.callee.mu.Lock()
		drained, hasRoom := s.drained.Next(), len(s.unsent) < partBytes
		if hasRoom {
			s.unsent = append(s.unsent, p...)
			s.flush()
		}
		s.callee.mu.Unlock()
		if hasRoom {
			return len(p), nil
		}
		_ = sys.Await(s.ctx, drained)
	}
	return 0, s.ctx.Err()
}
