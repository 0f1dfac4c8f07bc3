package proc

import (
	"context"
	"iter"
	"os"
	"strings"
	"time"
)

const (
	// aliveEvery is how often a session's process is looked for.
	aliveEvery = 2 * time.Second
	// maxWrappers is how many shells and launchers may stand between a program
	// and its MCP server.
	maxWrappers = 3
)

// ID identifies a process. Its start time tells it from a later one that
// was given the same id.
type ID struct {
	PID   int    `json:"pid"`
	Start string `json:"start"`
}

// Lookup returns the running process with an id, or the zero ID.
func Lookup(pid int) ID {
	process, _ := lookUp(pid)
	return process
}

// Alive reports whether the process still runs.
func (p ID) Alive() bool { return p.PID > 0 && Lookup(p.PID) == p }

// Ancestors yields the processes that could have started this one as their MCP
// server, nearest first.
func Ancestors() iter.Seq[ID] {
	return func(yield func(ID) bool) {
		pid := os.Getppid()
		for range 1 + maxWrappers {
			process, parent := lookUp(pid)
			if process.PID == 0 || !yield(process) {
				return
			}
			pid = parent
		}
	}
}

// Exit signals once when the process has ended, unless ctx ends first.
func (p ID) Exit(ctx context.Context) <-chan struct{} {
	ended := make(chan struct{}, 1)
	go func() {
		for p.Alive() {
			select {
			case <-ctx.Done():
				return
			case <-time.After(aliveEvery):
			}
		}
		ended <- struct{}{}
	}()
	return ended
}

func splitAtNUL(words []byte) []string {
	return strings.FieldsFunc(string(words), func(r rune) bool { return r == 0 })
}

// FlagValue returns the value of the last flag with that name in argv.
func FlagValue(argv []string, name string) (value string) {
	for i, word := range argv {
		if after, ok := strings.CutPrefix(word, name+"="); ok {
			value = after
		} else if word == name && i+1 < len(argv) {
			value = argv[i+1]
		}
	}
	return value
}
