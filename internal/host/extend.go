package host

import (
	"cmp"
	"context"
	"slices"

	"rouse/internal/site"
	"rouse/model"
)

// tell speaks to the newest operator of that name in the graph or its successors.
func (h *Host) tell(ctx context.Context, command model.Command) (model.Receipt, error) {
	if len(command.WorkIDs) != 1 {
		return model.Receipt{}, model.Errorf(model.InvalidInput, "name the one item whose operator to tell")
	}
	return h.extend(ctx, command, func(line []model.Overview) (request model.Request, err error) {
		for _, graph := range slices.Backward(line) {
			known := false
			request, err = site.Read(h.store, graph.GraphID, func(g *model.Graph) (model.Request, error) {
				_, known = g.WorkID(command.WorkIDs[0])
				return g.Tell(command.WorkIDs[0], command.Text)
			})
			if known {
				break
			}
		}
		return request, err
	})
}

func (h *Host) add(ctx context.Context, command model.Command) (model.Receipt, error) {
	if command.Work == nil {
		return model.Receipt{}, model.Errorf(model.InvalidInput, "there is no item to add")
	}
	return h.extend(ctx, command, func(line []model.Overview) (request model.Request, err error) {
		request.Add = []model.Work{*command.Work}
		for _, graph := range line {
			err = cmp.Or(err, h.store.View(graph.GraphID, func(g *model.Graph) (err error) {
				work := &request.Add[0]
				if _, taken := g.WorkID(work.ID); taken {
					return model.Errorf(model.InvalidInput, "the id %q is already in use", work.ID)
				}
				if command.Work.ID == "" {
					work.ID = g.FreeID("item")
				}
				if work.Prompt != "" {
					work.Agent = cmp.Or(work.Agent, g.Header().Settings.Agent)
				}
				if graph.Status == model.GraphFinished {
					request.Add, err = g.Outgrow(request.Add)
				}
				return err
			}))
			if err != nil {
				break
			}
		}
		return request, err
	})
}

// extend commits the person's new work where a graph's line goes on: in its
// last graph if that is open, else in a new successor.
func (h *Host) extend(ctx context.Context, command model.Command, draft func(line []model.Overview) (model.Request, error)) (model.Receipt, error) {
	defer h.lockLine(command.GraphID)()
	line, err := h.lineage(command.GraphID)
	if err != nil {
		return model.Receipt{}, err
	}
	request, err := draft(line)
	if err != nil {
		return model.Receipt{}, err
	}
	what := "retrying " + model.List(command.WorkIDs) + " with your words"
	if len(request.Add) > 0 {
		what = "added " + request.Add[0].ID
	}
	last := line[len(line)-1]
	if last.Status == model.GraphFinished {
		header, err := h.successorOf(ctx, last.GraphID)
		if err == nil {
			err = h.create(ctx, header, command.Env, commit(request))
		}
		return model.Receipt{GraphID: header.ID, Message: started(header, what)}, err
	}
	h.site.OfferEnv(last, command.Env)
	receipt := model.Receipt{GraphID: last.GraphID, LastEvent: last.LastEvent}
	err = h.store.Update(last.GraphID, func(g *model.Graph) error {
		receipt.Message = "graph " + last.GraphID + ": " + what + whenResumed(g)
		return commit(request)(g)
	})
	return receipt, err
}
