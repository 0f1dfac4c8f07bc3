// Package sys is what several packages need of the system: processes, files and
// streams. Any package may import it. Every shim loads it, so it has no init.
package sys

import (
	"context"
	"strings"
	"time"
)

// ProcessID identifies a process. Its start tells it from a later one with the
// same PID.
type ProcessID struct {
	PID int `json:"pid"`
	// Start is in clock ticks since boot on Linux, and Unix nanoseconds on macOS.
	Start int64 `json:"start,string"`
}

// Process is what one look at a process shows. It is zero for one that has ended.
type Process struct {
	ID     ProcessID
	Parent int
	// Suspended means stopped by a signal, such as that of Ctrl-Z.
	Suspended bool
}

// Alive reports whether the process still exists.
func (id ProcessID) Alive() bool { return id.PID > 0 && Lookup(id.PID).ID == id }

// AfterExit calls f soon after the process has ended, unless ctx ends first.
func (id ProcessID) AfterExit(ctx context.Context, f func()) {
	for id.Alive() {
		select {
		case <-ctx.Done():
			return
		case <-time.After(2 * time.Second):
		}
	}
	f()
}

func splitAtNUL(words []byte) []string {
	return strings.FieldsFunc(string(words), func(r rune) bool { return r == 0 })
}
