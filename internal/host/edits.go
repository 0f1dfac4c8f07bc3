package host

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"rouse/boltstore"
	"rouse/internal/worker"
	"rouse/model"
)

// takeEdits comes before a landing. It stops once to show edits made by hand,
// and the next time has the queue merge those of the items in the result.
func (h *Host) takeEdits(ctx context.Context, graphID string) error {
	found, err := h.findEdits(ctx, graphID)
	if err != nil || found.whole == "" {
		return err
	}
	var seen bool
	if err := h.store.Change(graphID, func(g *model.Graph) { seen = g.ShowEdits(model.NewID("", found.whole)) }); err != nil {
		return err
	}
	if !seen {
		return model.Errorf(model.Refused, "nothing has landed, because of edits by hand. Land again to go on as it says below, or undo them first.\n%s", found.shown)
	}
	if len(found.toMerge) == 0 {
		return nil
	}
	if err := h.mergeEdits(ctx, graphID, found.toMerge); err != nil {
		return err
	}
	after, err := h.findEdits(ctx, graphID)
	if refused := slices.DeleteFunc(after.refused, func(id string) bool { return !slices.Contains(found.toMerge, id) }); len(refused) > 0 {
		return model.Errorf(model.Refused, "nothing has landed, because your edits to %s did not merge; %s says why", model.List(refused), model.Typed("events", graphID))
	}
	return err
}

// handEdits are what a landing has found.
type handEdits struct {
	whole, shown     string
	toMerge, refused []string
}

// shownLines bounds what a landing prints of the edits in one place.
const shownLines = 40

func (e *handEdits) add(heading, patch string) {
	lines := strings.SplitAfter(model.Printable(patch), "\n")
	if len(lines) > shownLines {
		lines = append(lines[:shownLines], fmt.Sprintf("… and %d more lines\n", len(lines)-shownLines))
	}
	e.whole += model.NewID("", heading, patch)
	e.shown += "\n" + heading + "\n" + strings.Join(lines, "")
}

func (h *Host) findEdits(ctx context.Context, graphID string) (found handEdits, err error) {
	var header model.Header
	places, err := boltstore.Read(h.store, graphID, func(g *model.Graph) ([]model.Handwork, error) {
		header = g.Header()
		return g.Handwork()
	})
	if err != nil {
		return found, err
	}
	branches := make([]string, len(places))
	for i, place := range places {
		branches[i] = place.Branch
	}
	tips, err := h.repo.Tips(ctx, branches...)
	if err != nil {
		return found, err
	}
	for i, place := range places {
		attach := model.Typed("attach", graphID, place.WorkID)
		switch where, patch := h.editsIn(ctx, header, place, tips[i]); {
		case patch != "" && place.Lands:
			found.toMerge = append(found.toMerge, place.WorkID)
			found.add(where+", to be checked and landed:", patch)
		case patch != "":
			found.add(where+", to stay out with that item unless you "+attach+":", patch)
		case place.Refused:
			found.refused = append(found.refused, place.WorkID)
			found.add("Your edits to "+place.WorkID+" did not merge, and stay out unless you mend them with "+attach+".", "")
		}
	}
	patch, err := h.driver(graphID).merger.EditsToLand(ctx)
	if patch != "" {
		found.add("On "+header.Result.Branch+", to be checked and landed:", patch)
	}
	return found, err
}

// editsIn looks at an item's tree, or if that is gone at the branch on which it was saved.
func (h *Host) editsIn(ctx context.Context, header model.Header, place model.Handwork, tip string) (where, patch string) {
	if place.Tree != "" {
		if patch, err := h.worker.Diff(ctx, worker.Tree{Graph: header.Dir, Name: place.Tree}, place.Left); err == nil && (patch != "" || place.Left == place.Commit) {
			return "In the worktree of " + place.WorkID + ", " + place.Where, patch
		}
	}
	if tip != "" && !slices.Contains(place.Saved, tip) {
		patch, _ = h.repo.Diff(ctx, place.Commit, tip) // a commit that is gone has no edits to give
	}
	return "On " + place.Branch, patch
}

func (h *Host) mergeEdits(ctx context.Context, graphID string, workIDs []string) error {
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
