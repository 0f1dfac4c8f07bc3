package host

import (
	"context"

	"rouse/boltstore"
	"rouse/internal/api"
	"rouse/internal/deliver"
	"rouse/model"
	"rouse/wakes"
)

// root is the wake runtime for a session, as it was last stored.
type root struct {
	*wakes.Root
	session model.Session
	stop    context.CancelFunc
	stopped chan struct{}
}

// root returns a session's root, starting it afresh if the session has changed.
// A session that was never added gets one too, so that its wakes say why they wait.
func (h *Host) root(sessionID string) *root {
	h.mu.Lock()
	defer h.mu.Unlock()
	session, _ := h.store.Session(sessionID)
	session.ID = sessionID
	old := h.roots[sessionID]
	if old != nil && old.session == session {
		return old
	}
	ctx, stop := context.WithCancel(h.life)
	r := &root{deliver.NewRoot(deliver.Config{Store: h.store, Repo: h.repo, Machine: h.machine, Envs: h.envs, Clock: h.clock}, session), session, stop, make(chan struct{})}
	h.roots[sessionID] = r
	// It must know of every open attempt before it begins another.
	for _, id := range h.graphsToWake(sessionID) {
		r.Poke(id)
	}
	h.start(func() {
		defer close(r.stopped)
		if old != nil {
			old.stop()
			<-old.stopped
		}
		r.Run(ctx)
	})
	return r
}

// graphsToWake lists a session's open graphs, and any in whose turn it still is.
func (h *Host) graphsToWake(sessionID string) (ids []string) {
	for _, graph := range h.store.Overviews() {
		if graph.Root == sessionID && (graph.Waking || !graph.Status.Closed()) {
			ids = append(ids, graph.GraphID)
		}
	}
	return ids
}

// rebind brings a session's root, if it needs one, up to date with the store.
func (h *Host) rebind(sessionID string) {
	if len(h.graphsToWake(sessionID)) > 0 {
		h.root(sessionID)
	}
}

// AddSession implements [api.Host].
func (h *Host) AddSession(_ context.Context, request api.SessionRequest) error {
	session := request.Session
	if err := model.CheckID("the session's id", session.ID); err != nil {
		return err
	}
	h.envs.SetSession(session.ID, request.Env, true)
	stored, known := h.store.Session(session.ID)
	if request.FromToolCall {
		if err := refuseOperator(api.Caller{Dir: session.Dir}); err != nil {
			return err
		}
		// What the person set up, or rouse runs itself, is not for a tool call to change.
		if stored.Agent != "" || stored.Deliver != "" {
			return nil
		}
		session.GraphID, session.Compact = stored.GraphID, stored.Compact
	}
	if session.AddedAt = stored.AddedAt; known && session == stored {
		return nil
	}
	if !known {
		session.AddedAt = h.clock.Now()
	}
	if _, err := h.store.Overview(session.GraphID); err == nil && session.GraphID != stored.GraphID {
		if err := h.supervise(session.GraphID, model.Supervisor{SessionID: session.ID}); err != nil {
			return err
		}
	}
	return h.putSession(session)
}

func (h *Host) putSession(session model.Session) error {
	defer h.rebind(session.ID)
	return h.store.PutSession(session)
}

// RemoveSession implements [api.Host].
func (h *Host) RemoveSession(_ context.Context, id string) error {
	if session, _ := h.store.Session(id); manages(h.store, session) {
		return model.Errorf(model.Refused, "rouse runs session %s itself, for graph %s; pause or stop the graph, or give it another supervisor", id, session.GraphID)
	}
	defer h.rebind(id)
	return h.store.RemoveSession(id)
}

// manages reports whether a session is a managed supervisor that may have another turn.
func manages(store *boltstore.Store, session model.Session) bool {
	graph, _ := store.Overview(session.GraphID)
	return session.Agent != "" && graph.Root == session.ID && !graph.Status.Closed() && !graph.Dismissed
}

// Sessions implements [api.Reader]. It leaves out managed supervisors whose job is over.
func (r *Reader) Sessions(ctx context.Context) ([]model.SessionView, error) {
	views := []model.SessionView{}
	for _, session := range r.store.Sessions() {
		if session.Agent == "" || manages(r.store, session) {
			views = append(views, model.SessionView{Session: session, State: deliver.Idleness(session).Look(ctx).State})
		}
	}
	return views, nil
}

// Sessions implements [api.Reader]. A session that is being woken is busy, whatever its log says.
func (h *Host) Sessions(ctx context.Context) ([]model.SessionView, error) {
	views, err := h.Reader.Sessions(ctx)
	h.mu.Lock()
	defer h.mu.Unlock()
	for i, view := range views {
		if root := h.roots[view.ID]; root != nil && view.State == model.SessionIdle && root.InTurn() {
			views[i].State = model.SessionBusy
		}
	}
	return views, err
}

// supervise hands an open graph to another supervisor.
func (h *Host) supervise(graphID string, supervisor model.Supervisor) error {
	return h.endingTurn(graphID, func(g *model.Graph) error { return g.Supervise(supervisor) })
}
