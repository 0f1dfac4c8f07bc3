package model

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Revise returns the items of a plan that are new or edited, the edited ones
// marked as new versions. Running a plan again thus repeats nothing.
func (g *Graph) Revise(plan []Work) (changed []Work) {
	for _, work := range g.writtenOut(plan) {
		it := g.itemByID[work.ID]
		if it != nil && it.judges() && it.resolved {
			work.Agent = it.Agent // its judge follows the reviewer, and no longer matters
		}
		if it != nil && sameWork(*it.Work, work) {
			continue
		}
		if it != nil {
			work.Replaces = work.ID
		}
		changed = append(changed, work)
	}
	return changed
}

// IsAnotherJob reports whether none of a plan's items is as the graph has it.
func (g *Graph) IsAnotherJob(plan []Work) bool { return len(g.Revise(plan)) == len(g.writtenOut(plan)) }

// sameWork compares what a plan asks of an item. Its message is for [Graph.Reword].
func sameWork(a, b Work) bool {
	planned := func(w Work) Work {
		w.Needs, w.Replaces, w.Message = slices.Compact(slices.Sorted(slices.Values(w.Needs))), "", ""
		return w
	}
	return reflect.DeepEqual(planned(a), planned(b))
}

// Tell turns the person's words for an item's operator into a request: another
// go if the item did not succeed or is in doubt, else a follow-up.
func (g *Graph) Tell(workID, text string) (Request, error) {
	it, err := g.addressed(workID)
	if err != nil {
		return Request{}, err
	}
	if err := cmp.Or(g.Overview().CheckTell(g.workView(it)), CheckText("the text", text, MaxInstructionChars)); err != nil {
		return Request{}, err
	}
	if g.Decide(it.ID, false); it.canRetry() {
		return Request{Retry: []Redo{{WorkID: it.ID, Note: text}}}, nil
	}
	if it.lost() {
		return Request{}, Errorf(Refused, "%s has lost to %s; tell that one, or first %s", it.ID, it.current().ID, Typed("choose", g.header.ID, it.ID))
	}
	op := it.operator
	work := Work{ID: g.FreeID(op.first.ID), Prompt: text, Operator: op.id, Check: it.Check, Timeout: it.Timeout}
	if it.has(ChangeAside) || it.Merge == MergeNever && it.change == nil {
		work.Merge = MergeNever
	}
	return Request{Add: []Work{work}}, nil
}

// FreeID returns stem-1, stem-2 or the first like them that is not in use. An
// item named stem counts as the first.
func (g *Graph) FreeID(stem string) string {
	first := 1
	if g.itemByID[stem] != nil {
		first = 2
	}
	for n := first; ; n++ {
		if id := stem + "-" + strconv.Itoa(n); g.itemByFolded[strings.ToLower(id)] == nil {
			return id
		}
	}
}

// Retry gives items that did not succeed another go: by default all that failed
// or were interrupted. It also has the failed checks run again, which is all
// that it does for an item that the queue has blocked. It returns the items.
func (g *Graph) Retry(ids []string) ([]string, error) {
	if len(ids) == 0 {
		for _, it := range g.items {
			if it.phase == ended && (it.status == Failed || it.status == Interrupted) {
				ids = append(ids, it.ID)
			}
		}
	}
	var request Request
	ids = g.meantToRetry(ids)
	for _, id := range ids {
		if it := g.itemByID[id]; it == nil || !blockedInQueue(g.workView(it)) {
			request.Retry = append(request.Retry, Redo{WorkID: id})
		}
	}
	if len(request.Retry) > 0 {
		_, _, err := g.Commit(request, "")
		return ids, err
	}
	if err := g.Overview().checkTrouble(); err != nil {
		return nil, err
	}
	g.forgive()
	return nil, nil
}

// meantToRetry puts in place of a contest or a listing those of its items that can be retried, if any can.
func (g *Graph) meantToRetry(ids []string) (meant []string) {
	for _, id := range ids {
		before := len(meant)
		if it := g.itemByID[id]; it != nil && !it.canRetry() {
			for _, other := range slices.Concat(it.meant(), it.attempts) {
				if other.canRetry() && !slices.Contains(meant[before:], other.ID) {
					meant = append(meant, other.ID)
				}
			}
		}
		if len(meant) == before {
			meant = append(meant, id)
		}
	}
	return meant
}

// WorkID returns the item that an id names, which may be that of a record.
func (g *Graph) WorkID(id string) (string, bool) {
	it, err := g.find(id)
	if err != nil {
		return id, false
	}
	return it.ID, true
}
