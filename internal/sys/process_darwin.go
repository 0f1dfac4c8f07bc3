package sys

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// Lookup looks at the process that has pid.
func Lookup(pid int) Process {
	const stopped, zombie = 4, 5 // SSTOP and SZOMB
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || pid <= 0 || info.Proc.P_stat == zombie {
		return Process{}
	}
	return Process{ProcessID{pid, info.Proc.P_starttime.Nano()}, int(info.Eproc.Ppid), info.Proc.P_stat == stopped}
}

// Argv returns the process's command line, or nil.
func (id ProcessID) Argv() []string {
	// The kernel gives a count, the executable's path, the arguments and the environment.
	raw, err := unix.SysctlRaw("kern.procargs2", id.PID)
	if err != nil || len(raw) < 4 {
		return nil
	}
	words := splitAtNUL(raw[4:])
	return words[min(1, len(words)):min(1+int(binary.NativeEndian.Uint32(raw)), len(words))]
}
