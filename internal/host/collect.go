package host

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"rouse/executor"
	"rouse/internal/api"
	"rouse/internal/merge"
	"rouse/internal/worker"
	"rouse/model"
)

// Collect implements [api.Host].
func (h *Host) Collect(ctx context.Context, request api.CollectRequest) (api.Collected, error) {
	c := collection{host: h, request: request, Collected: api.Collected{GraphIDs: []string{}}}
	for _, id := range request.GraphIDs {
		graph, err := h.store.Overview(id)
		if err != nil {
			return c.Collected, err
		}
		if !graph.Status.Closed() {
			return c.Collected, model.Errorf(model.Refused, "graph %s is still open; finish or stop it first", id)
		}
	}
	for _, graph := range h.store.Overviews() {
		if len(request.GraphIDs) > 0 && !slices.Contains(request.GraphIDs, graph.GraphID) || c.inUse(graph) {
			continue
		}
		if err := c.collect(ctx, graph.GraphID); err != nil {
			return c.Collected, err
		}
	}
	// The trees of checks serve every graph, and go with the last.
	for _, graph := range h.store.Overviews() {
		if !graph.TornDown && !slices.Contains(c.GraphIDs, graph.GraphID) {
			return c.Collected, nil
		}
	}
	released, err := h.release(ctx, "", worker.ReleaseRequest{DryRun: request.DryRun})
	c.Trees, c.Kept = c.Trees+released.Trees, append(c.Kept, released.Kept...)
	return c.Collected, err
}

// A collection is one gc in progress.
type collection struct {
	host    *Host
	request api.CollectRequest
	api.Collected
}

func (c *collection) keep(graphID, why string) { c.Kept = append(c.Kept, graphID+": "+why) }

func (c *collection) inUse(graph model.Overview) bool {
	switch {
	case !graph.Status.Closed():
		c.keep(graph.GraphID, "it is still open")
	case graph.Live:
		c.keep(graph.GraphID, "its last runs are still ending")
	default:
		return false
	}
	return true
}

func (c *collection) collect(ctx context.Context, graphID string) error {
	// No command may reopen the graph while it goes.
	defer c.host.lockName(graphID)()
	merger := c.host.driver(graphID).merger
	err := merger.WithBranch(ctx, func(header model.Header) error {
		if graph, _ := c.host.store.Overview(graphID); c.inUse(graph) {
			return nil
		}
		if gone, err := c.tearDown(ctx, header); err != nil || !gone || !c.request.Purge {
			return err
		}
		return c.purge(ctx, merger, header)
	})
	if model.CodeOf(err) == model.UnknownGraph {
		return nil // another gc has purged it
	}
	return err
}

func (c *collection) tearDown(ctx context.Context, header model.Header) (gone bool, err error) {
	released, err := c.host.release(ctx, header.ID, worker.ReleaseRequest{Graph: header.Dir, RescueRefs: model.RescueRefs(header.ID), DryRun: c.request.DryRun})
	c.Trees += released.Trees
	for _, why := range released.Kept {
		c.keep(header.ID, why)
	}
	if err != nil || len(released.Kept) > 0 {
		return false, err
	}
	if header.TornDown {
		return true, nil
	}
	if c.GraphIDs = append(c.GraphIDs, header.ID); c.request.DryRun {
		return true, nil
	}
	if err := c.host.forgetSessions(header.ID); err != nil {
		return false, err
	}
	return true, c.host.store.Change(header.ID, (*model.Graph).TearDown)
}

func (c *collection) purge(ctx context.Context, merger *merge.Merger, header model.Header) error {
	remains, err := merger.Remains(ctx, header)
	_, checkedOut := errors.AsType[*executor.CheckedOutError](err)
	named, byName := len(c.request.GraphIDs) > 0, model.Typed("gc --purge", header.ID)
	switch {
	case checkedOut:
		c.keep(header.ID, err.Error())
		return nil
	case err != nil:
		return err
	case !named && !remains.Landed:
		c.keep(header.ID, "it has not landed; if you do not want its work, "+byName+" deletes it")
		return nil
	case !named && len(remains.Edits) > 0:
		c.keep(header.ID, fmt.Sprintf("edits made by hand, in %s, have not landed; %s keeps only those", remains.Edits[0].Name, byName))
		return nil
	}
	purged := api.Purged{GraphID: header.ID, Refs: len(remains.Refs)}
	if !remains.Landed && header.Result.Commit != header.Base {
		purged.Unlanded = header.Result.Commit
	}
	for _, edit := range remains.Edits {
		c.keep(header.ID, fmt.Sprintf("the edits made by hand in %s, as %s", edit.Name, executor.KeptRef(edit.Commit)))
	}
	if c.Purged = append(c.Purged, purged); c.request.DryRun {
		return nil
	}
	return merger.Purge(ctx, remains)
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
