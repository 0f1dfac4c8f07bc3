package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"rouse/harness"
	"rouse/harness/proc"
	"rouse/harness/programs"
	"rouse/internal/api"
	"rouse/internal/presence"
	"rouse/internal/sys"
	"rouse/model"
)

func (a *app) attachCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "attach GRAPH WORK",
		Short: "Take over an item, in its agent's own program",
		Long: `Open an item's conversation in its agent's own program, in the item's worktree.
A running agent is interrupted first. When you leave, what was edited joins the
item's change. Where there is no conversation to open, you get a shell.`,
		Example:           "  rouse attach rename-api core",
		Args:              arity,
		ValidArgsFunction: a.completeArgs,
		RunE: a.inRepo(func(ctx context.Context, args []string) error {
			claimID, err := a.stayIn(ctx, model.WorkRef{GraphID: args[0], WorkID: args[1]})
			if err != nil {
				return err
			}
			return a.do(ctx, model.Command{Verb: model.DoDetach, GraphID: args[0], ID: claimID})
		}),
	}
}

func (a *app) stayIn(ctx context.Context, ref model.WorkRef) (claimID string, err error) {
	item, err := ask(ctx, a, api.Reader.Detail, ref)
	if err != nil {
		return "", err
	}
	leave, err := presence.Enter(a.repo.CommonDir, item.OperatorID)
	if err != nil {
		return "", err
	}
	defer leave()
	if item.Status == model.Running && !item.Queued && item.Agent != "" && item.BestOf == 0 {
		a.out.say(plain("interrupting " + ref.WorkID))
	}
	receipt, err := a.send(ctx, model.Command{Verb: model.DoAttach, GraphID: ref.GraphID, WorkIDs: []string{ref.WorkID}})
	if err != nil {
		return "", err
	}
	at := receipt.Attachment
	argv, err := programs.Attach(at.Turn)
	if err != nil || at.Turn.Conversation == "" {
		argv = []string{cmp.Or(os.Getenv("SHELL"), "sh")}
		a.out.say(plain(ref.WorkID + " has no conversation that rouse can open, so this is a shell in " + at.Dir + "; exit it when you are done"))
	}
	terminal := harness.Interactive{Dir: at.Dir, Env: append(os.Environ(), "PWD="+at.Dir), Bind: func(model.Session) error { return nil }}
	_, err = proc.Foreground(ctx, terminal, argv, func(sys.ProcessID) model.Session { return model.Session{} })
	return at.ClaimID, err
}
