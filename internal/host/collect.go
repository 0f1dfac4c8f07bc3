package host

import (
	"context"
	"errors"
	"slices"

	"rouse/internal/api"
	"rouse/internal/worker"
	"rouse/model"
)

// Collect implements [api.Host].
func (h *Host) Collect(ctx context.Context, request api.CollectRequest) (api.Collected, error) {
	collected := api.Collected{GraphIDs: []string{}}
	for _, id := range request.GraphIDs {
		graph, err := h.store.Overview(id)
		if err != nil {
			return collected, err
		}
		if !graph.Status.Closed() {
			return collected, model.Errorf(model.Refused, "graph %s is still open; finish or stop it first", id)
		}
	}
	for _, graph := range h.store.Overviews() {
		if len(request.GraphIDs) > 0 && !slices.Contains(request.GraphIDs, graph.GraphID) {
			continue
		}
		switch {
		case !graph.Status.Closed():
			collected.Kept = append(collected.Kept, graph.GraphID+": it is still open")
		case graph.Live:
			collected.Kept = append(collected.Kept, graph.GraphID+": its last runs are still ending")
		default:
			if err := h.tearDown(ctx, graph.GraphID, request.DryRun, &collected); err != nil {
				return collected, err
			}
		}
	}
	// The trees of checks serve every graph, and go with the last.
	for _, graph := range h.store.Overviews() {
		if !graph.TornDown && !slices.Contains(collected.GraphIDs, graph.GraphID) {
			return collected, nil
		}
	}
	released, err := h.worker.Release(ctx, worker.ReleaseRequest{DryRun: request.DryRun})
	collected.Trees, collected.Kept = collected.Trees+released.Trees, append(collected.Kept, released.Kept...)
	return collected, err
}

func (h *Host) tearDown(ctx context.Context, graphID string, dryRun bool, collected *api.Collected) error {
	// No command may reopen the graph while its trees go.
	defer h.lockName(graphID)()
	return h.driver(graphID).merger.WithBranch(ctx, func(header model.Header) error {
		if graph, _ := h.store.Overview(graphID); !graph.Status.Closed() {
			return nil
		}
		released, err := h.worker.Release(ctx, worker.ReleaseRequest{Graph: header.Dir, RescueRefs: model.RescueRefs(graphID), DryRun: dryRun})
		collected.Trees += released.Trees
		for _, why := range released.Kept {
			collected.Kept = append(collected.Kept, graphID+": "+why)
		}
		if err != nil || len(released.Kept) > 0 || header.TornDown {
			return err
		}
		if collected.GraphIDs = append(collected.GraphIDs, graphID); dryRun {
			return nil
		}
		if err := h.forgetSessions(graphID); err != nil {
			return err
		}
		return h.store.Change(graphID, (*model.Graph).TearDown)
	})
}

// forgetSessions removes the sessions of a graph's managed supervisors.
func (h *Host) forgetSessions(graphID string) (err error) {
	for _, session := range h.store.Sessions() {
		if session.Agent != "" && session.GraphID == graphID {
			err = errors.Join(err, h.store.RemoveSession(session.ID))
		}
	}
	return err
}
