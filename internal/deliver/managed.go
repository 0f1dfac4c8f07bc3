package deliver

import (
	"cmp"
	"context"
	"errors"
	"os"

	"rouse/executor/shim"
	"rouse/internal/worker"
	"rouse/model"
	"rouse/model/prompt"
)

// managed wakes a supervisor that rouse runs itself, one headless turn for
// each attempt. Between turns there is no process, so it is always idle.
type managed struct {
	host    Config
	session model.Session
}

func supervisorTree(header model.Header) worker.Tree {
	return worker.Tree{Graph: header.Dir, Name: "supervisor", Checkout: header.Checkout}
}

func (m managed) launch(header model.Header, turn model.Turn) worker.Launch {
	turn.Home = "agents/" + model.Slug(m.session.ID)
	return worker.Launch{Turn: &turn, Dir: m.host.Machine.Path(supervisorTree(header)), Env: m.host.Envs.Of(header), Stall: header.Settings.Stall}
}

func (m managed) Deliver(ctx context.Context, delivery model.Delivery) (model.DeliveryResult, error) {
	header, err := m.host.readyFor(ctx, delivery)
	if err != nil {
		return model.DeliveryResult{}, err
	}
	// It only reads, and so needs no setup.
	copied := worker.PrepareRequest{Tree: supervisorTree(header), Commit: header.Result.Commit}
	copied.Settings.Worktrees = header.Settings.Worktrees
	if _, err := m.host.Machine.Prepare(ctx, copied); err != nil {
		return model.DeliveryResult{}, err
	}
	rouse, err := os.Executable()
	if err != nil {
		return model.DeliveryResult{}, err
	}
	turn := prompt.Supervisor(header, delivery.Message)
	turn.Tools = []string{rouse, "-C", m.host.Repo.Checkout(header.Checkout), "mcp", "--session", m.session.ID}
	if err := m.host.Machine.Start(ctx, worker.Run{Dir: header.Dir, ID: delivery.AttemptID}, m.launch(header, turn)); err != nil {
		return model.DeliveryResult{}, err
	}
	return m.Settle(ctx, delivery.GraphID, model.Attempt{ID: delivery.AttemptID})
}

func (m managed) Settle(ctx context.Context, graphID string, attempt model.Attempt) (model.DeliveryResult, error) {
	header, err := m.host.Store.Header(graphID)
	if err != nil {
		return model.DeliveryResult{}, err
	}
	ending, err := m.host.Machine.Wait(ctx, worker.Run{Dir: header.Dir, ID: attempt.ID}, func(progress model.Progress) {
		// The next report, or the turn's end, makes up for one that is not stored.
		_ = m.host.Store.Change(graphID, func(g *model.Graph) { g.SpendOnTurn(attempt.ID, progress.Usage) })
	})
	if errors.Is(err, worker.ErrNeverStarted) {
		return lost("the host ended before its turn began"), nil
	} else if err != nil {
		return model.DeliveryResult{}, err
	}
	report := ending.Report
	result := model.DeliveryResult{
		Kind: model.WakeRetryableFailed, FailureReason: cmp.Or(report.Error, "its turn was cut short: "+ending.String()),
		Usage: report.Usage, Conversation: report.Conversation, Answer: report.Answer, Fault: report.Fault,
	}
	switch report.End {
	case model.TurnCompleted:
		result.Kind, result.FailureReason = model.WakeDelivered, ""
	case model.TurnOverflowed:
		result.Overflow = true
	case model.TurnLimited, model.TurnLoggedOut:
		// The hold on its provider decides when the next turn starts.
		result.Limited, result.Lost = true, true
		err = m.host.Store.MeetLimit(graphID, m.session.Agent, report)
	case "":
		result.Lost, result.Limited = true, ending.Cause == shim.Stopped
	}
	return result, err
}

// Compact falls back on a new conversation, which can go on from the store alone.
func (m managed) Compact(ctx context.Context, graphID string) error {
	header, err := m.host.Store.Header(graphID)
	if err != nil {
		return err
	}
	turn := prompt.Supervisor(header, "")
	turn.Compact = true
	ending, err := m.host.compact(ctx, header, m.launch(header, turn))
	if err != nil {
		return err
	}
	return m.host.Store.Change(graphID, func(g *model.Graph) {
		if g.SpendOnCompaction(ending.Report.Usage); ending.Report.End != model.TurnCompleted {
			g.ForgetConversation()
		}
	})
}
