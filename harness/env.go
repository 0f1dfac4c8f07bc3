package harness

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// Getenv returns a variable of env.
func Getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Home is a program's own folder: the one that variable names, or else folder
// in the user's home.
func Home(env []string, variable, folder string) string {
	return cmp.Or(Getenv(env, variable), filepath.Join(Getenv(env, "HOME"), folder))
}

// EnvNames lists the variables of env, for a program that passes on to its MCP
// servers only those it is told to. A tool call may be what restarts a crashed
// host, which then needs the keys. Values must stay out of files and arguments.
func EnvNames(env []string) (names []string) {
	for _, entry := range env {
		if name, _, _ := strings.Cut(entry, "="); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
