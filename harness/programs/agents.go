package programs

import (
	"context"
	"errors"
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

// all lists every program, once.
var all = append(acp.Programs(), claude.Program, codex.Program, dsh.Program, command.Program)

// named returns the zero program if none has that name.
func named(name string) harness.Program {
	if i := slices.IndexFunc(all, func(p harness.Program) bool { return p.Name == name }); i >= 0 {
		return all[i]
	}
	return harness.Program{}
}

func names(wanted func(harness.Program) bool) (found []string) {
	for _, program := range all {
		if wanted(program) {
			found = append(found, program.Name)
		}
	}
	slices.Sort(found)
	return found
}

func isHarness(p harness.Program) bool { return p.RunTurn != nil }

// Known returns the agent of each program that rouse is tested with.
func Known() map[string]model.Agent {
	agents := map[string]model.Agent{}
	for _, name := range names(func(p harness.Program) bool { return p.Agent.Harness != "" }) {
		agents[name] = named(name).Agent
	}
	return agents
}

// Builtin returns the agents that work by name, with no settings.
func Builtin() map[string]model.Agent {
	agents := Known()
	maps.DeleteFunc(agents, func(name string, agent model.Agent) bool { return agent.Harness != name })
	return agents
}

// Installed returns the known agents that are on env's PATH. It runs nothing.
func Installed(env []string) map[string]model.Agent {
	agents := Known()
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
	case !isHarness(named(agent.Harness)):
		return model.Errorf(model.InvalidInput, "unknown harness %q; use one of %s", agent.Harness, strings.Join(names(isHarness), ", "))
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
	program := named(agent.Harness)
	if program.Probe != nil {
		return program.Probe(ctx, agent, dir, env)
	}
	return proc.Version(ctx, harness.TurnCommand(agent, program.Name), dir, env, program.Tested)
}

// CheckFit refuses an agent whose program is there, but in a version or a state
// that could take no turn. Only a built-in program's probe can tell.
func CheckFit(ctx context.Context, agent model.Agent, dir string, env []string) error {
	if _, builtin := Builtin()[agent.Harness]; !builtin || named(agent.Harness).Probe == nil {
		return nil
	}
	if _, err := Probe(ctx, agent, dir, env); errors.Is(err, harness.ErrUnfit) {
		return model.Errorf(model.Refused, "%v", err)
	}
	return nil
}

// Unbind returns env without what would tie a child to the caller's own agent
// session. Keys and settings stay.
func Unbind(env []string) []string {
	var sessionVariables []string
	for _, program := range all {
		sessionVariables = append(sessionVariables, program.SessionVariables...)
	}
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(sessionVariables, func(pattern string) bool {
			matched, _ := path.Match(pattern, name)
			return matched
		})
	})
}
