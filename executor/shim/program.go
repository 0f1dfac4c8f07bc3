package shim

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// program is the shim's child. It is not an exec.Cmd, because the shim reaps
// adopted orphans too and so must do all of its own waiting.
type program struct {
	pid    int
	ended  bool
	status syscall.WaitStatus
}

func startProgram(spec Spec, out *output) (*program, error) {
	if len(spec.Command) == 0 {
		return nil, errors.New("the command is empty")
	}
	if err := os.Chdir(spec.Dir); err != nil {
		return nil, err
	}
	adoptOrphans()
	// Environ keeps the last of a repeated name. Given nil, it would return the shim's own.
	env := (&exec.Cmd{Env: append([]string{}, spec.Env...)}).Environ()
	path, err := lookPath(spec.Command[0], env)
	if err != nil {
		return nil, err
	}
	argv := slices.Clone(spec.Command)
	if path == Self() {
		argv[0] = processName
	}
	stdin, inErr := feed(spec.Stdin)
	stdout, outErr := out.capture(&out.stdout)
	stderr, errErr := out.capture(&out.stderr)
	defer func() { _ = errors.Join(stdin.Close(), stdout.Close(), stderr.Close()) }()
	if err := cmp.Or(inErr, outErr, errErr); err != nil {
		return nil, err
	}
	files := []uintptr{stdin.Fd(), stdout.Fd(), stderr.Fd()}
	if spec.Joined {
		files[2] = files[1]
	}
	pid, err := syscall.ForkExec(path, argv, &syscall.ProcAttr{Env: env, Files: files, Sys: &syscall.SysProcAttr{Setpgid: true}})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &program{pid: pid}, nil
}

// lookPath finds name as a shell with env would, from the current folder.
func lookPath(name string, env []string) (string, error) {
	search := "/usr/bin:/bin"
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, "PATH="); ok {
			search = value
		}
	}
	if err := os.Setenv("PATH", search); err != nil {
		return "", err
	}
	path, err := exec.LookPath(name)
	if errors.Is(err, exec.ErrDot) {
		return path, nil
	}
	return path, err
}

// feed returns a pipe from which input can be read. Nothing waits for it to be.
func feed(input []byte) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		_, _ = w.Write(input)
		w.Close()
	}()
	return r, nil
}

// reap collects every child that has ended, and reports whether any is left.
func (p *program) reap() (hasChildren bool) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return !errors.Is(err, syscall.ECHILD)
		}
		if pid == p.pid && !p.ended {
			p.ended, p.status = true, status
		}
	}
}

// wasTerminated reports a death by SIGTERM, or the exit code that stands for one.
func (p *program) wasTerminated() bool {
	return p.status.Signal() == syscall.SIGTERM || p.status.ExitStatus() == 128+int(syscall.SIGTERM)
}

func (p *program) result() (code int, signal string) {
	switch {
	case !p.ended:
		return noCode, ""
	case p.status.Signaled():
		return noCode, cmp.Or(unix.SignalName(p.status.Signal()), p.status.Signal().String())
	}
	return p.status.ExitStatus(), ""
}
