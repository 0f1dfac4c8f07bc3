package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net"
	"reflect"
	"time"

	"rouse/model"
)

const (
	// greetingWait outlasts a hand-over, during which calls queue.
	greetingWait = 30 * time.Second
	// A call gives up after maxLosses hosts in a row have each gone within
	// steadyAfter: one that dies on every start must not be restarted for ever.
	maxLosses   = 20
	steadyAfter = 5 * time.Second
)

var (
	// ErrNoHost is what a dial returns when there is no host to be had.
	ErrNoHost = model.Errorf(model.Unavailable, "no host is running; start one with `rouse serve`")

	errUnsent = model.Errorf(model.Unavailable, "the host keeps going away; run `rouse serve` to see why")
	errLost   = model.Errorf(model.Unavailable, "the host went away before it answered; check `rouse status`, then try again")
)

// Client is a [Host] at the other end of a socket. A call outlives the host
// that it began with, unless it is a write that may have arrived.
type Client struct {
	// Dial connects to the present host.
	Dial func(context.Context) (net.Conn, error)
}

// Ping reports whether a host answers that this client can talk to.
func (c *Client) Ping(ctx context.Context) error {
	return errorOf(read[none](ctx, c, methodPing, none{}))
}

// Shutdown ends the host, of whatever version, and returns once it has let go
// of the store.
func (c *Client) Shutdown(ctx context.Context) error {
	_, err := read[bool](ctx, c, methodShutdown, none{})
	return err
}

// Attach tells the host that this process needs one, and returns once the host
// is sure to know. The channel yields when that host goes or ctx ends: true if
// the host was shut down.
func (c *Client) Attach(ctx context.Context) (shutDown <-chan bool, err error) {
	return c.park(ctx, methodAttach)
}

// StandBy is like Attach, but does not keep the host from going.
func (c *Client) StandBy(ctx context.Context) (shutDown <-chan bool, err error) {
	return c.park(ctx, methodStandBy)
}

func (c *Client) park(ctx context.Context, method string) (<-chan bool, error) {
	gone := make(chan bool, 1)
	return gone, persist(ctx, true, func() error {
		receive, err := c.send(ctx, request{Method: method}, nil)
		if err == nil {
			go func() {
				shutDown, _ := result[bool](receive) // An error is a crash, or the end of ctx.
				gone <- shutDown
			}()
		}
		return err
	})
}

// read makes a call that is safe to repeat.
func read[Out any](ctx context.Context, c *Client, method string, args any) (Out, error) {
	return invoke[Out](ctx, c, request{Method: method, Repeatable: true}, args)
}

// write makes a call that is repeated only if it cannot have arrived.
func write[Out any](ctx context.Context, c *Client, method string, args any) (Out, error) {
	return invoke[Out](ctx, c, request{Method: method}, args)
}

func errorOf(_ none, err error) error { return err }

func invoke[Out any](ctx context.Context, c *Client, req request, args any) (out Out, err error) {
	if textBytes(reflect.ValueOf(args)) > MaxRequestBytes {
		return out, errTooLarge
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(args); err != nil {
		return out, err
	}
	if req.Size = body.Len(); req.Size > MaxRequestBytes {
		return out, errTooLarge
	}
	err = persist(ctx, req.Repeatable, func() error {
		receive, err := c.send(ctx, req, body.Bytes())
		if err == nil {
			out, err = result[Out](receive)
		}
		return err
	})
	return out, err
}

func persist(ctx context.Context, repeatable bool, try func() error) error {
	for losses := 0; ; losses++ {
		began := time.Now()
		err := try()
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if time.Since(began) > steadyAfter {
			losses = 0
		}
		again := errors.Is(err, errUnsent) || repeatable && errors.Is(err, errLost)
		if !again || losses == maxLosses {
			return err
		}
	}
}

// send makes a request. The function that it returns reads the reply and hangs up.
func (c *Client) send(ctx context.Context, req request, body []byte) (receive func(reply any) error, err error) {
	conn, err := c.Dial(ctx)
	if err != nil {
		return nil, err
	}
	unwatch := context.AfterFunc(ctx, func() { conn.Close() })
	hangUp := func() { unwatch(); conn.Close() }
	decoder, patience := json.NewDecoder(conn), time.AfterFunc(greetingWait, hangUp)
	head, _ := json.Marshal(req) // plain data
	var hello greeting
	switch err = decoder.Decode(&hello); {
	case !patience.Stop():
		err = model.Errorf(model.Unavailable, "the host has not answered for %v; see .git/rouse/host.log", greetingWait)
	case err != nil:
		err = errUnsent
	case hello.Protocol != protocol && req.Method != methodShutdown:
		err = model.Errorf(model.Unavailable, "the host (pid %d) is another version of rouse; run `rouse shutdown`, which leaves its runs going, then try again", hello.PID)
	default:
		if _, err = (&net.Buffers{head, body}).WriteTo(conn); err == nil {
			return func(reply any) error { defer hangUp(); return decoder.Decode(reply) }, nil
		}
		err = errLost
	}
	hangUp()
	return nil, err
}

func result[Out any](receive func(reply any) error) (Out, error) {
	var r reply[Out]
	if err := receive(&r); err != nil {
		return r.Result, errLost
	}
	if r.Error != nil {
		return r.Result, r.Error
	}
	*rawText(&r.Result) = string(r.Text)
	return r.Result, nil
}
