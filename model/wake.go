package model

// Attempt is one try at delivering a wake.
type Attempt struct {
	Seq    int        `json:"seq"`
	ID     string     `json:"attemptId"`
	WakeID string     `json:"wakeId"`
	Status WakeStatus `json:"status"`
	// Through is how many results the attempt's message covers.
	Through       int    `json:"through"`
	Partial       bool   `json:"partial,omitempty"`
	FailureReason string `json:"failureReason,omitempty"`
	Usage         Usage  `json:"usage,omitzero"`
	StartedAt     Time   `json:"startedAt"`
	CompletedAt   Time   `json:"completedAt,omitempty"`
}
