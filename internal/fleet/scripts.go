package fleet

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"rouse/executor"
	"rouse/harness"
	"rouse/internal/fleet/wire"
	"rouse/model"
)

// An agent's command may name a script in the person's checkout. No worker has
// that, and a tree's copy could have been rewritten, so it goes with each run.

// maxScriptBytes tells a script from a program that is better installed.
const maxScriptBytes = 16 << 20

// scriptAt returns, without its content, the script that a word of a command names.
func scriptAt(repo *executor.Repo, word string) (script wire.File, found bool) {
	if !filepath.IsAbs(word) {
		return script, false
	}
	// A link, as in node_modules/.bin, would not work without what it leads to.
	info, err := os.Lstat(word)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxScriptBytes {
		return script, false
	}
	for _, checkout := range repo.Checkouts() {
		if path, err := filepath.Rel(checkout, word); err == nil && filepath.IsLocal(path) {
			return wire.File{Path: path, Mode: info.Mode()}, true
		}
	}
	return script, false
}

// ProgramOf is what a worker must have installed to run an agent, if anything.
func ProgramOf(repo *executor.Repo, agent model.Agent) string {
	program := harness.TurnCommand(agent, agent.Harness)[0]
	if _, isSent := scriptAt(repo, program); isSent {
		return ""
	}
	return program
}

// agentAbroad takes the paths of an agent's scripts out of its command.
func (f *Fleet) agentAbroad(agent model.Agent) (_ model.Agent, scripts wire.Scripts, err error) {
	agent.Command, scripts = slices.Clone(agent.Command), wire.Scripts{}
	for i, word := range agent.Command {
		if script, found := scriptAt(f.repo, word); found {
			if script.Content, err = os.ReadFile(word); err != nil {
				return agent, nil, fmt.Errorf("send the agent's script: %w", err)
			}
			agent.Command[i], scripts[i] = "", script
		}
	}
	return agent, scripts, nil
}
