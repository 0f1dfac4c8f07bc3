package host

import (
	"cmp"
	"context"
	"fmt"

	"rouse/boltstore"
	"rouse/internal/merge"
	"rouse/model"
	"rouse/model/words"
)

func (h *Host) finish(ctx context.Context, command model.Command) (string, error) {
	request := model.Request{Finish: &model.Finish{WorkIDs: command.WorkIDs, Reason: model.Said(cmp.Or(command.Text, "finished by hand"))}}
	done, err := h.driver(command.GraphID).merger.Finish(ctx, request, "")
	if err == nil {
		err = h.endingTurn(command.GraphID, func(*model.Graph) error { return nil })
	}
	if err != nil {
		return "", err
	}
	unreached, err := h.saved(ctx, command.GraphID)
	return h.describe(command.GraphID, "finished graph "+command.GraphID+": ", done) + unreached, err
}

func (h *Host) drop(ctx context.Context, command model.Command) (string, error) {
	if len(command.WorkIDs) == 0 {
		return "", model.Errorf(model.InvalidInput, "name the item to drop")
	}
	done, err := h.driver(command.GraphID).merger.Drop(ctx, command.WorkIDs)
	return h.describe(command.GraphID, "dropped "+model.List(done.WorkIDs)+"; now ", done), err
}

func (h *Host) choose(ctx context.Context, command model.Command) (string, error) {
	if len(command.WorkIDs) != 1 {
		return "", model.Errorf(model.InvalidInput, "name the one attempt to take")
	}
	defer h.lockName(command.GraphID)()
	redone, err := h.driver(command.GraphID).merger.Choose(ctx, command.WorkIDs[0])
	return fmt.Sprintf("chose %s%s; %s follows it through the queue", command.WorkIDs[0],
		words.When(len(redone) > 0, ", so what was built on the last winner runs again ("+model.List(redone)+")"), model.Typed("wait", command.GraphID)), err
}

// describe says what a finish or a drop has led to.
func (h *Host) describe(graphID, lead string, done merge.Restacked) string {
	if len(done.Conflicts) > 0 {
		return fmt.Sprintf("the work that stays conflicts in %s, so graph %s is open until its agents have resolved that; %s follows them",
			model.List(done.Conflicts), graphID, model.Typed("wait", graphID))
	}
	result, _ := boltstore.Read(h.store, graphID, func(g *model.Graph) (model.Reason, error) { return g.DescribeResult(), nil }) // it was just read
	return lead + words.Voice{GraphID: graphID}.Say(result)
}

func (h *Host) sync(ctx context.Context, command model.Command) (string, error) {
	defer h.lockName(command.GraphID)()
	commit, moved, err := h.driver(command.GraphID).merger.Sync(ctx, command.Onto)
	if !moved {
		return fmt.Sprintf("graph %s is already on %s", command.GraphID, model.ShortCommit(commit)), err
	}
	return fmt.Sprintf("moving graph %s to %s", command.GraphID, model.ShortCommit(commit)), err
}

func (h *Host) land(ctx context.Context, command model.Command) (string, error) {
	landed, err := h.driver(command.GraphID).merger.Land(ctx, command)
	at := model.ShortCommit(landed.To)
	switch {
	case err != nil:
		return "", err
	case landed.Empty:
		return fmt.Sprintf("graph %s has no changes on its result, so nothing was landed; %s shows what its items did", command.GraphID, model.Typed("report", command.GraphID)), nil
	case landed.Commits == 0 && landed.New:
		return fmt.Sprintf("%s was not made, since it would begin at %s, which already has all of the result", landed.Branch, at), nil
	case landed.Commits == 0:
		return fmt.Sprintf("%s already has all of the result, at %s", landed.Branch, at), nil
	}
	return fmt.Sprintf("landed %s on %s%s, now at %s%s%s", model.Count(landed.Commits, "commit"), words.When(landed.New, "the new branch "), landed.Branch, at,
		words.When(landed.Rewritten, "; your hooks rewrote files"), words.When(landed.Rechecked, "; the check passed again there")), nil
}
