package proc

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

func lookUp(pid int) (process ID, parent int) {
	// Places among the fields of proc_pid_stat(5) that follow the command's name.
	const state, parentID, startTime = 0, 1, 19
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	text := string(stat)
	fields := strings.Fields(text[strings.LastIndexByte(text, ')')+1:])
	if len(fields) <= startTime || fields[state] == "Z" {
		return ID{}, 0
	}
	parent, _ = strconv.Atoi(fields[parentID])
	return ID{PID: pid, Start: fields[startTime]}, parent
}

// Argv returns the process's command line, or nil.
func (p ID) Argv() []string {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", p.PID))
	return splitAtNUL(line)
}
