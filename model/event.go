package model

// EventKind names a step in a graph's timeline.
type EventKind string

// The kinds of event.
const (
	EventCreated     EventKind = "created"
	EventScheduled   EventKind = "scheduled"
	EventStarted     EventKind = "started"
	EventSucceeded   EventKind = "succeeded"
	EventFailed      EventKind = "failed"
	EventInterrupted EventKind = "interrupted"
	EventBlocked     EventKind = "blocked"
	EventStopped     EventKind = "stopped"
	EventSuperseded  EventKind = "superseded"
	EventRetrying    EventKind = "retrying"
	EventChecking    EventKind = "checking"
	EventChecked     EventKind = "checked"
	EventReopened    EventKind = "reopened"
	EventSynced      EventKind = "synced"
	EventFlagged     EventKind = "flagged"
	EventPaused      EventKind = "paused"
	EventResumed     EventKind = "resumed"
	EventWake        EventKind = "wake"
	EventAttention   EventKind = "attention"
	EventFinished    EventKind = "finished"
	EventDropped     EventKind = "dropped"
	EventLanded      EventKind = "landed"
	EventTornDown    EventKind = "torn-down"
)

// Event is one entry of a graph's timeline. It is never changed.
type Event struct {
	Seq     int       `json:"seq"`
	At      Time      `json:"at"`
	GraphID string    `json:"graphId"`
	Kind    EventKind `json:"kind"`
	WorkID  string    `json:"workId,omitempty"`
	Why     Reason    `json:"why,omitzero"`
	// Text is Why in words, which are added as the event is read.
	Text string `json:"text,omitempty"`
}
