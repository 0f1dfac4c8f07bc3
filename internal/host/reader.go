package host

import (
	"cmp"
	"context"
	"os"

	"rouse/boltstore"
	"rouse/executor"
	"rouse/internal/api"
	"rouse/internal/remote"
	"rouse/internal/sys"
	"rouse/internal/worker"
	"rouse/model"
	"rouse/model/words"
)

// ErrHeld is what [Read] returns when a host has the store.
var ErrHeld = boltstore.ErrHeld

const eventsPerPage = 1024

// Reader is the [api.Reader], inside a host or straight from the store.
type Reader struct {
	store  *boltstore.Store
	repo   *executor.Repo
	worker worker.Worker
	remote *remote.Workers
	// changed is nil with no host, when there is nothing to wait for.
	changed *sys.Signal
}

// Read opens the store for a look. No host can start until it is closed.
func Read(repo *executor.Repo) (*Reader, error) {
	store, err := upgrading(repo, boltstore.OpenReadOnly)
	if err != nil {
		return nil, err
	}
	return &Reader{store: store, repo: repo, worker: worker.NewMachine(repo), remote: remote.New(repo, nil)}, nil
}

// Close lets go of the store.
func (r *Reader) Close() error {
	r.remote.Close()
	return r.store.Close()
}

func (r *Reader) hostPID() int {
	if r.changed == nil {
		return 0
	}
	return os.Getpid()
}

// next is closed at the next change, or nil if the caller is not to wait.
func (r *Reader) next(wait bool) <-chan struct{} {
	if !wait || r.changed == nil {
		return nil
	}
	return r.changed.Next()
}

// Graphs implements [api.Reader].
func (r *Reader) Graphs(context.Context) ([]model.Overview, error) {
	return words.Overviews(r.store.Overviews()), nil
}

// Status implements [api.Reader].
func (r *Reader) Status(_ context.Context, ref model.WorkRef) (model.Snapshot, error) {
	snapshot, err := boltstore.Read(r.store, ref.GraphID, func(g *model.Graph) (model.Snapshot, error) {
		if ref.WorkID != "" {
			return g.SnapshotOf(ref.WorkID)
		}
		return g.Snapshot(), nil
	})
	snapshot.HostPID, snapshot.Workers = r.hostPID(), r.remote.Seen()
	words.Snapshot(&snapshot)
	return snapshot, err
}

// traceOf finds an item's changes and output.
func traceOf(store *boltstore.Store, ref model.WorkRef) (trace model.Trace, header model.Header, err error) {
	trace, err = boltstore.Read(store, ref.GraphID, func(g *model.Graph) (model.Trace, error) {
		header = g.Header()
		return g.Trace(ref.WorkID)
	})
	return trace, header, err
}

// Detail implements [api.Reader].
func (r *Reader) Detail(ctx context.Context, ref model.WorkRef) (model.Detail, error) {
	var trace model.Trace
	detail, err := boltstore.Read(r.store, ref.GraphID, func(g *model.Graph) (model.Detail, error) {
		trace, _ = g.Trace(ref.WorkID) // Detail reports an unknown item
		return g.Detail(ref.WorkID)
	})
	if err == nil {
		detail.Files, err = r.repo.FilesOf(ctx, trace.Patches...)
	}
	return words.Detail(ref.GraphID, detail), err
}

// Diff implements [api.Reader].
func (r *Reader) Diff(ctx context.Context, ref model.WorkRef) (text string, err error) {
	if ref.WorkID == "" {
		return r.diffResult(ctx, ref.GraphID)
	}
	trace, header, err := traceOf(r.store, ref)
	if trace.Tree != "" {
		w, err := r.remote.Reach(ctx, trace.TreeOn, r.worker)
		if err != nil {
			return "", err
		}
		return w.Diff(ctx, worker.Tree{Graph: header.Dir, Name: trace.Tree}, trace.Base)
	}
	for _, patch := range trace.Patches {
		part, diffErr := r.repo.Diff(ctx, patch.Base, patch.Commit)
		text, err = text+part, cmp.Or(err, diffErr)
	}
	return text, err
}

// diffResult takes in the person's own commits on the result branch, which land with it.
func (r *Reader) diffResult(ctx context.Context, graphID string) (string, error) {
	header, err := r.store.Header(graphID)
	if err != nil {
		return "", err
	}
	tip, err := r.repo.Tip(ctx, header.Result.Branch)
	if err != nil {
		return "", err
	}
	if tip == header.Branch {
		tip = "" // it may have yet to follow the stack
	}
	return r.repo.Diff(ctx, header.Base, cmp.Or(tip, header.Result.Commit))
}

// Outline implements [api.Reader].
func (r *Reader) Outline(_ context.Context, graphID string) (model.Outline, error) {
	return boltstore.Read(r.store, graphID, func(g *model.Graph) (model.Outline, error) { return g.Outline(), nil })
}

// Behind implements [api.Reader]. What the graph itself has landed does not count.
func (r *Reader) Behind(ctx context.Context, graphID string) (int, error) {
	graph, err := r.store.Overview(graphID)
	if err != nil || !graph.MayFallBehind() {
		return 0, err
	}
	header, err := r.store.Header(graphID)
	if err != nil {
		return 0, err
	}
	known := []string{header.Base}
	for _, landing := range header.Landings {
		if landing.Branch == header.BaseBranch {
			known = append(known, landing.To)
		}
	}
	return r.repo.CountSince(ctx, header.BaseBranch, known)
}

// Events implements [api.Reader].
func (r *Reader) Events(ctx context.Context, request api.EventsRequest) (api.Events, error) {
	for {
		next := r.next(request.Wait)
		events, graph, err := r.store.Events(request.GraphID, request.After, eventsPerPage)
		atRest := graph.Stuck || graph.Status.Closed() && !graph.Live
		if err != nil || next == nil || len(events) > 0 || atRest {
			for i, event := range events {
				events[i] = words.Event(event)
			}
			return api.Events{Events: events, Graph: words.Overview(graph)}, err
		}
		if err := sys.Await(ctx, next); err != nil {
			return api.Events{}, err
		}
	}
}

// CheckStore implements [api.Reader].
func (r *Reader) CheckStore(context.Context) (string, error) { return r.store.Check() }

// BackUpStore implements [api.Reader].
func (r *Reader) BackUpStore(_ context.Context, path string) error { return r.store.BackUp(path) }

// Watch implements [api.Host].
func (h *Host) Watch(ctx context.Context, request model.WatchRequest) (model.Frame, error) {
	since := request.Since
	for {
		next := h.changed.Next()
		frame := model.Frame{HostPID: os.Getpid(), Cursor: model.Cursor{Epoch: h.store.Epoch(), Change: h.changed.Count(), GraphID: request.GraphID}}
		if frame.Graphs = words.Overviews(h.store.Overviews()); request.GraphID == "" && len(frame.Graphs) > 0 {
			frame.Cursor.GraphID = frame.Graphs[0].GraphID
		}
		if frame.Cursor.Epoch != since.Epoch || frame.Cursor.GraphID != since.GraphID {
			return frame, h.fill(&frame, -1)
		}
		if frame.Cursor.Change != since.Change {
			return frame, h.fill(&frame, since.Row)
		}
		if err := sys.Await(ctx, next); err != nil {
			return model.Frame{}, err
		}
	}
}

func (h *Host) fill(frame *model.Frame, mark int) error {
	if frame.Whole = true; frame.Cursor.GraphID == "" {
		return nil
	}
	return h.store.View(frame.Cursor.GraphID, func(g *model.Graph) error {
		snapshot, whole := g.Since(mark)
		snapshot.HostPID, snapshot.Workers = frame.HostPID, h.remote.Seen()
		words.Snapshot(&snapshot)
		frame.Graph, frame.Whole, frame.Cursor.Row = &snapshot, whole, g.Mark()
		return nil
	})
}
