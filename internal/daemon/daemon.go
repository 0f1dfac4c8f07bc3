// Package daemon decides which process is a repository's host.
//
// The host is whoever has both the lock on host.lock and the socket host.sock.
// It can pass them to a background process, so that the lock is never free in
// between and clients queue at the socket. A host that ends cleanly removes
// the socket; one that crashes leaves it stale.
package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net"
	"path/filepath"
	"time"

	"rouse/harness/tail"
	"rouse/internal/api"
	"rouse/model"
)

// Host is what the process with the lock runs.
type Host interface {
	api.Host
	// Live reports whether work needs a host.
	Live() bool
	// Changed is closed at the next change.
	Changed() <-chan struct{}
	// Close leaves the runs going, and returns what the next host needs that
	// must not be written to disk.
	Close() (memory json.RawMessage, err error)
}

// Store is read when there is no host.
type Store interface {
	api.Reader
	Close() error
}

// ErrHeld is what [Daemon.OpenStore] returns when a host has the store.
var ErrHeld = errors.New("a host has the store")

// Daemon finds or becomes the host of one repository.
type Daemon struct {
	// Dir holds the lock, the socket and the background host's log.
	Dir string
	// OpenHost starts a host. The memory is its predecessor's, or null.
	OpenHost  func(memory json.RawMessage) (Host, error)
	OpenStore func() (Store, error)
	// FirstMemory is given to a background host that has no predecessor.
	FirstMemory json.RawMessage
	// Background is the command of a process that calls [Daemon.Inherit].
	Background []string
	// Linger is how long a background host outlasts the need for it.
	Linger time.Duration
	// Rejoined, if set, is called with each host after a [Member]'s first.
	Rejoined func(context.Context, api.Host)
}

func (s *Daemon) socketPath() string { return filepath.Join(s.Dir, "host.sock") }

// Present is a client of whichever host there is. It starts none.
func (s *Daemon) Present() *api.Client { return &api.Client{Dial: s.dial} }

// OnDemand is a client that starts a background host whenever there is none.
func (s *Daemon) OnDemand() *api.Client { return s.starting(api.ErrNoHost) }

// starting is a client that starts a background host when a dial fails with vacant.
func (s *Daemon) starting(vacant error) *api.Client {
	return &api.Client{Dial: func(ctx context.Context) (net.Conn, error) {
		return s.dialOrTake(ctx, vacant, s.startBackground)
	}}
}

// Read calls f with the host, or with the store if there is no host. It starts
// and creates nothing. f may be called again, and should be brief: no host can
// start while it has the store.
func Read[T any](ctx context.Context, s *Daemon, f func(api.Reader) (T, error)) (result T, err error) {
	err = s.contend(ctx, func() (err error) {
		if result, err = f(s.Present()); !errors.Is(err, api.ErrNoHost) {
			return err
		}
		store, err := s.OpenStore()
		if err != nil {
			return err
		}
		defer store.Close()
		result, err = f(store)
		return err
	})
	return result, err
}

// Visit calls f with the host. If there is none, f gets one from open, which
// has the lock but no socket: nobody joins it, and nobody takes over from it.
func Visit[T any](ctx context.Context, s *Daemon, open func() (Host, error), f func(api.Host) (T, error)) (result T, err error) {
	err = s.contend(ctx, func() (err error) {
		if result, err = f(s.Present()); !errors.Is(err, api.ErrNoHost) {
			return err
		}
		lock, err := s.lock()
		if err != nil {
			return s.notTaken(err)
		}
		defer lock.Close()
		host, err := open()
		if err != nil {
			return err
		}
		result, err = f(host)
		_, closeErr := host.Close()
		return cmp.Or(err, closeErr)
	})
	return result, err
}

// Await calls try at once, and then whenever a host may have come or gone, for
// as long as it returns [api.ErrNoHost].
func (s *Daemon) Await(ctx context.Context, try func() error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var changes <-chan struct{}
	for {
		if err := try(); !errors.Is(err, api.ErrNoHost) {
			return err
		}
		if changes == nil {
			// Look once more with the watch in place.
			changes = tail.Changes(ctx, s.socketPath())
			continue
		}
		select {
		case <-changes:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// dialOrTake connects to the host. If that fails with vacant, it takes the lock
// and has host make a host.
func (s *Daemon) dialOrTake(ctx context.Context, vacant error, host func(*hostLock) error) (conn net.Conn, err error) {
	err = s.contend(ctx, func() (err error) {
		if conn, err = s.dial(ctx); !errors.Is(err, vacant) {
			return err
		}
		l, err := s.take()
		if err != nil {
			return err
		}
		// Queueing before the host starts means that it can't be missed.
		if conn, err = s.dial(ctx); err != nil {
			l.release()
			return err
		}
		if err = host(l); err != nil {
			conn.Close()
		}
		return err
	})
	return conn, err
}

// contend repeats try while it returns [ErrHeld], which lasts only for the
// moment in which another process takes the lock or lets it go.
func (s *Daemon) contend(ctx context.Context, try func() error) error {
	const patience, pause = 10 * time.Second, 5 * time.Millisecond
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		if err := try(); !errors.Is(err, ErrHeld) {
			return err
		}
		if !sleep(ctx, pause) {
			return context.Cause(ctx)
		}
	}
	return model.Errorf(model.Unavailable, "another process holds the store but does not answer at %s; find it with `lsof %s` and end it with `kill`, which leaves its runs going; if there is none, it is on another machine that shares this folder, so run rouse there",
		s.socketPath(), model.Quote(s.lockPath()))
}
