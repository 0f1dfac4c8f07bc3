// Package deliver stands behind the wake runtime's seams. A session is woken
// in one of three ways: through its program's own queue, by the user's deliver
// command, or, for a managed supervisor, by running its next turn.
package deliver

import (
	"context"

	"rouse/boltstore"
	"rouse/executor"
	"rouse/executor/shim"
	"rouse/harness/programs"
	"rouse/internal/environ"
	"rouse/internal/sys/crashpoint"
	"rouse/internal/worker"
	"rouse/model"
	"rouse/wakes"
)

// Config is what the delivery of wakes works with. Supervisors run on the host's own machine.
type Config struct {
	Store   *boltstore.Store
	Repo    *executor.Repo
	Machine *worker.Machine
	Envs    *environ.Envs
	Clock   wakes.Clock
}

// NewRoot joins a session to the wake runtime.
func NewRoot(c Config, session model.Session) *wakes.Root {
	config := wakes.Config{SessionID: session.ID, Store: c.Store, Clock: c.Clock, Idleness: Idleness(session)}
	if session.Agent != "" {
		turns := managed{c, session}
		config.Courier, config.Compactor = turns, turns
	} else {
		theirs := external{c, session}
		if config.Courier = theirs; session.Compact != "" || programs.CanCompact(session) {
			config.Compactor = theirs
		}
	}
	if session.Deliver != "" {
		config.Standby = shim.Standby
	}
	config.Courier = withCrashPoints{config.Courier}
	return wakes.NewRoot(config)
}

// Idleness tells what a session is doing.
func Idleness(session model.Session) wakes.Idleness {
	switch {
	case session.Agent != "":
		return steady{State: model.SessionIdle}
	case session.Format == "":
		return steady{State: model.SessionUnknown, Why: "rouse has no log of it; see `rouse session add --help`"}
	}
	return log{session}
}

// log knows a session by what its program writes.
type log struct{ session model.Session }

func (l log) Watch(ctx context.Context, report func(wakes.Status)) {
	programs.WatchSession(ctx, l.session, func(status programs.SessionStatus) {
		report(wakes.Status{State: status.State, Why: status.Why})
	})
}

func (l log) Look(ctx context.Context) (status wakes.Status) {
	ctx, done := context.WithCancel(ctx)
	defer done()
	l.Watch(ctx, func(first wakes.Status) { status = first; done() })
	return status
}

// steady is a session whose status never changes.
type steady wakes.Status

func (s steady) Watch(_ context.Context, report func(wakes.Status)) { report(wakes.Status(s)) }
func (s steady) Look(context.Context) wakes.Status                  { return wakes.Status(s) }

type withCrashPoints struct{ wakes.Courier }

func (c withCrashPoints) Deliver(ctx context.Context, delivery model.Delivery) (model.DeliveryResult, error) {
	crashpoint.At("wake-begun")
	defer crashpoint.At("wake-delivered")
	return c.Courier.Deliver(ctx, delivery)
}

func lost(why string) model.DeliveryResult {
	return model.DeliveryResult{Kind: model.WakeRetryableFailed, FailureReason: why, Lost: true}
}
