package host

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"rouse/boltstore"
	"rouse/internal/api"
	"rouse/internal/environ"
	"rouse/internal/sys"
	"rouse/internal/sys/crashpoint"
	"rouse/model"
	"rouse/model/prompt"
)

// Schedule implements [api.Host].
func (h *Host) Schedule(ctx context.Context, request api.ScheduleRequest) (api.Scheduled, error) {
	// A finish runs the check, which can outlast a tool call's time limit. It
	// goes on regardless, and the caller's retry finds it done.
	var scheduled api.Scheduled
	err, done := model.Errorf(model.Unavailable, "the host is shutting down; try again"), make(chan struct{})
	h.mu.Lock()
	started := h.start(func() { defer close(done); scheduled, err = h.schedule(h.life, request) })
	h.mu.Unlock()
	if started {
		if err := sys.Await(ctx, done); err != nil {
			return api.Scheduled{}, err
		}
	}
	return scheduled, err
}

func (h *Host) schedule(ctx context.Context, request api.ScheduleRequest) (api.Scheduled, error) {
	if request.Change.Finish == nil {
		// Of two calls that find no graph, only one may make it.
		defer h.lockName(request.GraphID)()
	}
	t, err := h.aim(request.Caller)
	if err != nil {
		return api.Scheduled{}, err
	}
	s := &scheduling{host: h, ScheduleRequest: request, graphID: t.id, fingerprint: model.Fingerprint(request.Change)}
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
	scheduled := api.Scheduled{Update: api.Committed{
		Revision: s.stored.Revision, CommittedAt: s.stored.At, Created: s.created, WorkIDs: model.WorkIDs(s.stored.Add),
	}}
	pageless, _ := json.Marshal(scheduled) // plain data
	err = h.store.View(s.graphID, func(g *model.Graph) (err error) {
		scheduled.Graph, _, err = prompt.View(g, "", len(pageless))
		return err
	})
	return scheduled, err
}

// scheduling is a supervisor's update on its way into a graph.
type scheduling struct {
	host *Host
	api.ScheduleRequest
	graphID, fingerprint string

	stored  model.Update
	created bool
}

// replays reports whether the graph already has this very update, and notes it if so.
func (s *scheduling) replays(graphID string) bool {
	stored, _ := boltstore.Read(s.host.store, graphID, func(g *model.Graph) (*model.Update, error) {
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
	settings, err := s.host.settingsFor(s.Caller)
	if err != nil {
		return err
	}
	env := s.host.envs.Of(model.Header{Supervisor: model.Supervisor{SessionID: s.SessionID}})
	if err := environ.Vet(s.host.repo.Checkouts(), s.Dir, env, settings, nil); err != nil {
		return err
	}
	if s.graphID == "" {
		if s.graphID, err = s.host.freeName(ctx, "graph"); err != nil {
			return err
		}
	}
	header, err := s.host.newHeader(ctx, s.graphID, s.Dir, "", settings)
	work, earlierErr := s.withEarlier()
	if err = cmp.Or(err, earlierErr); err != nil {
		return err
	}
	header.Supervisor.SessionID = s.SessionID
	return s.host.create(ctx, header, nil, func(g *model.Graph) error { return s.commit(g, work) })
}

func (s *scheduling) update(ctx context.Context) error {
	if s.replays(s.graphID) {
		return nil
	}
	work, err := s.withEarlier()
	if err != nil {
		return err
	}
	if change := func(g *model.Graph) error { return s.commit(g, work) }; len(work) > 0 {
		return s.host.addWork(s.graphID, change)
	} else if s.Change.Finish == nil {
		return s.host.store.Update(s.graphID, change)
	}
	request, err := boltstore.Read(s.host.store, s.graphID, func(g *model.Graph) (model.Request, error) {
		_, err := g.Replay(s.SessionID, s.Key, s.fingerprint)
		return s.resolve(g, work), err
	})
	if err != nil {
		return err
	}
	done, err := s.host.driver(s.graphID).merger.Finish(ctx, request, s.fingerprint)
	if s.stored, s.created = done.Update, err == nil; !s.created && s.replays(s.graphID) {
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
			if source, err := s.host.store.Overview(selected.SourceGraphID); err != nil || source.Root != s.SessionID {
				return nil, model.Errorf(model.InvalidInput, "sourceGraphId %q is not an earlier graph of yours", selected.SourceGraphID)
			}
			handoff, err := boltstore.Read(s.host.store, selected.SourceGraphID, func(g *model.Graph) (model.Handoff, error) { return g.Selected(selected.ResultID) })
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
		if n := len(w.BestOf); n > 0 {
			w = g.Header().Settings.Contest(w, slices.Repeat([]string{w.Agent}, n), "")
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
