package host

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"rouse/internal/api"
	"rouse/internal/plan"
	"rouse/internal/worker"
	"rouse/model"
	"rouse/model/prompt"
)

// target is the graph that a tool call means.
type target struct {
	// id is empty if the call names no graph and the session has none open.
	id     string
	exists bool
	// closed is the session's newest graph, if that is closed and none was named.
	closed string
}

// aim finds the graph for a call, and refuses a caller that is not its root.
func (h *Host) aim(caller api.Caller) (target, error) {
	if err := refuseOperator(caller); err != nil {
		return target{}, err
	}
	session, _ := h.store.Session(caller.SessionID)
	if session.Agent == "" {
		// A managed one's never counts: its graph has the environment whole.
		h.envs.SetSession(caller.SessionID, caller.Env, false)
	} else {
		if caller.GraphID != "" && caller.GraphID != session.GraphID {
			return target{}, model.Errorf(model.NotRootSession, "you supervise the graph %q and no other; leave graphId out", session.GraphID)
		}
		caller.GraphID = session.GraphID
	}
	if caller.GraphID == "" {
		return h.defaultTarget(caller.SessionID, session.GraphID)
	}
	graph, err := h.store.Overview(caller.GraphID)
	if err != nil {
		return target{id: caller.GraphID}, model.CheckID("graphId", caller.GraphID)
	}
	if graph.Root != caller.SessionID {
		return target{}, model.Errorf(model.NotRootSession, "graph %q is not yours to supervise; leave graphId out to use your own", caller.GraphID)
	}
	return target{id: caller.GraphID, exists: true}, nil
}

// refuseOperator goes by the caller's folder too, since agents strip the
// environment of an MCP server.
func refuseOperator(caller api.Caller) error {
	if worker.IsOwnTree(caller.Dir) ||
		slices.ContainsFunc(caller.Env, func(entry string) bool { return strings.HasPrefix(entry, "ROUSE_RUN=") }) {
		return model.Errorf(model.NotRootSession, "you are an operator; do your own task, and leave the graph to its supervisor")
	}
	return nil
}

// settingsFor reads the settings of a caller's new graph. With no default agent
// in them, operators run the program that supervises.
func (h *Host) settingsFor(caller api.Caller) (model.Settings, error) {
	settings, err := plan.Settings(caller.Dir)
	if session, _ := h.store.Session(caller.SessionID); settings.CheckAgent(session.Format) == nil {
		settings.Agent = cmp.Or(settings.Agent, session.Format)
	}
	return settings, err
}

// defaultTarget does not guess between open graphs: a finish or a stop is for good.
func (h *Host) defaultTarget(sessionID, wanted string) (target, error) {
	var open []string
	var closed string
	for _, graph := range h.store.Overviews() {
		if graph.GraphID == wanted {
			wanted = ""
		}
		switch {
		case graph.Root != sessionID:
		case graph.Status.Closed() || graph.Dismissed:
			closed = cmp.Or(closed, graph.GraphID)
		default:
			open = append(open, graph.GraphID)
		}
	}
	switch len(open) {
	case 0:
		return target{id: wanted, closed: closed}, nil
	case 1:
		return target{id: open[0], exists: true}, nil
	}
	return target{}, model.Errorf(model.InvalidInput, "you have several open graphs (%s); say which with graphId", strings.Join(open, ", "))
}

// View implements [api.Host].
func (h *Host) View(ctx context.Context, request api.ViewRequest) (page prompt.Page, err error) {
	t, err := h.aim(request.Caller)
	if err != nil {
		return page, err
	}
	continued, offset := prompt.DetailAt(request.Cursor)
	request.WorkID = cmp.Or(request.WorkID, continued)
	read := func(g *model.Graph) (err error) {
		var shown model.Listing
		if request.WorkID != "" {
			page, shown, err = prompt.ViewOne(g, request.WorkID)
		} else {
			page, shown, err = prompt.View(g, request.Cursor, 0)
		}
		g.MarkSeen(shown)
		return err
	}
	if !t.exists && t.closed != "" && request.WorkID+request.Cursor != "" {
		t = target{id: t.closed, exists: true}
	}
	if !t.exists {
		settings, err := h.settingsFor(request.Caller)
		err = cmp.Or(err, read(model.NewGraph(model.Header{ID: t.id, Settings: settings})))
		page.Result = model.Result{}
		return page, err
	}
	if err = h.store.Update(t.id, read); err != nil || request.WorkID == "" {
		return page, err
	}
	detail, err := h.Detail(ctx, model.WorkRef{GraphID: t.id, WorkID: page.Work[0].WorkID})
	if continued != detail.WorkID {
		offset = 0 // the cursor is left over from another item
	}
	page.AddDetail(detail, offset)
	return page, err
}

// Yield implements [api.Host].
func (h *Host) Yield(_ context.Context, request api.YieldRequest) (yielded model.Yielded, err error) {
	t, err := h.aim(request.Caller)
	if err != nil {
		return yielded, err
	}
	if !t.exists {
		if t.id = t.closed; t.id == "" {
			return yielded, model.Errorf(model.NothingToYield, "the graph has no work, so no wake could follow; add work with update_agent_graph first")
		}
	}
	err = h.store.Update(t.id, func(g *model.Graph) (err error) {
		yielded, err = g.Yield(request.Yield)
		return err
	})
	if _, known := h.store.Session(request.SessionID); !known {
		yielded.Warning = "rouse has no way to wake you until the person runs `rouse session add " + model.Quote(request.SessionID) + "`; tell them so"
	}
	return yielded, cmp.Or(err, yielded.Refusal())
}
