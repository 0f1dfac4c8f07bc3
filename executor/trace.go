package executor

import (
	"encoding/json"
	"slices"
	"strings"
)

// configCalls has the arguments of each `git config` of a run, by the run's folder.
type configCalls map[string][][]string

// explain reports whether a run asked git for just this change to a key.
func (c configCalls) explain(runDir, key string, was, is []string) bool {
	if _, read := c[runDir]; !read {
		c[runDir] = readConfigCalls(runDir)
	}
	asked := func(wanted func(before, after []string) bool) bool {
		return slices.ContainsFunc(c[runDir], func(args []string) bool {
			at := slices.IndexFunc(args, func(arg string) bool { return strings.EqualFold(arg, key) })
			return at >= 0 && wanted(args[:at], args[at+1:])
		})
	}
	added := slices.DeleteFunc(slices.Clone(is), func(value string) bool { return slices.Contains(was, value) })
	if len(added) == 0 {
		return asked(func(before, _ []string) bool {
			return slices.ContainsFunc(before, func(arg string) bool { return strings.HasPrefix(strings.TrimLeft(arg, "-"), "unset") })
		})
	}
	return !slices.ContainsFunc(added, func(value string) bool {
		return !asked(func(_, after []string) bool { return len(after) > 0 && after[0] == value })
	})
}

func readConfigCalls(runDir string) (calls [][]string) {
	for line := range strings.Lines(readLine(runDir, traceFile)) {
		var event struct{ Argv []string }
		if strings.HasPrefix(line, `{"event":"start"`) && json.Unmarshal([]byte(line), &event) == nil && slices.Contains(event.Argv, "config") {
			calls = append(calls, event.Argv)
		}
	}
	return calls
}
