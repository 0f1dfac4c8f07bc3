package model

// Session is a supervisor's conversation, which rouse watches and wakes.
type Session struct {
	ID string `json:"id"`
	// Format names the program whose log and queue the session has.
	Format string `json:"format,omitempty"`
	Log    string `json:"log,omitempty"`
	// Deliver and Compact are shell commands. Without them, rouse uses the
	// program's own queue.
	Deliver string `json:"deliver,omitempty"`
	Compact string `json:"compact,omitempty"`
	// Dir is where those commands run.
	Dir string `json:"dir,omitempty"`
	// Link is how the program's harness finds the live session again. It is
	// opaque to everything else, and holds no secret.
	Link string `json:"link,omitempty"`
	// GraphID, if set, is the graph that the session's tools default to.
	GraphID string `json:"graphId,omitempty"`
	// Agent is set for a managed supervisor, whose turns rouse runs itself.
	Agent   string `json:"agent,omitempty"`
	AddedAt Time   `json:"addedAt"`
}

// SessionState is what a supervisor is doing. Only an idle one is woken.
type SessionState string

// The states of a session.
const (
	SessionUnknown SessionState = "unknown"
	SessionBusy    SessionState = "busy"
	SessionIdle    SessionState = "idle"
	// SessionWaiting is a turn held up by a question to the person.
	SessionWaiting SessionState = "waiting"
	SessionGone    SessionState = "gone"
)

// Delivery is one attempt at a wake, as a deliver command reads it.
type Delivery struct {
	GraphID         string `json:"graphId"`
	WakeID          string `json:"wakeId"`
	RootSessionID   string `json:"rootSessionId"`
	SnapshotVersion string `json:"snapshotVersion"`
	// AttemptID is also in Message, as the token to find in the session's log.
	AttemptID string `json:"attemptId"`
	Partial   bool   `json:"partial"`
	// Message is News in words, which package prompt finds.
	Message string `json:"message"`
	News    News   `json:"-"`
}

// DeliveryResult is how an attempt ended, as a deliver command may print it.
type DeliveryResult struct {
	// Kind is delivered, superseded, waiting_permission or retryable_failed.
	Kind          WakeStatus `json:"kind"`
	FailureReason string     `json:"failureReason,omitempty"`
	NextAttemptAt Time       `json:"nextAttemptAt,omitempty"`
	Overflow      bool       `json:"overflow,omitempty"`
	PartialResult bool       `json:"partialResult,omitempty"`
	// Limited marks a provider's limit or an expired login: no attempt is spent.
	Limited bool `json:"limited,omitempty"`
	// Lost marks a message that never arrived: it is retried with no backoff.
	Lost bool `json:"-"`
	// Usage, Conversation, Answer and Fault come from a managed supervisor's turn.
	Usage        Usage  `json:"-"`
	Conversation string `json:"-"`
	Answer       string `json:"-"`
	Fault        string `json:"-"`

	why Reason
}

// WakeStatus is the state of a wake, and of each attempt at it.
type WakeStatus string

// The states of a wake. The last three are final.
const (
	WakePending           WakeStatus = "pending"
	WakeRunning           WakeStatus = "running"
	WakeWaitingPermission WakeStatus = "waiting_permission"
	WakeRetryableFailed   WakeStatus = "retryable_failed"
	WakeDelivered         WakeStatus = "delivered"
	WakeSuperseded        WakeStatus = "superseded"
	WakeExhausted         WakeStatus = "exhausted"
)

// Final reports whether the status can no longer change.
func (s WakeStatus) Final() bool {
	return s == WakeDelivered || s == WakeSuperseded || s == WakeExhausted
}
