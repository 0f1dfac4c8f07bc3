package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"rouse/internal/fleet/hub"
	"rouse/model"
)

func (a *app) hubCommand() *cobra.Command {
	initialize := &cobra.Command{
		Use:   "init HOST:PORT...",
		Short: "Write a hub's files here, and the host's key in your config folder",
		Long: `Write hub.conf and its certificate here, and the host's key in your config folder.
HOST:PORT is where workers and hosts reach the hub. With three addresses, the
hub has three nodes, and goes on when one of them is lost.`,
		Example: "  rouse hub init hub.example.com:4222",
		Args:    arity,
		RunE: a.inFolder(func(_ context.Context, dir string, addresses []string) error {
			made, err := hub.Init(dir, addresses)
			if err != nil {
				return err
			}
			a.out.linef("Wrote %s here, and the host's key in %s.", model.List(made.Confs), made.HostKey)
			a.out.linef("Give each worker a token from `rouse hub invite NAME`, and start the hub:")
			for i, conf := range made.Confs {
				a.out.line(plain("  nats-server -c "+conf), faint("    # at "+addresses[i]))
			}
			return nil
		}),
	}
	invite := &cobra.Command{
		Use:     "invite NAME",
		Short:   "Make a key for a worker, and print its token",
		Example: "  rouse hub invite box1 >box1.token",
		Args:    arity,
		RunE: a.inFolder(func(ctx context.Context, dir string, args []string) error {
			key, amended, err := hub.Invite(ctx, dir, args[0])
			if err != nil {
				return err
			}
			if info, err := os.Stdout.Stat(); err == nil && info.Mode().IsRegular() {
				_ = os.Stdout.Chmod(info.Mode() &^ 0o077) // the file may be another user's
			}
			a.out.verbatim(key.Token() + "\n")
			a.errOut.linef("Keep this token secret, and give it to `rouse worker --join -` on %s.", key.Worker)
			a.tellOfHub(amended)
			return nil
		}),
	}
	revoke := &cobra.Command{
		Use:     "revoke NAME",
		Short:   "Take a worker's key away, which ends its connection",
		Example: "  rouse hub revoke box1",
		Args:    arity,
		RunE: a.inFolder(func(ctx context.Context, dir string, args []string) error {
			amended, err := hub.Revoke(ctx, dir, args[0])
			if err == nil {
				a.out.linef("Revoked the key of %s.", args[0])
				a.tellOfHub(amended)
			}
			return err
		}),
	}
	return parent(&cobra.Command{
		Use:     "hub",
		Short:   "Set up the nats-server through which other machines take work",
		Example: "  rouse hub init hub.example.com:4222 && rouse hub invite box1",
	}, initialize, invite, revoke)
}

// inFolder is anywhere for an action on the current folder.
func (a *app) inFolder(do func(ctx context.Context, dir string, args []string) error) runE {
	return a.anywhere(func(ctx context.Context, args []string) error {
		dir, err := os.Getwd()
		if err != nil {
			return err
		}
		return do(ctx, dir, args)
	})
}

func (a *app) tellOfHub(amended hub.Amended) {
	if amended.Copy != "" {
		a.errOut.linef("Copy %s to each node on another machine, and send its nats-server SIGHUP.", amended.Copy)
	}
	for _, address := range amended.Unheard {
		a.errOut.linef("The hub at %s did not answer; this counts there once it starts, or gets SIGHUP.", address)
	}
}
