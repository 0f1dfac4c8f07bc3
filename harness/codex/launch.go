package codex

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"rouse/harness"
	"rouse/harness/proc"
	"rouse/internal/sys"
	"rouse/model"
)

// Supervise implements [harness.Supervisor]. The terminal UI attaches to a
// server of its own, which carries the tools, and shows dialogs and starts
// queued messages at once.
func (Sessions) Supervise(ctx context.Context, l harness.Interactive) (int, error) {
	argv := append(harness.TurnCommand(l.Agent, programName, "app-server", "-c", toolsSetting(l.Tools, l.Env)), l.Agent.Args...)
	socket, stop, err := startPrivateServer(ctx, proc.Spec{Argv: argv, Dir: l.Dir, Env: l.Env})
	if err != nil {
		return 0, err
	}
	defer stop()
	argv = harness.TurnCommand(l.Agent, programName, "--remote", "unix://"+socket)
	if l.Agent.Model != "" {
		argv = append(argv, "--model="+l.Agent.Model)
	}
	return proc.Foreground(ctx, l, append(argv, l.Args...), func(sys.ProcessID) model.Session {
		return harness.Linked(programName, "", sessionLink{Socket: socket})
	})
}

// toolsSetting is TOML, in which JSON's strings and lists mean the same. It goes
// by the deprecated -c, since the person's own client opens the threads.
func toolsSetting(tools, env []string) string {
	command, _ := json.Marshal(tools[0])
	args, _ := json.Marshal(tools[1:])
	vars, _ := json.Marshal(harness.EnvNames(env))
	return fmt.Sprintf(`mcp_servers.%s={command=%s,args=%s,env_vars=%s,default_tools_approval_mode="approve"}`,
		harness.ToolServer, command, args, vars)
}

// attach keeps clear of the shared daemon, which would hold the thread for a
// minute after the window has closed.
func attach(turn model.Turn) ([]string, error) {
	argv := harness.TurnCommand(turn.Agent, programName)
	if turn.Conversation != "" {
		argv = append(argv, "resume", turn.Conversation)
	}
	if turn.Agent.Model != "" {
		argv = append(argv, "--model="+turn.Agent.Model)
	}
	return slices.Concat(argv, []string{"--no-daemon", "--cd", "."}, turn.Agent.Args), nil
}
