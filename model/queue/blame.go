package queue

import (
	"cmp"
	"slices"
)

// judge returns the first verdict that the evidence bears, and marks the units
// that are blocked.
func (q *queue) judge() (first *Verdict) {
	for _, u := range q.units {
		first = cmp.Or(first, q.judgeCommands(u), q.judgeUnit(u))
	}
	return first
}

// tipInDoubt holds off all blame until the tip is known to be red or not.
func (q *queue) tipInDoubt() bool { return q.Tip.Unchecked || q.Tip.Failures == 1 }

func (q *queue) judgeUnit(u *unit) *Verdict {
	proof := u.proof()
	if proof == nil || q.tipInDoubt() || q.block(u, proof) || !u.ready() {
		return nil
	}
	if u.step != nil || len(u.changes) > 1 || q.Tip.Red() {
		return q.judgeGroup(u, proof)
	}
	c := u.changes[0]
	verdict := &Verdict{Kind: Fail, Change: c.ID, Check: proof.ID}
	switch {
	case c.Role != Leaf && proof.namesOnly(c) && c.Agent.willHear(proof.Check):
		verdict.Kind = Query
	case c.Role == Step:
		verdict.Kind = MarkRed
	case !q.tipIsClear(u, proof):
		return nil
	case c.Role == SideStep:
		verdict.Kind = SetAside
	case c.Agent.Present && c.Agent.Left > 0:
		verdict.Kind = SendBack
	}
	return verdict
}

func (a Agent) willHear(failure *Check) bool {
	return a.Present && a.Left > 0 && !slices.Contains(a.Declined, failure.Digest)
}

// block holds a group that fails for want of a member, and reports whether it does.
func (q *queue) block(u *unit, proof *trial) bool {
	var lacks []string
	for _, c := range u.wave {
		lacks = append(lacks, c.Lacks...)
	}
	if len(lacks) == 0 || u.step == nil || !u.whole || q.Tip.Red() {
		return false
	}
	slices.Sort(lacks)
	u.held = &Wait{Kind: BlockedOnItems, Items: slices.Compact(lacks), Check: proof.ID}
	return true
}

func (q *queue) judgeGroup(u *unit, proof *trial) *Verdict {
	if !q.tipIsClear(u, proof) {
		return nil
	}
	if verdict := q.askAbout(u, proof.Check); verdict != nil {
		return verdict
	}
	if q.Tip.Red() {
		u.held = &Wait{Kind: BlockedOnTip, Check: proof.ID}
		return nil
	}
	// The others were asked to help, so the failure stays with whoever it names.
	last := lastAsked(filter(u.wave, proof.namesFile))
	if last = cmp.Or(last, lastAsked(u.wave), u.step); last == nil {
		last = u.wave[len(u.wave)-1]
	}
	return &Verdict{Kind: Fail, Change: last.ID, Check: proof.ID, Group: u.ids()}
}

// lastAsked returns nil if no agent of these changes was asked.
func lastAsked(changes []*Change) (last *Change) {
	for _, c := range changes {
		if c.Agent.Asked > 0 && (last == nil || c.Agent.Asked > last.Agent.Asked) {
			last = c
		}
	}
	return last
}

// judgeCommands has a group repaired for a command that failed on it. The
// command is at fault once what it ran on has merged, or nobody is left to ask.
func (q *queue) judgeCommands(u *unit) *Verdict {
	busy := u.held != nil && (u.held.Kind == ForRepair || u.held.Kind == ForTurn) ||
		slices.ContainsFunc(q.trials, func(t *trial) bool { return t.Outcome == Running && slices.Contains(t.units, u) })
	for _, c := range u.changes {
		if c.Failure == nil || len(c.Unmet) > 0 {
			continue
		}
		fail := &Verdict{Kind: Fail, Change: c.ID, Check: c.Failure.ID}
		waitsOutside := slices.ContainsFunc(c.Needs, func(need ID) bool { return q.unitOf[need] != u })
		switch {
		case len(c.Needs) == 0:
			return fail
		case !waitsOutside && !busy && !q.Tip.Red():
			all := &unit{step: u.step, wave: filter(u.changes, func(c *Change) bool { return c.Failure == nil && len(c.Unmet) == 0 })}
			return cmp.Or(q.askAbout(all, c.Failure), fail)
		}
	}
	return nil
}

// askAbout picks the agent that is to repair a group.
func (q *queue) askAbout(u *unit, failure *Check) *Verdict {
	agents := filter(u.wave, func(c *Change) bool { return c.Agent.Present })
	if len(agents) == 0 {
		return nil
	}
	joins := func(c *Change) bool {
		return len(c.Needs) > 1 || slices.ContainsFunc(c.Needs, func(need ID) bool { return !q.byID[need].Red })
	}
	joiners := filter(agents, joins)
	joiners = joiners[max(0, len(joiners)-1):] // the last has seen the most
	// A step's files are named by every caller that it broke, so it comes last.
	members := filter(agents, func(c *Change) bool { return !c.Red })
	steps := filter(agents, func(c *Change) bool { return c.Red })
	named := slices.Concat(filter(members, failure.namesFile), filter(steps, failure.namesFile))
	if len(named) == 0 {
		named = filter(members, failure.namesFolder)
	}
	candidates := slices.Concat(named, joiners, steps)
	if len(steps) == 0 {
		candidates = append(candidates, agents[len(agents)-1])
	}
	// On a red tip the failure is most likely nobody's, so one "no" is enough.
	if last := lastAsked(u.wave); q.Tip.Red() && last != nil && slices.Contains(last.Agent.Declined, failure.Digest) {
		return nil
	}
	for _, c := range candidates {
		if c.Agent.willHear(failure) {
			return &Verdict{Kind: SendBack, Change: c.ID, Check: failure.ID, Group: u.ids()}
		}
	}
	return nil
}
