package proc

import (
	"iter"
	"os"
	"strings"

	"rouse/internal/sys"
)

// maxWrappers is how many shells and launchers may stand between a program and
// its MCP server.
const maxWrappers = 3

// Ancestors yields the processes that could have started this one as their MCP
// server, nearest first.
func Ancestors() iter.Seq[sys.ProcessID] {
	return func(yield func(sys.ProcessID) bool) {
		pid := os.Getppid()
		for range 1 + maxWrappers {
			process := sys.Lookup(pid)
			if process.ID.PID == 0 || !yield(process.ID) {
				return
			}
			pid = process.Parent
		}
	}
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
