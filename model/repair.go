package model

import (
	"cmp"
	"slices"

	"rouse/model/queue"
)

// Repair is the queue's request to an item's agent. One that has no repair left
// to pay for it stands as the reason why the item failed, until it is retried.
type Repair struct {
	Seq      int        `json:"seq"`
	Revision int        `json:"revision"`
	WorkID   string     `json:"workId"`
	Kind     RepairKind `json:"kind"`
	// Subject is the change to state again. Without one, the agent makes a change
	// on top of Group.
	Subject int   `json:"subject,omitempty"`
	Group   []int `json:"group,omitempty"`
	// Check is the failure.
	Check int `json:"check,omitempty"`
	// Files are in conflict on Onto, which holds the unmerged changes After.
	Files []string `json:"files,omitempty"`
	Onto  string   `json:"onto,omitempty"`
	After []int    `json:"after,omitempty"`

	// Unpaid has failed its item. Free is not counted against it.
	Unpaid bool `json:"unpaid,omitempty"`
	Free   bool `json:"free,omitempty"`
	Done   bool `json:"done,omitempty"`
	// Made is the change that came of it. Declined means that the agent made none.
	Made     int  `json:"made,omitempty"`
	Declined bool `json:"declined,omitempty"`
}

// RepairKind says what an agent is asked.
type RepairKind string

// The kinds of repair.
const (
	ConflictRepair RepairKind = "conflict"
	FailureRepair  RepairKind = "failure"
	// StepRepair is for a step that may be wrong, or may be red by design.
	StepRepair  RepairKind = "step"
	GroupRepair RepairKind = "group"
	// HandRepair is made by the person, and goes to the agent only if it fails the item's own check.
	HandRepair RepairKind = "hand"
)

type repair struct {
	*Repair
	item *item
	// last is its newest recorded run, and waiters start once it is done.
	last    *run
	waiters []*item
	// stalled were found to conflict while it was under way, and wait for its end.
	stalled []*change
}

func (g *Graph) newRepair(row Repair) *repair {
	row.Seq, row.Revision = len(g.repairs)+1, g.Revision()
	r := g.addRepair(&row)
	g.saveRepair(r)
	if r.Kind == HandRepair {
		g.emit(EventFlagged, r.WorkID, g.repairReason(r))
	} else if !r.Unpaid {
		g.emit(EventRetrying, r.WorkID, g.repairReason(r))
	}
	g.refreshAround(r)
	return r
}

func (g *Graph) addRepair(row *Repair) *repair {
	r := &repair{Repair: row, item: g.itemByID[row.WorkID]}
	g.repairs, r.item.asked = append(g.repairs, r), append(r.item.asked, r)
	if !r.Done {
		g.openRepairs, r.item.repairs = append(g.openRepairs, r), append(r.item.repairs, r)
	}
	for _, file := range r.Files {
		g.conflictsIn[file]++
	}
	return r
}

func (g *Graph) saveRepair(r *repair) {
	save(&g.unsaved.Repairs, r.Repair)
	g.queueStale = true
}

func (g *Graph) closeRepair(r *repair) {
	r.Done, g.openRepairs, r.item.repairs = true, without(g.openRepairs, r), without(r.item.repairs, r)
	g.saveRepair(r)
	if live := r.item.live; live != nil && (live.Repair == r.Seq || live.isReview() && g.runs[live.Reviews-1].Repair == r.Seq) {
		g.cancel(live, RunStopped, because(InputsChanged))
	}
	if check := r.item.ownCheck; check != nil && g.runByID[check.RecordID].Repair == r.Seq {
		g.cancelCheck(check)
	}
	g.refreshAround(r)
}

func (g *Graph) refreshAround(r *repair) {
	g.refreshOperator(r.item.operator, r.item)
	if r.Subject != 0 {
		g.refreshOwner(g.changes[r.Subject-1])
	}
	g.refreshWaiters(r)
}

func (g *Graph) refreshWaiters(r *repair) {
	for _, it := range r.waiters {
		g.refresh(it)
	}
}

// repairOf returns the open repair that is to state a change again.
func (g *Graph) repairOf(c *change) *repair {
	if i := slices.IndexFunc(g.openRepairs, func(r *repair) bool { return r.Subject == c.Seq }); i >= 0 {
		return g.openRepairs[i]
	}
	return nil
}

// repairsLeft counts from the item's last retry.
func (g *Graph) repairsLeft(it *item) int {
	left := g.header.Settings.Repairs
	for _, r := range it.asked {
		if r.Revision >= it.since && !r.Free {
			left--
		}
	}
	for _, r := range it.runs {
		if r.Revision >= it.since && r.record != nil && r.record.Stage == Faulty && r.record.Again && !r.record.Free {
			left--
		}
	}
	return left
}

func (g *Graph) repairReason(r *repair) Reason {
	if r.Kind == HandRepair {
		return because(EditedByHand)
	}
	if r.Kind == ConflictRepair {
		why := Naming(Conflicts, r.Files)
		if owner := g.changes[r.Subject-1].WorkID; owner != r.WorkID {
			why.Text = owner
		}
		return why
	}
	return failureReason(g.checks[r.Check-1], r.Kind == GroupRepair)
}

func failureReason(check *Check, ofGroup bool) Reason {
	switch {
	case check.Why == ForCommand:
		return because(CommandFails, check.WorkIDs...).saying(check.Failure.Headline)
	case ofGroup:
		return because(GroupFails).saying(check.Failure.Headline)
	}
	return because(FailsCheck).saying(check.Failure.Headline)
}

// apply carries out the queue's verdict.
func (g *Graph) apply(verdict queue.Verdict) {
	c, check := g.changes[verdict.Change-1], g.checks[verdict.Check-1]
	row := Repair{WorkID: c.WorkID, Kind: FailureRepair, Subject: c.Seq, Check: check.Seq, Unpaid: verdict.Kind == queue.Fail}
	if verdict.Group != nil {
		row.Kind, row.Subject = GroupRepair, 0
		for _, id := range verdict.Group {
			row.Group = append(row.Group, g.changes[id-1].Origin)
		}
	}
	switch {
	case verdict.Kind == queue.MarkRed:
		c.Red = true
		g.saveChange(c)
		g.emit(EventChecked, c.WorkID, because(RedByDesign).saying(check.Failure.Headline))
	case verdict.Kind == queue.SetAside:
		c.Red = true
		g.setChange(c, ChangeAside)
		g.emit(EventFlagged, c.WorkID, because(StaysAside).saying(check.Failure.Headline))
		g.refresh(c.item)
	case verdict.Kind == queue.Query:
		row.Kind = StepRepair
		g.newRepair(row)
	case c.Failure != 0:
		g.discard(c)
		g.refresh(c.item)
	case c.item == nil || !c.item.isAgent():
		g.reject(c, failureReason(check, verdict.Group != nil), check.Seq)
	default:
		g.newRepair(row)
	}
}

// refund makes a repair of a group free if it changed the failure, up to one
// for each member.
func (g *Graph) refund(failed *Check, changes []*change) {
	var newest *repair
	members, free := 0, 0
	for _, c := range changes {
		if !c.Mend {
			members++
			continue
		}
		for _, r := range c.item.asked {
			if r.Made != c.Origin {
				continue
			}
			if r.Free {
				free++
			}
			if newest == nil || r.Seq > newest.Seq {
				newest = r
			}
		}
	}
	if newest != nil && !newest.Free && free < members && g.checks[newest.Check-1].Failure.Digest != failed.Failure.Digest {
		newest.Free = true
		g.saveRepair(newest)
	}
}

// reject takes back a change that has no agent to mend it.
func (g *Graph) reject(c *change, why Reason, check int) {
	g.discard(c)
	if c.item == nil {
		g.notify(EventFlagged, "", because(EditsRefused).saying(c.Commit).after(why))
		return
	}
	r := c.item.task
	r.record.Check, r.record.Clashed = check, true
	g.fault(r, why)
	g.saveRecord(r)
	g.refresh(c.item)
}

// rerun has a command run again, at no cost to it, since what it ran on has been repaired.
func (g *Graph) rerun(c *change) {
	g.discard(c)
	r := c.item.task
	r.record.Again, r.record.Free = true, true
	if r.record.Outcome == RunSucceeded {
		r.record.Stage, r.record.Reason = Faulty, because(InputsChanged)
	}
	g.saveRecord(r)
	g.emit(EventRetrying, c.WorkID, because(InputsChanged))
	g.refresh(c.item)
}

// ranOnOlderCode reports whether a command's own needs have been repaired since it ran.
func (g *Graph) ranOnOlderCode(c *change) bool {
	it := c.item
	if it == nil || it.isAgent() || c.Requeued {
		return false
	}
	needs := g.ancestors(it.task.Carries)
	isNeed := setOf(needs)
	return slices.ContainsFunc(g.under(needs), func(need *change) bool { return it.task.missed(need) && (need.Mend || isNeed[need.item]) })
}

// missed reports whether a change was made after the run was claimed.
func (r *run) missed(c *change) bool { return c.Seq > r.Sees }

// hotAfter is how often a file conflicts before the person is told of merge=union.
const hotAfter = 3

// resolve deals with a change that does not apply on top of those below it, and
// returns the repair that is to end the conflict, if there is one.
func (g *Graph) resolve(c *change, below []*change, conflict Conflict) *repair {
	files := conflict.Paths()
	for _, r := range g.openRepairs {
		if r.Subject == c.Seq || r.item.phase != ended && queue.Shared(r.Files, files) != "" && !slices.Contains(r.After, c.Origin) {
			r.stalled, g.queueStale = append(r.stalled, c), true
			return r
		}
	}
	if g.ranOnOlderCode(c) {
		g.rerun(c)
		return nil
	}
	row := Repair{Kind: ConflictRepair, Subject: c.Seq, Files: files, Onto: conflict.Below, Free: true}
	for _, other := range below {
		if !other.onBranch() && queue.Shared(other.Files, c.Files) != "" {
			row.After = append(row.After, other.Origin)
		}
	}
	resolver := g.resolver(c)
	switch {
	case resolver != nil:
		row.WorkID = resolver.ID
	case c.item != nil && c.item.isAgent():
		row.WorkID, row.Unpaid = c.WorkID, true
	default:
		g.reject(c, Naming(Conflicts, files), 0)
		return nil
	}
	r := g.newRepair(row)
	if hot := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return g.conflictsIn[file] != hotAfter }); len(hot) > 0 {
		g.emit(EventFlagged, "", Naming(HotFile, hot))
	}
	return r
}

// Paths names the files in conflict, in order.
func (c Conflict) Paths() []string {
	paths := make([]string, len(c.Files))
	for i, file := range c.Files {
		paths[i] = file.Path
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// resolver is the change's own agent, or else that of the nearest item that needs it.
func (g *Graph) resolver(c *change) *item {
	if c.item == nil || g.header.Settings.Repairs == 0 {
		return nil
	}
	seen := map[*item]bool{c.item: true}
	for near := []*item{c.item}; len(near) > 0; near = near[1:] {
		it := near[0]
		// Each lost race is another item's win, so only a loop can pass this bound.
		inALoop := len(it.asked) > 2*len(g.items)+g.header.Settings.Repairs && it.asked[len(it.asked)-1].Revision >= it.since
		if it.isAgent() && !it.changeless() && !inALoop && !it.endedBadly() {
			return it
		}
		for _, e := range it.dependents {
			if e.kind == needsCode && !seen[e.to] && !c.item.isAgent() {
				seen[e.to], near = true, append(near, e.to)
			}
		}
	}
	return nil
}

// endRepair takes what a repair's run made, which has passed the item's own check.
func (g *Graph) endRepair(r *repair, made *change, changed bool) {
	switch {
	case !changed && (r.Kind == StepRepair || r.Kind == GroupRepair):
		r.Declined, r.Free = true, r.Kind == StepRepair
		if g.setChange(made, ChangeWithdrawn); r.Kind == GroupRepair {
			g.forget(g.live(r.Group)) // it may have found nothing because nothing is wrong
		}
	case r.Subject == 0:
		made.After, r.Made = originsOf(g.live(r.Group)), made.Origin
		if !g.tip().Red() {
			made.With = made.After
		}
		g.setChange(made, ChangeWaiting)
	default:
		old := g.changes[r.Subject-1]
		made.Red, made.With, made.Requeued, made.Landings = old.Red, old.With, old.Requeued, old.Landings
		if made.After, made.Resolves = r.After, old.Resolves || r.Kind == ConflictRepair; old.Mend {
			made.After = slices.Concat(old.After, r.After)
		}
		// What it now lies on top of no longer lies on top of it.
		for _, under := range g.live(r.After) {
			if !under.Mend && slices.Contains(under.After, made.Origin) {
				under.After = without(slices.Clone(under.After), made.Origin)
				g.saveChange(under)
			}
		}
		made.Answers, r.Made = cmp.Or(made.Answers, old.Answers), made.Origin
		state := old.State
		g.setChange(old, ChangeWithdrawn)
		if g.setChange(made, state); len(made.Files) == 0 && len(old.Files) > 0 {
			g.emit(EventFlagged, made.WorkID, because(NothingLeft))
		}
	}
	g.closeRepair(r)
}
