package harness

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rouse/model"
)

// IsCheck reports whether command is, letter for letter, one of the turn's checks.
func IsCheck(turn model.Turn, command string) bool {
	command = strings.TrimSpace(command)
	return command != "" && slices.ContainsFunc(turn.Checks, func(check string) bool { return strings.TrimSpace(check) == command })
}

// PrintsHandout reports whether a shell command does nothing but print a file of
// the tree's [model.HandoutFolder], such as $ROUSE_INPUTS.
func PrintsHandout(command string) bool {
	word, ok := strings.CutPrefix(strings.TrimSpace(command), "cat ")
	if !ok {
		return false
	}
	if len(word) > 2 && word[0] == '"' && word[len(word)-1] == '"' {
		word = word[1 : len(word)-1]
	}
	if word == "$ROUSE_INPUTS" {
		return os.Getenv("ROUSE_INPUTS") != ""
	}
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./"
	if word == "" || strings.Trim(word, plain) != "" {
		return false
	}
	target, err := filepath.EvalSymlinks(LocalPath(word))
	return err == nil && strings.HasPrefix(target, model.HandoutFolder+"/")
}
