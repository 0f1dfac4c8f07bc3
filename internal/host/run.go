package host

import (
	"cmp"
	"context"
	"fmt"

	"rouse/boltstore"
	"rouse/internal/api"
	"rouse/internal/worker"
	"rouse/model"
	"rouse/model/words"
)

// Run implements [api.Host].
func (h *Host) Run(ctx context.Context, request api.RunRequest) (model.Receipt, error) {
	if worker.IsOwnTree(request.Dir) {
		return model.Receipt{}, model.Errorf(model.InvalidInput, "%s is one of rouse's worktrees, whose settings an agent may have changed; run this from your own checkout", request.Dir)
	}
	defer h.lockName(request.Plan.GraphID)()
	if len(request.Plan.Work) == 0 {
		return h.runGoal(ctx, request)
	}
	if err := checkPriced(request.Plan.Settings, request.Supervisor); err != nil {
		return model.Receipt{}, err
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
	graph, exists := h.graphOfPlan(request.Plan.GraphID)
	if !exists {
		return h.startPlan(ctx, request.Plan.GraphID, request)
	}
	isNewJob, err := boltstore.Read(h.store, graph.GraphID, func(g *model.Graph) (bool, error) {
		return graph.Landed != "" && g.IsAnotherJob(request.Plan.Work), nil
	})
	switch {
	case err != nil:
		return model.Receipt{}, err
	case request.Fresh || isNewJob:
		id, err := h.freeName(ctx, request.Plan.GraphID)
		if err != nil {
			return model.Receipt{}, err
		}
		return h.startPlan(ctx, id, request)
	case graph.Status == model.GraphStopped:
		return model.Receipt{}, model.Errorf(model.GraphClosed, "graph %s was stopped, which is final; --fresh starts the plan anew, and so does another name with --graph", graph.GraphID)
	}
	if err := cmp.Or(h.checkBase(ctx, graph.GraphID, request), h.vetRemote(ctx, graph.Base, request.Plan.Settings, request.Plan.Work)); err != nil {
		return model.Receipt{}, err
	}
	if graph.GraphID != request.Plan.GraphID {
		defer h.lockName(graph.GraphID)()
	}
	return h.continuePlan(graph, request)
}

// graphOfPlan finds the graph that a plan continues: the last one that it started.
func (h *Host) graphOfPlan(name string) (model.Overview, bool) {
	for _, graph := range h.store.Overviews() {
		if graph.Plan == name {
			return graph, true
		}
	}
	graph, err := h.store.Overview(name)
	return graph, err == nil
}

func (h *Host) startPlan(ctx context.Context, id string, request api.RunRequest) (model.Receipt, error) {
	plan := request.Plan
	header, err := h.newHeader(ctx, id, request.Dir, plan.Base, plan.Settings, request.PlanFile)
	if err == nil {
		err = h.vetRemote(ctx, header.Base, model.Settings{}, plan.Work)
	}
	if err != nil {
		return model.Receipt{}, err
	}
	if header.Supervisor.SessionID = request.SessionID; id != plan.GraphID {
		header.Plan = plan.GraphID
	}
	err = h.create(ctx, header, request.Env, func(g *model.Graph) error {
		g.NotePlanFile(request.PlanFile)
		return commit(model.Request{Add: plan.Work})(g)
	})
	return model.Receipt{GraphID: header.ID, Message: started(header, model.Count(len(plan.Work), "item"))}, err
}

// checkBase refuses a plan that now names another base than its graph has.
func (h *Host) checkBase(ctx context.Context, graphID string, request api.RunRequest) error {
	header, err := h.store.Header(graphID)
	named := request.Plan.Base
	if err != nil || named == "" || named == header.PlanBase || named == header.BaseBranch && header.PlanBase == "" {
		return err
	}
	if base, err := h.repo.Resolve(ctx, request.Dir, named); err != nil || base.Commit == header.Base {
		return err
	}
	return model.Errorf(model.InvalidInput, "the plan's base is now %s, but graph %s began at %s; %s moves the graph there, and --fresh starts a new one",
		named, graphID, model.ShortCommit(header.Base), model.Typed("sync --onto "+model.Quote(named), graphID))
}

func commit(request model.Request) func(*model.Graph) error {
	return func(g *model.Graph) error {
		_, _, err := g.Commit(request, "")
		return err
	}
}

func started(header model.Header, what string) string {
	return fmt.Sprintf("graph %s: %s, %s", header.ID, what, words.Voice{}.Say(header.Origin()))
}

func (h *Host) continuePlan(graph model.Overview, request api.RunRequest) (model.Receipt, error) {
	h.envs.SetGraph(graph.GraphID, request.Env)
	receipt := model.Receipt{GraphID: graph.GraphID, Message: "graph " + graph.GraphID + " goes on", LastEvent: graph.LastEvent}
	var open bool
	err := h.store.Update(graph.GraphID, priced(func(g *model.Graph) error {
		g.NotePlanFile(request.PlanFile)
		reworded := g.Reword(request.Plan.Work)
		changed, settings := g.Revise(request.Plan.Work), g.Configure(request.Plan.Settings, request.Plan.NoCheck)
		switch {
		case len(changed) > 0:
			receipt.Message += ", with " + model.List(model.WorkIDs(changed)) + " new or edited"
			if err := commit(model.Request{Add: changed})(g); err != nil {
				return err
			}
		case len(reworded) > 0:
			receipt.Message = "graph " + graph.GraphID + " will land " + model.List(reworded) + " with the new message"
		case g.Header().Landed != "":
			receipt.Message = "graph " + graph.GraphID + " has already landed, and the plan has nothing new; --fresh runs it again from today's code"
		case g.Closed():
			receipt.Message = "graph " + graph.GraphID + " has already finished, and the plan has nothing new"
		}
		if len(settings) > 0 {
			receipt.Message += "; " + words.Voice{}.Say(model.Naming(model.SettingsChanged, settings))
		}
		if open = !g.Closed(); !open {
			return nil
		}
		return resume(g, false)
	}))
	if err == nil && open && request.SessionID != "" && (request.SessionID != graph.Root || graph.Dismissed) {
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
