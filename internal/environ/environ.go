// Package environ holds the environments that runs get: those of the commands
// that started their graphs and added their sessions. They hold keys, so they
// pass from host to host but never to disk.
package environ

import (
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"rouse/executor"
	"rouse/harness/programs"
	"rouse/model"
)

// Saved is what one host passes to the next.
type Saved struct {
	Graphs   map[string]model.Env `json:"graphs"`
	Sessions map[string]model.Env `json:"sessions"`
}

// Envs are a host's environments.
type Envs struct {
	mu    sync.Mutex
	known Saved
}

// New takes the environments of the host before.
func New(saved Saved) *Envs {
	e := &Envs{known: Saved{Graphs: map[string]model.Env{}, Sessions: map[string]model.Env{}}}
	maps.Copy(e.known.Graphs, saved.Graphs)
	maps.Copy(e.known.Sessions, saved.Sessions)
	return e
}

// Save returns the environments, for the next host.
func (e *Envs) Save() Saved {
	e.mu.Lock()
	defer e.mu.Unlock()
	return Saved{Graphs: maps.Clone(e.known.Graphs), Sessions: maps.Clone(e.known.Sessions)}
}

// runVariables are set by rouse for one run, and must not leak into another.
var runVariables = []string{
	"ROUSE_GRAPH", "ROUSE_WORK", "ROUSE_RUN", "ROUSE_ITEM", "ROUSE_ROLE", "ROUSE_WORKER", "ROUSE_SLOT", "ROUSE_INPUTS", "ROUSE_REPORT", "ROUSE_CONVERSATION", "ROUSE_TOOLS", "PWD",
}

// Unbind removes what ties an environment to its own repository, agent session or run.
func Unbind(env []string) []string {
	return slices.Clip(slices.DeleteFunc(slices.Clone(programs.Unbind(executor.Unbind(env))), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(runVariables, name)
	}))
}

var ownEnv = sync.OnceValue(func() []string { return Unbind(os.Environ()) })

// SetGraph gives a graph's runs an environment.
func (e *Envs) SetGraph(graphID string, env []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(env) > 0 {
		e.known.Graphs[graphID] = Unbind(env)
	}
}

// Offer gives a graph's runs an environment if they would get the host's own.
func (e *Envs) Offer(graph model.Overview, env []string) {
	if e.find(graph.GraphID, graph.Root) == nil {
		e.SetGraph(graph.GraphID, env)
	}
}

// SetSession gives an environment to a session's commands and graphs. Unless
// replace is set, one that it has already stays.
func (e *Envs) SetSession(sessionID string, env []string, replace bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(env) > 0 && (replace || e.known.Sessions[sessionID] == nil) {
		e.known.Sessions[sessionID] = Unbind(env)
	}
}

func (e *Envs) find(graphID, sessionID string) []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	if env := e.known.Graphs[graphID]; env != nil {
		return env
	}
	return e.known.Sessions[sessionID]
}

// Of is the environment for a graph's processes, with more entries added.
func (e *Envs) Of(header model.Header, more ...string) []string {
	return e.build(header.ID, header, more)
}

// Abroad is what another machine gets of that environment: only what the graph passes on.
func (e *Envs) Abroad(header model.Header, more ...string) []string {
	passed := slices.DeleteFunc(e.Of(header), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name != "ROUSE_GRAPH" && !slices.Contains(header.Settings.PassEnv, name)
	})
	return append(passed, more...)
}

// OfSession is the environment for the commands of a graph's supervisor.
func (e *Envs) OfSession(header model.Header) []string {
	if e.find("", header.Supervisor.SessionID) == nil {
		return e.Of(header)
	}
	return e.build("", header, nil)
}

func (e *Envs) build(graphID string, header model.Header, more []string) []string {
	env := e.find(graphID, header.Supervisor.SessionID)
	if env == nil {
		env = ownEnv()
	}
	return slices.Concat(env, []string{"ROUSE_GRAPH=" + header.ID}, more)
}
