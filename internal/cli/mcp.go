package cli

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"rouse/internal/api"
	"rouse/internal/daemon"
	"rouse/internal/mcp"
	"rouse/model"
)

func (a *app) mcpCommand() *cobra.Command {
	var sessionID string
	command := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the supervisor's three tools over MCP",
		Long: `Serve view_agent_graph, update_agent_graph and yield_agent_graph over MCP on
standard input and output, starting a background host when one is needed.
supervise registers this for you. The agents that supervise can start are
recognised and woken by themselves; name any other with --session.`,
		Example: "  rouse mcp\n  rouse mcp --session mine    # after rouse session add mine ...",
		Args:    arity,
		RunE: a.anywhere(func(ctx context.Context, _ []string) error {
			if err := model.CheckID("--session", sessionID); sessionID != "" && err != nil {
				return usageError(err.Error())
			}
			return a.serveTools(ctx, sessionID)
		}),
	}
	command.Flags().StringVar(&sessionID, "session", "", "the `ID` of the session that calls")
	completeFlag(command, "session", a.completing(a.sessionNames))
	return command
}

// serveTools lists the tools even outside a repository, where they say what is wrong.
func (a *app) serveTools(ctx context.Context, sessionID string) error {
	var guard sync.WaitGroup
	defer guard.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	startGuard := sync.OnceFunc(func() { guard.Go(func() { replaceLostHosts(ctx, a.daemon) }) })

	var opening sync.Mutex
	connect := func() (api.Host, string, error) {
		opening.Lock()
		defer opening.Unlock()
		if a.repo == nil {
			if err := a.open("."); err != nil {
				return nil, "", err
			}
		}
		startGuard()
		return a.daemon.OnDemand(), a.repo.Root, nil
	}
	server := mcp.NewServer(mcp.Options{Version: describeVersion(), SessionID: sessionID, Env: os.Environ(), Connect: connect})
	return server.Run(ctx, &sdk.StdioTransport{})
}

// giveWay lets any other client replace a host first: agents strip the keys from
// an MCP server's environment.
const giveWay = 2 * time.Second

// replaceLostHosts starts a host when one has died with work to do, since a
// supervisor that has yielded makes no call that would. It keeps none from leaving.
func replaceLostHosts(ctx context.Context, s *daemon.Daemon) {
	replace := time.AfterFunc(giveWay, func() {
		graphs, _ := daemon.Read(ctx, s, func(r api.Reader) ([]model.Overview, error) { return r.Graphs(ctx) })
		if slices.ContainsFunc(graphs, func(g model.Overview) bool { return g.Live }) {
			_ = s.OnDemand().Ping(ctx) // The next tool call reports a failure.
		}
	})
	replace.Stop()
	defer replace.Stop()
	for ctx.Err() == nil {
		_ = s.Await(ctx, func() error {
			shutDown, err := s.Present().StandBy(ctx)
			if err != nil {
				return api.ErrNoHost
			}
			if replace.Stop(); !<-shutDown {
				replace.Reset(giveWay)
			}
			return nil
		})
	}
}
