package site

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

// Envs are the environments of the commands that started graphs and added
// sessions. They hold keys, so they pass from host to host but never to disk.
type Envs struct {
	Graphs   map[string]model.Env `json:"graphs"`
	Sessions map[string]model.Env `json:"sessions"`
}

// runVariables are set by rouse for one run, and must not leak into another.
var runVariables = []string{
	"ROUSE_GRAPH", "ROUSE_WORK", "ROUSE_RUN", "ROUSE_ITEM", "ROUSE_INPUTS", "ROUSE_REPORT", "ROUSE_CONVERSATION", "ROUSE_TOOLS", "PWD",
}

// Unbind removes what ties an environment to its own repository, agent session or run.
func Unbind(env []string) []string {
	return slices.Clip(slices.DeleteFunc(slices.Clone(programs.Unbind(executor.Unbind(env))), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(runVariables, name)
	}))
}

var ownEnv = sync.OnceValue(func() []string { return Unbind(os.Environ()) })

// Inherit takes the environments of the host before.
func (s *Site) Inherit(envs Envs) {
	s.envs = Envs{Graphs: map[string]model.Env{}, Sessions: map[string]model.Env{}}
	maps.Copy(s.envs.Graphs, envs.Graphs)
	maps.Copy(s.envs.Sessions, envs.Sessions)
}

// Envs returns the environments, for the next host.
func (s *Site) Envs() Envs {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Envs{Graphs: maps.Clone(s.envs.Graphs), Sessions: maps.Clone(s.envs.Sessions)}
}

// SetGraphEnv gives a graph's runs an environment.
func (s *Site) SetGraphEnv(graphID string, env []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(env) > 0 {
		s.envs.Graphs[graphID] = Unbind(env)
	}
}

// OfferEnv gives a graph's runs an environment if they would get the host's own.
func (s *Site) OfferEnv(graph model.Overview, env []string) {
	if s.knownEnv(graph.GraphID, graph.Root) == nil {
		s.SetGraphEnv(graph.GraphID, env)
	}
}

// SetSessionEnv gives an environment to a session's commands and graphs. Unless
// replace is set, one that it has already stays.
func (s *Site) SetSessionEnv(sessionID string, env []string, replace bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(env) > 0 && (replace || s.envs.Sessions[sessionID] == nil) {
		s.envs.Sessions[sessionID] = Unbind(env)
	}
}

func (s *Site) knownEnv(graphID, sessionID string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if env := s.envs.Graphs[graphID]; env != nil {
		return env
	}
	return s.envs.Sessions[sessionID]
}

// Env is the environment for a graph's processes, with more entries added.
func (s *Site) Env(header model.Header, more ...string) []string {
	return s.env(header.ID, header, more)
}

// SessionEnv is the environment for the commands of a graph's supervisor.
func (s *Site) SessionEnv(header model.Header) []string {
	if s.knownEnv("", header.Supervisor.SessionID) == nil {
		return s.Env(header)
	}
	return s.env("", header, nil)
}

func (s *Site) env(graphID string, header model.Header, more []string) []string {
	env := s.knownEnv(graphID, header.Supervisor.SessionID)
	if env == nil {
		env = ownEnv()
	}
	return slices.Concat(env, []string{"ROUSE_GRAPH=" + header.ID}, more)
}
