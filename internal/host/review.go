package host

import (
	"cmp"
	"context"
	"fmt"

	"rouse/internal/merge"
	"rouse/internal/site"
	"rouse/model"
)

func (h *Host) finish(ctx context.Context, command model.Command) (string, error) {
	request := model.Request{Finish: &model.Finish{WorkIDs: command.WorkIDs, Reason: cmp.Or(command.Text, "finished by hand")}}
	if err := h.selectResults(ctx, command.GraphID, request); err != nil {
		return "", err
	}
	err := cmp.Or(h.endingTurn(command.GraphID, func(*model.Graph) error { return nil }), h.saved(ctx, command.GraphID))
	return "finished graph " + command.GraphID + ": " + h.describeResult(command.GraphID), err
}

func (h *Host) selectResults(ctx context.Context, graphID string, request model.Request) error {
	merger := h.driver(graphID).Merger
	if late, _ := site.Read(h.store, graphID, func(g *model.Graph) (bool, error) { return g.IsChoice(request.Finish.WorkIDs), nil }); !late {
		_, err := merger.Finish(ctx, request, "")
		return err
	}
	defer h.lockLine(graphID)()
	if line, _ := h.lineage(graphID); len(line) > 1 {
		return model.Errorf(model.Refused, "graph %s is built on the result of %s; `rouse tell` an item to bring its work there", line[1].GraphID, graphID)
	}
	return merger.Choose(ctx, *request.Finish)
}

func (h *Host) describeResult(graphID string) string {
	text, _ := site.Read(h.store, graphID, func(g *model.Graph) (string, error) { return g.DescribeResult(), nil }) // it was just written
	return text
}

func (h *Host) drop(ctx context.Context, command model.Command) (string, error) {
	if len(command.WorkIDs) == 0 {
		return "", model.Errorf(model.InvalidInput, "name the item to drop")
	}
	defer h.lockLine(command.GraphID)()
	line, err := h.lineage(command.GraphID)
	if err != nil {
		return "", err
	}
	var successors []*merge.Merger
	var rebuilt string
	for _, graph := range line[1:] {
		successors, rebuilt = append(successors, h.driver(graph.GraphID).Merger), rebuilt+"; "+graph.GraphID+" is rebuilt on it"
	}
	dropped, err := h.driver(command.GraphID).Merger.Drop(ctx, command.WorkIDs, successors)
	return "dropped " + model.List(dropped) + "; now " + h.describeResult(command.GraphID) + rebuilt, err
}

func (h *Host) land(ctx context.Context, command model.Command) (string, error) {
	landed, err := h.driver(command.GraphID).Merger.Land(ctx, command)
	if landed.Commits == 0 {
		return fmt.Sprintf("%s already has all of the result, at %s", landed.Branch, model.ShortCommit(landed.Commit)), err
	}
	message := fmt.Sprintf("landed %s on %s, now at %s", model.Count(landed.Commits, "commit"), landed.Branch, model.ShortCommit(landed.Commit))
	if landed.Rechecked {
		message += "; the check passed again there"
	}
	return message, err
}
