package model

import (
	"maps"
	"slices"
)

// Selection is a stack that the person wants in place of the present one. The
// host builds Layers on Onto, which is as much of the present one as stays.
type Selection struct {
	// WorkIDs are the items selected, or for a drop those taken out.
	WorkIDs []string
	Onto    string
	Layers  []Layer

	// kept counts the changes under Onto. The changes of the rest follow, by layer.
	kept    int
	changes [][]int
	// dropped are the changes that go, for a drop.
	dropped []int
	edits   Edits
}

// Select works out a finish. ids are work or record ids; none selects what has merged.
func (g *Graph) Select(ids []string) (Selection, error) {
	var chosen []string
	for _, id := range ids {
		it, err := g.find(id)
		if err != nil {
			return Selection{}, err
		}
		for _, it := range it.meant() {
			if it.status != Succeeded {
				return Selection{}, Errorf(InvalidInput, "%s is %s; only an item that succeeded can be a result", it.ID, it.status)
			}
			chosen = append(chosen, it.ID)
		}
	}
	if len(ids) == 0 {
		for _, it := range g.items {
			if it.status == Succeeded && (it.change.onBranch() || it.treeless() && it.Merge != MergeNever) {
				chosen = append(chosen, it.ID)
			}
		}
		return g.selection(chosen, func(*change) bool { return true }, nil), nil
	}
	items := g.ancestors(chosen)
	held := setOf(items)
	// What was kept aside was never checked apart from what needs it.
	var added [][]*change
	var commit []*change
	for _, it := range items {
		if it.has(ChangeAside) || it.has(ChangeDropped) {
			commit = append(commit, it.change)
		}
	}
	if slices.ContainsFunc(commit, func(c *change) bool { return c.Red || !slices.Contains(chosen, c.WorkID) }) {
		added = [][]*change{commit}
	} else {
		added = slices.Collect(slices.Chunk(commit, 1))
	}
	return g.selection(chosen, func(c *change) bool { return c.item == nil || held[c.item] }, added), nil
}

// find takes an item's id, or that of one of its records.
func (g *Graph) find(id string) (*item, error) {
	if r := g.runByID[id]; r != nil && g.itemByID[id] == nil {
		return r.item, nil
	}
	return g.item(id)
}

// SelectDrop works out the removal of some items and their dependents. standing
// says which of the landings the graph's branch has.
func (g *Graph) SelectDrop(ids []string, standing []bool) (Selection, error) {
	overview, gone := g.Overview(), map[*item]bool{}
	for _, id := range ids {
		it, err := g.item(id)
		if err != nil {
			return Selection{}, err
		}
		merged := slices.DeleteFunc(it.meant(), func(meant *item) bool { return !meant.change.onBranch() })
		if err := overview.CheckDrop(WorkView{WorkID: it.ID, Merged: len(merged) > 0}); err != nil {
			return Selection{}, err
		}
		maps.Copy(gone, setOf(merged))
	}
	var workIDs []string
	var dropped []int
	for _, it := range g.ancestors(WorkIDs(g.work())) {
		if it.task != nil && slices.ContainsFunc(g.carried(it.task.Carries), func(need *item) bool { return gone[need] }) {
			gone[it] = true
		}
		if !gone[it] || it.change == nil || it.change.State == ChangeWaiting {
			continue
		}
		if it.change.landed(standing) {
			return Selection{}, Errorf(Refused, "%s has already landed on %s; revert it there", it.ID, g.header.BaseBranch)
		}
		if it.change.onBranch() {
			workIDs = append(workIDs, it.ID)
		}
		for _, c := range it.changes() {
			dropped = append(dropped, c.Seq)
		}
	}
	selection := g.selection(workIDs, func(c *change) bool { return !gone[c.item] }, nil)
	selection.dropped = dropped
	return selection, nil
}

func (g *Graph) work() []Work {
	work := make([]Work, len(g.items))
	for i, it := range g.items {
		work[i] = *it.Work
	}
	return work
}

func (c *change) landed(standing []bool) bool {
	return c.State == ChangeInBase || slices.ContainsFunc(c.Landings, func(i int) bool { return i < len(standing) && standing[i] })
}

// layers returns the stack, commit by commit.
func (g *Graph) layers() (layers [][]*change) {
	for at := 0; at < len(g.stack); at += len(layers[len(layers)-1]) {
		layers = append(layers, g.layerOf(g.stack[at]))
	}
	return layers
}

func (g *Graph) selection(ids []string, keeps func(*change) bool, added [][]*change) Selection {
	s := Selection{WorkIDs: ids, Onto: g.header.Base}
	add := func(changes []*change) {
		var seqs []int
		for _, c := range changes {
			seqs = append(seqs, c.Seq)
		}
		s.changes, s.Layers = append(s.changes, seqs), append(s.Layers, g.layer(changes))
	}
	for _, changes := range g.layers() {
		switch staying := slices.DeleteFunc(slices.Clone(changes), func(c *change) bool { return !keeps(c) }); {
		case len(staying) == len(changes) && changes[0].Place == s.kept+1:
			s.kept, s.Onto = s.kept+len(changes), changes[0].Stacked
		case len(staying) > 0:
			add(staying)
		}
	}
	for _, changes := range added {
		add(changes)
	}
	return s
}

// With puts the person's edits on top of a selection.
func (s Selection) With(edits Edits) Selection {
	s.edits, s.Layers = edits, append(slices.Clip(s.Layers), edits.Layers()...)
	return s
}

// Top returns the commit that a selection was built to.
func (s Selection) Top(built Built) string {
	if len(built.Commits) == 0 {
		return s.Onto
	}
	return built.Commits[len(built.Commits)-1]
}
