package host

import (
	"context"
	"path/filepath"
	"strings"

	"rouse/internal/sys"
	"rouse/model"
	"rouse/model/words"
)

// attach gives the person an item's tree, once that is free and ready.
func (h *Host) attach(ctx context.Context, command model.Command) (*model.Attachment, error) {
	var claimID string
	for {
		next := h.changed.Next()
		if err := h.store.Update(command.GraphID, func(g *model.Graph) (err error) {
			claimID, err = g.Attach(strings.Join(command.WorkIDs, " "))
			return err
		}); err != nil {
			return nil, err
		}
		if claimID != "" {
			break
		}
		if err := sys.Await(ctx, next); err != nil {
			return nil, err
		}
	}
	var attachment *model.Attachment
	err := h.until(ctx, command.GraphID, func(g *model.Graph) bool {
		job, err := g.Job(claimID)
		if err == nil && job.Admission == model.Executing {
			turn := model.Turn{Agent: job.Agent, Conversation: job.Conversation, Home: filepath.Join(g.Header().Dir, job.Home), Checks: job.Checks}
			attachment = &model.Attachment{ClaimID: claimID, Dir: job.Where, Turn: turn}
		}
		return err != nil || attachment != nil
	})
	if err == nil && attachment == nil {
		err = model.Errorf(model.Refused, "the worktree could not be made ready; %s says why", model.Typed("events", command.GraphID))
	}
	return attachment, err
}

// detach says what came of the person's stay, once it is on record.
func (h *Host) detach(ctx context.Context, command model.Command) (message string, err error) {
	err = h.until(ctx, command.GraphID, func(g *model.Graph) bool {
		upshot, ended := g.Upshot(command.ID)
		if message = (words.Voice{GraphID: command.GraphID}).Say(upshot); g.Overview().Live && upshot.Code != model.NoEdits {
			message += "; " + model.Typed("wait", command.GraphID) + " follows the graph"
		}
		return ended
	})
	return message, err
}
