package cli

import (
	"context"
	"os"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"rouse/internal/api"
	"rouse/internal/mcp"
	"rouse/internal/plan"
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
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	startGuard := sync.OnceFunc(func() { go a.daemon.Guard(ctx) })

	var opening sync.Mutex
	connect := func() (api.Host, string, error) {
		opening.Lock()
		defer opening.Unlock()
		if a.repo == nil {
			if err := a.open("."); err != nil {
				return nil, "", err
			}
		}
		if err := plan.CheckStart(a.repo.Root, "."); err != nil {
			return nil, "", err
		}
		startGuard()
		return a.daemon.OnDemand(), a.repo.Root, nil
	}
	server := mcp.NewServer(mcp.Options{Version: describeVersion(), SessionID: sessionID, Env: os.Environ(), Connect: connect})
	return server.Run(ctx, &sdk.StdioTransport{})
}
