package shim

import (
	"os"
	"os/exec"
	"syscall"
)

// disownedVariable tells a process that it is the copy which [Disown] made.
const disownedVariable = "ROUSE_DISOWNED"

// Disown frees this process from whatever started it, so that it does not end
// with that: a run ends all who bear its tag, and some agents end every
// descendant of their MCP servers. It starts the program again, as an orphan
// with a tag of its own and the same descriptors, and returns in that copy. Call
// it before reading any input.
func Disown() {
	if os.Getenv(disownedVariable) != "" {
		os.Unsetenv(disownedVariable)
		return
	}
	orphan := &exec.Cmd{
		Path: Self(), Args: os.Args, Env: newFamily().tagged(append(os.Environ(), disownedVariable+"=1")),
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if orphan.Start() == nil { // If not, this process is better than none.
		os.Exit(0)
	}
}
