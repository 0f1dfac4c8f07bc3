package host

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"rouse/internal/plan"
	"rouse/internal/worker"
	"rouse/model"
)

// Do implements [api.Host].
func (h *Host) Do(ctx context.Context, command model.Command) (model.Receipt, error) {
	graph, err := h.store.Overview(command.GraphID)
	if err != nil {
		return model.Receipt{}, err
	}
	h.envs.Offer(graph, command.Env)
	receipt := model.Receipt{GraphID: graph.GraphID, LastEvent: graph.LastEvent}
	switch command.Verb {
	case model.DoTell:
		receipt.Message, err = h.tell(ctx, command)
	case model.DoAttach:
		receipt.Attachment, err = h.attach(ctx, command)
	case model.DoDetach:
		receipt.Message, err = h.detach(ctx, command)
	case model.DoAdd:
		receipt.Message, err = h.add(command)
	case model.DoStop:
		receipt.Message, err = h.stop(ctx, command)
	case model.DoPause, model.DoInterrupt:
		receipt.Message, err = h.pause(ctx, command)
	case model.DoResume:
		receipt.Message, err = h.resume(command)
	case model.DoRetry:
		receipt.Message, err = h.retry(command)
	case model.DoFinish:
		receipt.Message, err = h.finish(ctx, command)
	case model.DoDrop:
		receipt.Message, err = h.drop(ctx, command)
	case model.DoChoose:
		receipt.Message, err = h.choose(ctx, command)
	case model.DoSync:
		receipt.Message, err = h.sync(ctx, command)
	case model.DoLand:
		if err = h.takeEdits(ctx, command.GraphID); err == nil {
			receipt.Message, err = h.land(ctx, command)
		}
	case model.DoAllow, model.DoDeny:
		receipt.Message, err = h.answer(ctx, command)
	default:
		receipt.Message, err = h.changeWake(command)
	}
	return receipt, err
}

// managedTurns lists the runs of a managed supervisor that are under way.
func managedTurns(g *model.Graph) (turns []worker.Run) {
	for _, attempt := range g.OpenAttempts() {
		if header := g.Header(); header.Supervisor.Agent != "" {
			turns = append(turns, worker.Run{Dir: header.Dir, ID: attempt.ID})
		}
	}
	return turns
}

// endingTurn makes a change, then stops a managed supervisor's turn if one was under way.
func (h *Host) endingTurn(graphID string, change func(*model.Graph) error) error {
	var turns []worker.Run
	err := h.store.Update(graphID, func(g *model.Graph) error {
		turns = managedTurns(g)
		return change(g)
	})
	for _, turn := range turns {
		if err == nil {
			err = h.machine.Stop(h.life, turn)
		}
	}
	return err
}

// saved waits until every cancelled run and check has ended, and the work is saved.
// unreached, for the end of a receipt, names any runs of which that cannot be said.
func (h *Host) saved(ctx context.Context, graphID string) (unreached string, err error) {
	var lost []model.Job
	err = h.until(ctx, graphID, func(g *model.Graph) bool {
		lost = g.LostRuns()
		return !slices.ContainsFunc(g.LiveClaims(), func(c model.Claim) bool { return c.Admission == model.Cancelled }) &&
			!slices.ContainsFunc(g.LiveChecks(), func(c model.Check) bool { return c.Cancelled })
	})
	if len(lost) == 0 {
		return "", err
	}
	var runs []string
	for _, job := range lost {
		runs = append(runs, job.WorkID+" on "+job.Worker.Name)
	}
	return ". Out of reach, and so neither ended nor saved until the worker is back: " + model.List(runs), err
}

func (h *Host) stop(ctx context.Context, command model.Command) (string, error) {
	reason := cmp.Or(command.Text, "stopped by hand")
	if len(command.WorkIDs) == 0 {
		if err := h.endingTurn(command.GraphID, commit(model.Request{Stop: []model.Stop{{Reason: reason}}})); err != nil {
			return "", err
		}
		unreached, err := h.saved(ctx, command.GraphID)
		return "stopped graph " + command.GraphID + "; its work is saved" + unreached, err
	}
	err := h.store.Update(command.GraphID, func(g *model.Graph) error {
		var request model.Request
		for _, id := range command.WorkIDs {
			item, err := g.Detail(id)
			if err = cmp.Or(err, g.Overview().CheckStop(item.WorkView)); err != nil {
				return err
			}
			request.Stop = append(request.Stop, model.Stop{WorkID: id, Reason: reason})
		}
		return commit(request)(g)
	})
	if err != nil {
		return "", err
	}
	unreached, err := h.saved(ctx, command.GraphID)
	return "stopped " + model.List(command.WorkIDs) + unreached, err
}

func (h *Host) pause(ctx context.Context, command model.Command) (string, error) {
	pause := func(g *model.Graph) error {
		return g.Pause(model.Pause{Cause: model.ByPerson, Reason: model.Reason{Code: model.PausedByHand}})
	}
	if command.Verb == model.DoPause {
		return "paused graph " + command.GraphID + "; live runs carry on, and nothing new starts", h.store.Update(command.GraphID, pause)
	}
	err := h.endingTurn(command.GraphID, func(g *model.Graph) error {
		g.Interrupt(model.Reason{Code: model.InterruptedByHand})
		return pause(g)
	})
	if err != nil {
		return "", err
	}
	unreached, err := h.saved(ctx, command.GraphID)
	return "paused graph " + command.GraphID + "; its runs were interrupted and saved" + unreached, err
}

func (h *Host) resume(command model.Command) (string, error) {
	header, err := h.store.Header(command.GraphID)
	if err != nil {
		return "", err
	}
	var settings model.Settings
	if cause := header.Pause.Cause; cause == model.ForBudget || cause == model.ForPrice {
		if settings, err = plan.Settings(h.repo.Checkout(header.Checkout)); err != nil {
			return "", err
		}
	}
	h.envs.SetGraph(header.ID, command.Env)
	return "resumed graph " + header.ID, h.store.Update(header.ID, func(g *model.Graph) error {
		g.RaiseBudget(settings.Budget)
		g.TakePrices(settings.Agents)
		// Ending a pause says nothing of a limit, which the next resume may cut short.
		return resume(g, header.Pause.Cause == "")
	})
}

func (h *Host) answer(ctx context.Context, command model.Command) (string, error) {
	ref := model.WorkRef{GraphID: command.GraphID, WorkID: strings.Join(command.WorkIDs, " ")}
	var decided, failed bool
	if err := h.store.Change(ref.GraphID, func(g *model.Graph) {
		decided = command.ID == "" && g.Decide(ref.WorkID, command.Verb == model.DoAllow)
		item, _ := g.Detail(ref.WorkID) // nothing was decided of one that is not there
		failed = item.Status == model.Failed
	}); err != nil {
		return "", err
	}
	switch {
	case decided && command.Verb == model.DoAllow:
		return "allowed the change of " + ref.WorkID + "; it goes on to the queue", nil
	case decided && !failed:
		return "denied your edits; the change of " + ref.WorkID + " stands as it was", nil
	case decided:
		return "denied the change of " + ref.WorkID + "; it has failed, and its work stays on its branch", nil
	}
	trace, header, err := traceOf(h.store, ref)
	var ask *model.Ask
	var w worker.Worker
	if err == nil && trace.Live {
		w, err = h.remote.Reach(ctx, trace.RunOn, h.worker)
	}
	if w != nil {
		// A host that has only just started has not yet seen the request, but the worker has.
		ask, err = w.Answer(ctx, worker.Run{Dir: header.Dir, ID: trace.RunID}, command.ID, command.Verb == model.DoAllow)
	}
	switch {
	case err != nil:
		return "", err
	case ask == nil:
		return "", model.Errorf(model.Refused, "%s is not waiting for that answer; %s shows what it is doing", ref.WorkID, model.Typed("status", ref.GraphID))
	case command.Verb == model.DoAllow:
		return "allowed: " + model.OneLine(ask.Title, 200), nil
	}
	return "denied: " + model.OneLine(ask.Title, 200), nil
}

func (h *Host) changeWake(command model.Command) (message string, err error) {
	err = h.store.Update(command.GraphID, func(g *model.Graph) error {
		switch command.Verb {
		case model.DoAddWake:
			created, err := g.ScheduleWake(command.ID, command.In, command.Every, command.Text)
			if message = "scheduled wake " + command.ID; !created {
				message = "wake " + command.ID + " is already known, and stays as it is"
			}
			return err
		case model.DoCancelWake:
			message = "cancelled wake " + command.ID
			return g.CancelWake(command.ID)
		case model.DoRetryWake:
			message = "wake " + command.ID + " is due now"
			return g.RetryWake(command.ID)
		}
		return model.Errorf(model.InvalidInput, "there is no command %q", command.Verb)
	})
	return message, err
}
