package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"rouse/model"
)

// Server offers a [Host] on a listener. It ends in two steps, Drain and Close,
// between which its owner lets go of the store.
type Server struct {
	listener net.Listener
	methods  map[string]method

	// leaving ends repeatable calls, and overdue the rest.
	leaving, overdue context.Context
	leave, cutOff    context.CancelFunc
	// asked ends when a client asks for a shutdown.
	asked context.Context
	ask   context.CancelFunc
	// closed releases the parked calls, which then answer with shutDown.
	closed   chan struct{}
	shutDown bool

	working, open    sync.WaitGroup
	attached, writes atomic.Int32
	lastCall         atomic.Pointer[time.Time]
}

// Serve answers calls to h until Drain, which closes the listener.
func Serve(listener net.Listener, h Host) *Server {
	s := &Server{listener: listener, methods: methods(h), closed: make(chan struct{})}
	s.methods[methodPing] = noArgs(func(context.Context) (none, error) { return none{}, nil })
	s.leaving, s.leave = context.WithCancel(context.Background())
	s.overdue, s.cutOff = context.WithCancel(context.Background())
	s.asked, s.ask = context.WithCancel(context.Background())
	s.touch()
	s.working.Go(s.accept)
	return s
}

// ShutdownAsked is closed when a client asks for a shutdown.
func (s *Server) ShutdownAsked() <-chan struct{} { return s.asked.Done() }

// Attached reports whether any client has said that it needs a host.
func (s *Server) Attached() bool { return s.attached.Load() > 0 }

// Idle is how long no client has needed the host. A long poll does not count.
func (s *Server) Idle() time.Duration {
	if s.Attached() || s.writes.Load() > 0 {
		return 0
	}
	return time.Since(*s.lastCall.Load())
}

// Drain stops accepting, drops the calls that clients will repeat, and gives
// the rest grace to end. Once it returns, the host gets no more calls.
func (s *Server) Drain(grace time.Duration) {
	s.listener.Close()
	s.leave()
	defer time.AfterFunc(grace, s.cutOff).Stop()
	s.working.Wait()
}

// Close tells those who wait for it that the host has gone, and whether for good.
func (s *Server) Close(shutDown bool) {
	s.shutDown = shutDown
	close(s.closed)
	s.open.Wait()
}

func (s *Server) touch() { s.lastCall.Store(new(time.Now())) }

func (s *Server) accept() {
	for {
		conn, err := s.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(50 * time.Millisecond) // Out of descriptors, until a call ends.
		default:
			s.working.Add(1)
			s.open.Go(func() { s.serve(conn) })
		}
	}
}

func (s *Server) serve(conn net.Conn) {
	defer conn.Close()
	defer s.touch()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	context.AfterFunc(ctx, func() { conn.Close() })
	spare := context.AfterFunc(s.overdue, cancel)
	// Drain stops waiting for a call when it has ended or is parked.
	release := sync.OnceFunc(func() { spare(); s.working.Done() })
	defer release()

	req, args, err := readRequest(conn)
	if err != nil {
		answer(conn, nil, err)
		return
	}
	s.open.Go(func() {
		_, _ = io.Copy(io.Discard, conn) // Returns when either end closes.
		cancel()
	})
	switch req.Method {
	case methodAttach, methodStandBy, methodShutdown:
		s.park(ctx, conn, req.Method, release)
		return
	}
	if req.Repeatable {
		defer context.AfterFunc(s.leaving, cancel)()
	} else {
		s.writes.Add(1)
		defer s.writes.Add(-1)
	}
	if result, err := s.dispatch(ctx, req, args); ctx.Err() == nil {
		answer(conn, result, err)
	}
}

// park holds a call until the host has gone.
func (s *Server) park(ctx context.Context, conn net.Conn, method string, release func()) {
	switch method {
	case methodAttach:
		s.attached.Add(1)
		defer s.attached.Add(-1)
	case methodShutdown:
		s.ask()
	}
	release()
	select {
	case <-s.closed:
		answer(conn, s.shutDown, nil)
	case <-ctx.Done():
	}
}

func (s *Server) dispatch(ctx context.Context, req request, args []byte) (result any, err error) {
	defer func() {
		if p := recover(); p != nil {
			log.Printf("panic in %s: %v\n%s", req.Method, p, debug.Stack())
			err = fmt.Errorf("the host failed in %s: %v; this is a bug in rouse, so please report it", req.Method, p)
		}
	}()
	method, ok := s.methods[req.Method]
	if !ok {
		return nil, model.Errorf(model.Unavailable, "the host has no method %q; run `rouse shutdown`, then try again", req.Method)
	}
	return method(ctx, args)
}

// readRequest judges an argument by its size before it reads any of it.
func readRequest(conn net.Conn) (req request, args []byte, err error) {
	if err := json.NewEncoder(conn).Encode(greeting{Protocol: protocol, PID: os.Getpid()}); err != nil {
		return req, nil, err
	}
	decoder := json.NewDecoder(io.LimitReader(conn, 1<<10))
	if err := decoder.Decode(&req); err != nil {
		return req, nil, unreadable(err)
	}
	if req.Size < 0 || req.Size > MaxRequestBytes {
		return req, nil, errTooLarge
	}
	args = make([]byte, req.Size)
	_, err = io.ReadFull(io.MultiReader(decoder.Buffered(), conn), args)
	return req, args, err
}

func unreadable(err error) error {
	return model.Errorf(model.InvalidInput, "the host cannot read the request: %v", err)
}

func answer(conn net.Conn, result any, err error) {
	text := rawText(result)
	r := reply[any]{Result: result, Text: []byte(*text)}
	*text = ""
	if err != nil {
		var refusal model.Error
		if coded, ok := errors.AsType[*model.Error](err); ok {
			refusal = *coded
		}
		refusal.Message = err.Error()
		r = reply[any]{Error: &refusal}
	}
	_ = json.NewEncoder(conn).Encode(r) // A client that has gone needs no answer.
}

// method returns a pointer to its result.
type method func(ctx context.Context, args []byte) (any, error)

func handle[In, Out any](f func(context.Context, In) (Out, error)) method {
	return func(ctx context.Context, args []byte) (any, error) {
		var in In
		if err := json.Unmarshal(args, &in); err != nil {
			return nil, unreadable(err)
		}
		out, err := f(ctx, in)
		return &out, err
	}
}

func noArgs[Out any](f func(context.Context) (Out, error)) method {
	return handle(func(ctx context.Context, _ none) (Out, error) { return f(ctx) })
}

func noResult[In any](f func(context.Context, In) error) method {
	return handle(func(ctx context.Context, in In) (none, error) { return none{}, f(ctx, in) })
}
