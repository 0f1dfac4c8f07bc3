package codex

import (
	"os"
	"path/filepath"
	"slices"

	"mvdan.cc/sh/v3/shell"

	"rouse/harness"
	"rouse/model"
)

// escalation is a command that the model asks to run outside the sandbox.
type escalation struct{ Kind, Command, Cwd string }

// isCheck reports whether it is a check as rouse is about to run it anyway: at
// the top of the tree, by a shell that the agent cannot have written.
func (e escalation) isCheck(turn model.Turn) bool {
	argv, err := shell.Fields(e.Command, func(string) string { return "" }) // Codex has quoted each word
	dir, _ := os.Getwd()
	return err == nil && e.Kind == "command" && e.Cwd == dir && len(argv) == 3 && argv[1] == "-c" && harness.IsCheck(turn, argv[2]) &&
		(argv[0] == os.Getenv("SHELL") || slices.Contains([]string{"/bin", "/usr/bin"}, filepath.Dir(argv[0])))
}
