package api

import (
	"rouse/model"
	"rouse/model/prompt"
)

// Caller is the session behind a tool call, and the graph that it means.
type Caller struct {
	SessionID string `json:"sessionId"`
	// GraphID defaults to the session's open graph, or a new one.
	GraphID string `json:"graphId,omitempty"`
	// Dir is the checkout whose HEAD and rouse.yaml a new graph takes.
	Dir string `json:"dir"`
	// Env stands in when the host has no environment for the session.
	Env model.Env `json:"env,omitempty"`
}

// ViewRequest asks for a page of a graph, or for one item in full.
type ViewRequest struct {
	Caller
	Cursor string `json:"cursor,omitempty"`
	WorkID string `json:"workId,omitempty"`
}

// ScheduleRequest is a supervisor's update. Its ids may name records as well
// as items, and a stop may name the graph or the session.
type ScheduleRequest struct {
	Caller
	Change Change `json:"change"`
	Key    string `json:"key,omitempty"`
}

// Change is the content of an update, by which a replay is recognised.
type Change struct {
	Add    []NewWork     `json:"add,omitempty"`
	Stop   []model.Stop  `json:"stop,omitempty"`
	Finish *model.Finish `json:"finish,omitempty"`
}

// NewWork is an item, with the results of earlier graphs that it is to be handed.
type NewWork struct {
	model.Work
	Selected []prompt.Selected `json:"selected,omitempty"`
}

// Scheduled is the answer to an update.
type Scheduled struct {
	Update Committed   `json:"update"`
	Graph  prompt.Page `json:"graph"`
}

// Committed says where an update stands in the schedule.
type Committed struct {
	Revision    int        `json:"revision"`
	CommittedAt model.Time `json:"committedAt"`
	// Created is false for a replay.
	Created bool `json:"created"`
	// WorkIDs are the items that it added, in order.
	WorkIDs []string `json:"workIds,omitempty"`
}

// YieldRequest asks for the session to be woken.
type YieldRequest struct {
	Caller
	model.Yield
}
