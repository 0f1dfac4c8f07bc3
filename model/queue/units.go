package queue

import (
	"cmp"
	"math"
	"slices"
)

// A unit is what merges as one commit: a change, or a group that is never split.
type unit struct {
	// changes are in the order in which they apply. wave has those that can be
	// checked now, and whole means that no other is to come.
	changes, wave []*Change
	whole         bool
	// step is the first red one of a group.
	step *Change
	// needs and after are earlier units.
	needs, after []*unit
	// held is why it cannot be checked, whatever the other units do.
	held *Wait

	// alone are the failures in which nothing else is unproven, and named those
	// that name its files. failedIn is the newest that it is in.
	alone, named []*trial
	suspect      bool
	failedIn     int
}

func (u *unit) ready() bool { return u.held == nil && len(u.needs) == 0 }

func (u *unit) ids() []ID {
	ids := make([]ID, len(u.wave))
	for i, c := range u.wave {
		ids[i] = c.ID
	}
	return ids
}

// Sorted lists nodes so that each follows those that it rests on, and otherwise
// as given. An edge that would close a cycle is passed over.
func Sorted[T comparable](nodes []T, restsOn func(T) []T) []T {
	order, seen := make([]T, 0, len(nodes)), make(map[T]bool, len(nodes))
	var visit func(T)
	visit = func(node T) {
		if !seen[node] {
			seen[node] = true
			for _, under := range restsOn(node) {
				visit(under)
			}
			order = append(order, node)
		}
	}
	for _, node := range nodes {
		visit(node)
	}
	return order
}

// formUnits joins each red step with all that needs it, and groups that share a member.
func (q *queue) formUnits() {
	ids := make([]ID, len(q.Changes))
	for i, c := range q.Changes {
		ids[i] = c.ID
	}
	// Needs are sorted last, so that they win over an After that goes against them.
	ids = Sorted(ids, func(id ID) []ID { return slices.Concat(q.byID[id].Needs, q.byID[id].After) })
	ids = Sorted(ids, func(id ID) []ID { return q.byID[id].Needs })

	leaders, red := map[ID]ID{}, map[ID]bool{}
	leader := func(id ID) ID {
		for next, led := leaders[id]; led; next, led = leaders[id] {
			leaders[id], id = cmp.Or(leaders[next], next), next
		}
		return id
	}
	join := func(a, b ID) {
		if a, b = leader(a), leader(b); a != b {
			leaders[a] = b
		}
	}
	for _, id := range ids {
		c := q.byID[id]
		red[id] = c.Red
		for _, need := range c.Needs {
			if red[need] {
				red[id] = true
				join(id, need)
			}
		}
		for _, other := range c.With {
			join(id, other)
		}
		if q.Tip.Red() {
			join(id, ids[0])
		}
	}
	// Groups that have conflicted are one too, or each would undo the other's resolution.
	for _, c := range q.Changes {
		for _, under := range c.After {
			if red[c.ID] && red[under] {
				join(c.ID, under)
			}
		}
	}

	var units []*unit
	byLeader := map[ID]*unit{}
	for _, id := range ids {
		u, c := byLeader[leader(id)], q.byID[id]
		if u == nil {
			u = new(unit)
			byLeader[leader(id)], units = u, append(units, u)
		}
		if u.changes, q.unitOf[id] = append(u.changes, c), u; c.Red {
			u.step = cmp.Or(u.step, c)
		}
	}
	q.sortUnits(units)
}

// sortUnits puts groups last, since they take longest to end.
func (q *queue) sortUnits(units []*unit) {
	var singles, groups []*unit
	for _, u := range units {
		for _, c := range u.changes {
			u.needs, u.after = q.appendUnits(u.needs, c.Needs, u), q.appendUnits(u.after, c.After, u)
		}
		if u.step == nil {
			singles = append(singles, u)
		} else {
			groups = append(groups, u)
		}
	}
	q.units = Sorted(append(singles, groups...), func(u *unit) []*unit { return slices.Concat(u.needs, u.after) })
	q.units = Sorted(q.units, func(u *unit) []*unit { return u.needs })
	earlier := make(map[*unit]bool, len(units))
	for _, u := range q.units {
		isLater := func(other *unit) bool { return !earlier[other] }
		u.needs, u.after, earlier[u] = slices.DeleteFunc(u.needs, isLater), slices.DeleteFunc(u.after, isLater), true
	}
}

func (q *queue) appendUnits(units []*unit, ids []ID, except *unit) []*unit {
	for _, id := range ids {
		if u := q.unitOf[id]; u != except && (len(units) == 0 || units[len(units)-1] != u) {
			units = append(units, u)
		}
	}
	return units
}

// holdUnits finds each unit's wave, and what keeps it from being checked.
func (q *queue) holdUnits() {
	for _, u := range q.units {
		q.findWave(u)
		for _, c := range u.changes {
			u.held = cmp.Or(u.held, q.repairHold(c))
		}
		for _, under := range u.after {
			if under.held != nil && (under.held.Kind == ForRepair || under.held.Kind == ForTurn) {
				u.held = cmp.Or(u.held, under.held)
			}
		}
		for _, r := range q.Abandoned {
			if len(u.wave) > 0 && !u.has(func(c *Change) bool { return !slices.Contains(r.Changes, c.ID) }) {
				u.held = cmp.Or(u.held, &Wait{Kind: BlockedOnItems, Items: []string{r.Item}, Check: r.Check})
			}
		}
		switch first := u.changes[0]; {
		case u.held != nil:
		case q.Tip.Red() && q.Busy:
			u.held = &Wait{Kind: ForEnd}
		case len(u.wave) == 0 || u.step == nil && !u.whole:
			u.held = &Wait{Kind: ForNeeds, Items: slices.Concat(first.Unmet, q.items(first.Needs))}
		case !u.whole && !slices.ContainsFunc(u.wave, func(c *Change) bool { return !c.Red && len(c.Files) > 0 }):
			u.held = u.forWave()
		}
	}
}

func (u *unit) forWave() *Wait { return &Wait{Kind: ForWave, Items: []string{u.step.Item}} }

// findWave leaves out of a group the members that are as far from its steps as
// one that is still to come, and those that wait for work outside it.
func (q *queue) findWave(u *unit) {
	const never = math.MaxInt / 2
	isGroup := u.step != nil && !q.Tip.Red()
	depth, limit := make(map[ID]int, len(u.changes)), never
	u.whole = true
	for _, c := range u.changes {
		for _, need := range c.Needs {
			if q.unitOf[need] == u {
				depth[c.ID] = max(depth[c.ID], depth[need]+1)
			} else if isGroup {
				depth[c.ID] = never
			}
		}
		if len(c.Unmet) > 0 {
			depth[c.ID] = never
		}
		if isGroup && c.Awaited && c.Failure == nil {
			limit, u.whole = min(limit, depth[c.ID]+1), false
		}
		u.whole = u.whole && (depth[c.ID] < never || q.Tip.Red())
	}
	for _, c := range u.changes {
		if c.Mend {
			limit = never // it rests on all that there was
		}
	}
	for _, c := range u.changes {
		if depth[c.ID] < limit && c.Failure == nil {
			u.wave = append(u.wave, c)
		}
	}
	if isGroup {
		u.needs = nil
	}
}

// repairHold holds a change that is being repaired, or that shares a file with
// a conflict being resolved: to pass that repair would only undo it.
func (q *queue) repairHold(c *Change) *Wait {
	for _, r := range q.Repairs {
		if slices.Contains(r.Changes, c.ID) {
			return &Wait{Kind: ForRepair, Items: []string{r.Item}}
		}
	}
	for _, r := range q.Repairs {
		if file := Shared(r.Files, c.Files); file != "" && !slices.Contains(r.After, c.ID) {
			return &Wait{Kind: ForTurn, Items: []string{r.Item}, File: file}
		} else if slices.Contains(r.Stalled, c.ID) {
			return &Wait{Kind: ForRepair, Items: []string{r.Item}}
		}
	}
	return nil
}

// Shared returns a file that two sorted lists have in common, or "".
func Shared(a, b []string) string {
	if len(a) > len(b) {
		a, b = b, a
	}
	for _, file := range a {
		if _, found := slices.BinarySearch(b, file); found {
			return file
		}
	}
	return ""
}

// order lists what would merge if every check passed. It leaves out what waits
// for a conflict to be resolved, and all that rests on that.
func (q *queue) order() (ids []ID) {
	out := map[ID]bool{}
	for _, r := range q.Repairs {
		if len(r.Files) > 0 {
			out[r.Changes[0]] = true
		}
		for _, id := range r.Stalled {
			out[id] = true
		}
	}
	isOut := func(id ID) bool { return out[id] }
	for _, u := range q.units {
		for _, c := range u.changes {
			hold := q.repairHold(c)
			if out[c.ID] || c.Failure != nil || len(c.Unmet) > 0 || hold != nil && hold.Kind == ForTurn || u.held != nil && u.held.Blocked() ||
				slices.ContainsFunc(c.Needs, isOut) || slices.ContainsFunc(c.After, isOut) {
				out[c.ID] = true
			} else {
				ids = append(ids, c.ID)
			}
		}
	}
	return ids
}
