package harness

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"rouse/model"
)

// Getenv returns a variable of the program's environment.
func (l Launch) Getenv(name string) string { return getenv(l.Env, name) }

func getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Foreground runs argv on this terminal, binds the session that describe makes
// of its process, and returns its exit code as a shell would.
func (l Launch) Foreground(ctx context.Context, argv []string, describe func(Process) model.Session) (int, error) {
	path, err := FindProgram(argv[0], l.Dir, l.Env)
	if err != nil {
		return 0, err
	}
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := exec.CommandContext(ctx, path, argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = l.Dir, l.Env, os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, exitGrace
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("cannot start %s: %w", argv[0], err)
	}
	go passOnSignals(ctx, signals, cmd.Process)
	if err = l.Bind(describe(ProcessOf(cmd.Process.Pid))); err != nil {
		stop()
	}
	_ = cmd.Wait() // the exit status says it all
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), err
	}
	return cmd.ProcessState.ExitCode(), err
}

// passOnSignals leaves out what the keyboard sends, which the terminal has
// already given to the whole process group.
func passOnSignals(ctx context.Context, signals <-chan os.Signal, child *os.Process) {
	for {
		select {
		case <-ctx.Done():
			return
		case received := <-signals:
			if received != syscall.SIGINT && received != syscall.SIGQUIT {
				_ = child.Signal(received) // it may just have ended
			}
		}
	}
}
