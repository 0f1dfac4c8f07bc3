package host

import (
	"cmp"
	"context"
	"slices"

	"rouse/internal/api"
	"rouse/internal/site"
	"rouse/internal/sys/crashpoint"
	"rouse/model"
)

// Schedule implements [api.Host].
func (h *Host) Schedule(_ context.Context, request api.ScheduleRequest) (api.Scheduled, error) {
	// A finish runs the check, which can outlast a tool call's time limit. It
	// goes on regardless, and the caller's retry finds it done.
	ctx := h.life
	if request.Change.Finish == nil {
		// Of two calls that find no graph, only one may make it.
		defer h.lockLine(request.GraphID)()
	}
	t, err := h.aim(request.Caller)
	if err != nil {
		return api.Scheduled{}, err
	}
	s := &scheduling{Host: h, ScheduleRequest: request, graphID: t.id, fingerprint: model.Fingerprint(request.Change)}
	switch {
	case !t.exists && t.closed != "" && (len(request.Change.Add) == 0 || s.replays(t.closed)):
		s.graphID = t.closed
		fallthrough
	case t.exists:
		err = s.update(ctx)
	default:
		err = s.createGraph(ctx)
	}
	if err != nil {
		return api.Scheduled{}, err
	}
	crashpoint.At("scheduled")
	page, err := site.Read(h.store, s.graphID, func(g *model.Graph) (model.Page, error) { return g.Page("") })
	return api.Scheduled{Graph: page, Update: api.Committed{
		Revision: s.stored.Revision, CommittedAt: s.stored.At, Created: s.created, WorkIDs: model.WorkIDs(s.stored.Add),
	}}, err
}

// scheduling is a supervisor's update on its way into a graph.
type scheduling struct {
	*Host
	api.ScheduleRequest
	graphID, fingerprint string

	stored  model.Update
	created bool
}

// replays reports whether the graph already has this very update, and notes it if so.
func (s *scheduling) replays(graphID string) bool {
	stored, _ := site.Read(s.store, graphID, func(g *model.Graph) (*model.Update, error) {
		return g.Replay(s.SessionID, s.Key, s.fingerprint) // a conflict is for the commit to report
	})
	if stored != nil {
		s.stored = *stored
	}
	return stored != nil
}

func (s *scheduling) createGraph(ctx context.Context) error {
	if len(s.Change.Add) == 0 {
		return model.Errorf(model.InvalidInput, "the graph has no work yet, so there is nothing to stop or finish; add work first")
	}
	settings, err := s.settingsFor(s.Caller)
	if err != nil {
		return err
	}
	if s.graphID == "" {
		if s.graphID, err = s.freeName(ctx, "graph"); err != nil {
			return err
		}
	}
	header, err := s.newHeader(ctx, s.graphID, s.Dir, "", settings)
	work, earlierErr := s.withEarlier()
	if err = cmp.Or(err, earlierErr); err != nil {
		return err
	}
	header.Supervisor.SessionID = s.SessionID
	return s.create(ctx, header, nil, func(g *model.Graph) error { return s.commit(g, work) })
}

func (s *scheduling) update(ctx context.Context) error {
	if s.replays(s.graphID) {
		return nil
	}
	work, err := s.withEarlier()
	if err != nil {
		return err
	}
	if s.Change.Finish == nil {
		return s.store.Update(s.graphID, func(g *model.Graph) error { return s.commit(g, work) })
	}
	request, err := site.Read(s.store, s.graphID, func(g *model.Graph) (model.Request, error) {
		_, err := g.Replay(s.SessionID, s.Key, s.fingerprint)
		return s.resolve(g, work), err
	})
	if err != nil {
		return err
	}
	s.stored, err = s.driver(s.graphID).Merger.Finish(ctx, request, s.fingerprint)
	if s.created = err == nil; !s.created && s.replays(s.graphID) {
		return nil
	}
	return err
}

func (s *scheduling) commit(g *model.Graph, work []model.Work) (err error) {
	s.stored, s.created, err = g.Commit(s.resolve(g, work), s.fingerprint)
	return err
}

// withEarlier returns the new work with the results that it cites from the
// session's finished graphs.
func (s *scheduling) withEarlier() (work []model.Work, err error) {
	for _, added := range s.Change.Add {
		for _, selected := range added.Selected {
			if source, err := s.store.Overview(selected.SourceGraphID); err != nil || source.Root != s.SessionID {
				return nil, model.Errorf(model.InvalidInput, "sourceGraphId %q is not an earlier graph of yours", selected.SourceGraphID)
			}
			handoff, err := site.Read(s.store, selected.SourceGraphID, func(g *model.Graph) (model.Handoff, error) { return g.Selected(selected.ResultID) })
			if err != nil {
				return nil, err
			}
			added.Earlier = append(added.Earlier, handoff)
		}
		work = append(work, added.Work)
	}
	return work, nil
}

// resolve turns the ids that a supervisor may use into those of items.
func (s *scheduling) resolve(g *model.Graph, work []model.Work) model.Request {
	itemIDs := func(ids []string) (items []string) {
		for _, id := range ids {
			if id, _ = g.WorkID(id); !slices.Contains(items, id) {
				items = append(items, id)
			}
		}
		return items
	}
	request := model.Request{Source: s.SessionID, Key: s.Key}
	for _, w := range work {
		if w.Needs, w.Inputs = itemIDs(w.Needs), itemIDs(w.Inputs); w.Operator == "" {
			w.Agent = cmp.Or(w.Agent, g.Header().Settings.Agent)
		} else if earlier, err := g.Detail(w.Operator); err == nil {
			w.Operator = earlier.OperatorID
		}
		request.Add = append(request.Add, w)
	}
	for _, stop := range s.Change.Stop {
		if _, isItem := g.WorkID(stop.WorkID); !isItem && (stop.WorkID == g.Header().ID || stop.WorkID == s.SessionID) {
			stop.WorkID = ""
		}
		request.Stop = append(request.Stop, stop)
	}
	if finish := s.Change.Finish; finish != nil {
		request.Finish = &model.Finish{WorkIDs: itemIDs(finish.WorkIDs), Reason: finish.Reason}
	}
	return request
}
