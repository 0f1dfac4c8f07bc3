package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"rouse/executor"
	"rouse/internal/api"
	"rouse/internal/site"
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
		line, err := h.lineage(graph.GraphID)
		switch last := line[len(line)-1]; {
		case err != nil:
			return collected, err
		case !last.Status.Closed():
			// A successor's operators may go on with this graph's conversations.
			collected.Kept = append(collected.Kept, fmt.Sprintf("%s: graph %s is still open", graph.GraphID, last.GraphID))
		case graph.Live:
			collected.Kept = append(collected.Kept, graph.GraphID+": its last runs are still ending")
		default:
			if err := h.tearDown(ctx, graph.GraphID, request.DryRun, &collected); err != nil {
				return collected, err
			}
		}
	}
	return collected, nil
}

func (h *Host) tearDown(ctx context.Context, graphID string, dryRun bool, collected *api.Collected) error {
	return h.driver(graphID).Merger.WithBranch(ctx, func(header model.Header) error {
		entries, err := os.ReadDir(header.Dir)
		if errors.Is(err, fs.ErrNotExist) && header.TornDown {
			return nil
		}
		kept := len(collected.Kept)
		trees := h.repo.TreesIn(header.Dir)
		for _, entry := range entries {
			if !slices.Contains(notTrees, entry.Name()) && !slices.Contains(trees, entry.Name()) {
				trees = append(trees, entry.Name())
			}
		}
		for _, name := range trees {
			if dryRun {
				collected.Trees++
			} else if err := h.removeTree(ctx, header, name); err != nil {
				collected.Kept = append(collected.Kept, graphID+": "+err.Error())
			} else {
				collected.Trees++
			}
		}
		if len(collected.Kept) > kept {
			return ctx.Err()
		}
		if collected.GraphIDs = append(collected.GraphIDs, graphID); dryRun {
			return nil
		}
		return errors.Join(executor.RemoveAll(header.Dir), h.forgetSessions(graphID), h.site.Change(graphID, (*model.Graph).TearDown))
	})
}

func (h *Host) removeTree(ctx context.Context, header model.Header, name string) error {
	tree := executor.Tree{Path: filepath.Join(header.Dir, name)}
	if name != site.CheckTree {
		return h.repo.Remove(ctx, tree, model.RescueRef(header.ID, tree.Path, h.site.Clock.Now()))
	}
	if err := h.site.Clear(ctx, header, name); err != nil {
		return err
	}
	return h.repo.Discard(ctx, tree)
}

// notTrees are the folders of a graph that hold no worktree.
var notTrees = []string{"runs", "scratch", "agents"}

// forgetSessions removes the sessions of a graph's managed supervisors.
func (h *Host) forgetSessions(graphID string) (err error) {
	for _, session := range h.store.Sessions() {
		if session.Agent != "" && session.GraphID == graphID {
			err = errors.Join(err, h.store.RemoveSession(session.ID))
		}
	}
	return err
}
