package harness

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"

	"rouse/model"
)

// Program is all that rouse knows of an agent program, or of a protocol.
type Program struct {
	// Name is that of its executable, its harness and its sessions' format.
	Name string
	// Agent is what the name stands for. A protocol has none.
	Agent model.Agent
	// Tested is the version that rouse is tested with.
	Tested string
	// SessionVariables match what it sets for its own children.
	SessionVariables []string

	// RunTurn drives the program in the current directory and tells record what
	// happens. It returns no error only if the program's own events say that
	// the turn completed. It is nil if Agent names another harness.
	RunTurn func(ctx context.Context, turn model.Turn, record *TurnRecord) (answer string, err error)
	// ReportsNoCost means that only an agent's price can turn its tokens into money.
	ReportsNoCost bool
	// Steers means that RunTurn passes on what [TurnRecord.Steering] gives.
	Steers bool
	// Attach, if set, gives the command that continues a turn's conversation in
	// the program's own interface, in the current directory.
	Attach func(turn model.Turn) (argv []string, err error)
	// Probe, if set, stands in for running it with --version. It calls no model.
	Probe func(ctx context.Context, agent model.Agent, dir string, env []string) (version string, err error)
	// Sessions is nil if rouse cannot wake its interactive sessions.
	Sessions Supervisor
}

// Starts reports whether the agent's command names this program of a protocol,
// perhaps after a wrapper such as env.
func (p Program) Starts(agent model.Agent) bool {
	return p.RunTurn == nil && p.Agent.Harness == agent.Harness &&
		slices.ContainsFunc(agent.Command, func(word string) bool { return filepath.Base(word) == p.Name })
}

// Parse reads what it can of a program's JSON. A field that is missing or of another
// type stays zero, since unrelated records reuse names.
func Parse[T any](data []byte) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}
