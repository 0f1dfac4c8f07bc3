package sys

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Lookup looks at the process that has pid.
func Lookup(pid int) Process {
	const state, parent, threads, start = 0, 1, 17, 19 // fields after the name, in proc_pid_stat(5)
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	// A process whose first thread has ended shows as a zombie while the others run.
	if len(fields) <= start || fields[state] == "Z" && fields[threads] == "1" {
		return Process{}
	}
	p := Process{ID: ProcessID{PID: pid}, Suspended: fields[state] == "T"}
	p.Parent, _ = strconv.Atoi(fields[parent])
	p.ID.Start, _ = strconv.ParseInt(fields[start], 10, 64)
	return p
}

// Argv returns the process's command line, or nil.
func (id ProcessID) Argv() []string {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", id.PID))
	return splitAtNUL(line)
}
