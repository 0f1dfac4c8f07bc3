package migrate

import (
	"cmp"
	"context"
	"slices"

	"rouse/model"
)

// merge is one commit of the old result branch. It brought an item together
// with the steps under it, or else the person made it.
type merge struct {
	// Patch leads to it from the commit before.
	model.Patch
	items   []*item
	changes []model.Change
}

// readMerges follows the old branch. An item that changed nothing is in no
// merge, and nor is one that the person has taken off the branch.
func (s *stack) readMerges(ctx context.Context, items []*item, whole model.Patch) (merges []*merge, err error) {
	h, err := readHistory(ctx, s.repo, whole.Base, whole.Commit)
	if err != nil {
		return nil, err
	}
	line := h.line(whole.Commit)
	if len(line) == 0 {
		line = []commit{{id: whole.Commit, message: s.graphID + ": edits made by hand on the result branch"}}
	}
	bringer, below := map[string]*merge{}, s.top()
	for _, c := range line {
		m := &merge{Patch: model.Patch{Base: below, Commit: c.id}}
		m.changes = []model.Change{{Patch: m.Patch, Message: c.ownMessage(ctx, s.repo), At: c.at}}
		for _, id := range h.take(c.id) {
			bringer[id] = cmp.Or(bringer[id], m)
		}
		merges, below = append(merges, m), c.id
	}
	for _, it := range items {
		if m := bringer[it.patch().Commit]; m != nil && len(s.files[it.patch()]) > 0 {
			m.changes, m.items = append(m.changes[:len(m.items)], it.change()), append(m.items, it)
		}
	}
	merges = slices.DeleteFunc(merges, func(m *merge) bool {
		files, filesErr := s.filesOf(ctx, m.changes[0].Patch)
		err = cmp.Or(err, filesErr)
		return len(files) == 0
	})
	return merges, err
}

// group gives each merge its place in the stack; equal ones share a commit. A
// step was never checked by itself, so it goes with the last item that needs it.
func (g *graph) group(merges []*merge) (places []int) {
	index := map[*item]int{}
	for i, m := range merges {
		places = append(places, i)
		for _, it := range m.items {
			index[it] = i
		}
	}
	lift := func(it, to *item) bool {
		lower := places[index[it]] < places[index[to]]
		if lower {
			places[index[it]] = places[index[to]]
		}
		return lower
	}
	for moved := true; moved; {
		moved = false
		for it := range index {
			for _, need := range g.needsAmong(it, index) {
				if moved = lift(it, need) || moved; need.last.record.Stage == merged {
					continue
				}
				moved = lift(need, it) || moved
				m := merges[index[need]]
				m.changes[slices.Index(m.items, need)].Red = true
			}
		}
	}
	return places
}

// needsAmong returns the nearest of some items whose code it holds.
func (g *graph) needsAmong(it *item, among map[*item]int) (needs []*item) {
	seen := map[*item]bool{}
	for ids := slices.Clone(it.last.Carries); len(ids) > 0; ids = ids[1:] {
		need := g.byID[ids[0]]
		if _, is := among[need]; is {
			needs = append(needs, need)
		} else if !seen[need] {
			seen[need], ids = true, append(ids, need.last.Carries...)
		}
	}
	return needs
}

// inOrder widens each group to all that merged between its members.
func inOrder(places []int) []int {
	widened := slices.Clone(places)
	for end := range slices.Backward(places) {
		if first := slices.Index(places, end); first >= 0 {
			for i := first; i < end; i++ {
				widened[i] = max(widened[i], widened[end])
			}
		}
	}
	return widened
}

func (g *graph) layersOf(merges []*merge, places []int) (layers []layer) {
	byPlace := make([][]model.Change, len(merges))
	for i, m := range merges {
		byPlace[places[i]] = append(byPlace[places[i]], m.changes...)
	}
	for _, changes := range byPlace {
		if len(changes) == 0 {
			continue
		}
		lead := changes[max(0, slices.IndexFunc(changes, func(c model.Change) bool { return c.Red }))]
		l := layer{changes: changes, message: lead.Message}
		if it := g.byID[lead.WorkID]; it != nil {
			l.message = it.PlainMessage()
		}
		for _, c := range changes {
			l.at = max(l.at, c.At)
		}
		layers = append(layers, l)
	}
	return layers
}
