package tui

import (
	"cmp"
	"context"
	"errors"
	"os"
	"reflect"
	"slices"
	"sync"

	"rouse/model"
	"rouse/model/words"
)

// memoryHost is a Backend over snapshots in memory. It records what it is asked.
type memoryHost struct {
	mu sync.Mutex
	// changed is closed and replaced at each change.
	changed chan struct{}
	change  int
	graphs  []*model.Snapshot
	// sent is what the watcher has of its graph, to find the rows that changed.
	sent    model.Snapshot
	lost    error
	outputs map[string]string
	events  []model.Event
	pid     int

	commands []model.Command
	diffs    []model.WorkRef
	calls    int
	behind   int
	// do answers commands, if it is set.
	do func(context.Context, model.Command) (model.Receipt, error)
}

func newMemoryHost(graphs ...*model.Snapshot) *memoryHost {
	return &memoryHost{changed: make(chan struct{}), change: 1, graphs: graphs, outputs: map[string]string{}, pid: os.Getpid()}
}

func (h *memoryHost) edit(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
	h.change++
	close(h.changed)
	h.changed = make(chan struct{})
}

func (h *memoryHost) editWork(id string, change func(*model.WorkView)) {
	h.edit(func() { change(h.find(model.WorkRef{WorkID: id})) })
}

func (h *memoryHost) graph(id string) *model.Snapshot {
	for _, g := range h.graphs {
		if id == "" || g.GraphID == id {
			return g
		}
	}
	return nil
}

func (h *memoryHost) find(ref model.WorkRef) *model.WorkView {
	work := h.graph(ref.GraphID).Work
	return &work[slices.IndexFunc(work, func(w model.WorkView) bool { return w.WorkID == ref.WorkID })]
}

// await counts a call, and returns with the lock held.
func (h *memoryHost) await(ctx context.Context, ready func() bool) error {
	h.mu.Lock()
	h.calls++
	for !ready() && ctx.Err() == nil {
		changed := h.changed
		h.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		h.mu.Lock()
	}
	return ctx.Err()
}

func (h *memoryHost) Watch(ctx context.Context, r model.WatchRequest) (model.Frame, error) {
	err := h.await(ctx, func() bool { return r.Since.Change != h.change || h.lost != nil })
	defer h.mu.Unlock()
	if err != nil {
		return model.Frame{}, err
	}
	if h.lost != nil {
		return model.Frame{}, h.lost
	}
	frame := model.Frame{Cursor: model.Cursor{Change: h.change}, HostPID: h.pid}
	for _, g := range h.graphs {
		g.Tally = tally(g.Work)
		g.Queued = len(slices.DeleteFunc(slices.Clone(g.Work), func(w model.WorkView) bool { return !w.Queued || w.Status != model.Running }))
		words.Snapshot(g)
		frame.Graphs = append(frame.Graphs, g.Overview)
	}
	g := h.graph(r.GraphID)
	if g == nil && r.GraphID != "" {
		return frame, model.Errorf(model.UnknownGraph, "there is no graph %s", r.GraphID)
	}
	if g != nil {
		rows := *g
		rows.Work, rows.Claims, rows.Wakes = slices.Clone(g.Work), slices.Clone(g.Claims), slices.Clone(g.Wakes)
		rows.Checks = slices.Clone(g.Checks)
		frame.Graph, frame.Cursor.GraphID, frame.Whole = &rows, g.GraphID, r.Since.GraphID != g.GraphID
		if !frame.Whole {
			rows.Work = slices.DeleteFunc(rows.Work, func(w model.WorkView) bool {
				return w.Index < len(h.sent.Work) && reflect.DeepEqual(w, h.sent.Work[w.Index])
			})
		}
		h.sent.Work = slices.Clone(g.Work)
	}
	return frame, nil
}

func (h *memoryHost) Reconnect(ctx context.Context) error {
	defer h.mu.Unlock()
	return h.await(ctx, func() bool { return h.lost == nil })
}

func (h *memoryHost) Detail(_ context.Context, ref model.WorkRef) (model.Detail, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.calls++
	w := h.find(ref)
	d := model.Detail{WorkView: *w, Instruction: w.Title + "\nKeep the old name out of comments too, and run the package's tests."}
	if w.Status == model.Failed {
		d.CheckOutput = sampleCheck
	}
	if w.Verdict != "" {
		d.Reviews = []model.ReviewView{{Agent: w.Reviewer, Verdict: w.Verdict, Answer: sampleReview}}
	}
	if w.Choosable {
		d.Redoes = []string{"docs"}
	}
	if w.Commit != "" {
		d.Files = []string{"client/client.go", "client/retry.go"}
	}
	return d, nil
}

// happen adds an event to the newest graph.
func (h *memoryHost) happen(kind model.EventKind, workID, text string) {
	h.edit(func() {
		h.graphs[0].LastEvent++
		h.events = append(h.events, model.Event{Seq: h.graphs[0].LastEvent, At: ago(0), Kind: kind, WorkID: workID, Text: text})
	})
}

func (h *memoryHost) Events(_ context.Context, _ string, after int) ([]model.Event, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.calls++
	return slices.Clone(h.events[after:]), nil
}

func (h *memoryHost) Diff(_ context.Context, ref model.WorkRef) (string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.calls++
	h.diffs = append(h.diffs, ref)
	return samplePatch, nil
}

func (h *memoryHost) Behind(context.Context, string) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.calls++
	return h.behind, nil
}

func (h *memoryHost) Attach(context.Context, model.WorkRef) error { return errors.ErrUnsupported }

func (h *memoryHost) Output(ctx context.Context, r model.OutputRequest) (model.Output, error) {
	from := max(r.Offset, 0)
	id := cmp.Or(r.CheckID, r.WorkID)
	ended := func() bool {
		if r.CheckID != "" {
			return slices.ContainsFunc(h.graph(r.GraphID).Checks, func(c model.CheckView) bool { return c.CheckID == id && c.Outcome != "" })
		}
		return h.find(r.WorkRef).Status != model.Running
	}
	err := h.await(ctx, func() bool { return int(from) < len(h.outputs[id]) || ended() })
	defer h.mu.Unlock()
	all := h.outputs[id]
	return model.Output{RunID: "run-" + id, Text: all[from:], Offset: int64(len(all)), Done: ended()}, err
}

func (h *memoryHost) Do(ctx context.Context, command model.Command) (model.Receipt, error) {
	h.edit(func() {
		h.commands = append(h.commands, command)
		if command.Verb == model.DoStop && len(command.WorkIDs) > 0 {
			h.find(model.WorkRef{WorkID: command.WorkIDs[0]}).Status = model.Stopped
		}
	})
	if h.do != nil {
		return h.do(ctx, command)
	}
	return model.Receipt{GraphID: command.GraphID, Message: "Did " + string(command.Verb) + "."}, nil
}

func tally(work []model.WorkView) model.Tally {
	n := map[model.WorkStatus]int{}
	for _, w := range work {
		n[w.Status]++
	}
	return model.Tally{
		Total: len(work), Waiting: n[model.Waiting], Running: n[model.Running], Succeeded: n[model.Succeeded],
		Failed: n[model.Failed], Interrupted: n[model.Interrupted], Blocked: n[model.Blocked], Stopped: n[model.Stopped],
	}
}
