// Package crashpoint lets a test kill a real process at a named moment.
package crashpoint

import (
	"os"
	"syscall"
	"time"
)

// Variable names the environment variable that selects a point.
const Variable = "ROUSE_CRASH_AT"

var selected = os.Getenv(Variable)

// At kills this process with SIGKILL if it was started with [Variable] set to name.
func At(name string) {
	if name != selected {
		return
	}
	_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	time.Sleep(time.Hour) // Delivery may lag, and nothing after the point may run.
}
