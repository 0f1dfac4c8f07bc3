package host

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"rouse/internal/site"
	"rouse/internal/sys/crashpoint"
	"rouse/model"
)

// newHeader begins a graph at a revision of a checkout. planFiles were read from there.
func (h *Host) newHeader(ctx context.Context, id, checkout, revision string, settings model.Settings, planFiles ...string) (model.Header, error) {
	base, err := h.repo.Base(ctx, checkout, revision)
	return model.Header{
		ID: id, Checkout: checkout, Settings: settings, Base: base.Commit, BaseBranch: base.Branch, EditsLeftOut: site.LeavesOutEdits(base, planFiles...),
	}, cmp.Or(h.repo.CheckPresent(), err)
}

// successorOf begins the graph in which a finished one goes on.
func (h *Host) successorOf(ctx context.Context, graphID string) (model.Header, error) {
	before, err := h.site.Header(graphID)
	if err != nil {
		return before, err
	}
	id, err := h.freeName(ctx, h.firstOfLine(graphID))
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

// create stores a graph with its first change.
func (h *Host) create(ctx context.Context, header model.Header, env []string, first func(*model.Graph) error) error {
	if err := model.CheckID("the graph's id", header.ID); err != nil {
		return err
	}
	if err := h.repo.GraphRefsFree(ctx, header.ID); err != nil {
		return err
	}
	var err error
	if header.Dir, err = site.NewGraphDir(header.Checkout, header.ID); err != nil {
		return err
	}
	h.site.SetGraphEnv(header.ID, env)
	if err := h.store.Create(header, first); err != nil {
		return err
	}
	crashpoint.At("scheduled")
	_ = h.driver(header.ID).Merger.Open(ctx) // the first merge makes the branch too, and reports what stops it
	return nil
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

func (h *Host) firstOfLine(graphID string) string {
	for g, _ := h.store.Overview(graphID); g.Predecessor != ""; g, _ = h.store.Overview(graphID) {
		graphID = g.Predecessor
	}
	return graphID
}

// lockLine is held while a graph is made, given a successor or rebuilt under
// one. It is shared by a graph and its successors; "" is a graph yet to be named.
func (h *Host) lockLine(graphID string) (unlock func()) {
	first := h.firstOfLine(graphID)
	h.mu.Lock()
	if h.lines[first] == nil {
		h.lines[first] = new(sync.Mutex)
	}
	line := h.lines[first]
	h.mu.Unlock()
	line.Lock()
	return line.Unlock
}
