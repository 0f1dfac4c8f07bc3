package tui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"rouse/model"
)

// host is the backend, and the context that ends every call to it.
type host struct {
	Backend
	ctx context.Context
}

// request is a call of which only the latest matters. Its answer carries its id.
type request struct {
	id   int
	stop context.CancelFunc
}

func (r *request) cancel() {
	if r.id++; r.stop != nil {
		r.stop()
	}
}

// start replaces the call with one that is made after a delay.
func (r *request) start(ctx context.Context, delay time.Duration, call func(ctx context.Context, id int) tea.Msg) tea.Cmd {
	r.cancel()
	ctx, r.stop = context.WithCancel(ctx)
	id := r.id
	return func() tea.Msg {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(delay):
			return call(ctx, id)
		}
	}
}

// watcher follows one graph, and finds the host again when it is lost.
type watcher struct {
	request
	model.WatchRequest
	hostPID int
	// lastEvent is the sequence number of the newest event that has been read.
	lastEvent int
	// heard is set by the first frame.
	heard bool
	// lost is why the screen is stale, since lostAt, after so many failures.
	lost     error
	lostAt   model.Time
	failures int
}

type watched struct {
	id     int
	frame  model.Frame
	events []model.Event
	err    error
}

// frameGap lets the changes of busy agents gather into one frame.
const frameGap = 30 * time.Millisecond

func (w *watcher) next(h host, delay time.Duration) tea.Cmd {
	ask, after, reconnect := w.WatchRequest, w.lastEvent, w.lost != nil
	return w.start(h.ctx, delay, func(ctx context.Context, id int) tea.Msg {
		if reconnect {
			if err := h.Reconnect(ctx); err != nil {
				return watched{id: id, err: err}
			}
		}
		frame, err := h.Watch(ctx, ask)
		if err != nil || frame.Graph == nil {
			return watched{id: id, frame: frame, err: err}
		}
		events, err := h.eventsOf(ctx, frame, after)
		return watched{id, frame, events, err}
	})
}

// eventsOf reads the events that go with a frame. A whole frame starts afresh.
func (h host) eventsOf(ctx context.Context, frame model.Frame, after int) ([]model.Event, error) {
	if frame.Whole {
		after = max(frame.Graph.LastEvent-eventBacklog, 0)
	}
	if after >= frame.Graph.LastEvent {
		return nil, nil
	}
	return h.Events(ctx, frame.Graph.GraphID, after)
}

// lose tries again at once, and then more and more slowly.
func (w *watcher) lose(h host, err error) tea.Cmd {
	if w.lost == nil {
		w.lostAt = model.At(time.Now())
	}
	delay := time.Duration(min(w.failures, 10)) * time.Second / 2
	w.lost, w.Since = err, model.Cursor{}
	w.failures++
	return w.next(h, delay)
}

func (c *console) onWatched(answer watched) tea.Cmd {
	w := &c.watcher
	switch {
	case answer.id != w.id:
		return nil
	case model.CodeOf(answer.err) == model.UnknownGraph && w.GraphID != "":
		c.notice = notice{tone: bad, text: answer.err.Error()}
		w.WatchRequest = model.WatchRequest{}
		return w.next(c.host, 0)
	case answer.err != nil:
		return w.lose(c.host, answer.err)
	}
	c.takeFrame(answer.frame, answer.events)
	if answer.frame.Whole {
		w.lastEvent = 0
	}
	for _, e := range answer.events {
		w.lastEvent = e.Seq
	}
	w.heard, w.lost, w.failures, w.hostPID = true, nil, 0, answer.frame.HostPID
	// Once a graph is shown, a newer one does not take its place.
	w.WatchRequest = model.WatchRequest{GraphID: c.board.GraphID, Since: answer.frame.Cursor}
	return w.next(c.host, frameGap)
}

func (c *console) takeFrame(frame model.Frame, events []model.Event) {
	c.board.graphs = frame.Graphs
	if rows := frame.Graph; rows != nil {
		if rows.GraphID != c.board.GraphID {
			c.clear(rows.Overview)
		}
		firstRows := len(c.board.Work) == 0
		reshaped := c.board.apply(*rows, frame.Whole)
		c.board.events = append(c.board.events, events...)
		c.panes.update(&c.board, rows, len(events), frame.Whole, reshaped)
		if firstRows || !c.touched {
			c.panes.selectMostUrgent(&c.board)
		}
	}
	c.panes.updateGraphs(&c.board)
}

// clear empties the board for another graph, so that no key acts on the last one.
func (c *console) clear(graph model.Overview) {
	c.board.apply(model.Snapshot{Overview: graph}, true)
	c.panes.reset()
}

func (c *console) openGraph(graph model.Overview) tea.Cmd {
	c.clear(graph)
	c.watcher.WatchRequest = model.WatchRequest{GraphID: graph.GraphID}
	return c.watcher.next(c.host, frameGap)
}
