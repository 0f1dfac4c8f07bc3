package host

import (
	"context"
	"errors"
	"slices"

	"rouse/boltstore"
	"rouse/internal/worker"
	"rouse/model"
)

// vetRemote refuses work for other machines if there is no hub, or the code could not travel.
func (h *Host) vetRemote(ctx context.Context, base string, settings model.Settings, work []model.Work) error {
	if !settings.UsesWorkers(work) {
		return nil
	}
	return h.remote.Vet(ctx, base)
}

// release removes a graph's trees from each worker that it used, and then from this
// machine. With no graph, it removes the trees of checks.
func (h *Host) release(ctx context.Context, graphID string, request worker.ReleaseRequest) (all worker.Released, err error) {
	var used []model.WorkerRef
	if graphID != "" {
		used, err = boltstore.Read(h.store, graphID, func(g *model.Graph) ([]model.WorkerRef, error) {
			if g.Header().TornDown {
				return nil, nil
			}
			return g.WorkersUsed(), nil
		})
	} else if seen := h.remote.Seen(); seen != nil {
		for _, w := range seen.All {
			if w.Status != model.WorkerUnreachable {
				used = append(used, w.WorkerRef)
			}
		}
	}
	for _, ref := range used {
		released, err := h.releaseAt(ctx, ref, request)
		if err != nil {
			return all, err
		}
		all.Trees, all.Kept = all.Trees+released.Trees, append(all.Kept, released.Kept...)
		// The trees of checks have included files too, and a later gc may have no cause to reach this worker.
		if graphID != "" && !request.DryRun && len(released.Kept) == 0 && !h.hasOpenGraphAt(ref) {
			if released, err = h.releaseAt(ctx, ref, worker.ReleaseRequest{}); err != nil {
				return all, err
			}
			all.Trees += released.Trees
		}
	}
	if err != nil || len(all.Kept) > 0 {
		return all, err
	}
	released, err := h.worker.Release(ctx, request)
	released.Trees += all.Trees
	return released, err
}

func (h *Host) hasOpenGraphAt(ref model.WorkerRef) bool {
	return slices.ContainsFunc(h.store.Overviews(), func(graph model.Overview) bool {
		if graph.Status.Closed() {
			return false
		}
		used, _ := boltstore.Read(h.store, graph.GraphID, func(g *model.Graph) ([]model.WorkerRef, error) { return g.WorkersUsed(), nil }) // a check makes its tree again
		return slices.Contains(used, ref)
	})
}

// releaseAt passes over a worker that the person can no longer reach at all.
func (h *Host) releaseAt(ctx context.Context, ref model.WorkerRef, request worker.ReleaseRequest) (worker.Released, error) {
	w, err := h.remote.Reach(ctx, ref, nil)
	if model.CodeOf(err) == model.Configuration {
		return worker.Released{}, nil
	} else if err != nil {
		return worker.Released{}, err
	}
	released, err := w.Release(ctx, request)
	if !errors.Is(err, worker.ErrUnreachable) {
		return released, err
	}
	if seen := h.remote.Seen(); seen.ConnectedAt == 0 {
		released.Kept = []string{"it has trees on " + ref.Name + ", and the hub cannot be reached"}
	} else if _, known := seen.Find(ref.Name); known {
		released.Kept = []string{"it has trees on " + ref.Name + ", which is unreachable; if that is for good, " + model.Typed("hub revoke", ref.Name) + " forgets it"}
	}
	return released, nil
}
