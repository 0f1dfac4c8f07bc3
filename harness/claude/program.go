// Package claude is the harness for Claude Code.
package claude

import (
	"rouse/harness"
	"rouse/model"
)

const programName = "claude"

// Program describes Claude Code.
var Program = harness.Program{
	Name: programName, Agent: model.Agent{Harness: programName}, Tested: "2.1.358", RunTurn: runTurn, Sessions: Sessions{},
	Steers: true, Attach: attach,
	SessionVariables: []string{
		"CLAUDECODE", "CLAUDE_CODE_SESSION_*", "CLAUDE_CODE_MESSAGING_*", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT",
		"CLAUDE_CODE_CHILD_*", "CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_STARTER_*", "CLAUDE_PID", "CLAUDE_EFFORT",
		"CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "AI_AGENT",
	},
}
