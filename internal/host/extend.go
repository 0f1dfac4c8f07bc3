package host

import (
	"cmp"
	"context"

	"rouse/harness/programs"
	"rouse/internal/worker"
	"rouse/model"
)

// extend gives a graph the person's new work. That reopens one which has finished.
func (h *Host) extend(graphID string, change func(*model.Graph) (string, error)) (message string, err error) {
	defer h.lockName(graphID)()
	err = h.addWork(graphID, func(g *model.Graph) error {
		wasClosed := g.Closed()
		if message, err = change(g); wasClosed {
			message = "reopened graph " + graphID + ": " + message
		}
		if g.Header().Pause.Cause != "" {
			message += ", once " + model.Typed("resume", graphID) + " ends the pause"
		}
		return err
	})
	return message, err
}

// steer reports whether a running turn is to hear the words. What it ends without becomes a follow-up.
func (h *Host) steer(ctx context.Context, command model.Command) (steered bool, err error) {
	defer h.lockName(command.GraphID)()
	var job model.Job
	var dir string
	if err := h.store.Change(command.GraphID, func(g *model.Graph) {
		dir = g.Header().Dir
		job, steered = g.Steer(command.WorkIDs[0], command.Text, programs.Steers)
	}); err != nil || !steered {
		return false, err
	}
	if w, err := h.remote.Reach(ctx, job.Worker, h.worker); err == nil {
		_ = w.Steer(ctx, worker.Run{Dir: dir, ID: job.RunID}, job.Words) // then they are not heard
	}
	return true, nil
}

func (h *Host) tell(ctx context.Context, command model.Command) (string, error) {
	if len(command.WorkIDs) == 0 {
		return h.tellSupervisor(command)
	}
	var lead string
	if command.Now {
		if steered, err := h.steer(ctx, command); err != nil || steered {
			return "the agent of " + command.WorkIDs[0] + " hears that at its next tool call", err
		}
		lead = command.WorkIDs[0] + " is not in a turn that can be steered, so: "
	}
	return h.extend(command.GraphID, func(g *model.Graph) (string, error) {
		request, err := g.Tell(command.WorkIDs[0], command.Text)
		if err != nil {
			return "", err
		}
		message := "retrying " + command.WorkIDs[0] + " with your words"
		if len(request.Add) > 0 {
			if message = "added " + request.Add[0].ID; request.Add[0].Merge == model.MergeNever {
				message += ", which stays aside with " + command.WorkIDs[0] + " unless a finish names it"
			}
		}
		return lead + message, commit(request)(g)
	})
}

func (h *Host) tellSupervisor(command model.Command) (string, error) {
	var header model.Header
	err := h.store.View(command.GraphID, func(g *model.Graph) error {
		if _, isItem := g.WorkID(command.Text); isItem {
			return model.Errorf(model.InvalidInput, "%s is an item; add the TEXT to tell its agent", command.Text)
		}
		header = g.Header()
		return nil
	})
	if err != nil {
		return "", err
	}
	// gc removes the session of a supervisor that rouse runs itself.
	supervisor := header.Supervisor
	if _, known := h.store.Session(supervisor.SessionID); !known && supervisor.Agent != "" {
		if err := h.putSession(model.Session{ID: supervisor.SessionID, Agent: supervisor.Agent, GraphID: header.ID, AddedAt: h.clock.Now()}); err != nil {
			return "", err
		}
	}
	if header.Pause.Cause == model.ForApproval {
		return "the supervisor hears that as soon as it is idle, and its plan stays held",
			h.store.Update(command.GraphID, func(g *model.Graph) error { return g.TellSupervisor(command.Text) })
	}
	return h.extend(command.GraphID, func(g *model.Graph) (string, error) {
		return "the supervisor hears that as soon as it is idle", g.TellSupervisor(command.Text)
	})
}

func (h *Host) add(command model.Command) (string, error) {
	if command.Work == nil {
		return "", model.Errorf(model.InvalidInput, "there is no item to add")
	}
	return h.extend(command.GraphID, func(g *model.Graph) (string, error) {
		work := *command.Work
		if work.ID = cmp.Or(work.ID, g.FreeID("item")); work.Prompt != "" {
			work.Agent = cmp.Or(work.Agent, g.Header().Settings.Agent)
		}
		return "added " + work.ID, commit(model.Request{Add: []model.Work{work}})(g)
	})
}

func (h *Host) retry(command model.Command) (string, error) {
	return h.extend(command.GraphID, func(g *model.Graph) (string, error) {
		ids, err := g.Retry(command.WorkIDs)
		if len(ids) == 0 {
			return "checking again", err
		}
		return "retrying " + model.List(ids), err
	})
}
