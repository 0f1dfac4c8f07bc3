package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"rouse/internal/api"
	"rouse/internal/plan"
	"rouse/model"
	"rouse/model/words"
)

func addCompletionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	command, _, _ := root.Find([]string{"completion"})
	parent(command).Example = "  source <(rouse completion bash)\n  rouse completion fish > ~/.config/fish/completions/rouse.fish"
	command.Short = "Print a completion script for bash, zsh, fish or powershell"
	command.Long = command.Short + ".\nIt completes commands and flags, and the names of graphs, items and agents."
}

func completeFlag(command *cobra.Command, flag string, complete cobra.CompletionFunc) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, complete))
}

var completeFiles = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)

// namer lists the names that could follow the arguments so far.
type namer func(ctx context.Context, args []string) []string

// completeArgs completes the argument that the command's usage line names next.
func (a *app) completeArgs(command *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	placeholders := strings.Fields(command.Use)[1:]
	next := placeholders[min(len(args), len(placeholders)-1)]
	namers := map[string]namer{"GRAPH": a.graphNames, "WORK": a.workNames, "ATTEMPT": a.attemptNames, "WAKE": a.wakeNames, "SESSION": a.sessionNames}
	names := namers[strings.Trim(next, "[.]")]
	if names == nil || len(args) >= len(placeholders) && !strings.Contains(next, "...") {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completing(names)(command, args, prefix)
}

// completing offers names, and nothing when they cannot be read. It starts no host.
func (a *app) completing(names namer) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, prefix string) (offers []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(command.Context(), 2*time.Second)
		defer cancel()
		if a.enter() == nil && a.open(".") == nil {
			offers = slices.DeleteFunc(names(ctx, args), func(name string) bool {
				return !strings.HasPrefix(name, prefix) || model.Printable(name) != name
			})
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}

func namesOf[Row any](rows []Row, name func(Row) string) (names []string) {
	for _, row := range rows {
		names = append(names, name(row))
	}
	return names
}

func (a *app) graphNames(ctx context.Context, _ []string) []string {
	graphs, _ := list(ctx, a, api.Reader.Graphs)
	return namesOf(graphs, func(g model.Overview) string { return cobra.CompletionWithDesc(g.GraphID, string(g.Status)) })
}

func (a *app) workNames(ctx context.Context, args []string) []string {
	return a.namesOfWork(ctx, args, isShown)
}

func (a *app) attemptNames(ctx context.Context, args []string) []string {
	return a.namesOfWork(ctx, args, func(w model.WorkView) bool { return w.Choosable })
}

func (a *app) namesOfWork(ctx context.Context, args []string, wanted func(model.WorkView) bool) []string {
	s, _ := ask(ctx, a, api.Reader.Status, model.WorkRef{GraphID: workRef(args).GraphID})
	return namesOf(slices.DeleteFunc(s.Work, func(w model.WorkView) bool { return !wanted(w) }), func(w model.WorkView) string {
		return cobra.CompletionWithDesc(w.WorkID, words.WorkState(w))
	})
}

func (a *app) wakeNames(ctx context.Context, args []string) []string {
	s, _ := ask(ctx, a, api.Reader.Status, model.WorkRef{GraphID: workRef(args).GraphID})
	return namesOf(s.Wakes, func(w model.WakeView) string { return cobra.CompletionWithDesc(w.WakeID, string(w.Status)) })
}

func (a *app) sessionNames(ctx context.Context, _ []string) []string {
	sessions, _ := list(ctx, a, api.Reader.Sessions)
	return namesOf(sessions, func(s model.SessionView) string { return s.ID })
}

func (a *app) agentNames(context.Context, []string) []string {
	settings, _ := plan.Settings(a.repo.Root)
	return slices.Sorted(maps.Keys(settings.Agents))
}

// choice is a flag that takes one of a few words, by default the first.
type choice struct {
	value string
	words []string
}

func newChoice(words ...string) *choice { return &choice{words[0], words} }

func (c *choice) addTo(command *cobra.Command, name, usage string) {
	command.Flags().Var(c, name, usage+": "+strings.Join(c.words, ", "))
	completeFlag(command, name, cobra.FixedCompletions(c.words, cobra.ShellCompDirectiveNoFileComp))
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "string" }

func (c *choice) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("choose one of %s", strings.Join(c.words, ", "))
	}
	c.value = word
	return nil
}
