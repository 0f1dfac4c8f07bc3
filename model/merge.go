package model

import (
	"reflect"
	"slices"

	"rouse/model/queue"
)

// MergeStep is the next thing that git has to do for the queue. The host answers a
// move with [Graph.Moved], and a build with [Graph.Built].
type MergeStep struct {
	// MoveTo, if set, is where the result branch is to go from Branch.
	Branch, MoveTo string
	// Accepts is the check whose commit MoveTo is, if any.
	Accepts int
	// Layers are otherwise to be built on Onto.
	Onto   string
	Layers []Layer

	why     CheckPurpose
	changes [][]int
}

// NextMerge returns what git has to do, if anything.
func (g *Graph) NextMerge() (MergeStep, bool) {
	step := MergeStep{Branch: g.header.Branch, Onto: g.header.Result.Commit}
	var commits [][]queue.ID
	switch d := g.decision; {
	case !g.HasMerges():
		return step, false
	case d.Accept != 0:
		step.MoveTo, step.Accepts = g.checks[d.Accept-1].Commit, d.Accept
	case step.Branch != step.Onto:
		step.MoveTo = step.Onto
	case g.wantsProbe():
		commits = slices.Collect(slices.Chunk(d.Order, 1))
	default:
		step.why, commits = d.Check.Why, d.Check.Commits
	}
	for _, ids := range commits {
		seqs := make([]int, len(ids))
		for i, id := range ids {
			seqs[i] = int(id)
		}
		step.changes, step.Layers = append(step.changes, seqs), append(step.Layers, g.layer(g.changesAt(seqs)))
	}
	return step, true
}

// PartsOf returns what the commit of a check was built from.
func (g *Graph) PartsOf(seq int) (onto string, layers []Layer) {
	for _, seqs := range g.checks[seq-1].Layers {
		layers = append(layers, g.layer(g.changesAt(seqs)))
	}
	return g.checks[seq-1].Onto, layers
}

// HasMerges reports whether git has something to do for the queue.
func (g *Graph) HasMerges() bool {
	d := &g.decision
	return g.closing == nil && (g.header.Branch != g.header.Result.Commit || d.Accept != 0 || d.Check != nil || g.wantsProbe())
}

// wantsProbe reports whether all that waits is to be built in order, to find
// its conflicts. There is no need if the next check builds just that.
func (g *Graph) wantsProbe() bool {
	d := &g.decision
	if len(d.Order) == 0 || d.Check != nil && slices.Equal(slices.Concat(d.Check.Commits...), d.Order) {
		return false
	}
	// Changes that have merged since the last build were built then too.
	rest := slices.DeleteFunc(slices.Clone(g.probed), func(id queue.ID) bool { return g.changes[id-1].State == ChangeMerged })
	return len(rest) < len(d.Order) || !slices.Equal(rest[:len(d.Order)], d.Order)
}

func (g *Graph) changesAt(seqs []int) []*change {
	changes := make([]*change, len(seqs))
	for i, seq := range seqs {
		changes[i] = g.changes[seq-1]
	}
	return changes
}

// Built takes the outcome of a build: it sends a conflict back, or starts the
// check. A build that has been overtaken is passed over.
func (g *Graph) Built(step MergeStep, built Built) {
	all := g.changesAt(slices.Concat(step.changes...))
	isStale := func(c *change) bool { return g.byOrigin[c.Origin] != c || !g.inQueue(c) }
	if g.closing != nil || step.Onto != g.header.Result.Commit || slices.ContainsFunc(all, isStale) {
		return
	}
	if conflict := built.Conflict; conflict != nil {
		at := len(slices.Concat(step.changes[:conflict.Layer]...)) + conflict.Patch
		g.resolve(all[at], all[:at], *conflict)
		return
	}
	if step.why == "" || slices.EqualFunc(all, g.decision.Order, func(c *change, id queue.ID) bool { return c.Seq == int(id) }) {
		g.probed = idsOf(all)
	}
	if step.why == "" || g.freeSlots() <= 0 {
		g.queueStale = true
		return
	}
	row := Check{
		Why: step.why, Commit: step.Onto, Tree: built.Tree, WorkIDs: workIDsOf(all), Recipe: g.header.Settings.recipe(),
		Onto: step.Onto, Layers: step.changes, Commits: built.Commits,
	}
	switch {
	case len(all) == 0 && step.Onto == g.header.Base:
		row.Why = ForBase
		g.startCheck(row)
	case len(all) == 0:
		g.startCheck(row)
	default:
		row.Commit = built.Commits[len(built.Commits)-1]
		if g.header.Settings.Check == "" || row.Commit == row.Onto || g.passes[row.passKey()] != nil && !g.tip().Red() {
			row.Outcome = Pass
			g.newCheck(row)
		} else {
			g.startCheck(row)
		}
	}
}

// Moved records that the branch is where a step wanted it. If the step has been
// overtaken, nothing merges and the next one moves the branch back.
func (g *Graph) Moved(step MergeStep) {
	g.header.Branch = step.MoveTo
	g.saveHeader()
	if step.Accepts == 0 || g.closing != nil {
		return
	}
	c := g.checks[step.Accepts-1]
	if trial := g.trial(c); c.Closed || trial.Spoilt || !trial.OnTip {
		return
	}
	var merged []*change
	for i, seqs := range c.Layers {
		unmerged := slices.DeleteFunc(g.changesAt(seqs), (*change).onBranch)
		g.push(unmerged, c.Commits[i])
		merged = append(merged, unmerged...)
	}
	if h := &g.header; c.Commit != h.Result.Commit {
		h.Result.Commit, h.Result.Check, h.Proof = c.Commit, CheckNone, TipProof{}
		if proof := g.passes[c.passKey()]; proof != nil {
			h.Result.Check, h.Proof.Passed = CheckPassed, proof.Seq
		}
	}
	for _, c := range merged {
		g.refreshOwner(c)
	}
}

// push puts changes that share a commit on the stack.
func (g *Graph) push(changes []*change, commit string) {
	number := 1
	if len(g.stack) > 0 {
		number = g.stack[len(g.stack)-1].Layer + 1
	}
	for _, c := range changes {
		g.setChange(c, ChangeMerged)
		g.stack = append(g.stack, c)
		c.Place, c.Layer, c.Stacked = len(g.stack), number, commit
	}
}

// Intend notes where a finish or a drop is about to put the branch.
func (g *Graph) Intend(commit string) {
	g.header.Intended = commit
	g.saveHeader()
}

// Made reports whether rouse has put, or was about to put, the branch at a
// commit. If it is anywhere else, the person has edited it.
func (g *Graph) Made(commit string) bool {
	return commit == g.header.Branch || commit == g.header.Result.Commit || commit == g.header.Intended ||
		slices.ContainsFunc(g.openChecks, func(c *Check) bool { return c.Outcome == Pass && c.Commit == commit })
}

// Edits are commits that the person made on the result branch.
type Edits struct {
	Patch
	Files   []string
	Message string
	At      Time
}

// Layers has the commit that the edits make, if they change anything.
func (e Edits) Layers() []Layer {
	if len(e.Files) == 0 {
		return nil
	}
	return []Layer{{Patches: []Patch{e.Patch}, Message: e.Message, At: e.At}}
}

func (g *Graph) changeOf(edits Edits, state ChangeState) *change {
	return g.newChange(Change{Patch: edits.Patch, Files: edits.Files, Message: edits.Message, State: state})
}

// TakeEdits queues the person's edits like any other change.
func (g *Graph) TakeEdits(edits Edits) {
	g.header.Branch = edits.Commit
	g.saveHeader()
	if len(edits.Files) > 0 {
		g.changeOf(edits, ChangeWaiting)
		g.emit(EventFlagged, "", because(EditsTaken).saying(edits.Commit))
	}
}

// HoldUpMerges says what keeps git from its part just now; "" clears it.
func (g *Graph) HoldUpMerges(fault string) { g.holdUp(fault, false) }

// DelayMerges is HoldUpMerges for a fault that passes, so the graph is not stuck.
func (g *Graph) DelayMerges(fault string) { g.holdUp(fault, true) }

func (g *Graph) holdUp(fault string, passes bool) {
	if fault != g.holdup {
		g.holdup, g.holdupPasses = fault, passes
		g.touched.noteAll()
	}
}

// Settle applies the queue's decisions until only those for git are left. Each
// step ends with it; a caller needs it only to see them within the step.
func (g *Graph) Settle() {
	for g.queueStale {
		g.queueStale = false
		g.forgoVerdicts()
		g.mergeEmpty()
		g.rerunCommands()
		g.pruneChecks()
		g.decide()
		for _, seq := range g.decision.Cancel {
			g.cancelCheck(g.checks[seq-1])
		}
		if verdict := g.decision.Verdict; verdict != nil {
			g.apply(*verdict)
		}
	}
}

// mergeEmpty merges the changes that hold nothing, once their needs have.
func (g *Graph) mergeEmpty() {
	for _, c := range slices.Clone(g.waiting) {
		if len(c.Files) > 0 || c.Failure != 0 || !g.inQueue(c) || len(g.live(c.With)) > 0 || g.repairOf(c) != nil || c.item != nil && len(c.item.repairs) > 0 {
			continue
		}
		if needs, unmet := g.needsOf(c); len(needs)+len(unmet) == 0 {
			g.push([]*change{c}, g.header.Result.Commit)
			g.refreshOwner(c)
		}
	}
}

// rerunCommands gives a command that failed another go once what it ran on has changed.
func (g *Graph) rerunCommands() {
	for _, c := range slices.Clone(g.waiting) {
		if c.Failure != 0 && g.inQueue(c) && slices.ContainsFunc(g.under(g.ancestors(c.item.task.Carries)), c.item.task.missed) {
			g.rerun(c)
		}
	}
}

// pruneChecks closes the verdicts that no longer bear on a waiting change. A
// failure whose changes have all merged as they were was a flake.
func (g *Graph) pruneChecks() {
	for _, c := range slices.Clone(g.openChecks) {
		switch trial := g.trial(c); {
		case c.Outcome == "" && c.ofTip() && !g.tipMatters():
			g.cancelCheck(c)
		case c.Outcome == "":
		case c.Outcome == Pass && (trial.Spoilt || len(trial.Commits) == 0):
			g.closeCheck(c)
		case len(trial.Commits) > 0:
		case !trial.Spoilt:
			g.markFlake(c)
		default:
			g.closeCheck(c)
		}
	}
}

// layerOf returns the changes that share a merged one's commit.
func (g *Graph) layerOf(c *change) []*change {
	from, to := c.Place-1, c.Place
	for from > 0 && g.stack[from-1].Layer == c.Layer {
		from--
	}
	for to < len(g.stack) && g.stack[to].Layer == c.Layer {
		to++
	}
	return g.stack[from:to]
}

// decide asks the queue, and shows each item what it waits for.
func (g *Graph) decide() {
	if g.decision = (queue.Decision{}); g.closing == nil {
		g.decision = queue.Next(g.queueState())
	}
	g.blocked = Reason{}
	for _, c := range g.waiting {
		it, wait := c.item, g.decision.Waits[queue.ID(c.Seq)]
		if wait.Blocked() && g.blocked.IsZero() {
			g.blocked = g.blockReason(wait)
		}
		if it == nil || c.Mend && it.change != nil && it.change.State == ChangeWaiting {
			continue
		}
		if !reflect.DeepEqual(wait, it.wait) {
			it.wait = wait
			g.refresh(it)
		}
	}
}
