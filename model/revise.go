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
	for _, work := range plan {
		it := g.itemByID[work.ID]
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

// CheckEdits refuses new versions of items that have succeeded.
func (g *Graph) CheckEdits(changed []Work) error {
	for _, work := range changed {
		if err := g.checkReplaceable(work.Replaces); err != nil {
			return err
		}
	}
	return nil
}

// sameWork compares what a plan says of an item. A need that an earlier graph
// met still counts as one.
func sameWork(a, b Work) bool {
	planned := func(w Work) Work {
		w.Needs = slices.Clone(w.Needs)
		for _, earlier := range w.Earlier {
			w.Needs = append(w.Needs, earlier.WorkID)
		}
		w.Needs = slices.Compact(slices.Sorted(slices.Values(w.Needs)))
		w.Replaces, w.Earlier = "", nil
		return w
	}
	return reflect.DeepEqual(planned(a), planned(b))
}

// Outgrow returns the items of a plan that this finished graph leaves to its
// successor: the new ones, and edited ones that had not succeeded. Their needs
// on this graph become results handed on.
func (g *Graph) Outgrow(plan []Work) ([]Work, error) {
	rest := g.Revise(plan)
	if err := g.CheckEdits(rest); err != nil {
		return nil, err
	}
	goesOn := setOf(WorkIDs(rest))
	for i := range rest {
		work := &rest[i]
		var needs []string
		for _, id := range work.Needs {
			it := g.itemByID[id]
			switch {
			case it == nil || goesOn[id]:
				needs = append(needs, id)
			case work.When == WhenSettled || it.merged || it.status == Succeeded && it.Scratch:
				work.Earlier = append(slices.Clip(work.Earlier), g.handoff(it))
			case it.status == Succeeded:
				return nil, Errorf(InvalidInput, "%s needs %s, which is not in the result of the finished graph %s; give %s a new id so that it runs again",
					work.ID, id, g.header.ID, id)
			default:
				return nil, Errorf(InvalidInput, "%s needs %s, which is not in the result of the finished graph %s; edit %s so that it runs again",
					work.ID, id, g.header.ID, id)
			}
		}
		work.Needs, work.Replaces = needs, ""
	}
	return rest, nil
}

// Selected returns a result that this graph's finish selected, for a later graph.
func (g *Graph) Selected(id string) (Handoff, error) {
	it, err := g.resolve(id)
	if err != nil {
		return Handoff{}, err
	}
	if g.status() != GraphFinished || !it.carried || g.isDropped(it) {
		return Handoff{}, Errorf(InvalidInput, "%s is not among the results that a finish of graph %s selected", id, g.header.ID)
	}
	return g.handoff(it), nil
}

// Tell turns the person's words for an item's operator into a request: another
// go if the item did not succeed, else a follow-up. For a finished graph the
// request is meant for its successor.
func (g *Graph) Tell(workID, text string) (Request, error) {
	it, err := g.item(workID)
	if err = cmp.Or(err, CheckText("the text", text, MaxInstructionChars)); err != nil {
		return Request{}, err
	}
	op := it.operator
	switch {
	case !it.isAgent():
		return Request{}, Errorf(Refused, "%s is a command, and has no agent to tell; give the work to one with %s", workID, g.command("add"))
	case g.status() == GraphStopped:
		return Request{}, g.checkOpen()
	case g.status() == GraphFinished:
		return Request{Add: []Work{g.sequel(it, text)}}, nil
	case it.canRetry():
		return Request{Retry: []Redo{{WorkID: it.ID, Note: text}}}, nil
	}
	work := Work{ID: g.FreeID(op.first.ID), Prompt: text, Operator: op.id, Check: it.Check, Timeout: it.Timeout}
	if it.Merge == MergeNever {
		work.Merge = MergeNever
	}
	return Request{Add: []Work{work}}, nil
}

// sequel has a finished graph's operator go on in the successor, with its work
// so far even if the result lacks it. Only what was dropped stays out.
func (g *Graph) sequel(it *item, text string) Work {
	op := it.operator
	work := Work{
		ID: it.ID, Prompt: text, Agent: op.first.Agent, Scratch: op.first.Scratch, Check: it.Check, Timeout: it.Timeout,
		Conversation: new(g.conversation(op)), Earlier: []Handoff{g.handoff(it)},
	}
	switch saved := op.saved; {
	case saved == nil || saved.item.merged || work.Scratch:
	case g.holdsDropped(saved):
		work.Prompt += "\n\nYour earlier work was dropped from the result, so it is not in your tree."
	default:
		work.Unmerged = saved.record.Commit
	}
	if it.status != Succeeded && work.Conversation.ID == "" {
		work.Prompt = Head(work.Prompt+"\n\nYour task, which is not done yet:\n"+it.Prompt, max(MaxInstructionChars, len(text)))
	}
	return work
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

// Retryable names every item that failed or was interrupted, and stays so.
func (g *Graph) Retryable() (ids []string) {
	for _, it := range g.items {
		if it.phase == ended && (it.status == Failed || it.status == Interrupted) {
			ids = append(ids, it.ID)
		}
	}
	return ids
}
