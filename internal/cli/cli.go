// Package cli is the command line. Each command is a method of app that
// returns a cobra command, and is listed in root.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"rouse/executor"
	"rouse/harness/programs"
	"rouse/internal/daemon"
	"rouse/model"
)

// Main runs rouse and returns its exit code.
func Main(args []string) int {
	// This starts with every turn, so it skips the building of the commands.
	if len(args) > 0 && args[0] == programs.TurnArg {
		return programs.TurnMain(args[1:])
	}
	a := &app{out: newPrinter(os.Stdout), errOut: newPrinter(os.Stderr)}
	return a.execute(args)
}

// app is one invocation.
type app struct {
	out, errOut *printer
	// dir is the value of -C.
	dir string
	// parsed is set once the command line has been accepted.
	parsed bool
	// throwaway is set for the demo, whose repository does not last.
	throwaway bool
	// repo and daemon are set by open.
	repo   *executor.Repo
	daemon *daemon.Daemon
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "rouse",
		Short: "Supervise durable graphs of coding agents",
		Long: `rouse runs graphs of coding agents and commands in git worktrees, and merges
their work into one tested branch. With no command it opens the console.`,
		Example: `  rouse do "TEXT"        # give an agent one task
  rouse run plan.yaml    # run a plan
  rouse                  # open the console`,
		Version:       describeVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE:          a.inRepo(a.openConsole),
	}
	root.PersistentFlags().StringVarP(&a.dir, "directory", "C", "", "run as if started in `DIR`")
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
		}
		root.AddCommand(commands...)
	}
	cobra.EnableCommandSorting = false
	group("Start", a.demoCommand(), a.initCommand(), a.doctorCommand(), a.doCommand(), a.runCommand(), a.superviseCommand())
	group("Look", a.statusCommand(), a.waitCommand(), a.eventsCommand(), a.logsCommand())
	group("Steer", a.steerCommands()...)
	group("Review", a.reportCommand(), a.diffCommand(), a.dropCommand(), a.syncCommand(), a.landCommand())
	group("Supervisors", a.mcpCommand(), a.sessionCommand(), a.wakeCommand())
	group("Other machines", a.hubCommand(), a.workerCommand(), a.workersCommand())
	group("Upkeep", a.serveCommand(), a.shutdownCommand(), a.gcCommand(), a.storeCommand(), a.versionCommand())
	root.SetHelpCommandGroupID("Upkeep")
	root.SetCompletionCommandGroupID("Upkeep")
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	completeFlag(root, "directory", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	addCompletionCommand(root)
	return root
}

// exitCode ends a command that has already said why.
type exitCode int

const (
	exitFailed   exitCode = 1
	exitBadInput exitCode = 2
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func (a *app) execute(args []string) int {
	root := a.root()
	root.SetArgs(args)
	command, err := root.ExecuteC()
	if err == nil {
		err = a.out.err
	}
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	a.errOut.line(red("rouse: "), plain(strings.TrimSpace(err.Error())))
	if _, misused := errors.AsType[usageError](err); misused || !a.parsed {
		a.errOut.linef("Usage: %s\nRun `%s --help` for more.", command.UseLine(), command.CommandPath())
		return int(exitBadInput)
	}
	switch model.CodeOf(err) {
	case model.InvalidInput, model.Configuration, model.UnknownGraph:
		return int(exitBadInput)
	}
	return int(exitFailed)
}

// usageError is a command line that cobra accepted and the command does not.
type usageError string

func (e usageError) Error() string { return string(e) }

// action is the body of a command.
type action func(ctx context.Context, args []string) error

type runE = func(*cobra.Command, []string) error

// anywhere makes a command's RunE of an action that needs no repository.
func (a *app) anywhere(do action) runE {
	return func(command *cobra.Command, args []string) error {
		a.parsed = true
		if err := a.enter(); err != nil {
			return err
		}
		return do(command.Context(), args)
	}
}

// inRepo is anywhere for an action that uses a.repo or a.daemon.
func (a *app) inRepo(do action) runE {
	return a.anywhere(func(ctx context.Context, args []string) error {
		if err := a.open("."); err != nil {
			return err
		}
		defer a.tellOfUpgrade()
		return do(ctx, args)
	})
}

// enter applies -C, after which every path is relative to it.
func (a *app) enter() error {
	if a.dir == "" {
		return nil
	}
	if err := os.Chdir(a.dir); err != nil {
		return model.Errorf(model.InvalidInput, "cannot enter %s: %v; give -C a folder of a git repository", a.dir, errors.Unwrap(err))
	}
	return nil
}

// arity checks the number of arguments against the command's usage line, such
// as "stop GRAPH [WORK...]".
func arity(command *cobra.Command, args []string) error {
	names := strings.Fields(strings.Replace(command.Use, "[-- ", "[", 1))[1:]
	switch {
	case len(args) < len(names) && !strings.HasPrefix(names[len(args)], "["):
		return fmt.Errorf("%s is missing", names[len(args)])
	case len(args) > len(names) && !strings.Contains(command.Use, "..."):
		return fmt.Errorf("unexpected argument %q", args[len(names)])
	}
	return nil
}

// parent makes a command that only holds others.
func parent(command *cobra.Command, children ...*cobra.Command) *cobra.Command {
	command.AddCommand(children...)
	command.Args = cobra.NoArgs
	command.RunE = func(*cobra.Command, []string) error {
		return usageError("choose one of " + strings.Join(namesOf(command.Commands(), (*cobra.Command).Name), ", "))
	}
	return command
}

// require marks flags without which the command cannot run.
func require(command *cobra.Command, flags ...string) {
	for _, flag := range flags {
		cobra.CheckErr(command.MarkFlagRequired(flag))
	}
}
