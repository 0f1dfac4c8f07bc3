package cli

import (
	"context"
	"encoding/json"
	"os"

	"github.com/spf13/cobra"

	"rouse/internal/daemon"
	"rouse/model"
)

// do sends one of the person's commands, to a background host if need be.
func (a *app) do(ctx context.Context, c model.Command) error {
	_, err := a.send(ctx, c)
	return err
}

func (a *app) send(ctx context.Context, c model.Command) (model.Receipt, error) {
	// A mistyped name should start no host.
	graph, err := a.overview(ctx, c.GraphID)
	if err != nil {
		return model.Receipt{}, err
	}
	if c.Verb == model.DoPause || c.Verb == model.DoStop {
		a.daemon.FirstMemory, _ = json.Marshal(hostMemory{Halting: c.GraphID}) // plain data
	}
	c.Env = append(os.Environ(), c.Env...)
	done := a.showCommand(ctx, c, graph.LastEvent)
	receipt, err := a.daemon.OnDemand().Do(ctx, c)
	done()
	a.out.say(plain(receipt.Message))
	return receipt, err
}

// verb completes a command whose arguments are a graph and its items. Its
// flags, if any, fill c.
func (a *app) verb(c *model.Command, command *cobra.Command) *cobra.Command {
	command.Args, command.ValidArgsFunction = arity, a.completeArgs
	command.RunE = a.inRepo(func(ctx context.Context, args []string) error {
		c.GraphID, c.WorkIDs = args[0], args[1:]
		return a.do(ctx, *c)
	})
	return command
}

func (a *app) steerCommands() []*cobra.Command {
	return []*cobra.Command{
		a.verb(&model.Command{Verb: model.DoPause}, &cobra.Command{
			Use:     "pause GRAPH",
			Short:   "Start nothing new, and let live runs end",
			Example: "  rouse pause rename-api",
		}),
		a.verb(&model.Command{Verb: model.DoResume}, &cobra.Command{
			Use:     "resume GRAPH",
			Short:   "Carry on with a paused graph",
			Example: "  rouse resume rename-api",
		}),
		a.verb(&model.Command{Verb: model.DoRetry}, &cobra.Command{
			Use:   "retry GRAPH [WORK...]",
			Short: "Run items again: by default all that failed or were interrupted",
			Long: `Run items again: by default all that failed or were interrupted. Checks that
failed are run again too, that of a red base among them.`,
			Example: "  rouse retry rename-api\n  rouse retry rename-api callers-web",
		}),
		a.addCommand(),
		a.tellCommand(),
		a.attachCommand(),
		a.verb(&model.Command{Verb: model.DoAllow}, &cobra.Command{
			Use:     "allow GRAPH WORK",
			Short:   "Grant what an item's agent asks for, let its change in doubt merge, or overrule its review",
			Example: "  rouse allow rename-api core",
		}),
		a.verb(&model.Command{Verb: model.DoDeny}, &cobra.Command{
			Use:     "deny GRAPH WORK",
			Short:   "Refuse what an item's agent asks for, or its change in doubt",
			Example: "  rouse deny rename-api core",
		}),
		a.verb(&model.Command{Verb: model.DoChoose}, &cobra.Command{
			Use:   "choose GRAPH ATTEMPT",
			Short: "Take another attempt of a best_of, in place of the judge's",
			Long: `Take an attempt of a best_of as the winner, until the graph lands. It goes through
the queue like any item, and what was built on the last winner runs again.`,
			Example: "  rouse choose fast-parser parser-2",
		}),
		a.verb(&model.Command{Verb: model.DoStop}, &cobra.Command{
			Use:     "stop GRAPH [WORK...]",
			Short:   "End items and save their work; with none, stop the graph for good",
			Example: "  rouse stop rename-api callers-web\n  rouse stop rename-api",
		}),
		a.verb(&model.Command{Verb: model.DoFinish}, &cobra.Command{
			Use:   "finish GRAPH [WORK...]",
			Short: "Choose the results, stop what is left and close the graph",
			Long: `Choose the results, stop what is left and close the graph. The result branch
keeps the items named and what they need: by default all that has merged. If
they conflict, their agents resolve that first. If they fail the check, the
finish is refused. A graph that has finished can be given another choice.`,
			Example: "  rouse finish rename-api\n  rouse finish parser attempt-2",
		}),
	}
}

func (a *app) addCommand() *cobra.Command {
	var work model.Work
	command := a.verb(&model.Command{Verb: model.DoAdd, Work: &work}, &cobra.Command{
		Use:   "add GRAPH",
		Short: "Add an item to a graph",
		Example: `  rouse add rename-api --id docs --needs core --prompt "Update the docs."
  rouse add rename-api --id format --needs docs --run "gofmt -w ."`,
	})
	flags := command.Flags()
	flags.StringVar(&work.ID, "id", "", "the item's `ID`; by default rouse picks one")
	flags.StringVar(&work.Prompt, "prompt", "", "the `TEXT` for an agent")
	flags.StringVar(&work.Run, "run", "", "a shell `COMMAND`, in place of a prompt")
	flags.StringSliceVar(&work.Needs, "needs", nil, "the `ITEMS` that it starts from, between commas")
	flags.StringVar(&work.Agent, "agent", "", "the `AGENT` that takes the prompt")
	command.MarkFlagsOneRequired("prompt", "run")
	command.MarkFlagsMutuallyExclusive("prompt", "run")
	command.MarkFlagsMutuallyExclusive("agent", "run")
	completeFlag(command, "needs", a.completing(a.workNames))
	completeFlag(command, "agent", a.completing(a.agentNames))
	return command
}

func (a *app) tellCommand() *cobra.Command {
	var now bool
	command := &cobra.Command{
		Use:   "tell GRAPH [WORK] TEXT",
		Short: "Give an item's agent, or the supervisor, more to do",
		Long: `Give an item's agent more to do, in the same conversation and on the same branch.
With no item, speak to the graph's supervisor. A graph that has finished is reopened.`,
		Example: `  rouse tell rename-api core "Keep Do as a deprecated wrapper."
  rouse tell slog "Leave vendor/ alone."`,
		Args:              cobra.RangeArgs(2, 3),
		ValidArgsFunction: a.completeArgs,
		RunE: a.inRepo(func(ctx context.Context, args []string) error {
			last := len(args) - 1
			return a.do(ctx, model.Command{Verb: model.DoTell, GraphID: args[0], WorkIDs: args[1:last], Text: args[last], Now: now})
		}),
	}
	command.Flags().BoolVar(&now, "now", false, "steer a running agent at its next tool call, where its program can")
	return command
}

func (a *app) syncCommand() *cobra.Command {
	sync := model.Command{Verb: model.DoSync}
	command := &cobra.Command{
		Use:   "sync GRAPH",
		Short: "Move the result to the tip of its branch, and check it there",
		Long: `Move the result to the tip of the branch that the graph began on, and check it
there. Conflicts and failures go to the agents. It follows the graph as wait does.`,
		Example:           "  rouse sync rename-api && rouse land rename-api\n  rouse sync rename-api --onto origin/main",
		Args:              arity,
		ValidArgsFunction: a.completeArgs,
		RunE: a.inRepo(func(ctx context.Context, args []string) error {
			sync.GraphID = args[0]
			receipt, err := a.send(ctx, sync)
			if err != nil {
				return err
			}
			return a.asMember(ctx, a.daemon.Attach, func(ctx context.Context, m *daemon.Member) error {
				return a.interruptible(ctx, m, sync.GraphID, func() error { return a.follow(ctx, m, sync.GraphID, receipt.LastEvent) })
			})
		}),
	}
	command.Flags().StringVar(&sync.Onto, "onto", "", "the `REVISION` to move to, in place of the branch's tip")
	return command
}

func (a *app) dropCommand() *cobra.Command {
	return a.verb(&model.Command{Verb: model.DoDrop}, &cobra.Command{
		Use:     "drop GRAPH WORK...",
		Short:   "Take items and their dependents off the result branch, and check it again",
		Example: "  rouse drop rename-api callers-web",
	})
}
