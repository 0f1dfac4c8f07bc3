package proc

import (
	"encoding/binary"
	"fmt"

	"golang.org/x/sys/unix"
)

func lookUp(pid int) (process ID, parent int) {
	const zombie = 5
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || pid <= 0 || info.Proc.P_stat == zombie {
		return ID{}, 0
	}
	return ID{PID: pid, Start: fmt.Sprint(info.Proc.P_starttime.Nano())}, int(info.Eproc.Ppid)
}

// Argv returns the process's command line, or nil.
func (p ID) Argv() []string {
	// The kernel gives a count, the executable's path, the arguments and the environment.
	raw, err := unix.SysctlRaw("kern.procargs2", p.PID)
	if err != nil || len(raw) < 4 {
		return nil
	}
	words := splitAtNUL(raw[4:])
	return words[min(1, len(words)):min(1+int(binary.NativeEndian.Uint32(raw)), len(words))]
}
