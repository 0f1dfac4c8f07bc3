package worker

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"rouse/executor"
	"rouse/model"
)

// Release implements [Worker].
func (m *Machine) Release(ctx context.Context, req ReleaseRequest) (Released, error) {
	release := m.releaseGraph
	if req.Graph == "" {
		release = m.releaseCheckTrees
	}
	released, err := release(ctx, req)
	if err != nil || req.DryRun {
		return released, err
	}
	all, err := slots()
	if err != nil {
		return released, err
	}
	m.numbering.Lock()
	defer m.numbering.Unlock()
	all.sweep()
	return released, ctx.Err()
}

func (m *Machine) releaseGraph(ctx context.Context, req ReleaseRequest) (released Released, err error) {
	trees := m.treesIn(req.Graph, runsFolder, scratchFolder, agentsFolder)
	if req.DryRun {
		return Released{Trees: len(trees)}, nil
	}
	if err := m.endRunsOf(ctx, req.Graph); err != nil {
		return released, err
	}
	for _, name := range trees {
		ref := fmt.Sprintf("%s/%s-%d", strings.TrimSuffix(req.RescueRefs, "/"), name, time.Now().UnixMilli())
		released.count(m.repo.Remove(ctx, executor.Tree{Path: filepath.Join(req.Graph, name), Attic: attic(req.Graph)}, ref))
	}
	if len(trees) > 0 {
		_, err = emptyAttic(attic(req.Graph)) // what stays there is reported with the trees of checks
	}
	if err != nil || len(released.Kept) > 0 {
		return released, err
	}
	_, err = executor.Clear(req.Graph, attic(req.Graph))
	return released, err
}

// treesIn names the trees that git knows of in a folder, and whatever else is there.
func (m *Machine) treesIn(dir string, except ...string) []string {
	trees := m.repo.TreesIn(dir)
	entries, _ := os.ReadDir(dir) // removing the folder reports what is wrong with it
	for _, entry := range entries {
		if !slices.Contains(except, entry.Name()) && !slices.Contains(trees, entry.Name()) {
			trees = append(trees, entry.Name())
		}
	}
	return trees
}

func (r *Released) count(removal error) {
	if removal != nil {
		r.Kept = append(r.Kept, removal.Error())
	} else {
		r.Trees++
	}
}

// endRunsOf ends whatever still runs in a tree for a graph, such as the setup of a killed host.
func (m *Machine) endRunsOf(ctx context.Context, graph string) error {
	m.unreserveAll(func(h holder) bool { return h.Setup.Dir == graph })
	all, err := slots()
	if err != nil {
		return err
	}
	m.numbering.Lock()
	u, err := all.survey(Run{})
	m.numbering.Unlock()
	for _, run := range u.unattended {
		if run.Dir == graph {
			err = cmp.Or(err, run.end(ctx))
		}
	}
	return err
}

func (m *Machine) releaseCheckTrees(ctx context.Context, req ReleaseRequest) (released Released, err error) {
	turns, err := m.turns()
	if err != nil {
		return released, err
	}
	dir := filepath.Dir(string(turns))
	for _, name := range m.treesIn(dir, turnsFolder) {
		n, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		m.numbering.Lock()
		turn, err := turns.lock(n)
		m.numbering.Unlock()
		if err != nil {
			return released, err
		}
		released.count(m.removeCheckTree(ctx, filepath.Join(dir, name), turn, req.DryRun))
	}
	m.numbering.Lock()
	defer m.numbering.Unlock()
	if !req.DryRun {
		turns.sweep()
		_ = os.Remove(dir) // it stays while it holds anything
		if stuck, err := emptyAttic(attic(dir)); err != nil {
			return released, err
		} else if stuck {
			released.Kept = append(released.Kept, "files that only another user may delete; remove them with: sudo rm -rf "+model.Quote(attic(dir)))
		}
	}
	return released, nil
}

// removeCheckTree takes the tree's turn, which is nil if a check has it.
func (m *Machine) removeCheckTree(ctx context.Context, path string, turn *number, dryRun bool) error {
	defer m.endTurn(turn)
	busy := turn == nil
	if !busy {
		_, busy = turn.holder.alive()
	}
	if busy {
		return fmt.Errorf("%s stays, because a check runs in it", path)
	}
	if dryRun {
		return nil
	}
	// A check that was set up here must not resume in an empty folder.
	if err := turn.file.Truncate(0); err != nil {
		return err
	}
	return m.repo.Discard(ctx, executor.Tree{Path: path, Attic: attic(filepath.Dir(path))})
}
