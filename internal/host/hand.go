package host

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"rouse/boltstore"
	"rouse/internal/sys"
	"rouse/internal/worker"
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
		record, ended := g.EndOfClaim(command.ID)
		follow := "; " + model.Typed("wait", command.GraphID) + " follows that"
		switch {
		case record.ID == "":
			message = "no file was changed"
		case record.Outcome == model.RunInterrupted:
			message = "your edits are saved, and the agent goes on from them" + follow
		case record.Review == model.Doubted || record.Review == model.Faulty:
			message = "your edits are saved, but the work " + words.Voice{GraphID: command.GraphID}.Cause(record.Reason)
		default:
			message = "your edits are saved, and go through the check" + follow
		}
		return ended
	})
	return message, err
}

// shownLines bounds what a landing prints of the edits in one place.
const shownLines = 40

// takeEdits comes before a landing. It stops once to show edits made by hand,
// and the next time has the queue merge those that are in the items' trees.
func (h *Host) takeEdits(ctx context.Context, graphID string) error {
	var header model.Header
	trees, err := boltstore.Read(h.store, graphID, func(g *model.Graph) ([]model.ItemTree, error) {
		header = g.Header()
		return g.ItemTrees()
	})
	if err != nil {
		return err
	}
	var edited []string
	var whole, shown strings.Builder
	show := func(where, patch string) {
		lines := strings.SplitAfter(model.Printable(patch), "\n")
		if len(lines) > shownLines {
			lines = append(lines[:shownLines], fmt.Sprintf("… and %d more lines\n", len(lines)-shownLines))
		}
		whole.WriteString(where + patch)
		shown.WriteString("\n" + where + ":\n" + strings.Join(lines, ""))
	}
	for _, tree := range trees {
		// A tree that is gone or cannot be read has no edits to give.
		if patch, _ := h.worker.Diff(ctx, worker.Tree{Graph: header.Dir, Name: tree.Name}, tree.Commit); patch != "" {
			edited = append(edited, tree.WorkID)
			show("In the worktree of "+tree.WorkID+", "+tree.Where, patch)
		}
	}
	patch, err := h.driver(graphID).merger.EditsToLand(ctx)
	if patch != "" {
		show("On "+header.Result.Branch, patch)
	}
	if err != nil || whole.Len() == 0 {
		return err
	}
	var seen bool
	if err := h.store.Change(graphID, func(g *model.Graph) { seen = g.ShowEdits(model.NewID("", whole.String())) }); err != nil {
		return err
	}
	if !seen {
		return model.Errorf(model.Refused, "nothing has landed, because there are edits by hand. Land again to have them checked and land with the rest, or undo them first.\n%s", &shown)
	}
	return h.mergeEdits(ctx, graphID, edited)
}

func (h *Host) mergeEdits(ctx context.Context, graphID string, workIDs []string) error {
	if len(workIDs) == 0 {
		return nil
	}
	err := h.store.Update(graphID, func(g *model.Graph) error {
		for _, id := range workIDs {
			if _, err := g.Attach(id); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	var merged bool
	err = h.until(ctx, graphID, func(g *model.Graph) bool {
		claims := g.LiveClaims()
		merged = g.Closed() && len(claims) == 0
		return merged || g.Overview().Stuck || slices.ContainsFunc(claims, func(c model.Claim) bool { return c.Purpose != model.ByHand })
	})
	if err == nil && !merged {
		err = model.Errorf(model.Refused, "nothing has landed: your edits are saved, but graph %s has more to do before they merge; %s follows that", graphID, model.Typed("wait", graphID))
	}
	return err
}
