package model

import (
	"cmp"
	"slices"
)

// Restack records that the result branch is at a selection, which was built
// without conflict and has passed the check.
func (g *Graph) Restack(s Selection, built Built) error {
	layers, err := g.unstack(s)
	if err != nil {
		return err
	}
	for i, changes := range layers {
		g.push(changes, built.Commits[i])
	}
	h, top := &g.header, s.Top(built)
	if top != h.Result.Commit {
		h.Proof, h.Landed = TipProof{}, ""
	}
	if h.Result.Commit, h.Branch, h.Intended, h.Result.Check = top, top, "", CheckPassed; h.Settings.Check == "" || top == h.Base {
		h.Result.Check = CheckNone
	}
	g.afterRestack()
	if s.dropped != nil {
		g.emit(EventDropped, "", Naming(WithoutItems, s.WorkIDs).after(g.DescribeResult()))
	}
	return nil
}

// unstack takes off the stack all that a selection builds anew or leaves out,
// and returns the first of those by layer.
func (g *Graph) unstack(s Selection) (layers [][]*change, err error) {
	for _, seqs := range s.changes {
		layers = append(layers, g.changesAt(seqs))
	}
	if slices.ContainsFunc(slices.Concat(layers...), func(c *change) bool { return g.byOrigin[c.Origin] != c }) {
		return nil, Errorf(RevisionConflict, "graph %s has changed meanwhile; try again", g.header.ID)
	}
	for _, c := range g.stack[s.kept:] {
		g.setChange(c, ChangeAside)
	}
	g.stack = g.stack[:s.kept]
	for _, c := range g.changesAt(s.dropped) {
		g.setChange(c, ChangeDropped)
	}
	if len(s.edits.Files) > 0 {
		layers = append(layers, []*change{g.changeOf(s.edits, ChangeAside)})
	}
	return layers, nil
}

func (g *Graph) afterRestack() {
	g.saveHeader()
	g.touched.noteAll()
	g.probed = nil
	for _, it := range g.items {
		g.refresh(it)
	}
}

// CheckResolvable refuses a selection whose conflict no agent could resolve.
func (g *Graph) CheckResolvable(s Selection, conflict Conflict) error {
	whose := "your own edits"
	if conflict.Layer < len(s.changes) {
		c := g.changes[s.changes[conflict.Layer][conflict.Patch]-1]
		if g.resolver(c) != nil {
			return nil
		}
		whose = cmp.Or(c.WorkID, whose)
	}
	return Errorf(Refused, "the rest then conflicts with %s in %s, and no agent can resolve that, so %s stays as it was; leave that out too, or %s an item in its place",
		whose, List(conflict.Paths()), g.header.Result.Branch, g.command("add"))
}

// Requeue has the queue build a selection that conflicts, so that the agents
// resolve that. The graph finishes when they have. request is the finish, if it is one.
func (g *Graph) Requeue(s Selection, request Request, fingerprint string) (Update, error) {
	before := workIDsOf(g.stack)
	request.Finish, request.Reopen = nil, g.reopening()
	stays := map[string]bool{}
	for _, c := range slices.Concat(g.stack[:s.kept], g.changesAt(slices.Concat(s.changes...))) {
		stays[c.WorkID] = true
	}
	request.Reopen.TakenOut = slices.DeleteFunc(before, func(id string) bool { return stays[id] })
	update, _, err := g.Commit(request, fingerprint)
	if err != nil {
		return update, err
	}
	layers, err := g.unstack(s)
	if err != nil {
		return update, err
	}
	g.dismissSupervisor(&update)
	g.requeue(append(g.layers(), layers...), cmp.Or(s.edits.Commit, g.header.Branch))
	g.emit(EventDropped, "", Naming(Rebuilding, update.Reopen.TakenOut).saying(g.header.Base))
	return update, nil
}

// requeue empties the stack and puts its changes back in the queue, commit by
// commit. branch is where git's branch is.
func (g *Graph) requeue(layers [][]*change, branch string) {
	g.dropChecks()
	lastIn := map[string]int{}
	for _, changes := range layers {
		for _, c := range changes {
			c.Requeued, c.Resolves, c.After, c.With = true, false, nil, nil
			if c != changes[0] {
				c.With = []int{changes[0].Origin}
			}
			for _, file := range c.Files {
				if last := lastIn[file]; last != 0 && !slices.Contains(c.After, last) {
					c.After = append(c.After, last)
				}
				lastIn[file] = c.Origin
			}
			g.setChange(c, ChangeWaiting)
		}
	}
	h := &g.header
	g.stack, h.Result.Commit, h.Result.Check, h.Branch, h.Proof, h.CutChecks, h.Landed = nil, h.Base, CheckNone, branch, TipProof{}, 0, ""
	for _, c := range slices.Backward(g.shownChecks) {
		// What is known of the base still holds.
		if c.Commit == h.Base && c.Recipe == h.Settings.recipe() && c.Outcome != CutShort {
			if c.Outcome == Pass {
				h.Result.Check, h.Proof.Passed = CheckPassed, c.Seq
			}
			break
		}
	}
	g.afterRestack()
}

// dropChecks ends the queue's checks, and forgets their verdicts.
func (g *Graph) dropChecks() {
	for _, c := range slices.Clone(g.openChecks) {
		if g.closeCheck(c); c.Outcome == "" {
			g.cancelCheck(c)
		}
	}
}

// Rebase is where a sync moves the stack to.
type Rebase struct {
	// Revision is the person's name for Commit, if they gave one.
	Commit, Branch, Revision string
	// Standing says which of the landings it has.
	Standing []bool
	Edits    Edits
}

// Sync moves the stack to another base. The queue builds and checks it there,
// so conflicts and failures go to the agents. On the same base, it only checks again.
func (g *Graph) Sync(onto Rebase) error {
	h := &g.header
	if err := g.Overview().CheckReopen(); err != nil {
		return err
	}
	h.BaseBranch, h.PlanBase = cmp.Or(onto.Branch, h.BaseBranch), cmp.Or(onto.Revision, h.PlanBase)
	if g.forgive(); onto.Commit == h.Base {
		return nil
	}
	var layers [][]*change
	for _, changes := range g.layers() {
		if !slices.ContainsFunc(changes, func(c *change) bool { return !c.landed(onto.Standing) }) {
			for _, c := range changes {
				g.setChange(c, ChangeInBase)
			}
		} else {
			layers = append(layers, changes)
		}
	}
	if len(onto.Edits.Files) > 0 {
		layers = append(layers, []*change{g.changeOf(onto.Edits, ChangeAside)})
	}
	if h.Base, h.EditsLeftOut = onto.Commit, false; g.closing != nil && len(layers) == 0 {
		// All of it has landed, so there is nothing to move.
		g.stack, h.Result.Commit, h.Result.Check = nil, h.Base, CheckNone
		g.afterRestack()
		return nil
	}
	if g.closing != nil {
		if _, _, err := g.Commit(Request{Reopen: g.reopening()}, ""); err != nil {
			return err
		}
	}
	for _, r := range g.openRepairs {
		r.Onto = ""
		g.saveRepair(r)
	}
	g.requeue(layers, cmp.Or(onto.Edits.Commit, h.Branch))
	g.emit(EventSynced, "", because(Rebuilding).saying(h.Base))
	return nil
}
