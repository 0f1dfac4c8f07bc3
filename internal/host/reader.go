package host

import (
	"cmp"
	"context"
	"os"
	"unicode/utf8"

	"rouse/boltstore"
	"rouse/executor"
	"rouse/harness/tail"
	"rouse/internal/api"
	"rouse/internal/site"
	"rouse/internal/worker"
	"rouse/model"
)

// ErrHeld is what [Read] returns when a host has the store.
var ErrHeld = boltstore.ErrHeld

const eventsPerPage = 1024

// Reader is the [api.Reader], inside a host or straight from the store.
type Reader struct {
	store *boltstore.Store
	repo  *executor.Repo
	// changed is nil with no host, when there is nothing to wait for.
	changed *site.Signal
}

// Read opens the store for a look. No host can start until it is closed.
func Read(repo *executor.Repo) (*Reader, error) {
	store, err := boltstore.OpenReadOnly(storePath(repo))
	if err != nil {
		return nil, err
	}
	return &Reader{store: store, repo: repo}, nil
}

// Close lets go of the store.
func (r *Reader) Close() error { return r.store.Close() }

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
func (r *Reader) Graphs(context.Context) ([]model.Overview, error) { return r.store.Overviews(), nil }

// Status implements [api.Reader].
func (r *Reader) Status(_ context.Context, ref model.WorkRef) (model.Snapshot, error) {
	snapshot, err := site.Read(r.store, ref.GraphID, func(g *model.Graph) (model.Snapshot, error) {
		if ref.WorkID != "" {
			return g.SnapshotOf(ref.WorkID)
		}
		return g.Snapshot(), nil
	})
	snapshot.HostPID = r.hostPID()
	return snapshot, err
}

// trace finds an item's changes and output, or with no WorkID the graph's changes.
func (r *Reader) trace(ref model.WorkRef) (trace model.Trace, header model.Header, err error) {
	trace, err = site.Read(r.store, ref.GraphID, func(g *model.Graph) (model.Trace, error) {
		if header = g.Header(); ref.WorkID == "" {
			return model.Trace{Base: header.Base, Commit: header.Result.Commit}, nil
		}
		return g.Trace(ref.WorkID)
	})
	return trace, header, err
}

// Detail implements [api.Reader].
func (r *Reader) Detail(ctx context.Context, ref model.WorkRef) (model.Detail, error) {
	var trace model.Trace
	detail, err := site.Read(r.store, ref.GraphID, func(g *model.Graph) (model.Detail, error) {
		trace, _ = g.Trace(ref.WorkID) // Detail reports an unknown item
		return g.Detail(ref.WorkID)
	})
	if err == nil && trace.Commit != "" {
		detail.Files, err = r.repo.Files(ctx, trace.Base, trace.Commit)
	}
	return detail, err
}

// Diff implements [api.Reader].
func (r *Reader) Diff(ctx context.Context, ref model.WorkRef) (string, error) {
	trace, header, err := r.trace(ref)
	switch {
	case err != nil || trace.Base == "":
		return "", err
	case ref.WorkID == "":
		return r.diffToLand(ctx, header)
	case trace.Commit == "":
		return r.repo.DiffTree(ctx, executor.Tree{Path: trace.Tree}, trace.Base)
	}
	return r.repo.Diff(ctx, trace.Base, trace.Commit)
}

// diffToLand takes in what lands with a result: the person's own commits on its
// branch, and the graphs before it.
func (r *Reader) diffToLand(ctx context.Context, header model.Header) (string, error) {
	base := header.Base
	for g, err := r.store.Overview(header.Predecessor); err == nil && g.Landed == header.Landed; g, err = r.store.Overview(g.Predecessor) {
		base = g.Base
	}
	tip, err := r.repo.Tip(ctx, header.Result.Branch)
	if err != nil {
		return "", err
	}
	return r.repo.Diff(ctx, base, cmp.Or(tip, header.Result.Commit))
}

// Output implements [api.Reader].
func (r *Reader) Output(ctx context.Context, request model.OutputRequest) (model.Output, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var grew <-chan struct{}
	var watched worker.Run
	for {
		next := r.next(request.Wait)
		output, run, err := r.readOutput(request)
		if err != nil || next == nil || output.Done || output.Text != "" || output.RunID != request.RunID {
			return output, err
		}
		if run.ID != "" && run != watched {
			watched, grew = run, tail.Changes(ctx, run.OutputPath())
			continue
		}
		select {
		case <-next:
		case <-grew:
		case <-ctx.Done():
			return output, ctx.Err()
		}
	}
}

func (r *Reader) readOutput(request model.OutputRequest) (model.Output, worker.Run, error) {
	trace, header, err := r.trace(request.WorkRef)
	run := worker.Run{Dir: header.Dir, ID: trace.RunID}
	if err != nil || run.ID == "" {
		return model.Output{Done: trace.Ended}, run, err
	}
	if header.TornDown {
		return model.Output{}, run, model.Errorf(model.Refused, "the output of graph %s was removed by `rouse gc`", header.ID)
	}
	if request.RunID != "" && request.RunID != run.ID {
		request.Offset = min(request.Offset, 0)
	}
	chunk, from, err := run.ReadOutput(request.Offset)
	chunk = wholeRunes(chunk, trace.Live)
	return model.Output{RunID: run.ID, Text: string(chunk), Offset: from + int64(len(chunk)), Done: trace.Ended && len(chunk) == 0}, run, err
}

// wholeRunes leaves a character that was cut in two for the next chunk.
func wholeRunes(chunk []byte, growing bool) []byte {
	for i := len(chunk) - 1; i >= max(0, len(chunk)-utf8.UTFMax); i-- {
		if utf8.RuneStart(chunk[i]) && !utf8.FullRune(chunk[i:]) && (growing || i > 0) {
			return chunk[:i]
		}
	}
	return chunk
}

// Events implements [api.Reader].
func (r *Reader) Events(ctx context.Context, request api.EventsRequest) (api.Events, error) {
	for {
		next := r.next(request.Wait)
		events, graph, err := r.store.Events(request.GraphID, request.After, eventsPerPage)
		atRest := graph.Stuck || graph.Status.Closed() && !graph.Live
		if err != nil || next == nil || len(events) > 0 || atRest {
			return api.Events{Events: events, Graph: graph}, err
		}
		if err := site.Await(ctx, next); err != nil {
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
		frame := model.Frame{HostPID: h.hostPID(), Cursor: model.Cursor{Epoch: h.store.Epoch(), Change: h.changed.Count(), GraphID: request.GraphID}}
		if frame.Graphs = h.store.Overviews(); request.GraphID == "" && len(frame.Graphs) > 0 {
			frame.Cursor.GraphID = frame.Graphs[0].GraphID
		}
		if frame.Cursor.Epoch != since.Epoch || frame.Cursor.GraphID != since.GraphID {
			return frame, h.fill(&frame, -1)
		}
		if frame.Cursor.Change != since.Change {
			return frame, h.fill(&frame, since.Row)
		}
		if err := site.Await(ctx, next); err != nil {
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
		snapshot.HostPID = frame.HostPID
		frame.Graph, frame.Whole, frame.Cursor.Row = &snapshot, whole, g.Mark()
		return nil
	})
}
