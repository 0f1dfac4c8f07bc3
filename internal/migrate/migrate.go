// Package migrate upgrades a store of format 1, and is all that knows of it.
//
// Format 1 merged each result into the result branch by its git ancestry, worked
// out anew at every fold whether a run was followed by another, and continued a
// finished graph in a successor. The upgrade stores what that had decided, and
// states the result as a stack of changes with the very same files.
//
// It moves no branch, and runs nothing of the repository's. The commits that it
// makes depend only on the store, so two upgrades that race make the same ones.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"rouse/boltstore"
	"rouse/executor"
	"rouse/internal/worker"
	"rouse/model"
)

const format = "1"

func backupOf(store string) string { return store + ".format" + format }

// noticeOf names a file that is there from an upgrade until the person is told.
func noticeOf(store string) string { return store + ".upgraded" }

// Upgrade brings the store at path to the present format, with a backup beside
// it. The error is [boltstore.ErrHeld] if another process was in the way.
func Upgrade(ctx context.Context, repo *executor.Repo, path string) error {
	upgraded, err := boltstore.Upgrade(path, format, backupOf(path), func(stored []boltstore.FormerGraph) ([]model.Rows, error) {
		return convertAll(ctx, repo.WithoutDrivers(), stored)
	})
	switch {
	case upgraded:
		return os.WriteFile(noticeOf(path), nil, 0o600)
	case err == nil, errors.Is(err, boltstore.ErrHeld):
		return err
	}
	return fmt.Errorf("cannot upgrade the store, which stays as it was: %w", err)
}

// TakeNotice returns the backup of the store at path. untold is true once after an upgrade.
func TakeNotice(path string) (backup string, untold bool) {
	return backupOf(path), os.Remove(noticeOf(path)) == nil
}

func convertAll(ctx context.Context, repo *executor.Repo, stored []boltstore.FormerGraph) (converted []model.Rows, err error) {
	graphs := map[string]*graph{}
	for _, former := range stored {
		g, err := readGraph(former)
		if err != nil {
			return nil, err
		}
		graphs[g.header.ID] = g
	}
	for _, g := range graphs {
		g.before = graphs[g.header.Predecessor]
	}
	for _, id := range slices.Sorted(maps.Keys(graphs)) {
		g := graphs[id]
		var rows []model.Rows
		if err = g.restack(ctx, repo); err == nil {
			rows, err = g.convert()
		}
		if err == nil {
			err = g.endChores(ctx, worker.NewMachine(repo))
		}
		if err != nil {
			return nil, fmt.Errorf("graph %s: %w", id, err)
		}
		converted = append(converted, rows...)
	}
	return converted, nil
}

// endChores ends the checks and setups that a killed host has left running. They
// have other names now, so no host would find them, and they are safe to repeat.
func (g *graph) endChores(ctx context.Context, machine *worker.Machine) (err error) {
	names := []string{"check", "land"}
	for _, r := range g.runs {
		if r.EndedAt == 0 {
			names = append(names, r.RunID+"-setup", r.RunID+"-check")
		}
	}
	for _, name := range names {
		err = errors.Join(err, machine.Discard(ctx, worker.Run{Dir: g.header.Dir, ID: name}))
	}
	return err
}
