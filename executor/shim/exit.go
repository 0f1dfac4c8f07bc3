package shim

import (
	"fmt"
	"time"

	"rouse/model"
)

// Cause says why a run ended.
type Cause string

// The ways in which a run ends.
const (
	Exited      Cause = "exited"      // by itself, with Code
	Signalled   Cause = "signalled"   // by a Signal that the shim did not send
	Stopped     Cause = "stopped"     // by Runs.Stop
	TimedOut    Cause = "timed_out"   // at Spec.Timeout
	Silent      Cause = "silent"      // at Spec.Silence
	Unstartable Cause = "unstartable" // Error says why
	Lost        Cause = "lost"        // the shim was killed, or went down with the machine
)

// Exit is the outcome of a run. Its texts are valid UTF-8.
type Exit struct {
	Cause  Cause
	Code   int           // -1 if the program gave none
	Signal string        // the signal that ended the program, such as "SIGKILL"
	Error  string        // why it could not start, or why the texts below are cut short
	Limit  time.Duration // the limit that was reached, for TimedOut and Silent

	Stdout string // its first model.MaxSummaryBytes and a few more, so that a cut shows
	Stderr string // its last 4 KiB
	Tail   string // the last model.MaxEvidenceBytes of both, interleaved

	StartedAt model.Time
	EndedAt   model.Time // for Lost, the last sign of life
	Survivors []int      // processes that could not be ended
}

const noCode = -1

// OK reports whether the program exited by itself with code 0.
func (e Exit) OK() bool { return e.Cause == Exited && e.Code == 0 }

// String describes the outcome to a person.
func (e Exit) String() string {
	if len(e.Survivors) > 0 {
		return fmt.Sprintf("%s; could not end processes %v", e.reason(), e.Survivors)
	}
	return e.reason()
}

func (e Exit) reason() string {
	switch e.Cause {
	case Exited:
		return fmt.Sprintf("exit %d", e.Code)
	case Signalled:
		return "killed by " + e.Signal
	case TimedOut:
		return fmt.Sprintf("timed out after %s", e.Limit)
	case Silent:
		return fmt.Sprintf("silent for %s", e.Limit)
	case Unstartable:
		return "could not start: " + e.Error
	case Lost:
		return "interrupted"
	default:
		return string(e.Cause)
	}
}
