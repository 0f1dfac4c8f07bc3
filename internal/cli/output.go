package cli

import (
	"context"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"rouse/internal/api"
	"rouse/internal/daemon"
	"rouse/model"
)

func (a *app) logsCommand() *cobra.Command {
	var follow bool
	var checkID string
	command := &cobra.Command{
		Use:               "logs GRAPH [WORK]",
		Short:             "Print the output of an item's latest run, or of a check",
		Example:           "  rouse logs rename-api core -f\n  rouse logs rename-api --check 3",
		Args:              arity,
		ValidArgsFunction: a.completeArgs,
		RunE: a.inRepo(func(ctx context.Context, args []string) error {
			req := model.OutputRequest{WorkRef: workRef(args), CheckID: checkID, Wait: follow}
			if (req.WorkID == "") == (checkID == "") {
				return usageError("name an item, or a check with --check")
			}
			sayNoHost := sync.OnceFunc(func() {
				a.errOut.line(faint("rouse: no host is running; this goes on once " + model.Typed("wait", req.GraphID) + " starts one"))
			})
			return a.daemon.Await(ctx, func() error { return a.printOutput(ctx, &req, sayNoHost) })
		}),
	}
	command.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing until the item or check has ended")
	command.Flags().StringVar(&checkID, "check", "", "the `ID` or number of a check")
	return command
}

// printOutput prints what there is and advances req. It returns
// [api.ErrNoHost] if req is to wait for more and there is no host to wait with.
func (a *app) printOutput(ctx context.Context, req *model.OutputRequest, sayNoHost func()) error {
	for a.out.err == nil {
		var hosted bool
		chunk, err := daemon.Read(ctx, a.daemon, func(r api.Reader) (model.Output, error) {
			_, hosted = r.(api.Host)
			return r.Output(ctx, *req)
		})
		if err != nil {
			return err
		}
		if req.RunID != "" && chunk.RunID != req.RunID {
			a.errOut.line(faint("rouse: a new run has begun"))
		}
		req.RunID, req.Offset = chunk.RunID, chunk.Offset
		a.out.verbatim(chunk.Text)
		switch {
		case chunk.Done, chunk.Text == "" && !req.Wait:
			return nil
		case chunk.Text == "" && !hosted:
			sayNoHost()
			return api.ErrNoHost
		}
	}
	return a.out.err
}

func (a *app) diffCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "diff GRAPH [WORK]",
		Short: "Print the changes of the result branch, or of one item, as a patch",
		Example: `  rouse diff rename-api
  rouse diff rename-api core | git apply --stat`,
		Args:              arity,
		ValidArgsFunction: a.completeArgs,
		RunE: a.inRepo(func(ctx context.Context, args []string) error {
			patch, err := ask(ctx, a, api.Reader.Diff, workRef(args))
			if err == nil {
				a.out.patch(patch)
			}
			return err
		}),
	}
}

func (p *printer) patch(patch string) {
	if !p.colour {
		p.verbatim(patch)
		return
	}
	inHunk := false
	for line := range strings.Lines(patch) {
		inHunk = line[0] == '@' || inHunk && !strings.HasPrefix(line, "diff ")
		style := plain
		switch {
		case !inHunk:
			style = bold
		case line[0] == '@':
			style = cyan
		case line[0] == '+':
			style = green
		case line[0] == '-':
			style = red
		}
		p.line(style(strings.TrimSuffix(line, "\n")))
	}
}
