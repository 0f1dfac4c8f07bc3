// Package proc starts agent programs, reads what they print, and finds the one
// that started this process.
package proc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"rouse/harness"
	"rouse/model"
)

// exitGrace is how long a program has to obey SIGTERM, and how long what it
// left running may hold its output open.
const exitGrace = 3 * time.Second

// Spec says how to start a program.
type Spec struct {
	Argv []string
	// Dir and Env default to those of this process. Set is added to Env.
	Dir      string
	Env, Set []string
	Stdin    io.Reader
	// Record, if set, gets the program's standard error and signs of life.
	Record *harness.TurnRecord
	// KeepAlive is a line that the program prints even when idle, so no sign of life.
	KeepAlive string
}

type signsOfLife struct{ Spec }

func (s signsOfLife) Write(printed []byte) (int, error) {
	if string(bytes.TrimSpace(printed)) == s.KeepAlive {
		return len(printed), nil
	}
	return s.Record.Write(printed)
}

// Child is a running program. It stays in this process's group, so that
// whoever ends the group ends it too.
type Child struct {
	// Stdout must be read to its end, unless Stop is called.
	Stdout *io.PipeReader
	// Running ends when the program has.
	Running context.Context

	stop context.CancelFunc
	err  error
}

// Start starts the program. It is sent SIGTERM when ctx ends.
func (s Spec) Start(ctx context.Context) (*Child, error) {
	if s.Env == nil {
		s.Env = os.Environ()
	}
	path, err := Find(s.Argv[0], s.Dir, s.Env)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	stdout, out := io.Pipe()
	complaint := NewTail()
	cmd := s.command(ctx, path)
	cmd.Stdout, cmd.Stderr = out, complaint
	if s.Record != nil {
		cmd.Stdout = io.MultiWriter(signsOfLife{s}, out)
		cmd.Stderr = io.MultiWriter(s.Record, complaint, s.Record.Stderr)
	}
	if err := cmd.Start(); err != nil {
		stop()
		return nil, fmt.Errorf("cannot start %s: %w", s.Argv[0], err)
	}
	running, exited := context.WithCancel(context.WithoutCancel(ctx))
	p := &Child{Stdout: stdout, Running: running, stop: stop}
	go func() {
		if err := cmd.Wait(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
			p.err = errors.New(cmp.Or(model.LastLine(Summary(complaint)), err.Error()))
		}
		out.Close()
		stop()
		exited()
	}()
	return p, nil
}

// StartWithInput also returns the program's standard input, for the caller to close.
func (s Spec) StartWithInput(ctx context.Context) (*Child, io.WriteCloser, error) {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer theirs.Close()
	s.Stdin = theirs
	child, err := s.Start(ctx)
	if err != nil {
		ours.Close()
		return nil, nil, err
	}
	return child, ours, nil
}

func (s Spec) command(ctx context.Context, path string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, s.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin = s.Dir, append(slices.Clip(s.Env), s.Set...), s.Stdin
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, exitGrace
	return cmd
}

// Wait returns nil if the program exits with 0. Otherwise the error is the last
// line of its standard error, or else its exit status.
func (p *Child) Wait() error {
	<-p.Running.Done()
	return p.err
}

// Stop ends the program, if it still runs, and waits for that.
func (p *Child) Stop() {
	p.stop()
	p.drain()
}

func (p *Child) drain() {
	_, _ = io.Copy(io.Discard, p.Stdout)
	<-p.Running.Done()
}

// NoOutcome is [harness.ErrNoOutcome] with what the program's exit adds to it.
func (p *Child) NoOutcome() error {
	if err := p.Wait(); err != nil {
		return fmt.Errorf("%w: %w", harness.ErrNoOutcome, err)
	}
	return harness.ErrNoOutcome
}
