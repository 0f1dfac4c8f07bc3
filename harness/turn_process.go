package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"rouse/model"
)

// exitGrace is how long a program has to obey SIGTERM, and how long what it
// left running may hold its output open.
const exitGrace = 3 * time.Second

// TurnSpec says how to start a program.
type TurnSpec struct {
	Argv []string
	// Dir and Env default to those of this process.
	Dir   string
	Env   []string
	Stdin io.Reader
	// Record, if set, gets the program's standard error and signs of life.
	Record *TurnRecord
}

// TurnProcess is a running program. It stays in this process's group, so that
// whoever ends the group ends it too.
type TurnProcess struct {
	// Stdout must be read to its end, unless Stop is called.
	Stdout *io.PipeReader
	// Running ends when the program has.
	Running context.Context

	stop context.CancelFunc
	err  error
}

// Start starts the program. It is sent SIGTERM when ctx ends.
func (s TurnSpec) Start(ctx context.Context) (*TurnProcess, error) {
	if s.Env == nil {
		s.Env = os.Environ()
	}
	path, err := FindProgram(s.Argv[0], s.Dir, s.Env)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	stdout, out := io.Pipe()
	var complaint TextTail
	cmd := exec.CommandContext(ctx, path, s.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.Dir, s.Env, s.Stdin, out, &complaint
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, exitGrace
	if s.Record != nil {
		cmd.Stdout = io.MultiWriter(heartbeat{s.Record}, out)
		cmd.Stderr = io.MultiWriter(heartbeat{s.Record}, &complaint, s.Record.Stderr)
	}
	if err := cmd.Start(); err != nil {
		stop()
		return nil, fmt.Errorf("cannot start %s: %w", s.Argv[0], err)
	}
	running, exited := context.WithCancel(context.WithoutCancel(ctx))
	p := &TurnProcess{Stdout: stdout, Running: running, stop: stop}
	go func() {
		if err := cmd.Wait(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
			p.err = errors.New(cmp.Or(model.LastLine(complaint.String()), err.Error()))
		}
		out.Close()
		stop()
		exited()
	}()
	return p, nil
}

// Wait returns nil if the program exits with 0. Otherwise the error is the last
// line of its standard error, or else its exit status.
func (p *TurnProcess) Wait() error {
	<-p.Running.Done()
	return p.err
}

// Stop ends the program, if it still runs, and waits for that.
func (p *TurnProcess) Stop() {
	p.stop()
	p.drain()
}

func (p *TurnProcess) drain() {
	_, _ = io.Copy(io.Discard, p.Stdout)
	<-p.Running.Done()
}

// NoOutcome is [ErrNoOutcome] with what the program's exit adds to it.
func (p *TurnProcess) NoOutcome() error {
	if err := p.Wait(); err != nil {
		return fmt.Errorf("%w: %w", ErrNoOutcome, err)
	}
	return ErrNoOutcome
}

type heartbeat struct{ record *TurnRecord }

func (h heartbeat) Write(p []byte) (int, error) {
	h.record.Alive()
	return len(p), nil
}

// FindProgram resolves a command's name as a shell in dir, with env, would.
// Relative entries of PATH are passed over: they would name an agent's files.
func FindProgram(name, dir string, env []string) (string, error) {
	if strings.Contains(name, "/") {
		if !filepath.IsAbs(name) {
			name = cmp.Or(dir, ".") + "/" + name
		}
		if _, err := exec.LookPath(name); err != nil {
			return "", fmt.Errorf("cannot run %s: %w", name, errors.Unwrap(err))
		}
		return filepath.Abs(name)
	}
	var folders []string
	for _, entry := range env {
		if list, ok := strings.CutPrefix(entry, "PATH="); ok {
			folders = filepath.SplitList(list)
		}
	}
	for _, folder := range folders {
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil && filepath.IsAbs(folder) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not on PATH: install it, or set the agent's command in rouse.yaml", name)
}

var versionNumber = regexp.MustCompile(`\d+\.\d+\.\d+[-+.\w]*`)

// ProbeVersion runs a command that prints a version, and notes if that is not
// the tested one.
func ProbeVersion(ctx context.Context, spec TurnSpec, tested string) (string, error) {
	process, err := spec.Start(ctx)
	if err != nil {
		return "", err
	}
	var output TextTail
	_, _ = io.Copy(&output, process.Stdout)
	if err := process.Wait(); err != nil {
		return "", fmt.Errorf("`%s` failed: %w", strings.Join(spec.Argv, " "), cmp.Or(ctx.Err(), err))
	}
	version := versionNumber.FindString(output.String())
	if version == "" {
		return "", fmt.Errorf("`%s` printed no version: check the agent's command", strings.Join(spec.Argv, " "))
	}
	return NoteUntested(version, tested), nil
}

// NoteUntested adds a note to a version other than the tested one, if any was.
func NoteUntested(version, tested string) string {
	switch tested {
	case version:
		return version
	case "":
		return version + " (not tested with rouse)"
	}
	return fmt.Sprintf("%s (not tested; rouse was tested with %s)", version, tested)
}
