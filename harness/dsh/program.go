// Package dsh is the harness for DeepSeek Harness.
//
// Its headless profile cannot resume, compact or report as it goes, so a turn
// swaps that profile's runner for the small plugin in turn.mjs, for one launch.
package dsh

import (
	"rouse/harness"
	"rouse/model"
)

const (
	programName   = "dsh"
	testedVersion = "0.1.0-rc.8"
)

// Program describes dsh.
var Program = harness.Program{
	Name: programName, Agent: model.Agent{Harness: programName}, Tested: testedVersion, RunTurn: runTurn, Sessions: Sessions{},
	ReportsNoCost: true, Steers: true, Probe: probe,
	SessionVariables: []string{"DSH_SESSION_*", "DSH_SHELL"},
}
