package programs

import (
	"cmp"
	"context"
	"strings"

	"rouse/harness"
	"rouse/harness/delivery"
	"rouse/harness/events"
	"rouse/model"
)

type (
	// SessionStatus is what a session is doing.
	SessionStatus = harness.SessionStatus
	// Interactive asks for an interactive agent to be started as a supervisor.
	Interactive = harness.Interactive
	// Call is a tool call, as the MCP server that received it sees it.
	Call = harness.Call
)

const eventsFormat = "events"

// Supervisors names the programs that [Supervise] can start.
func Supervisors() []string { return names(func(p harness.Program) bool { return p.Sessions != nil }) }

// Formats names the logs that [WatchSession] can read.
func Formats() []string { return append([]string{eventsFormat}, Supervisors()...) }

// WatchSession reports the state of s at once and at each change. It returns
// when ctx ends.
func WatchSession(ctx context.Context, s model.Session, report func(SessionStatus)) {
	var observer harness.Observer = named(s.Format).Sessions
	if s.Format == eventsFormat {
		observer = events.Sessions{}
	}
	if observer == nil {
		report(harness.Unknown("the format \"" + s.Format + "\" is not one of " + strings.Join(Formats(), ", ")).SessionStatus)
		<-ctx.Done()
		return
	}
	var last SessionStatus
	observer.Observe(ctx, s, harness.Sought{}, func(observation harness.Observation) {
		if observation.Why = model.OneLine(observation.Why, 400); observation.SessionStatus != last && ctx.Err() == nil {
			last = observation.SessionStatus
			report(last)
		}
	})
}

// Deliver sends d.Message, which holds d.AttemptID, through the program's own
// queue, and returns when the turn that it started has ended or is held at a
// dialog. The only error is that of ctx, which leaves the attempt for [Settle].
func Deliver(ctx context.Context, s model.Session, d model.Delivery, env []string) (model.DeliveryResult, error) {
	program := named(s.Format).Sessions
	if program == nil {
		return noQueue(s), nil
	}
	return delivery.Deliver(ctx, program, s, d, env)
}

// Settle judges an attempt that an earlier host began, or that was held at a
// dialog. It waits like [Deliver], and sends nothing.
func Settle(ctx context.Context, s model.Session, attemptID string, env []string) (model.DeliveryResult, error) {
	program := named(s.Format).Sessions
	if program == nil {
		return noQueue(s), nil
	}
	return delivery.Settle(ctx, program, s, attemptID, env)
}

func noQueue(s model.Session) model.DeliveryResult {
	return model.DeliveryResult{Kind: model.WakeRetryableFailed, FailureReason: "session " + s.ID + " has no queue; add it again with --deliver"}
}

// CanCompact reports whether s can be compacted from outside.
func CanCompact(s model.Session) bool {
	compactor, ok := named(s.Format).Sessions.(harness.Compactor)
	return ok && compactor.CanCompact(s)
}

// Compact compacts s, and returns when that is done.
func Compact(ctx context.Context, s model.Session) error {
	if !CanCompact(s) {
		return model.Errorf(model.Refused, "session %s cannot be compacted from outside; compact it in its own window", s.ID)
	}
	return named(s.Format).Sessions.(harness.Compactor).Compact(ctx, s)
}

// Supervise runs the person's interactive program on this terminal, with the
// tools registered for this launch only, and returns its exit code.
func Supervise(ctx context.Context, l Interactive) (int, error) {
	program := named(l.Program).Sessions
	if program == nil {
		return 0, model.Errorf(model.InvalidInput, "cannot supervise with %q; choose one of %s", l.Program, strings.Join(Supervisors(), ", "))
	}
	return program.Supervise(ctx, l)
}

// Identify works out which session made a tool call, and reports whether that
// is a known program's. The ID is c.Session if that is set. A subagent gets an
// ID of its own and no format, so it is never the root nor woken.
func Identify(ctx context.Context, c Call) (model.Session, bool) {
	for _, format := range Supervisors() {
		caller, ok := named(format).Sessions.Identify(ctx, c)
		if !ok {
			continue
		}
		s := caller.Session
		s.ID, s.Dir = cmp.Or(c.Session, s.ID), c.Dir
		if caller.Subagent != "" {
			s = model.Session{ID: s.ID + "-" + caller.Subagent}
		}
		return s, true
	}
	return model.Session{}, false
}
