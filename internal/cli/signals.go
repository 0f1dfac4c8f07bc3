package cli

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
)

// The exit codes of a command ended by a signal, as a shell would give them.
const (
	exitHungUp      = 128 + exitCode(syscall.SIGHUP)
	exitInterrupted = 128 + exitCode(syscall.SIGINT)
	exitBrokenPipe  = 128 + exitCode(syscall.SIGPIPE)
)

// terminalLent is set while a child has the terminal, when Ctrl-C is meant for that.
var terminalLent atomic.Bool

// untilSignal returns a context that a signal ends, with its exitCode as the
// cause. Until stop, a broken pipe is a write error and not the process's death.
func untilSignal(parent context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	caught, pipes := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(pipes, syscall.SIGPIPE)
	signal.Notify(caught, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // As under nohup.
		signal.Notify(caught, syscall.SIGHUP)
	}
	go func() {
		for ctx.Err() == nil {
			select {
			case s := <-caught:
				if s != syscall.SIGINT || !terminalLent.Load() {
					cancel(128 + exitCode(s.(syscall.Signal)))
				}
			case <-ctx.Done():
			}
		}
	}()
	return ctx, func() {
		signal.Stop(caught)
		signal.Stop(pipes)
		cancel(nil)
	}
}
