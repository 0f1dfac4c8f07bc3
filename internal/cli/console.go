package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"rouse/internal/api"
	"rouse/internal/daemon"
	"rouse/internal/sys"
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
	exit, err := tui.Run(ctx, backend{m, a}, options)
	a.out.section("Comments that were not sent", exit.Unsent)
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
type backend struct {
	*daemon.Member
	app *app
}

// Attach runs this program's attach. If that fails, what it said stays in view until it has been read.
func (b backend) Attach(ctx context.Context, ref model.WorkRef) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	terminalLent.Store(true)
	defer terminalLent.Store(false)
	cmd := exec.CommandContext(ctx, self, "-C", b.app.repo.Root, "attach", "--", ref.GraphID, ref.WorkID)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err = cmd.Run(); err == nil || ctx.Err() != nil {
		return err
	}
	b.app.errOut.linef("Press Enter to go back to the console.")
	read := make(chan struct{})
	go func() {
		defer close(read)
		_, _ = bufio.NewReader(os.Stdin).ReadString('\n') // any answer will do
	}()
	return cmp.Or(sys.Await(ctx, read), err)
}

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
