package fleettest

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"rouse/model"
)

// Process is a server that a test may kill, freeze and start again.
type Process struct {
	t       testing.TB
	command func() *exec.Cmd
	start   func(*exec.Cmd) error
	log     string
	// Cmd is the latest start, and ended is closed when that is over.
	Cmd   *exec.Cmd
	ended chan struct{}
}

func newProcess(t testing.TB, name string, command func() *exec.Cmd) *Process {
	p := &Process{t: t, command: command, start: (*exec.Cmd).Start, log: filepath.Join(t.TempDir(), "log"), ended: make(chan struct{})}
	close(p.ended)
	t.Cleanup(func() {
		if p.Kill(); t.Failed() {
			t.Logf("%s said:\n%s", name, model.Tail(p.Said(), 1000))
		}
	})
	return p
}

// Running includes frozen.
func (p *Process) Running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// Start does nothing if it is running.
func (p *Process) Start() {
	p.t.Helper()
	if p.Running() {
		return
	}
	log, err := os.OpenFile(p.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(p.t, err)
	defer log.Close()
	cmd, ended := p.command(), make(chan struct{})
	cmd.Stdout, cmd.Stderr = log, log
	must(p.t, p.start(cmd))
	p.Cmd, p.ended = cmd, ended
	go func() { _ = cmd.Wait(); close(ended) }()
}

// Signal does nothing if it has ended.
func (p *Process) Signal(signal syscall.Signal) {
	if p.Running() {
		_ = p.Cmd.Process.Signal(signal)
	}
}

// Kill waits for its end.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.ended
}

// Exit waits for it to end by itself, and returns its exit code.
func (p *Process) Exit() int {
	p.t.Helper()
	Until(p.t, "it ended", func() bool { return !p.Running() })
	return p.Cmd.ProcessState.ExitCode()
}

// Said is all that it has printed, at each start.
func (p *Process) Said() string {
	said, _ := os.ReadFile(p.log)
	return string(said)
}
