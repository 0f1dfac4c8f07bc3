package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// CheckRequest refuses a request that is malformed, could not be folded, or
// goes against how its items stand.
func (g *Graph) CheckRequest(request Request) error {
	if err := g.checkOpenTo(request); err != nil {
		return err
	}
	if err := g.checkShape(request); err != nil {
		return err
	}
	for _, work := range request.Add {
		if err := g.checkWork(work); err != nil {
			return err
		}
	}
	for _, redo := range request.Retry {
		if err := checkRetryable(redo.WorkID, g.itemByID[redo.WorkID].status); err != nil {
			return err
		}
	}
	if request.Finish != nil {
		_, err := g.Select(request.Finish.WorkIDs)
		return err
	}
	return nil
}

// checkOpenTo lets only the person reopen a finished graph.
func (g *Graph) checkOpenTo(request Request) error {
	switch reopens := len(request.Add)+len(request.Retry) > 0 || request.Finish != nil || request.Reopen != nil || request.Choose != nil; {
	case request.Source != "":
		return g.Overview().checkSupervised()
	case reopens:
		return g.Overview().CheckReopen()
	}
	return g.checkOpen()
}

func (g *Graph) checkWork(work Work) error {
	if err := CheckID("a work id", work.ID); err != nil {
		return err
	}
	if (work.Prompt == "") == (work.Run == "") {
		return Errorf(InvalidInput, "%s must have either an instruction or a command", work.ID)
	}
	if err := CheckText("the instruction of "+work.ID, work.Prompt+work.Run, MaxInstructionChars); err != nil {
		return err
	}
	if err := cmp.Or(g.checkReplaceable(work.Replaces), g.checkContest(work)); err != nil {
		return err
	}
	if old := g.itemByID[work.Replaces]; old != nil && len(old.made) > 0 && (work.ID != old.ID || work.Each == nil || !slices.Equal(work.Needs, old.Needs)) {
		return Errorf(InvalidInput, "%s has already made items, so it stays a list with the same needs; add the new work under another id", old.ID)
	}
	if old := g.itemByID[work.ID]; old != nil && (len(old.operator.items) > 1 || work.Operator != "") {
		return Errorf(InvalidInput, "%s shares its branch with a follow-up, so it cannot be edited; add the new work under another id", old.ID)
	}
	if op := g.operatorByID[work.Operator]; op != nil && op.first.Run != "" {
		return Errorf(InvalidInput, "%s is a command, which takes no follow-up", op.first.ID)
	}
	for _, id := range work.Needs {
		if need := g.itemByID[id]; need != nil && need.has(ChangeDropped) && work.When == WhenSucceeded {
			return Errorf(InvalidInput, "%s needs %s, which was dropped; give that work a new id so that it runs again", work.ID, id)
		}
	}
	if work.Prompt != "" && work.Operator == "" && work.Agent == "" {
		return g.header.Settings.CheckAgent("")
	}
	for _, name := range work.Agents() {
		if err := g.header.Settings.CheckAgent(name); err != nil {
			return err
		}
	}
	return nil
}

func (g *Graph) checkReplaceable(id string) error {
	if old := g.itemByID[id]; old != nil && (old.status == Succeeded || old.change != nil && old.change.State != ChangeWaiting) {
		return Errorf(InvalidInput, "%s has already succeeded, so it cannot be edited or replaced; add the new work under another id", id)
	}
	return nil
}

// CheckAgent refuses a name that is not a configured agent.
func (s Settings) CheckAgent(name string) error {
	if _, ok := s.Agents[name]; ok {
		return nil
	}
	offer := strings.Join(s.AgentNames(), ", ")
	if name == "" {
		return Errorf(InvalidInput, "no agent is named and there is no default; the agents are %s", offer)
	}
	return Errorf(InvalidInput, "there is no agent %q; the agents are %s", name, offer)
}

// AgentNames lists the agents, the default first.
func (s Settings) AgentNames() []string {
	names := slices.SortedFunc(maps.Keys(s.Agents), CompareIDs)
	if i := slices.Index(names, s.Agent); i > 0 {
		names = slices.Insert(slices.Delete(names, i, i+1), 0, s.Agent)
	}
	return names
}

// checkShape holds the checks that depend on the schedule alone.
func (g *Graph) checkShape(request Request) error {
	switch {
	case len(request.Add)+len(request.Stop)+len(request.Retry) == 0 && request.Finish == nil && request.Reopen == nil && request.Choose == nil && request.Listed == "":
		return Errorf(InvalidInput, "the update is empty")
	case len(request.Add) > 0 && request.Finish != nil:
		return Errorf(InvalidInput, "an update cannot both add work and finish; finish in a later one")
	case len(g.items)+len(request.Add) > MaxWorkPerGraph:
		return Errorf(InvalidInput, "a graph holds at most %d items", MaxWorkPerGraph)
	}
	if err := g.checkTargets(request); err != nil {
		return err
	}
	added, err := g.newAddition(request.Add)
	if err != nil {
		return err
	}
	return added.checkNeeds(request.Add)
}

func (g *Graph) checkTargets(request Request) error {
	var ids []string
	for _, stop := range request.Stop {
		if stop.WorkID != "" {
			ids = append(ids, stop.WorkID)
		}
	}
	for _, redo := range request.Retry {
		ids = append(ids, redo.WorkID)
	}
	if request.Finish != nil {
		ids = append(ids, request.Finish.WorkIDs...)
	}
	for _, id := range ids {
		if _, err := g.item(id); err != nil {
			return err
		}
	}
	return nil
}

// addition is the graph as it would be with an update's work in it.
type addition struct {
	*Graph
	work       map[string]*Work
	replacedBy map[string]string
	visits     map[string]visit
}

type visit int

const (
	entered visit = iota + 1
	left
)

func (g *Graph) newAddition(add []Work) (addition, error) {
	a := addition{g, make(map[string]*Work, len(add)), map[string]string{}, make(map[string]visit, len(add))}
	folded := make(map[string]string, len(add))
	for i := range add {
		work := &add[i]
		lower := strings.ToLower(work.ID)
		taken := folded[lower]
		if it := g.itemByFolded[lower]; it != nil && (it.ID != work.ID || work.Replaces != work.ID) {
			taken = it.ID
		}
		switch {
		case taken == work.ID:
			return a, Errorf(InvalidInput, "the id %q is already in use", work.ID)
		case taken != "":
			return a, Errorf(InvalidInput, "the ids %q and %q differ only by case, and would share a branch on some systems", work.ID, taken)
		case work.Operator != "" && !g.operatorByID[work.Operator].takesWork():
			return a, Errorf(InvalidInput, "graph %s has no operator %q; name the item whose operator is meant", g.header.ID, work.Operator)
		}
		folded[lower], a.work[work.ID] = work.ID, work
		if work.Replaces == "" {
			continue
		}
		old := g.itemByID[work.Replaces]
		if old == nil {
			return a, Errorf(InvalidInput, "%s replaces %q, which is not work from an earlier update", work.ID, work.Replaces)
		}
		if other := cmp.Or(a.replacedBy[old.ID], old.current().ID); other != old.ID || a.replacedBy[old.ID] != "" {
			return a, Errorf(InvalidInput, "%s is already replaced by %s", old.ID, other)
		}
		a.replacedBy[old.ID] = work.ID
	}
	return a, nil
}

func (a addition) checkNeeds(add []Work) error {
	edges := 0
	for _, work := range add {
		if edges += len(work.Needs) + len(work.Inputs); edges > MaxNeedsPerUpdate {
			return Errorf(InvalidInput, "an update holds at most %d dependencies", MaxNeedsPerUpdate)
		}
		for _, id := range slices.Concat(work.Needs, work.Inputs) {
			if a.work[id] == nil && a.itemByID[id] == nil {
				return Errorf(InvalidInput, "%s needs %q, which is not an item of this graph or of this update", work.ID, id)
			}
			if need := a.work[id]; need != nil && need.AttemptAt != "" {
				return errContends(need)
			}
		}
	}
	for _, work := range add {
		if cycle := a.findCycle(work.ID); cycle != nil {
			slices.Reverse(cycle)
			cycle = cycle[slices.Index(cycle, cycle[len(cycle)-1]):]
			return Errorf(InvalidInput, "these items need each other: %s", Head(strings.Join(cycle, " → "), MaxReasonChars))
		}
	}
	return nil
}

// findCycle returns a path that closes on itself, from its end back to id.
func (a addition) findCycle(id string) []string {
	switch a.visits[id] {
	case entered:
		return []string{id}
	case left:
		return nil
	}
	a.visits[id] = entered
	for _, need := range a.waitsFor(id) {
		if cycle := a.findCycle(need); cycle != nil {
			return append(cycle, id)
		}
	}
	a.visits[id] = left
	return nil
}

func (a addition) waitsFor(id string) (ids []string) {
	current := func(id string) string {
		if it := a.itemByID[id]; it != nil {
			id = it.current().ID
		}
		return cmp.Or(a.replacedBy[id], id)
	}
	work := a.work[id]
	if work == nil {
		// Only a replacement can make old work wait for new.
		if len(a.replacedBy) > 0 {
			for _, e := range a.itemByID[id].needs {
				if e.kind == needsTurn {
					ids = append(ids, e.from.ID)
				} else if e.kind != needsList {
					ids = append(ids, cmp.Or(a.replacedBy[e.from.ID], e.from.ID))
				}
			}
			// To wait for a listing or a contest is to wait for what came of it.
			for _, member := range a.itemByID[id].members {
				ids = append(ids, current(member.ID))
			}
		}
		return ids
	}
	for _, need := range work.Needs {
		ids = append(ids, current(need))
	}
	if op := a.operatorByID[work.Operator]; op != nil {
		ids = append(ids, op.items[len(op.items)-1].ID)
	}
	return append(ids, work.Inputs...)
}
