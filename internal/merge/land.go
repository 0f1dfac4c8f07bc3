package merge

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"rouse/executor"
	"rouse/internal/environ"
	"rouse/internal/sys/crashpoint"
	"rouse/internal/worker"
	"rouse/model"
)

// Landed is where a graph's result went.
type Landed struct {
	executor.Committed
	// Empty means that the result holds no work, so nothing was done.
	Empty bool
	// Rechecked means that its files differed from the result's, and passed the check.
	Rechecked bool
}

// Land puts on a branch, by default the one that the graph began on, whatever
// it lacks of the result.
func (m *Merger) Land(ctx context.Context, command model.Command) (landed Landed, err error) {
	err = m.WithBranch(ctx, func(header model.Header) error {
		unlock, err := m.Repo.LockLanding(ctx)
		if err != nil {
			return err
		}
		defer unlock()
		landed, err = m.land(ctx, header, command)
		return err
	})
	if conflict, ok := errors.AsType[*executor.LandConflictError](err); ok {
		err = model.Errorf(model.Refused, "%v; %s has the agents resolve that", conflict, syncCommand(m.GraphID, command.Onto))
	}
	if _, ok := errors.AsType[*executor.HookError](err); ok {
		err = model.Errorf(model.Refused, "%v\nThat is what one of your hooks said. If it is about the message, give the item a `message:` and run the plan again, or land one commit with -m; about the branch, --branch lands on a new one; about the code, `rouse tell` or %s has an agent mend it.",
			err, model.Typed("add", m.GraphID))
	}
	return landed, err
}

func syncCommand(graphID, onto string) string {
	if onto == "" {
		return model.Typed("sync", graphID)
	}
	return model.Typed("sync --onto "+model.Quote(onto), graphID)
}

func (m *Merger) land(ctx context.Context, header model.Header, command model.Command) (landed Landed, err error) {
	request, shipment, err := m.aim(ctx, header, command)
	if err != nil {
		return landed, err
	}
	request.Squash, request.NoVerify, request.Refs, request.Env = command.Squash, command.NoVerify, model.LandedRefs(header.ID), m.Envs.Of(header)
	if len(command.Env) > 0 {
		request.Env = environ.Unbind(command.Env)
	}
	// The person may have added commits of their own while reviewing.
	_, edits, err := m.edits(ctx, header)
	if err != nil {
		return landed, err
	}
	request.Layers = slices.Concat(shipment.Layers, edits.Layers())
	if len(request.Layers) == 0 && header.Result.Commit == header.Base && header.Landed == "" {
		return Landed{Empty: true}, nil
	}
	request.Message = cmp.Or(command.Text, squashMessage(header, shipment))
	if landed.Committed, err = m.commit(ctx, header, request); err != nil {
		return landed, err
	}
	if landed.Commits > 0 {
		crashpoint.At("land-rehearsed")
		if landed.Rechecked, err = m.verifyLanding(ctx, header, landed.Committed, shipment.WorkIDs, command.Onto); err != nil {
			return landed, err
		}
		if err := m.Store.Change(m.GraphID, func(g *model.Graph) { g.NoteLanding(shipment, landed.Landing) }); err != nil {
			return landed, err
		}
		if request.Aside {
			err = m.Repo.SetBranch(ctx, landed.Committed)
		} else {
			err = m.Repo.FastForward(ctx, landed.Landing, request.Env)
		}
		if err != nil {
			return landed, err
		}
	} else if landed.New {
		return landed, nil // a branch that adds nothing is not made
	}
	crashpoint.At("landed")
	return landed, m.Store.Change(m.GraphID, func(g *model.Graph) { g.Land(request.Branch, landed.To) })
}

func (m *Merger) commit(ctx context.Context, header model.Header, request executor.LandRequest) (executor.Committed, error) {
	tree := worker.Tree{Graph: header.Dir, Name: "land", Checkout: header.Checkout}
	request.Tree = executor.Tree{Path: m.Machine.Path(tree), Settings: header.Settings.Worktrees}
	// Hooks often need what setup installs. If it fails, they will say so.
	request.Setup = func(ctx context.Context) error {
		return m.Machine.TrySetup(ctx, tree, worker.Setup{Settings: header.Settings, Env: request.Env})
	}
	return m.Repo.From(header.Checkout).CommitLanding(ctx, request)
}

// verifyLanding spares a check if the files are those of a result that has passed.
func (m *Merger) verifyLanding(ctx context.Context, header model.Header, committed executor.Committed, workIDs []string, onto string) (bool, error) {
	result, err := m.Repo.Stack(ctx, header.Result.Commit, nil)
	if err != nil {
		return false, err
	}
	commit := committed.To
	if result.Tree == committed.Tree {
		commit = header.Result.Commit
	}
	where, advice := "once the result is on "+committed.Branch, syncCommand(header.ID, onto)+" has the agents mend that"
	if committed.Rewritten {
		where += " and your hooks have rewritten it"
	}
	// A sync is no help with what the hooks did, unless the branch has moved too.
	if committed.From == header.Base {
		advice = "`rouse tell` or " + model.Typed("add", header.ID) + " has an agent mend that"
	}
	return m.verify(ctx, model.ForLand, commit, committed.Tree, workIDs, where, advice)
}

func squashMessage(header model.Header, shipment model.Shipment) string {
	if len(shipment.Layers) == 1 && header.Supervisor.Goal == "" {
		return shipment.Layers[0].Message
	}
	var subjects []string
	for _, layer := range shipment.Layers {
		subject, _, _ := strings.Cut(layer.Message, "\n")
		subjects = append(subjects, "- "+subject)
	}
	subject := cmp.Or(header.Supervisor.Goal, header.ID+": "+model.List(shipment.WorkIDs))
	return model.OneLine(subject, 72) + "\n\n" + strings.Join(subjects, "\n")
}
