package claude

import (
	"context"
	"slices"

	"rouse/harness"
	"rouse/harness/proc"
	"rouse/internal/sys"
	"rouse/model"
)

// Supervise implements [harness.Supervisor].
func (Sessions) Supervise(ctx context.Context, l harness.Interactive) (int, error) {
	argv := harness.TurnCommand(l.Agent, programName, toolFlags(l.Tools)...)
	if l.Agent.Model != "" {
		argv = append(argv, "--model="+l.Agent.Model)
	}
	return proc.Foreground(ctx, l, slices.Concat(argv, l.Args, l.Agent.Args), func(process sys.ProcessID) model.Session {
		return harness.Linked(programName, "", sessionLink{Home: configHome(l.Env), Process: process})
	})
}
