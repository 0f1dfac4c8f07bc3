package harness

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rouse/model"
)

// InputsFile is the file that holds the results handed to this turn, if any.
func InputsFile() string { return os.Getenv("ROUSE_INPUTS") }

// IsCheck reports whether command is, letter for letter, one of the turn's checks.
func IsCheck(turn model.Turn, command string) bool {
	command = strings.TrimSpace(command)
	return command != "" && slices.ContainsFunc(turn.Checks, func(check string) bool { return strings.TrimSpace(check) == command })
}

// PrintsHandout reports whether a shell command does nothing but print
// [InputsFile], or a file of the tree's [model.HandoutFolder].
func PrintsHandout(command string) bool {
	word, ok := strings.CutPrefix(strings.TrimSpace(command), "cat ")
	if !ok {
		return false
	}
	if len(word) > 2 && word[0] == '"' && word[len(word)-1] == '"' {
		word = word[1 : len(word)-1]
	}
	if word == "$ROUSE_INPUTS" {
		return InputsFile() != ""
	}
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./"
	if word == "" || strings.Trim(word, plain) != "" {
		return false
	}
	target, err := filepath.EvalSymlinks(LocalPath(word))
	return word == InputsFile() || err == nil && strings.HasPrefix(target, model.HandoutFolder+"/")
}

// BuildCaches lists the folders outside a tree that the usual build tools must
// write to. A sandbox can open only a folder that exists, so they are made.
func BuildCaches() (folders []string) {
	home, _ := os.UserHomeDir()
	cache, _ := os.UserCacheDir()
	for _, folder := range []string{
		cmp.Or(os.Getenv("GOCACHE"), filepath.Join(cache, "go-build")),
		cmp.Or(os.Getenv("npm_config_cache"), filepath.Join(home, ".npm")),
		cmp.Or(os.Getenv("UV_CACHE_DIR"), filepath.Join(cache, "uv")),
	} {
		if filepath.IsAbs(folder) && os.MkdirAll(folder, 0o700) == nil {
			folders = append(folders, folder)
		}
	}
	return folders
}
