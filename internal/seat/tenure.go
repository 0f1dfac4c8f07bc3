package seat

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"sync"
	"time"

	"rouse/internal/api"
)

// grace is how long a leaving host waits for other clients' writes.
const grace = 5 * time.Second

// ErrShutDown is the cause with which to end [Seat.Serve]'s context so that
// nobody takes over.
var ErrShutDown = errors.New("shut down")

// tenure is this process's time as the host.
type tenure struct {
	seat   *Seat
	lease  *lease
	host   Host
	server *api.Server
}

func (s *Seat) sit(l *lease, memory json.RawMessage) (*tenure, error) {
	// The listener is a copy: closing it leaves the socket queueing clients.
	listener, err := net.FileListener(l.socket)
	if err != nil {
		return nil, err
	}
	host, err := s.OpenHost(memory)
	if err != nil {
		listener.Close()
		return nil, err
	}
	return &tenure{s, l, host, api.Serve(listener, host)}, nil
}

// embed makes this process the host, or returns nil if there is one.
func (s *Seat) embed(ctx context.Context) (t *tenure, err error) {
	conn, err := s.dialOrTake(ctx, api.ErrNoHost, func(l *lease) (err error) {
		if t, err = s.sit(l, json.RawMessage("null")); err != nil {
			l.release()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	conn.Close()
	return t, nil
}

// hold stays in the seat until ctx ends or a client asks for a shutdown.
func (t *tenure) hold(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-t.server.ShutdownAsked():
	}
	return t.end(errors.Is(context.Cause(ctx), ErrShutDown))
}

// end gives up the seat. Unless this is a shutdown, it goes to a background
// host if work or a client still needs one.
func (t *tenure) end(shutDown bool) error {
	t.server.Drain(grace)
	live := t.host.Live()
	memory, err := t.host.Close()
	select {
	case <-t.server.ShutdownAsked():
		shutDown = true
	default:
	}
	defer t.server.Close(shutDown)
	if !shutDown && (live || t.server.Attached()) {
		return errors.Join(err, t.seat.pass(t.lease, memory))
	}
	t.lease.release()
	return err
}

// Serve is the host until ctx ends or there is a shutdown. While another
// process is the host it stands by. It reports each change of role.
func (s *Seat) Serve(ctx context.Context, report func(hosting bool)) error {
	standBy := sync.OnceFunc(func() { report(false) })
	for ctx.Err() == nil {
		t, err := s.embed(ctx)
		if err != nil {
			return err
		}
		if t != nil {
			report(true)
			return t.hold(ctx)
		}
		shutDown, err := s.Present().StandBy(ctx)
		if errors.Is(err, api.ErrNoHost) {
			continue
		} else if err != nil {
			return err
		}
		if standBy(); <-shutDown {
			break
		}
	}
	return nil
}
