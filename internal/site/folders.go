package site

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rouse/executor"
	"rouse/internal/plan"
	"rouse/model"
)

// stateRoot is the folder of every graph's trees and run files.
func stateRoot() (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", model.Errorf(model.Configuration, "rouse needs HOME or XDG_STATE_HOME, for its worktrees")
		}
		state = filepath.Join(home, ".local", "state")
	}
	state = filepath.Join(state, "rouse")
	if err := os.MkdirAll(state, 0o700); err != nil {
		return "", err
	}
	// git and agent programs name a tree by its real path.
	return filepath.EvalSymlinks(state)
}

// NewGraphDir names a folder that no graph has had, even in a repository that
// was deleted and made again.
func NewGraphDir(checkout, graphID string) (string, error) {
	state, err := stateRoot()
	name := fmt.Sprintf("%.24s-%.24s-%.8s", model.Slug(filepath.Base(checkout)), model.Slug(graphID), strings.ToLower(rand.Text()))
	return filepath.Join(state, name), err
}

// IsOwnTree reports whether dir is one of rouse's worktrees, and so an agent's.
func IsOwnTree(dir string) bool {
	state, err := stateRoot()
	return err == nil && strings.HasPrefix(dir, state+"/")
}

// LeavesOutEdits reports whether a graph would lack some of the checkout. Its
// plan and settings count whether or not they are committed.
func LeavesOutEdits(base executor.Base, planFiles ...string) bool {
	return slices.ContainsFunc(base.Uncommitted, func(file string) bool {
		return file != plan.SettingsFile && !slices.Contains(planFiles, file)
	})
}
