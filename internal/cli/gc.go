package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"rouse/internal/api"
	"rouse/internal/daemon"
	"rouse/model"
)

func (a *app) gcCommand() *cobra.Command {
	var request api.CollectRequest
	command := &cobra.Command{
		Use:   "gc [GRAPH...]",
		Short: "Remove the worktrees and run files of closed graphs",
		Long: `Remove the worktrees and run files of closed graphs: by default all of them.
Their saved work stays on its branches. With no host running, gc starts none, so
open graphs stay as they are.

--purge also deletes the branches, refs and history of the graphs that have
landed. A graph that you name is purged whether or not it has.`,
		Example:           "  rouse gc rename-api\n  rouse gc --purge --dry-run",
		Args:              arity,
		ValidArgsFunction: a.completeArgs,
		RunE: a.inRepo(func(ctx context.Context, args []string) error {
			var c api.Collected
			request.GraphIDs = args
			graphs, err := a.graphsNamed(ctx, args)
			if err == nil && len(graphs) > 0 {
				done := whenSlow(ctx, func(context.Context) { a.saySlow("looking through the trees, and saving any edits in them") })
				c, err = daemon.Visit(ctx, a.daemon, a.openDormant, func(h api.Host) (api.Collected, error) { return h.Collect(ctx, request) })
				done()
			}
			if err != nil {
				return err
			}
			a.sayCollected(c, request.DryRun)
			if request.Purge && len(c.Purged) < len(graphs) && len(args) > 0 {
				return exitFailed
			}
			return nil
		}),
	}
	command.Flags().BoolVar(&request.DryRun, "dry-run", false, "only say what would go")
	command.Flags().BoolVar(&request.Purge, "purge", false, "also delete the branches, refs and history of graphs that have landed, or are named")
	return command
}

func (a *app) sayCollected(c api.Collected, dryRun bool) {
	if len(c.GraphIDs)+c.Trees > 0 {
		a.out.linef("%s %s%s.", cmp.Or(when(dryRun, "Would remove"), "Removed"), model.Count(c.Trees, "worktree"),
			when(len(c.GraphIDs) > 0, " and the run files of "+model.List(c.GraphIDs)))
	} else if len(c.Purged) == 0 {
		a.out.linef("Nothing to remove.")
	}
	for _, p := range c.Purged {
		a.out.linef("%s %s, with %s%s.", cmp.Or(when(dryRun, "Would purge"), "Purged"), p.GraphID, model.Count(p.Refs, "ref"),
			when(p.Unlanded != "", "; its result, "+model.ShortCommit(p.Unlanded)+", is on none of your branches"))
	}
	a.out.section("Kept", c.Kept...)
}
