package queue

import (
	"path"
	"slices"
	"strings"
)

// A trial is a check, in terms of today's units.
type trial struct {
	*Check
	ids   []ID
	units []*unit
	// exact means that it has the whole wave of each of its units and nothing
	// else, so that its verdict is about them.
	exact bool
	// covered are the units of which it has the whole wave.
	covered []*unit
}

func (q *queue) weighChecks() {
	for i := range q.Checks {
		t := q.newTrial(&q.Checks[i])
		if q.trials = append(q.trials, t); t.Outcome == Failed {
			t.accuse()
		}
	}
	for _, u := range q.units {
		if u.held == nil && !u.whole && len(u.alone) > 0 {
			u.held = u.forWave()
		}
	}
}

func (q *queue) newTrial(check *Check) *trial {
	t := &trial{Check: check, ids: slices.Concat(check.Commits...)}
	count := map[*unit]int{}
	for _, id := range t.ids {
		u := q.unitOf[id]
		if count[u]++; count[u] == 1 {
			t.units = append(t.units, u)
		}
	}
	t.covered = filter(t.units, func(u *unit) bool { return count[u] == len(u.wave) })
	t.exact = !check.Spoilt && len(t.covered) == len(t.units)
	return t
}

// accuse charges a failure to the units that it points at.
func (t *trial) accuse() {
	named := filter(t.covered, func(u *unit) bool { return u.has(t.namesFile) })
	for _, u := range named {
		u.named, u.suspect, u.failedIn = append(u.named, t), true, t.ID
	}
	if !t.exact {
		return
	}
	for _, u := range t.units {
		u.failedIn = t.ID
	}
	if len(t.units) == 1 {
		t.units[0].alone, t.units[0].suspect = append(t.units[0].alone, t), true
	} else if near := t.near(); len(named) == 0 && len(near) == 1 {
		near[0].suspect = true
	}
}

func (t *trial) near() []*unit {
	return filter(t.units, func(u *unit) bool { return u.has(t.namesFolder) })
}

func (u *unit) has(match func(*Change) bool) bool { return slices.ContainsFunc(u.wave, match) }

func (c *Check) namesFile(change *Change) bool { return Shared(c.Files, change.Files) != "" }

// namesFolder counts the folder of a named file too, since a test fails beside
// the code that broke it.
func (c *Check) namesFolder(change *Change) bool {
	return slices.ContainsFunc(change.Files, func(file string) bool {
		return slices.ContainsFunc(c.Folders, func(folder string) bool { return strings.HasPrefix(file, folder+"/") }) ||
			slices.ContainsFunc(c.Files, func(named string) bool { return path.Dir(named) == path.Dir(file) && path.Dir(file) != "." })
	})
}

// namesOnly reports whether a failure names a change's files and no others.
func (c *Check) namesOnly(change *Change) bool {
	return len(c.Files) > 0 && len(c.own(change)) == len(c.Files)
}

func filter[T any](list []T, keep func(T) bool) (kept []T) {
	for _, element := range list {
		if keep(element) {
			kept = append(kept, element)
		}
	}
	return kept
}

// proof returns a failure of the unit by itself that has come twice, and so is
// no flake. Naming alone is never enough: a test's file is named whoever broke it.
func (u *unit) proof() *trial {
	// Where the verdict would be final, it takes the stronger kind.
	mayAsk := u.has(func(c *Change) bool { return c.Agent.Present && c.Agent.Left > 0 || c.Role != Leaf })
	for _, t := range slices.Backward(u.alone) {
		repeats := func(other *trial) bool { return other != t && other.Digest == t.Digest }
		namesAlike := func(other *trial) bool {
			return other != t && u.has(func(c *Change) bool {
				return Shared(other.Files, c.Files) != "" && slices.Equal(other.own(c), t.own(c))
			})
		}
		if u.answers(t) || slices.ContainsFunc(u.alone, repeats) || mayAsk && slices.ContainsFunc(u.named, namesAlike) {
			return t
		}
	}
	// Some output is never the same twice.
	if len(u.alone) >= 3 {
		return u.alone[len(u.alone)-1]
	}
	return nil
}

// own returns those of a change's files that a failure names.
func (c *Check) own(change *Change) []string {
	return filter(c.Files, func(file string) bool { return Shared([]string{file}, change.Files) != "" })
}

// answers reports whether the unit was already sent back for this very failure.
func (u *unit) answers(t *trial) bool {
	return u.has(func(c *Change) bool {
		return t.Digest != "" && (c.Answers == t.Digest || slices.Contains(c.Agent.Declined, t.Digest))
	})
}

// tipIsClear reports whether a failure cannot be the machine's: it names the
// unit, or the tip has passed since the unit first failed.
func (q *queue) tipIsClear(u *unit, t *trial) bool {
	return q.Tip.Red() || slices.Contains(u.named, t) || u.answers(t) || q.Tip.Passed > u.alone[0].EndedAfter
}

// accept returns the passed check that takes the branch furthest.
func (q *queue) accept() (id int) {
	longest := 0
	for _, t := range q.trials {
		if t.acceptable(q) && len(t.ids) > longest {
			id, longest = t.ID, len(t.ids)
		}
	}
	return id
}

// acceptable waits for a step to pass without what needs it, so that no commit
// on the branch is a red step.
func (t *trial) acceptable(q *queue) bool {
	if t.Outcome != Passed || !t.OnTip || t.Spoilt {
		return false
	}
	commitOf := make(map[ID]int, len(t.ids))
	for i, commit := range t.Commits {
		for _, id := range commit {
			commitOf[id] = i + 1
		}
	}
	return !slices.ContainsFunc(t.ids, func(id ID) bool {
		return slices.ContainsFunc(q.byID[id].Needs, func(need ID) bool { return commitOf[need] != commitOf[id] })
	})
}

// cancel lists the running checks that are overtaken, or were ahead on a guess
// that has turned out wrong.
func (q *queue) cancel() (ids []int) {
	for _, t := range q.trials {
		accusing := len(t.units) == 1 && t.units[0].suspect
		if t.Outcome == Running && (t.Spoilt || !t.OnTip && !accusing || q.doomed(t.units, len(t.units)-1)) {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

// doomed reports whether a check has failed on at most so many of some units, and on nothing else.
func (q *queue) doomed(units []*unit, most int) bool {
	return slices.ContainsFunc(q.trials, func(t *trial) bool {
		return t.Outcome == Failed && t.exact && len(t.units) <= most && includes(units, t.units)
	})
}

func includes(whole, units []*unit) bool {
	has := setOf(whole)
	return !slices.ContainsFunc(units, func(u *unit) bool { return !has[u] })
}

func setOf(units []*unit) map[*unit]bool {
	set := make(map[*unit]bool, len(units))
	for _, u := range units {
		set[u] = true
	}
	return set
}
