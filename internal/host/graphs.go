package host

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"rouse/internal/plan"
	"rouse/internal/sys/crashpoint"
	"rouse/internal/worker"
	"rouse/model"
)

// newHeader begins a graph at a revision of a checkout. planFiles were read from there.
func (h *Host) newHeader(ctx context.Context, id, checkout, revision string, settings model.Settings, planFiles ...string) (model.Header, error) {
	base, err := h.repo.Base(ctx, checkout, revision)
	return model.Header{
		ID: id, PlanBase: revision, Checkout: checkout, Settings: settings, Base: base.Commit, BaseBranch: base.Branch, EditsLeftOut: plan.LeavesOut(base.Uncommitted, planFiles...),
	}, cmp.Or(h.repo.CheckPresent(), err)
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

// create stores a graph with its first change.
func (h *Host) create(ctx context.Context, header model.Header, env []string, first func(*model.Graph) error) error {
	if err := model.CheckID("the graph's id", header.ID); err != nil {
		return err
	}
	if err := cmp.Or(h.repo.GraphRefsFree(ctx, header.ID), h.vetRemote(ctx, header.Base, header.Settings, nil)); err != nil {
		return err
	}
	var err error
	if header.Dir, err = worker.NewGraphDir(header.Checkout, header.ID); err != nil {
		return err
	}
	h.envs.SetGraph(header.ID, env)
	if err := h.store.Create(header, priced(first)); err != nil {
		return err
	}
	crashpoint.At("scheduled")
	return nil
}

// lockName is held while a graph is made, reopened or torn down. "" is a graph
// yet to be named.
func (h *Host) lockName(name string) (unlock func()) {
	h.mu.Lock()
	if h.names[name] == nil {
		h.names[name] = new(sync.Mutex)
	}
	lock := h.names[name]
	h.mu.Unlock()
	lock.Lock()
	return lock.Unlock
}
