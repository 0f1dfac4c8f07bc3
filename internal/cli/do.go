package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"rouse/harness"
	"rouse/harness/proc"
	"rouse/internal/api"
	"rouse/internal/plan"
	"rouse/model"
)

// taskID is the id of the one item that do makes.
const taskID = "task"

type doFlags struct {
	runFlags
	agent, review string
	bestOf        int
	// setsReview tells --review "" from no flag.
	setsReview bool
}

func (a *app) doCommand() *cobra.Command {
	var f doFlags
	command := &cobra.Command{
		Use:   "do TEXT",
		Short: "Give an agent one task, with no plan file",
		Long: `Give an agent one task, with no plan file. Each call starts a new graph, named
after the text, whose one item is called ` + taskID + `. From there on it is like run.

It needs no ` + plan.SettingsFile + `: with no agent named, it takes the first one installed.
Put -- before a text that begins with a dash.`,
		Example: `  rouse do "fix the typo in the README"
  rouse do "add a test for Parse" --agent codex --detach
  rouse do "make Parse twice as fast" --best-of 3 --review codex`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) > 1 {
				return fmt.Errorf("put the task in quotes, as in rouse do %s", model.Quote(strings.Join(args, " ")))
			}
			return arity(command, args)
		},
	}
	command.RunE = a.inRepo(func(ctx context.Context, args []string) error {
		f.setsReview = command.Flags().Changed("review")
		launch, err := a.launchOfTask(ctx, f, args[0])
		if err != nil {
			return err
		}
		return a.start(ctx, f.runFlags, launch)
	})
	a.addRunFlags(command, &f.runFlags)
	command.Flag("fresh").Hidden = true // A task always is.
	command.Flags().StringVar(&f.agent, "agent", "", "the `AGENT` that does the task")
	command.Flags().IntVar(&f.bestOf, "best-of", 1, "make `N` attempts, and merge the one that a judge picks")
	command.Flags().StringVar(&f.review, "review", "", "the `AGENT` that must approve the work, and that judges attempts")
	completeFlag(command, "agent", a.completing(a.agentNames))
	completeFlag(command, "review", a.completing(a.agentNames))
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w\nIf that is the task, put -- before it", err)
	})
	return command
}

func (a *app) launchOfTask(ctx context.Context, f doFlags, text string) (launch, error) {
	if err := model.CheckText("the task", text, model.MaxInstructionChars); err != nil {
		return launch{}, usageError(err.Error())
	}
	if f.bestOf < 1 || f.bestOf > model.MaxAttempts {
		return launch{}, usageError(fmt.Sprintf("--best-of must be from 1 to %d", model.MaxAttempts))
	}
	l, err := a.newLaunch(f.runFlags)
	if err != nil {
		return l, err
	}
	settings := &l.Plan.Settings
	settings.Agent = cmp.Or(f.agent, settings.Agent)
	if f.setsReview {
		settings.Review = f.review
	}
	if err := cmp.Or(l.admitAgent(f.agent), l.admitAgent(f.review), l.defaultAgent()); err != nil {
		return l, err
	}
	f.applyTo(&l.Plan)
	if l.Plan.GraphID, err = a.unusedName(ctx, cmp.Or(f.graph, model.NameFrom(text, taskID))); err != nil {
		return l, err
	}
	task, err := plan.Task(taskID, text, f.bestOf, *settings)
	if err != nil {
		return l, err
	}
	l.Plan.Work = []model.Work{task}
	l.Fresh = true // in case another task takes the name first
	if settings.Check == "" {
		l.notes = append(l.notes, "There is no check, so the work goes untested; "+plan.SettingsFile+" can set one.")
	}
	if !f.dryRun && !model.Remote(settings.RunsOn) {
		err = cmp.Or(l.checkInstalled(settings.Agent), l.checkInstalled(settings.Review))
	}
	return l, cmp.Or(err, a.vet(ctx, l.RunRequest, f.dryRun))
}

// checkInstalled spares the person a graph that could only fail.
func (l *launch) checkInstalled(name string) error {
	if name == "" {
		return nil
	}
	agent := l.Plan.Settings.Agents[name]
	if _, err := proc.Find(harness.TurnCommand(agent, agent.Harness)[0], l.Dir, l.Env); err != nil {
		return model.Errorf(model.Configuration, "agent %s: %v", name, err)
	}
	return nil
}

// unusedName numbers a name that is taken. Left to the host, that would make
// the task the graph which a plan of that name continues.
func (a *app) unusedName(ctx context.Context, stem string) (string, error) {
	graphs, err := list(ctx, a, api.Reader.Graphs)
	name := stem
	isTaken := func(g model.Overview) bool { return strings.EqualFold(g.GraphID, name) || g.Plan == name }
	for n := 2; slices.ContainsFunc(graphs, isTaken); n++ {
		name = fmt.Sprint(stem, "-", n)
	}
	return name, err
}
