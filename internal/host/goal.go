package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"

	"rouse/internal/api"
	"rouse/model"
)

func (h *Host) runGoal(ctx context.Context, request api.RunRequest) (model.Receipt, error) {
	settings, id := request.Plan.Settings, request.Plan.GraphID
	supervisor := model.Supervisor{Agent: cmp.Or(request.Supervisor, settings.Agent), Goal: strings.TrimSpace(request.Goal), Approve: request.Approve}
	if err := settings.CheckAgent(supervisor.Agent); err != nil {
		return model.Receipt{}, model.Errorf(model.InvalidInput, "--supervisor: %v", err)
	}
	if request.Fresh && id != "" {
		var err error
		if id, err = h.freeName(ctx, id); err != nil {
			return model.Receipt{}, err
		}
	} else if id == "" && !request.Fresh {
		id = h.openGraphFor(supervisor.Goal)
	}
	graph, unknown := h.store.Overview(id)
	if header, _ := h.store.Header(id); graph.Status == model.GraphFinished && supervisor.Goal != "" && header.Supervisor.Goal == supervisor.Goal {
		return model.Receipt{GraphID: id, Message: "graph " + id + " has already finished", LastEvent: graph.LastEvent}, nil
	}
	if unknown == nil {
		return h.continueGoal(graph, request, supervisor)
	}
	if supervisor.Goal == "" {
		return model.Receipt{}, unknown
	}
	err := model.CheckText("the goal", supervisor.Goal, model.MaxInstructionChars)
	if id == "" && err == nil {
		id, err = h.freeName(ctx, model.NameFrom(supervisor.Goal, "goal"))
	}
	settings.Agent = cmp.Or(settings.Agent, supervisor.Agent)
	header, baseErr := h.newHeader(ctx, id, request.Dir, request.Plan.Base, settings)
	if err = cmp.Or(err, baseErr, checkPriced(settings, supervisor.Agent, settings.Agent)); err != nil {
		return model.Receipt{}, err
	}
	err = h.withManagedSession(id, supervisor, func(supervisor model.Supervisor) error {
		return h.create(ctx, header, request.Env, func(g *model.Graph) error { return g.Supervise(supervisor) })
	})
	return model.Receipt{GraphID: id, Message: started(header, "supervised by "+supervisor.Agent)}, err
}

// continueGoal keeps the supervisor that the graph has, unless another agent or
// goal is named, or it has given up.
func (h *Host) continueGoal(graph model.Overview, request api.RunRequest, supervisor model.Supervisor) (model.Receipt, error) {
	h.envs.SetGraph(graph.GraphID, request.Env)
	receipt := model.Receipt{GraphID: graph.GraphID, Message: "graph " + graph.GraphID + " goes on", LastEvent: graph.LastEvent}
	var keep bool
	err := h.store.Update(graph.GraphID, func(g *model.Graph) error {
		present, settings := g.Header().Supervisor, g.Header().Settings
		settings.Agents = request.Plan.Settings.Agents
		if present.Goal != "" {
			settings = request.Plan.Settings
		}
		settings.Agent = cmp.Or(settings.Agent, supervisor.Agent)
		g.Configure(settings, request.Plan.NoCheck)
		err := cmp.Or(checkPriced(g.Header().Settings, append(g.AgentsWithWork(), supervisor.Agent)...), resume(g, false))
		keep = present.Agent == supervisor.Agent && present.Goal == supervisor.Goal && !present.Dismissed && !g.Overview().Stuck
		return err
	})
	if err != nil || keep {
		return receipt, err
	}
	receipt.Message = supervisor.Agent + " takes over graph " + graph.GraphID
	return receipt, h.withManagedSession(graph.GraphID, supervisor, func(supervisor model.Supervisor) error {
		return h.supervise(graph.GraphID, supervisor)
	})
}

func (h *Host) withManagedSession(graphID string, supervisor model.Supervisor, use func(model.Supervisor) error) error {
	supervisor.SessionID = "managed-" + strings.ToLower(rand.Text()[:8])
	err := h.putSession(model.Session{ID: supervisor.SessionID, Agent: supervisor.Agent, GraphID: graphID, AddedAt: h.clock.Now()})
	if err != nil {
		return err
	}
	if err = use(supervisor); err != nil {
		_ = h.store.RemoveSession(supervisor.SessionID) // the first error is the one to tell
	}
	return err
}

// openGraphFor finds the graph that running the same goal again continues.
func (h *Host) openGraphFor(goal string) string {
	for _, graph := range h.store.Overviews() {
		if graph.Goal != "" && !graph.Status.Closed() {
			if header, err := h.store.Header(graph.GraphID); err == nil && header.Supervisor.Goal == goal {
				return graph.GraphID
			}
		}
	}
	return ""
}
