package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rouse/executor"
	"rouse/executor/crashpoint"
	"rouse/internal/plan"
	"rouse/model"
)

// newHeader begins a graph at a revision of a checkout. planFiles were read from there.
func (h *Host) newHeader(ctx context.Context, id, checkout, revision string, settings model.Settings, planFiles ...string) (model.Header, error) {
	base, err := h.repo.Base(ctx, checkout, revision)
	return model.Header{
		ID: id, Checkout: checkout, Settings: settings, Base: base.Commit, BaseBranch: base.Branch, EditsLeftOut: leavesOutEdits(base, planFiles...),
	}, cmp.Or(h.repo.CheckPresent(), err)
}

// leavesOutEdits passes over the files that count whether or not they are committed.
func leavesOutEdits(base executor.Base, planFiles ...string) bool {
	return slices.ContainsFunc(base.Uncommitted, func(file string) bool {
		return file != plan.SettingsFile && !slices.Contains(planFiles, file)
	})
}

// successorOf begins the graph in which a finished one goes on. The caller holds naming.
func (h *Host) successorOf(ctx context.Context, graphID string) (model.Header, error) {
	before, err := h.site.Header(graphID)
	if err != nil {
		return before, err
	}
	first := before.ID
	for g, _ := h.store.Overview(first); g.Predecessor != ""; g, _ = h.store.Overview(first) {
		first = g.Predecessor
	}
	id, err := h.freeName(ctx, first)
	// The person may have added commits of their own while reviewing.
	tip, tipErr := h.repo.Tip(ctx, before.Result.Branch)
	return model.Header{
		ID: id, Checkout: before.Checkout, Settings: before.Settings,
		Base: cmp.Or(tip, before.Result.Commit), BaseBranch: before.BaseBranch, Predecessor: before.ID,
	}, cmp.Or(h.repo.CheckPresent(), err, tipErr)
}

// freeName returns stem, stem-2 or the first like them that no graph or branch has.
func (h *Host) freeName(ctx context.Context, stem string) (name string, err error) {
	graphs := h.store.Overviews()
	for n, refused := 1, 0; refused < 20; n++ {
		if name = stem; n > 1 {
			name += "-" + strconv.Itoa(n)
		}
		if slices.ContainsFunc(graphs, func(g model.Overview) bool { return strings.EqualFold(g.GraphID, name) }) {
			continue
		}
		if err = h.repo.GraphRefsFree(ctx, name); err == nil {
			break
		}
		refused++
	}
	return name, err
}

// create stores a graph with its first change. The caller holds naming.
func (h *Host) create(ctx context.Context, header model.Header, env []string, first func(*model.Graph) error) error {
	if err := model.CheckID("the graph's id", header.ID); err != nil {
		return err
	}
	if err := h.repo.GraphRefsFree(ctx, header.ID); err != nil {
		return err
	}
	var err error
	if header.Dir, err = newStateDir(header.Checkout, header.ID); err != nil {
		return err
	}
	h.site.SetGraphEnv(header.ID, env)
	if err := h.store.Create(header, first); err != nil {
		return err
	}
	crashpoint.At("scheduled")
	_ = h.driver(header.ID).Keeper.Open(ctx) // the first merge makes the branch too, and reports what stops it
	return nil
}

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

// newStateDir names a folder that no graph has had, even in a repository that
// was deleted and made again.
func newStateDir(checkout, graphID string) (string, error) {
	state, err := stateRoot()
	name := fmt.Sprintf("%.24s-%.24s-%.8s", model.Slug(filepath.Base(checkout)), model.Slug(graphID), strings.ToLower(rand.Text()))
	return filepath.Join(state, name), err
}

// lineage lists a graph and its successors. One that was stopped led nowhere.
func (h *Host) lineage(graphID string) ([]model.Overview, error) {
	graph, err := h.store.Overview(graphID)
	line := []model.Overview{graph}
	for err == nil && graph.Successor != "" {
		if graph, err = h.store.Overview(graph.Successor); graph.Status == model.GraphStopped {
			break
		}
		line = append(line, graph)
	}
	return line, err
}
