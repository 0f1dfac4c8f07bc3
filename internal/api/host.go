// Package api is the one interface to a host, and its socket: a server that
// offers a [Host] and a client that is one.
package api

import (
	"context"

	"rouse/model"
	"rouse/model/prompt"
)

// Reader is the part of a host that starts no work. With no host running it is
// served straight from the store.
type Reader interface {
	// Graphs lists every graph, newest first.
	Graphs(context.Context) ([]model.Overview, error)
	// Status gives a graph in full, or with a WorkID only that item's rows.
	Status(context.Context, model.WorkRef) (model.Snapshot, error)
	Detail(context.Context, model.WorkRef) (model.Detail, error)
	// Diff gives an item's changes as a patch, or the result branch's.
	Diff(context.Context, model.WorkRef) (string, error)
	// Outline gives the commits of a graph's result.
	Outline(ctx context.Context, graphID string) (model.Outline, error)
	// Behind asks git how many commits a graph's branch has gained, if that matters.
	Behind(ctx context.Context, graphID string) (int, error)
	Output(context.Context, model.OutputRequest) (model.Output, error)
	Events(context.Context, EventsRequest) (Events, error)
	Sessions(context.Context) ([]model.SessionView, error)
	// CheckStore verifies every page and row, and describes what it read.
	CheckStore(context.Context) (string, error)
	// BackUpStore writes a consistent copy to a new file at an absolute path.
	BackUpStore(ctx context.Context, path string) error
}

// Host is everything that a front door can ask. A method is listed only here:
// `go test ./internal/api -update` writes its two ends of the socket.
type Host interface {
	Reader
	// Watch waits until something has changed since the request's cursor.
	Watch(context.Context, model.WatchRequest) (model.Frame, error)
	// Run stores a plan or a goal as a graph, or continues the graph it made.
	Run(context.Context, RunRequest) (model.Receipt, error)
	Do(context.Context, model.Command) (model.Receipt, error)
	// Collect tears down closed graphs: their trees and run files go, their
	// saved work stays.
	Collect(context.Context, CollectRequest) (Collected, error)
	// AddSession adds a session or replaces the one with its id.
	AddSession(context.Context, SessionRequest) error
	RemoveSession(ctx context.Context, id string) error

	// View, Schedule and Yield are a supervisor's three tools.
	View(context.Context, ViewRequest) (prompt.Page, error)
	Schedule(context.Context, ScheduleRequest) (Scheduled, error)
	Yield(context.Context, YieldRequest) (model.Yielded, error)
}

// EventsRequest asks for a page of a graph's timeline.
type EventsRequest struct {
	GraphID string `json:"graphId"`
	After   int    `json:"after"`
	// Wait holds the answer until there is an event, or the graph is at rest:
	// stuck, or closed with nothing live.
	Wait bool `json:"wait,omitempty"`
}

// Events is a page of a timeline. There are more if the last one's Seq is
// below Graph.LastEvent.
type Events struct {
	Events []model.Event  `json:"events"`
	Graph  model.Overview `json:"graph"`
}

// RunRequest starts or continues a graph.
type RunRequest struct {
	// Plan has no work when there is a Goal, and then may have no graph id.
	Plan model.Plan `json:"plan"`
	// Dir is the checkout whose HEAD and rouse.yaml the graph takes.
	Dir string `json:"dir"`
	// PlanFile is the plan's path within Dir, if it is there.
	PlanFile string `json:"planFile,omitempty"`
	// Fresh starts a new graph even if the plan has one.
	Fresh bool `json:"fresh,omitempty"`
	// SessionID makes an added session the graph's supervisor.
	SessionID string `json:"sessionId,omitempty"`
	Goal      string `json:"goal,omitempty"`
	// Supervisor is the agent that rouse starts for the goal. For a graph that
	// exists, it takes over from the present one.
	Supervisor string    `json:"supervisor,omitempty"`
	Approve    bool      `json:"approve,omitempty"`
	Env        model.Env `json:"env"`
}

// CollectRequest picks what to tear down.
type CollectRequest struct {
	// GraphIDs defaults to every closed graph.
	GraphIDs []string `json:"graphIds,omitempty"`
	DryRun   bool     `json:"dryRun,omitempty"`
	// Purge also deletes the refs and rows of the graphs that have landed, or are named.
	Purge bool `json:"purge,omitempty"`
}

// Collected reports a teardown.
type Collected struct {
	GraphIDs []string `json:"graphIds"`
	Trees    int      `json:"trees"`
	// Kept says, for each tree or graph that stays, why.
	Kept   []string `json:"kept,omitempty"`
	Purged []Purged `json:"purged,omitempty"`
}

// Purged is a graph of which nothing is left.
type Purged struct {
	GraphID string `json:"graphId"`
	// Refs counts its branches too.
	Refs int `json:"refs"`
	// Unlanded is the commit of its result, if no branch has that.
	Unlanded string `json:"unlanded,omitempty"`
}

// SessionRequest adds a session.
type SessionRequest struct {
	Session model.Session `json:"session"`
	// Env is for the session's commands and the runs of its graphs.
	Env model.Env `json:"env,omitempty"`
	// FromToolCall marks what a tool call showed of a session, as against what the
	// person says of it. It only tells rouse how to watch and reach the session.
	FromToolCall bool `json:"fromToolCall,omitempty"`
}
