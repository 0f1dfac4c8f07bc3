package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"rouse/internal/api"
	"rouse/model"
	"rouse/model/words"
)

func (a *app) wakeCommand() *cobra.Command {
	return parent(&cobra.Command{
		Use:     "wake",
		Short:   "Schedule, list, cancel and retry the wakes of a graph's supervisor",
		Example: "  rouse wake add rename-api --id check-in --every 30m\n  rouse wake list",
	},
		a.wakeAddCommand(),
		a.wakeListCommand(),
		a.wakeVerb(model.DoCancelWake, "cancel", "Cancel a wake, and with it any recurrence"),
		a.wakeVerb(model.DoRetryWake, "retry", "Try a failed or exhausted wake again"),
	)
}

func (a *app) wakeAddCommand() *cobra.Command {
	add := model.Command{Verb: model.DoAddWake}
	command := a.verb(&add, &cobra.Command{
		Use:   "add GRAPH",
		Short: "Wake the supervisor later, once or again and again",
		Long: `Wake the supervisor later, once or again and again. A wake that is due waits
until the supervisor is idle. Adding a known id changes nothing.`,
		Example: `  rouse wake add rename-api --id check-in --in 10m --every 30m --note "Is anything stuck?"`,
	})
	command.Flags().StringVar(&add.ID, "id", "", "the wake's `ID`")
	command.Flags().DurationVar(&add.In, "in", 0, "the `DURATION` until it is due, such as 90s or 2h")
	command.Flags().DurationVar(&add.Every, "every", 0, "the `DURATION` from each delivery to the next")
	command.Flags().StringVar(&add.Text, "note", "", "`TEXT` for the supervisor")
	require(command, "id")
	return command
}

func (a *app) wakeVerb(verb model.Verb, name, short string) *cobra.Command {
	var id string
	command := &cobra.Command{
		Use:               name + " GRAPH [WAKE]",
		Short:             short,
		Example:           "  rouse wake " + name + " rename-api check-in",
		Args:              arity,
		ValidArgsFunction: a.completeArgs,
		RunE: a.inRepo(func(ctx context.Context, args []string) error {
			if id != "" {
				args = append(args, id)
			}
			if len(args) != 2 {
				return usageError("name one wake; " + model.Typed("wake list", args[0]) + " shows them")
			}
			return a.do(ctx, model.Command{Verb: verb, GraphID: args[0], ID: args[1]})
		}),
	}
	command.Flags().StringVar(&id, "id", "", "the wake's `ID`, in place of the argument")
	completeFlag(command, "id", a.completing(a.wakeNames))
	return command
}

func (a *app) wakeListCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:               "list [GRAPH]",
		Short:             "List the wakes of a graph, or of all of them",
		Example:           "  rouse wake list rename-api",
		Args:              arity,
		ValidArgsFunction: a.completeArgs,
		RunE: a.inRepo(func(ctx context.Context, args []string) error {
			graphs, err := a.graphsNamed(ctx, args)
			if err != nil {
				return err
			}
			wakes := wakesView{}
			for _, g := range graphs {
				snapshot, err := ask(ctx, a, api.Reader.Status, model.WorkRef{GraphID: g.GraphID})
				if err != nil {
					return err
				}
				for _, w := range snapshot.Wakes {
					wakes = append(wakes, graphWake{g.GraphID, w})
				}
			}
			a.out.show(wakes, asJSON)
			return nil
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

type graphWake struct {
	GraphID string `json:"graphId"`
	model.WakeView
}

type wakesView []graphWake

func (wakes wakesView) print(p *printer) {
	if len(wakes) == 0 {
		p.linef("No wakes. Schedule one with `rouse wake add`.")
		return
	}
	p.table(wakes.table())
}

func (wakes wakesView) table() *table {
	t := newTable("GRAPH", "WAKE", "STATUS", "ATTEMPTS", "DUE", "NOTE")
	for _, w := range wakes {
		due := phrases(
			when(w.DueAt > now() && !w.Status.Final(), "in "+words.Duration(w.DueAt.Sub(now()))),
			when(w.RecurMs > 0, "every "+(time.Duration(w.RecurMs)*time.Millisecond).String()))
		t.add(plain(w.GraphID), plain(w.WakeID), state(w.Status), plain(fmt.Sprint(w.AttemptCount)), plain(due), plain(phrases(w.Reason, w.Note)))
	}
	return t
}
