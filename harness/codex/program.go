// Package codex is the harness for the Codex CLI.
//
// Headless turns use a private `codex app-server`. Unlike `codex exec`, it
// classifies errors, counts tokens as it goes, names refused calls and compacts.
package codex

import (
	"rouse/harness"
	"rouse/model"
)

const (
	programName   = "codex"
	testedVersion = "0.177.4"
)

// Program describes Codex.
var Program = harness.Program{
	Name: programName, Agent: model.Agent{Harness: programName}, Tested: testedVersion, RunTurn: runTurn, Sessions: Sessions{},
	ReportsNoCost: true, Steers: true, Attach: attach, Probe: probe,
	SessionVariables: []string{"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID", "CODEX_CI", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"},
}
