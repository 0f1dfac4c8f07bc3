package codex

import (
	"context"
	"encoding/json"
	"fmt"

	"rouse/harness"
	"rouse/harness/proc"
	"rouse/internal/sys"
	"rouse/model"
)

// Supervise implements [harness.Supervisor]. The terminal UI attaches to a
// server of its own, which carries the tools, and shows dialogs and starts
// queued messages at once.
func (Sessions) Supervise(ctx context.Context, l harness.Interactive) (int, error) {
	argv := append(harness.TurnCommand(l.Agent, programName, "app-server", "-c", toolsSetting(l.Tools, l.Env, false)), l.Agent.Args...)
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

// toolsSetting is TOML, in which JSON's strings and lists mean the same.
func toolsSetting(tools, env []string, required bool) string {
	command, _ := json.Marshal(tools[0])
	args, _ := json.Marshal(tools[1:])
	vars, _ := json.Marshal(harness.EnvNames(env))
	return fmt.Sprintf(`mcp_servers.%s={command=%s,args=%s,env_vars=%s,default_tools_approval_mode="approve",required=%t}`,
		harness.ToolServer, command, args, vars, required)
}
