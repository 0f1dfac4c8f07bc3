package queue

import "slices"

// propose picks the check that is worth most just now.
func (q *queue) propose() *Proposal {
	if q.Slots <= 0 {
		return nil
	}
	// What was stated on top of something that is held may be needed to free it.
	for _, u := range q.units {
		u.after = slices.DeleteFunc(u.after, func(under *unit) bool { return under.held != nil })
	}
	if q.tipInDoubt() && !q.isRunning(nil) {
		return &Proposal{Why: ForTip}
	}
	if q.Tip.Failures == 1 {
		return nil
	}
	if failure := q.unexplained(); failure != nil {
		if narrower := q.narrow(failure); narrower != nil {
			return narrower
		}
		return q.retrySuspect(nil)
	}
	batch := q.batch()
	if suspect := q.retrySuspect(batch); suspect != nil {
		return suspect
	}
	return batch
}

// retrySuspect checks a suspect by itself. If the output does not name it, the
// tip must pass too; the batch of the others shows that, and merges them.
func (q *queue) retrySuspect(others *Proposal) *Proposal {
	for _, u := range q.units {
		if !u.suspect || !u.ready() || len(u.after) > 0 {
			continue
		}
		proof := u.proof()
		wantsTip := len(u.alone) > 0 && !q.tipIsClear(u, u.alone[len(u.alone)-1]) && (u.step != nil || u.changes[0].Role != Step)
		switch {
		case wantsTip && others != nil:
			return others
		case proof == nil && !q.isRunning([]*unit{u}):
			return q.proposal(ForSuspect, []*unit{u})
		case proof != nil && !q.tipInDoubt() && !q.mayRefreshTip(u):
			return &Proposal{Why: ForTip}
		}
	}
	return nil
}

// mayRefreshTip reports whether a check is running whose pass would clear the tip for u.
func (q *queue) mayRefreshTip(u *unit) bool {
	return slices.ContainsFunc(q.trials, func(t *trial) bool { return t.Outcome == Running && t.OnTip && t.ID > u.alone[0].EndedAfter })
}

// unexplained returns the smallest failure that has no suspect.
func (q *queue) unexplained() (smallest *trial) {
	for _, t := range q.trials {
		open := t.Outcome == Failed && t.exact && len(t.units) > 1 &&
			!slices.ContainsFunc(t.units, func(u *unit) bool { return u.suspect || !u.ready() })
		if open && (smallest == nil || len(t.units) <= len(smallest.units)) {
			smallest = t
		}
	}
	return smallest
}

// narrow checks the changes in the folders that a failure names, or else halves
// the widest stretch of it that no check covers. The parts are prefixes, so
// that each one that passes can merge.
func (q *queue) narrow(failure *trial) *Proposal {
	units := q.inOrder(failure.units)
	if near := q.withUnder(failure.near()); len(near) > 0 && len(near) < len(units) {
		return q.proposal(ForSuspect, near)
	}
	cut, widest := 0, 1
	for from, to := 0, 1; to <= len(units); to++ {
		if to == len(units) || q.isRunning(q.withUnder(units[:to])) {
			if to-from > widest {
				cut, widest = (from+to)/2, to-from
			}
			from = to
		}
	}
	if cut == 0 {
		return nil
	}
	return q.proposal(ForSplit, q.withUnder(units[:cut]))
}

// batch puts all that is not under suspicion on top of the longest running
// check that is not either. A group is likely to fail, so it goes by itself.
func (q *queue) batch() *Proposal {
	var ahead []*unit
	for _, t := range q.trials {
		if t.Outcome == Running && t.exact && t.OnTip && len(t.units) > len(ahead) &&
			!slices.ContainsFunc(t.units, func(u *unit) bool { return u.suspect }) {
			ahead = t.units
		}
	}
	under, taken := setOf(ahead), setOf(ahead)
	fits := func(u *unit) bool {
		return !taken[u] && u.held == nil && !u.suspect && (len(u.needs) == 0 || u.failedIn == 0) &&
			!slices.ContainsFunc(u.needs, func(need *unit) bool { return !under[need] }) &&
			!slices.ContainsFunc(u.after, func(before *unit) bool { return !taken[before] })
	}
	units, why := slices.Clone(ahead), ForBatch
	for _, u := range q.units {
		if u.step == nil && fits(u) {
			units, taken[u] = append(units, u), true
		}
	}
	if i := slices.IndexFunc(q.units, fits); len(units) == len(ahead) && i >= 0 {
		units = append(units, q.units[i])
	}
	switch {
	case len(units) == len(ahead), q.doomed(units, len(units)):
		return nil
	case len(units) == len(ahead)+1 && len(ahead) > 1 && q.Slots == 1 && q.Busy:
		return nil // the last slot is worth more to a failure, or to a fuller batch
	case len(ahead) > 0:
		why = ForAhead
	}
	return q.proposal(why, units)
}

// proposal returns nil if that very check is running, or has passed and waits.
func (q *queue) proposal(why Purpose, units []*unit) *Proposal {
	if q.isRunning(units) {
		return nil
	}
	p := &Proposal{Why: why}
	if len(units) == 1 && len(units[0].wave) > 1 {
		p.Why = ForGroup
	}
	for _, u := range units {
		p.Commits = append(p.Commits, u.ids())
	}
	return p
}

func (q *queue) isRunning(units []*unit) bool {
	return slices.ContainsFunc(q.trials, func(t *trial) bool {
		return (t.Outcome == Running || t.Outcome == Passed && t.OnTip && len(t.Commits) == len(units)) && t.exact && len(t.units) == len(units) && includes(t.units, units)
	})
}

func (q *queue) inOrder(units []*unit) []*unit {
	has := setOf(units)
	return filter(q.units, func(u *unit) bool { return has[u] })
}

// withUnder adds the units that some were stated on top of.
func (q *queue) withUnder(units []*unit) []*unit {
	return q.inOrder(Sorted(units, func(u *unit) []*unit { return filter(u.after, (*unit).ready) }))
}
