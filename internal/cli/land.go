package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"rouse/internal/sys/signing"
	"rouse/model"
	"rouse/tui"
)

func (a *app) landCommand() *cobra.Command {
	land := model.Command{Verb: model.DoLand}
	command := &cobra.Command{
		Use:   "land GRAPH",
		Short: "Put the result on the branch that the graph began on, or on a new one",
		Long: `Put the result on the branch that the graph began on, with the result's
commits, made as you would make them: with your identity, signing and hooks. If
that branch has moved, or a hook rewrites files, they are checked again first.
It is refused rather than touch uncommitted edits.`,
		Example: `  rouse land rename-api
  rouse land rename-api --branch rename-client-do
  rouse land rename-api --squash -m "Rename Client.Do to Client.Send"`,
		Args:              arity,
		ValidArgsFunction: a.completeArgs,
	}
	flags := command.Flags()
	flags.StringVar(&land.Branch, "branch", "", "the `NAME` of a new branch to land on, which leaves your checkout alone")
	flags.StringVar(&land.Onto, "onto", "", "the `BRANCH` to land on, or for the new branch to begin at")
	flags.BoolVar(&land.Squash, "squash", false, "make one commit")
	flags.StringVarP(&land.Text, "message", "m", "", "the squashed commit's `MESSAGE`; implies --squash")
	flags.BoolVar(&land.NoVerify, "no-verify", false, "skip your commit hooks; the graph's check still counts")
	command.RunE = a.inRepo(func(ctx context.Context, args []string) error {
		// An unset variable in a script must not land on the person's own branch.
		if flags.Changed("branch") && land.Branch == "" {
			return usageError("--branch needs a name")
		}
		land.GraphID, land.Squash = args[0], land.Squash || land.Text != ""
		err := a.do(ctx, land)
		if model.CodeOf(err) != model.Unsigned || !tui.IsTerminal(os.Stdin) {
			return err
		}
		return signing.AtTerminal(ctx, err, func(env []string) error {
			land.Env = env
			return a.do(ctx, land)
		})
	})
	return command
}
