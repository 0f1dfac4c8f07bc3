package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"rouse/internal/api"
	"rouse/internal/sys"
	"rouse/model"
)

// errCrashed is a socket that nobody listens on.
var errCrashed = fmt.Errorf("%w", api.ErrNoHost)

// hostLock is what makes a process the host: both descriptors, and the socket's path.
type hostLock struct {
	lock, socket *os.File
	path         string
}

func (s *Daemon) lockPath() string { return filepath.Join(s.Dir, "host.lock") }

// take returns [ErrHeld] if another process has the lock.
func (s *Daemon) take() (*hostLock, error) {
	lock, err := s.lock()
	if err == nil {
		var socket *os.File
		if socket, err = s.listen(); err == nil {
			return &hostLock{lock, socket, s.socketPath()}, nil
		}
		lock.Close()
	}
	return nil, s.notTaken(err)
}

func (s *Daemon) notTaken(cause error) error {
	if errors.Is(cause, syscall.EWOULDBLOCK) {
		return ErrHeld
	}
	if model.CodeOf(cause) == model.Configuration {
		return cause
	}
	return fmt.Errorf("cannot start a host: %w; check that you can write to %s", cause, s.Dir)
}

func (s *Daemon) lock() (*os.File, error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return nil, err
	}
	// The folder's mode is what keeps other users from the socket.
	if err := os.Chmod(s.Dir, 0o700); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(s.lockPath(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		lock.Close()
		return nil, err
	}
	return lock, nil
}

// listen binds under another name first, so that a stale socket turns into a
// live one without ever looking like a clean end.
func (s *Daemon) listen() (*os.File, error) {
	staged := filepath.Join(s.Dir, "host.new")
	os.Remove(staged)
	listener, err := bind(staged)
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	defer listener.Close()
	if err := os.Chmod(staged, 0o600); err != nil {
		return nil, err
	}
	if err := os.Rename(staged, s.socketPath()); err != nil {
		return nil, err
	}
	return listener.File()
}

func bind(path string) (*net.UnixListener, error) {
	listener, err := byShortPath(path, func(path string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: path})
	})
	if cause, _ := errors.AsType[syscall.Errno](err); errors.Is(cause, errors.ErrUnsupported) || cause == syscall.EPERM {
		return nil, model.Errorf(model.Configuration, "rouse needs a Unix socket in %s, and none can be made there (%v); "+
			"keep the repository on a local disk (on WSL, under ~ and not /mnt), and run rouse outside any sandbox that forbids sockets", filepath.Dir(path), cause)
	}
	return listener, err
}

// Probe tries whether a host could listen, and disturbs none that does.
func (s *Daemon) Probe() error {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	path := filepath.Join(s.Dir, fmt.Sprint("probe.", os.Getpid()))
	os.Remove(path)
	listener, err := bind(path)
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false)
	return errors.Join(listener.Close(), os.Remove(path))
}

// release lets go cleanly. The socket goes first, so it never looks stale.
func (l *hostLock) release() {
	os.Remove(l.path)
	l.close()
}

// close drops this process's hold, which frees the lock unless it was passed on.
func (l *hostLock) close() {
	l.socket.Close()
	l.lock.Close()
}

// dial returns [api.ErrNoHost] if nobody listens, as errCrashed if the socket is stale.
func (s *Daemon) dial(ctx context.Context) (net.Conn, error) {
	conn, err := byShortPath(s.socketPath(), func(path string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", path)
	})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, api.ErrNoHost
	case errors.Is(err, syscall.ECONNREFUSED), errors.Is(err, syscall.ENOTSOCK):
		return nil, errCrashed
	case err != nil:
		return nil, fmt.Errorf("cannot reach the host: %w; check that %s is yours", err, s.Dir)
	}
	// A suspended host's socket still takes calls, which would wait in silence.
	var host sys.ProcessID
	signature, _ := os.ReadFile(s.lockPath())
	if json.Unmarshal(signature, &host) == nil && sys.Lookup(host.PID).Suspended && host.Alive() {
		conn.Close()
		return nil, model.Errorf(model.Unavailable, "the host (pid %d) is suspended, as by Ctrl-Z; resume it with `fg` in its terminal, or `kill -CONT %[1]d`", host.PID)
	}
	return conn, nil
}

// signLock names this process in the lock's file. A full disk costs only the check in dial.
func (s *Daemon) signLock() {
	signature, _ := json.Marshal(sys.Lookup(os.Getpid()).ID)
	_ = os.WriteFile(s.lockPath(), signature, 0o600)
}

// byShortPath calls use with a name for path that fits a socket address.
func byShortPath[T any](path string, use func(string) (T, error)) (result T, err error) {
	const maxBytes = len(syscall.RawSockaddrUnix{}.Path) - 1
	if len(path) <= maxBytes {
		return use(path)
	}
	// Not $TMPDIR, which may be long itself.
	private, err := os.MkdirTemp("/tmp", "rouse-")
	if err != nil {
		return result, err
	}
	defer os.RemoveAll(private)
	link := filepath.Join(private, "d")
	if err := os.Symlink(filepath.Dir(path), link); err != nil {
		return result, err
	}
	return use(filepath.Join(link, filepath.Base(path)))
}
