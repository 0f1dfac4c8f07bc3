package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"rouse/executor/shim"
	"rouse/internal/api"
	"rouse/internal/daemon"
)

// inheritFlag marks a background host, to which another process passes the lock.
const inheritFlag = "inherit"

func (a *app) serveCommand() *cobra.Command {
	var inherit bool
	command := &cobra.Command{
		Use:   "serve",
		Short: "Be the repository's host, with no console",
		Long: `Be the repository's host, with no console. Other commands start a host when they
need one; use serve to keep one under a service manager. If there is a host
already, serve stands by and takes over when it goes.

After SIGTERM, Ctrl-C or shutdown nobody takes over: runs carry on, and the next
host adopts them.`,
		Example: "  rouse -C ~/src/app serve",
		Args:    arity,
		RunE: a.inRepo(func(ctx context.Context, _ []string) error {
			ctx, stop := untilSignal(ctx)
			defer stop()
			if inherit {
				shim.Disown() // A supervisor's tool call may be what started it.
				return a.daemon.Inherit(ctx)
			}
			return a.serve(ctx)
		}),
	}
	command.Flags().BoolVar(&inherit, inheritFlag, false, "")
	command.Flag(inheritFlag).Hidden = true
	return command
}

// serve hands over if its terminal closes, and shuts down on any other signal.
func (a *app) serve(signalled context.Context) error {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(signalled))
	defer cancel(nil)
	defer context.AfterFunc(signalled, func() {
		if errors.Is(context.Cause(signalled), exitHungUp) {
			cancel(nil)
		}
		cancel(daemon.ErrShutDown)
	})()
	return a.daemon.Serve(ctx, func(hosting bool) {
		if hosting {
			a.errOut.linef("Serving %s as pid %d. `rouse shutdown` ends it.", a.repo.Root, os.Getpid())
		} else {
			a.errOut.linef("Another process is the host of %s. Standing by to take over.", a.repo.Root)
		}
	})
}

func (a *app) shutdownCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "shutdown",
		Short: "End the host, and leave its runs going",
		Long: `End the host, and return once the store is free. Live runs carry on, nothing new
starts, and the next host adopts them. To end the runs too, stop their graph first.`,
		Example: "  rouse shutdown",
		Args:    arity,
		RunE: a.inRepo(func(ctx context.Context, _ []string) error {
			switch err := a.daemon.Present().Shutdown(ctx); {
			case errors.Is(err, api.ErrNoHost):
				a.out.linef("No host is running.")
			case err != nil:
				return err
			default:
				a.out.linef("The host has shut down. Any live runs carry on, and the next host adopts them.")
			}
			return nil
		}),
	}
}
