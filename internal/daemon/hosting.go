package daemon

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

// ErrShutDown is the cause with which to end [Daemon.Serve]'s context so that
// nobody takes over.
var ErrShutDown = errors.New("shut down")

// hosting is this process's time as the host.
type hosting struct {
	daemon *Daemon
	lock   *hostLock
	host   Host
	server *api.Server
}

func (s *Daemon) host(l *hostLock, memory json.RawMessage) (*hosting, error) {
	s.signLock()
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
	return &hosting{s, l, host, api.Serve(listener, host)}, nil
}

// embed makes this process the host, or returns nil if there is one.
func (s *Daemon) embed(ctx context.Context) (t *hosting, err error) {
	conn, err := s.dialOrTake(ctx, api.ErrNoHost, func(l *hostLock) (err error) {
		if t, err = s.host(l, json.RawMessage("null")); err != nil {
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

// hold stays the host until ctx ends or a client asks for a shutdown.
func (t *hosting) hold(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-t.server.ShutdownAsked():
	}
	return t.end(errors.Is(context.Cause(ctx), ErrShutDown))
}

// end gives up the lock. Unless this is a shutdown, it goes to a background
// host if work or a client still needs one.
func (t *hosting) end(shutDown bool) error {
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
		return errors.Join(err, t.daemon.pass(t.lock, memory))
	}
	t.lock.release()
	return err
}

// Serve is the host until ctx ends or there is a shutdown. While another
// process is the host it stands by. It reports each change of role.
func (s *Daemon) Serve(ctx context.Context, report func(hosting bool)) error {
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
