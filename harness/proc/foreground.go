package proc

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"rouse/harness"
	"rouse/internal/sys"
	"rouse/model"
)

// Foreground runs argv on this terminal, binds the session that describe makes
// of its process, and returns its exit code as a shell would.
func Foreground(ctx context.Context, l harness.Interactive, argv []string, describe func(sys.ProcessID) model.Session) (int, error) {
	path, err := Find(argv[0], l.Dir, l.Env)
	if err != nil {
		return 0, err
	}
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := Spec{Argv: argv, Dir: l.Dir, Env: l.Env, Stdin: os.Stdin}.command(ctx, path)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("cannot start %s: %w", argv[0], err)
	}
	go passOnSignals(ctx, signals, cmd.Process)
	if err = l.Bind(describe(sys.Lookup(cmd.Process.Pid).ID)); err != nil {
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
