package daemon

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"rouse/model"
)

// A background host reads its predecessor's memory on standard input, and is
// given these descriptors.
const (
	lockFD = 3 + iota
	socketFD
	// reportFD takes one JSON value: null once the host is up, or why it is not.
	reportFD
)

const maxLogBytes = 256 << 10

func (s *Daemon) startBackground(l *hostLock) error {
	memory, err := json.Marshal(s.FirstMemory) // null if there is none
	if err != nil {
		l.release()
		return err
	}
	return s.pass(l, memory)
}

// pass gives the lock to a new background host. If that fails, the lock is released.
func (s *Daemon) pass(l *hostLock, memory json.RawMessage) error {
	if err := s.spawn(l, memory); err != nil {
		l.release()
		return err
	}
	l.close()
	return nil
}

func (s *Daemon) spawn(l *hostLock, memory json.RawMessage) error {
	log, err := s.OpenLog()
	if err != nil {
		return err
	}
	defer log.Close()
	report, reportEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer report.Close()

	cmd := exec.Command(s.Background[0], s.Background[1:]...)
	cmd.Args[0] = os.Args[0] // Its name in a list of processes.
	cmd.Stdin, cmd.Stderr = bytes.NewReader(memory), log
	cmd.ExtraFiles = []*os.File{l.lock, l.socket, reportEnd}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = cmd.Start()
	reportEnd.Close()
	if err != nil {
		return fmt.Errorf("cannot start a background host: %w; run `rouse serve` instead", err)
	}
	go cmd.Wait() //nolint:errcheck // Only reaps it: what it has to say is in the report and the log.

	var failure *model.Error
	if err := json.NewDecoder(report).Decode(&failure); err != nil {
		return fmt.Errorf("the background host ended as it started; see %s", log.Name())
	}
	if failure != nil {
		return failure
	}
	return nil
}

// OpenLog opens the log of a host with no terminal to write to. It keeps what
// earlier hosts wrote, such as a crash, until there is too much.
func (s *Daemon) OpenLog() (*os.File, error) {
	path, flags := filepath.Join(s.Dir, "host.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND
	if info, err := os.Stat(path); err == nil && info.Size() > maxLogBytes {
		flags |= os.O_TRUNC
	}
	return os.OpenFile(path, flags, 0o600)
}

// Inherit is the life of a background host. It takes the lock that its parent
// passed, and leaves when it is no longer needed. The end of ctx is a shutdown.
func (s *Daemon) Inherit(ctx context.Context) error {
	l := &hostLock{inherited(lockFD), inherited(socketFD), s.socketPath()}
	report := inherited(reportFD)
	var memory json.RawMessage
	var t *hosting
	err := json.NewDecoder(os.Stdin).Decode(&memory)
	if err == nil {
		t, err = s.host(l, memory)
	}
	var failure *model.Error
	if err != nil {
		failure = &model.Error{Code: model.CodeOf(err), Message: err.Error()}
	}
	_ = json.NewEncoder(report).Encode(failure) // A parent that has died needs no report.
	report.Close()
	if err != nil {
		return err
	}
	return t.end(t.linger(ctx))
}

func inherited(fd int) *os.File {
	// A run that inherited the lock would keep the lock after the host died.
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "inherited")
}

// linger returns when nothing has needed the host for a while, or it is shut down.
func (t *hosting) linger(ctx context.Context) (shutDown bool) {
	for {
		changed := t.host.Changed()
		var idle <-chan time.Time
		if !t.host.Live() {
			idle = time.After(t.daemon.Linger)
		}
		select {
		case <-ctx.Done():
			return true
		case <-t.server.ShutdownAsked():
			return true
		case <-changed:
		case <-idle:
			if t.server.Idle() >= t.daemon.Linger {
				return false
			}
		}
	}
}
