package host

import (
	"context"
	"fmt"

	"rouse/internal/api"
	"rouse/internal/site"
	"rouse/model"
)

// Run implements [api.Host].
func (h *Host) Run(ctx context.Context, request api.RunRequest) (model.Receipt, error) {
	if site.IsOwnTree(request.Dir) {
		return model.Receipt{}, model.Errorf(model.InvalidInput, "%s is one of rouse's worktrees, whose settings an agent may have changed; run this from your own checkout", request.Dir)
	}
	defer h.lockLine(request.Plan.GraphID)()
	if len(request.Plan.Work) == 0 {
		return h.runGoal(ctx, request)
	}
	receipt, err := h.runPlan(ctx, request)
	if graph, _ := h.store.Overview(receipt.GraphID); err == nil && request.Supervisor != "" && !graph.Status.Closed() {
		_, err = h.continueGoal(graph, request, model.Supervisor{Agent: request.Supervisor})
	}
	return receipt, err
}

func (h *Host) runPlan(ctx context.Context, request api.RunRequest) (model.Receipt, error) {
	if _, known := h.store.Session(request.SessionID); request.SessionID != "" && !known {
		return model.Receipt{}, model.Errorf(model.InvalidInput, "there is no session %q; add it with `rouse session add`", request.SessionID)
	}
	plan := request.Plan
	line, err := h.lineage(plan.GraphID)
	if err != nil {
		header, err := h.newHeader(ctx, plan.GraphID, request.Dir, plan.Base, plan.Settings, request.PlanFile)
		if err != nil {
			return model.Receipt{}, err
		}
		return h.startPlan(ctx, header, request, plan.Work)
	}
	work := plan.Work
	for _, graph := range line {
		switch graph.Status {
		case model.GraphStopped:
			return model.Receipt{}, model.Errorf(model.GraphClosed, "graph %s was stopped, which is final; run the plan under another name with --graph", graph.GraphID)
		case model.GraphActive, model.GraphPaused:
			return h.continuePlan(graph, request, work)
		}
		if work, err = site.Read(h.store, graph.GraphID, func(g *model.Graph) ([]model.Work, error) { return g.Outgrow(work) }); err != nil {
			return model.Receipt{}, err
		}
		if len(work) == 0 {
			message := fmt.Sprintf("graph %s has already finished, and the plan has nothing new", graph.GraphID)
			return model.Receipt{GraphID: graph.GraphID, Message: message, LastEvent: graph.LastEvent}, nil
		}
	}
	header, err := h.successorOf(ctx, line[len(line)-1].GraphID)
	if err != nil {
		return model.Receipt{}, err
	}
	header.Settings = plan.Settings
	return h.startPlan(ctx, header, request, work)
}

func (h *Host) startPlan(ctx context.Context, header model.Header, request api.RunRequest, work []model.Work) (model.Receipt, error) {
	header.Supervisor.SessionID = request.SessionID
	err := h.create(ctx, header, request.Env, commit(model.Request{Add: work}))
	return model.Receipt{GraphID: header.ID, Message: started(header, model.Count(len(work), "item"))}, err
}

func commit(request model.Request) func(*model.Graph) error {
	return func(g *model.Graph) error {
		_, _, err := g.Commit(request, "")
		return err
	}
}

func started(header model.Header, what string) string {
	return fmt.Sprintf("graph %s: %s, %s", header.ID, what, header.Origin())
}

func (h *Host) continuePlan(graph model.Overview, request api.RunRequest, work []model.Work) (model.Receipt, error) {
	h.site.SetGraphEnv(graph.GraphID, request.Env)
	receipt := model.Receipt{GraphID: graph.GraphID, Message: "graph " + graph.GraphID + " goes on", LastEvent: graph.LastEvent}
	err := h.store.Update(graph.GraphID, func(g *model.Graph) error {
		changed := g.Revise(work)
		if err := g.CheckEdits(changed); err != nil {
			return err
		}
		if g.Configure(request.Plan.Settings); len(changed) > 0 {
			receipt.Message += ", with " + model.List(model.WorkIDs(changed)) + " new or edited"
			if err := commit(model.Request{Add: changed})(g); err != nil {
				return err
			}
		}
		return resume(g, false)
	})
	if err == nil && request.SessionID != "" && request.SessionID != graph.Root {
		err = h.supervise(graph.GraphID, model.Supervisor{SessionID: request.SessionID})
	}
	return receipt, err
}

// resume takes it that an expired login has been mended. Only when asked in so
// many words does it also cut short the wait for a limit.
func resume(g *model.Graph, despiteLimits bool) error {
	if err := g.Resume(); err != nil {
		return err
	}
	g.LiftHolds(func(hold model.Hold) bool { return hold.Login || despiteLimits })
	return nil
}
