package cli

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"rouse/harness/programs"
	"rouse/internal/api"
	"rouse/model"
)

// eventsFormat is the log of any program, which has no queue that rouse knows.
const eventsFormat = "events"

func (a *app) sessionCommand() *cobra.Command {
	return parent(&cobra.Command{
		Use:     "session",
		Short:   "Make any program a supervisor, which rouse wakes when it is idle",
		Example: "  rouse session add mine --log state.jsonl --deliver ./wake.sh\n  rouse run plan.yaml --session mine",
	}, a.sessionAddCommand(), a.sessionListCommand(), a.sessionRemoveCommand())
}

func (a *app) sessionAddCommand() *cobra.Command {
	var session model.Session
	format := newChoice(programs.Formats()...)
	format.value = eventsFormat
	command := &cobra.Command{
		Use:   "add ID",
		Short: "Add a session, or replace the one with this id",
		Long: `Add a session, or replace the one with this id. rouse reads its log to tell when
it is idle. A log in the events format has one JSON object a line:
{"status":"busy"}, "idle" or "waiting".

The commands run through sh -c in the present folder. The deliver command reads
the wake as JSON on standard input, and exits 0 once the wake has been handled.`,
		Example: "  rouse session add mine --log state.jsonl --format events --deliver ./wake.sh",
		Args:    arity,
		RunE: a.inRepo(func(ctx context.Context, args []string) error {
			session.ID, session.Format = args[0], format.value
			return a.addSession(ctx, session)
		}),
	}
	command.Flags().StringVar(&session.Log, "log", "", "the session's log `FILE`, which need not exist yet")
	format.addTo(command, "format", "the log's `FORMAT`")
	command.Flags().StringVar(&session.Deliver, "deliver", "", "the `COMMAND` that delivers a wake")
	command.Flags().StringVar(&session.Compact, "compact", "", "the `COMMAND` that compacts the session after an overflow")
	require(command, "log")
	completeFlag(command, "log", completeFiles)
	return command
}

func (a *app) addSession(ctx context.Context, session model.Session) (err error) {
	if err := model.CheckID("the session's id", session.ID); err != nil {
		return usageError(err.Error())
	}
	if session.Format == eventsFormat && session.Deliver == "" {
		return usageError("the events format needs --deliver COMMAND, which passes a wake to your program")
	}
	if session.Dir, err = os.Getwd(); err != nil {
		return err
	}
	if session.Log, err = filepath.Abs(session.Log); err != nil {
		return err
	}
	if err := a.daemon.OnDemand().AddSession(ctx, api.SessionRequest{Session: session, Env: os.Environ()}); err != nil {
		return err
	}
	a.out.linef("Added session %s. Give it a graph with `rouse run PLAN --session %s`.", session.ID, model.Quote(session.ID))
	return nil
}

func (a *app) sessionListCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "list",
		Short:   "List the sessions, and what each is doing",
		Example: "  rouse session list",
		Args:    arity,
		RunE: a.inRepo(func(ctx context.Context, _ []string) error {
			sessions, err := list(ctx, a, api.Reader.Sessions)
			if err == nil {
				a.out.show(sessionsView(orEmpty(sessions)), asJSON)
			}
			return err
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

type sessionsView []model.SessionView

func (sessions sessionsView) print(p *printer) {
	if len(sessions) == 0 {
		p.linef("No sessions. Start one with `rouse supervise`, or add one with `rouse session add`.")
		return
	}
	t := newTable("SESSION", "STATE", "AGENT", "FORMAT", "GRAPH", "LOG")
	for _, s := range sessions {
		t.add(plain(s.ID), state(s.State), plain(s.Agent), plain(s.Format), plain(s.GraphID), plain(s.Log))
	}
	p.table(t)
}

func (a *app) sessionRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "remove SESSION",
		Short:             "Stop watching and waking a session",
		Example:           "  rouse session remove mine",
		Args:              arity,
		ValidArgsFunction: a.completeArgs,
		RunE: a.inRepo(func(ctx context.Context, args []string) error {
			err := a.daemon.OnDemand().RemoveSession(ctx, args[0])
			if err == nil {
				a.out.linef("Removed session %s.", args[0])
			}
			return err
		}),
	}
}
