package host

import (
	"time"

	"rouse/model"
	"rouse/wakes"
)

// Clock is the host's sense of time, which tests control.
type Clock interface {
	wakes.Clock
	// Awake grows only while the machine is not suspended.
	Awake() time.Duration
}

// SystemClock is the machine's own.
type SystemClock struct{}

var hostBegan = time.Now()

// Now implements [Clock].
func (SystemClock) Now() model.Time { return model.At(time.Now()) }

// Awake implements [Clock].
func (SystemClock) Awake() time.Duration { return time.Since(hostBegan) }

// Alarm implements [Clock]. Go's timers stand still while the machine sleeps,
// so a long one rings early, and its owner looks at the time again.
func (SystemClock) Alarm(at model.Time, ring func()) (cancel func()) {
	timer := time.AfterFunc(min(time.Until(at.Std()), 30*time.Second), ring)
	return func() { timer.Stop() }
}
