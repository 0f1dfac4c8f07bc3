package cli

import (
	"context"
	"errors"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rouse/internal/api"
	"rouse/internal/daemon"
	"rouse/internal/sys/signing"
	"rouse/model"
	"rouse/tui"
)

func (a *app) interactive() bool { return a.out.terminal && tui.IsTerminal(os.Stdin) }

// openConsole is rouse with no command. With no terminal it lists the graphs.
func (a *app) openConsole(ctx context.Context, _ []string) error {
	if !a.interactive() {
		return a.showStatus(ctx, model.WorkRef{}, false)
	}
	err := a.asMember(ctx, a.daemon.Embed, func(ctx context.Context, m *daemon.Member) error { return a.console(ctx, m, tui.Options{}) })
	if errors.Is(err, exitInterrupted) {
		return nil // Here Ctrl-C is just a way to quit.
	}
	return err
}

// console returns exitInterrupted for Ctrl-C.
func (a *app) console(ctx context.Context, m *daemon.Member, options tui.Options) error {
	options.Repo = filepath.Base(a.repo.Root)
	// The host in this process must not write over the screen.
	if file, err := a.daemon.OpenLog(); err == nil {
		defer file.Close()
		defer log.SetOutput(os.Stderr)
		log.SetOutput(file)
	}
	exit, err := tui.Run(ctx, backend{m}, options)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return err
	case exit.Interrupted:
		return exitInterrupted
	}
	// The console's screen is gone, so leave a line about where things stand.
	if g, err := a.overview(ctx, exit.GraphID); exit.GraphID != "" && err == nil {
		g.Behind = a.behind(ctx, g, drifts{})
		a.out.line(headline(g)...)
		a.out.say(plain(when(g.Live, "It goes on in the background; `rouse` opens the console again.")))
		a.out.section("Next", nextSteps(g, true)...)
	}
	return nil
}

// backend is the console's way to the host.
type backend struct{ *daemon.Member }

func (b backend) Events(ctx context.Context, graphID string, after int) ([]model.Event, error) {
	page, err := allEvents(ctx, b.Member, api.EventsRequest{GraphID: graphID, After: after})
	return page.Events, err
}

func (b backend) Do(ctx context.Context, command model.Command) (model.Receipt, error) {
	// gpg must not ask for a passphrase on a terminal that the console is drawing on.
	own := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, signing.TerminalVariable+"=") })
	command.Env = append(own, command.Env...)
	return b.Member.Do(ctx, command)
}
