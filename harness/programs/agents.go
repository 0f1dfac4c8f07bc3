package programs

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"rouse/harness"
	"rouse/harness/acp"
	"rouse/harness/claude"
	"rouse/harness/codex"
	"rouse/harness/command"
	"rouse/harness/dsh"
	"rouse/harness/proc"
	"rouse/model"
)

const probeTimeout = 30 * time.Second

var turnDrivers = map[string]harness.TurnDriver{
	"claude":  claude.Turns{},
	"codex":   codex.Turns{},
	"dsh":     dsh.Turns{},
	"acp":     acp.Turns{},
	"command": command.Turns{},
}

// Builtin returns the agents that work by name, with no settings.
func Builtin() map[string]model.Agent {
	return map[string]model.Agent{"claude": {Harness: "claude"}, "codex": {Harness: "codex"}, "dsh": {Harness: "dsh"}}
}

// Installed returns the known agents that are on env's PATH. It runs nothing.
func Installed(env []string) map[string]model.Agent {
	agents := Builtin()
	agents["opencode"] = model.Agent{Harness: "acp", Command: []string{"opencode", "acp"}}
	// Every tree is a new folder, in which Gemini CLI would silently drop rouse's tools.
	agents["gemini"] = model.Agent{Harness: "acp", Command: []string{"gemini", "--acp", "--skip-trust"}}
	maps.DeleteFunc(agents, func(program string, _ model.Agent) bool {
		_, err := proc.Find(program, "", env)
		return err != nil
	})
	return agents
}

// Check refuses an agent that could not be started.
func Check(agent model.Agent) error {
	_, builtin := Builtin()[agent.Harness]
	switch {
	case turnDrivers[agent.Harness] == nil:
		known := strings.Join(slices.Sorted(maps.Keys(turnDrivers)), ", ")
		return model.Errorf(model.InvalidInput, "unknown harness %q; use one of %s", agent.Harness, known)
	case harness.TurnCommand(agent, "")[0] == "" && (!builtin || len(agent.Command) > 0):
		return model.Errorf(model.InvalidInput, "harness %s needs a program to run: set command: [PROGRAM, ARGS...]", agent.Harness)
	}
	return nil
}

// Probe shows that the agent's program is there and answers, without a model
// call. The version carries a note if it is not the tested one. A plain command
// is not run, and gives its path instead.
func Probe(ctx context.Context, agent model.Agent, dir string, env []string) (version string, err error) {
	if err := Check(agent); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return turnDrivers[agent.Harness].Probe(ctx, agent, dir, env)
}

// sessionVariables match what a program, or a turn, sets for its own children.
var sessionVariables = []string{
	"CLAUDECODE", "CLAUDE_CODE_SESSION_*", "CLAUDE_CODE_MESSAGING_*", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT",
	"CLAUDE_CODE_CHILD_*", "CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_STARTER_*", "CLAUDE_PID", "CLAUDE_EFFORT",
	"CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "AI_AGENT",
	"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID", "CODEX_CI", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED",
	"DSH_SESSION_*", "DSH_SHELL",
	"OPENCODE", "OPENCODE_PID", "OPENCODE_CLIENT", "GEMINI_CLI", "GEMINI_CLI_IN_SHELL",
	"ROUSE_REPORT", "ROUSE_CONVERSATION", "ROUSE_MODEL", "ROUSE_TOOLS",
}

// Unbind returns env without what would tie a child to the caller's own agent
// session. Keys and settings stay.
func Unbind(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(sessionVariables, func(pattern string) bool {
			matched, _ := path.Match(pattern, name)
			return matched
		})
	})
}
