package claude

import (
	"context"
	"slices"

	"rouse/harness"
	"rouse/model"
)

// Supervise implements [harness.Supervisor].
func (Sessions) Supervise(ctx context.Context, l harness.Launch) (int, error) {
	// With "=", these flags do not take the person's prompt for one more value.
	argv := harness.TurnCommand(l.Agent, Format, "--mcp-config="+turnServers(l.Tools), "--allowedTools=mcp__"+harness.ToolServer)
	if l.Agent.Model != "" {
		argv = append(argv, "--model="+l.Agent.Model)
	}
	return l.Foreground(ctx, slices.Concat(argv, l.Args, l.Agent.Args), func(process harness.Process) model.Session {
		return harness.Linked(Format, "", sessionLink{Home: configHome(l.Getenv), Process: process})
	})
}
