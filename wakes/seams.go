// Package wakes brings a supervisor back when it is idle, and at no other time.
//
// What a wake may become is decided in model, and stored before it is acted
// on. This package only does the waiting: a [Root] for each session, which
// meets the rest of rouse at the five seams in this file.
package wakes

import (
	"context"

	"rouse/model"
)

// Store holds the graphs, and with them the wakes and their attempts.
type Store interface {
	View(graphID string, read func(*model.Graph) error) error
	Update(graphID string, change func(*model.Graph) error) error
}

// Clock tells the time and sets alarms.
type Clock interface {
	Now() model.Time
	// Alarm calls ring at the given time, or sooner if it cannot be sure.
	Alarm(at model.Time, ring func()) (cancel func())
}

// Status is what a session is doing, and why if that is unknown.
type Status struct {
	State model.SessionState
	Why   string
}

// Idleness tells what a session is doing.
type Idleness interface {
	// Watch reports the status at once and at each change, until ctx ends.
	Watch(ctx context.Context, report func(Status))
	// Look finds out afresh, since a watch can lag.
	Look(ctx context.Context) Status
}

// Courier delivers wakes. An error means that the attempt failed, unless ctx
// has ended, which leaves it to be settled later.
type Courier interface {
	// Deliver returns when the turn that it started has ended, or is held up
	// by a question to the person.
	Deliver(context.Context, model.Delivery) (model.DeliveryResult, error)
	// Settle finds out what became of an attempt, and sends nothing.
	Settle(ctx context.Context, graphID string, attempt model.Attempt) (model.DeliveryResult, error)
}

// Compactor makes room in a session's context.
type Compactor interface {
	Compact(ctx context.Context, graphID string) error
}
