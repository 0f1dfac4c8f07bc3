package worker

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"rouse/executor"
	"rouse/model"
)

// The state folder holds, for all of a user's repositories:
//
//	REPO-GRAPH-xxxxxxxx/   a graph's trees, beside runs/, scratch/ and agents/
//	checks-xxxxxxxx/       a repository's check trees, beside turns/
//	slots/                 who has each ROUSE_SLOT
//	leftovers/             what only another user may delete
//	workers/NAME/          what this machine keeps as a worker for other hosts
const (
	runsFolder    = "runs"
	scratchFolder = "scratch"
	agentsFolder  = "agents"
	turnsFolder   = "turns"
	slotsFolder   = "slots"
	atticFolder   = "leftovers"
	workersFolder = "workers"
)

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

// DiskDir is the folder of this machine as the worker of that name.
func DiskDir(name string) (string, error) {
	state, err := stateRoot()
	return filepath.Join(state, workersFolder, name), err
}

// IsOwnTree reports whether dir is one of rouse's worktrees, and so an agent's.
func IsOwnTree(dir string) bool {
	state, err := stateRoot()
	return err == nil && strings.HasPrefix(dir, state+"/")
}

func (m *Machine) checksDir() (string, error) {
	state, err := stateRoot()
	return filepath.Join(state, fmt.Sprintf("checks-%.12s", model.NewID("", m.repo.CommonDir))), err
}

// Path is the folder of a tree.
func (m *Machine) Path(t Tree) string {
	name := cmp.Or(model.Slug(t.Name), "-")
	if t.Scratch {
		return filepath.Join(t.Graph, scratchFolder, name)
	}
	return filepath.Join(t.Graph, name)
}

// attic is where the trees in a folder wait to be deleted, or stay if they cannot be.
func attic(dir string) string { return filepath.Join(filepath.Dir(dir), atticFolder) }

// CheckDisk fails while the disk of a graph's trees, or the repository's, has
// less than reserve free, or hardly any inodes. Whatever fails meanwhile is to be
// tried again, and blamed on no one.
func (m *Machine) CheckDisk(graphDir string, reserve int64) error {
	const fewFiles = 1000
	for _, dir := range []string{graphDir, m.repo.CommonDir} {
		// The texts stay the same from try to try, so the person is told once.
		switch free, err := executor.RoomAt(dir); {
		case err != nil, reserve == 0:
		case free.Bytes < reserve:
			return PassingError(fmt.Sprintf("less than %d MiB of disk is free at %s", reserve>>20, dir))
		case free.Files < fewFiles:
			return PassingError(fmt.Sprintf("fewer than %d inodes are free at %s", fewFiles, dir))
		}
	}
	return nil
}

// Excuse returns the [PassingError] that lies behind a failure, or nil if there is none.
func (m *Machine) Excuse(failure error, graphDir string, reserve int64) error {
	if full := m.CheckDisk(graphDir, reserve); full != nil {
		return full
	}
	// Setup's output may speak of anything.
	if _, isSetup := errors.AsType[*SetupError](failure); !isSetup {
		if why := m.repo.Hindrance(failure); why != "" {
			return PassingError(why)
		}
	}
	return nil
}
