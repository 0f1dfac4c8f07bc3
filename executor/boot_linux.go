package executor

import "golang.org/x/sys/unix"

// sinceBoot goes on while the machine sleeps.
const sinceBoot = unix.CLOCK_BOOTTIME
