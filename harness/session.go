package harness

import (
	"context"
	"encoding/json"
	"time"

	"rouse/model"
)

// Observer follows sessions of one format.
type Observer interface {
	// Observe calls see at once and whenever the session may have changed, until
	// ctx ends.
	Observe(ctx context.Context, s model.Session, wake Sought, see func(Observation))
}

// Supervisor is a program whose interactive sessions rouse can start and wake.
type Supervisor interface {
	Observer
	// Send puts a message in the session's own queue, behind any running turn.
	Send(ctx context.Context, s model.Session, d model.Delivery, env []string) error
	// Withdraw takes a message that has not begun out of the queue, and reports
	// whether it did.
	Withdraw(ctx context.Context, s model.Session, token string, env []string) (bool, error)
	// Supervise runs the program on this terminal and returns its exit code.
	Supervise(ctx context.Context, l Interactive) (int, error)
	// Identify returns the session that made a tool call, if it is this program's.
	Identify(ctx context.Context, c Call) (Caller, bool)
}

// Compactor is a [Supervisor] that can compact a session from outside.
type Compactor interface {
	CanCompact(s model.Session) bool
	Compact(ctx context.Context, s model.Session) error
}

// SessionStatus is what a session is doing.
type SessionStatus struct {
	State model.SessionState
	// Turns counts the turn ends seen since watching began, so that a whole turn
	// read at once still shows as a change.
	Turns int
	// Why explains a state that is not plain to see.
	Why string
}

// WakeMark starts the id that a wake is queued under, which tells it from the
// messages of the person.
const WakeMark = "rouse:"

// Sought names a wake to look out for. The zero value names none.
type Sought struct {
	Token string
	// Sent means that it may be anywhere in the session's past.
	Sent bool
}

// Progress is how far a wake has come inside a session.
type Progress int

// The steps of a wake, in order.
const (
	WakeUnseen Progress = iota
	WakeQueued
	WakeBegun
	WakeAnswered
)

// Observation is what one look at a session shows.
type Observation struct {
	SessionStatus
	Wake Progress
	// Ending is how the wake's turn ended, or until then the latest turn. It is
	// nil for a turn that met no error, even if it was interrupted.
	Ending *TurnError
	// Lag is how long the program may take to notice a message in its queue.
	Lag time.Duration
}

// Set changes the state, and says why if that is not plain to see.
func (s *SessionStatus) Set(state model.SessionState, why string) { s.State, s.Why = state, why }

// Unknown is the observation of a session whose state cannot be told.
func Unknown(why string) Observation {
	return Observation{SessionStatus: SessionStatus{State: model.SessionUnknown, Why: why}}
}

// Linked is a session whose Link holds link as JSON.
func Linked[Link any](format, log string, link Link) model.Session {
	text, _ := json.Marshal(link) // links are plain data
	return model.Session{Format: format, Log: log, Link: string(text)}
}

// LinkOf undoes [Linked]. A session that was added by hand has the zero link.
func LinkOf[Link any](s model.Session) Link { return Parse[Link]([]byte(s.Link)) }

// Interactive asks for a person's interactive agent to be started as a supervisor.
type Interactive struct {
	Program string
	Agent   model.Agent
	Dir     string
	Env     []string
	// Args are the person's own arguments for the program.
	Args []string
	// Tools is the command of the MCP server to register for this launch.
	Tools []string
	// Bind is told how to watch and reach the session. It leaves ID to the caller.
	Bind func(model.Session) error
}

// Call is a tool call, as the MCP server that received it sees it.
type Call struct {
	// Session is the server's --session flag, if it has one.
	Session string
	Env     []string
	Dir     string
	// Client is the name that the MCP client gave for itself.
	Client          string
	Tool            string
	Arguments, Meta json.RawMessage
}

// Caller is the conversation that a tool call came from.
type Caller struct {
	Session model.Session
	// Subagent, if set, names the subagent of Session that made the call.
	Subagent string
}
