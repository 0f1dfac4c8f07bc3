package model

import (
	"cmp"
	"slices"
)

// Change is an item's result: the difference between the tree that it started
// from and the tree that it left. A repair states it again, in a new row.
type Change struct {
	Seq int `json:"seq"`
	// Origin is the first row of those that state the same change. Rows name
	// each other by it.
	Origin int `json:"origin"`
	// WorkID is empty for work that no item did, which has a Message of its own.
	WorkID  string `json:"workId,omitempty"`
	Message string `json:"message,omitempty"`
	Patch
	// Files are sorted, and cut at MaxChangeFiles.
	Files []string    `json:"files,omitempty"`
	At    Time        `json:"at"`
	State ChangeState `json:"state"`

	// Mend marks a repair on top of a group, and Resolves the end of a conflict.
	Mend     bool `json:"mend,omitempty"`
	Resolves bool `json:"resolves,omitempty"`
	// After are the unmerged changes that it was stated on top of, and With
	// those whose commit it shares.
	After []int `json:"after,omitempty"`
	With  []int `json:"with,omitempty"`
	// Red marks a step that fails the check by itself.
	Red bool `json:"red,omitempty"`
	// Answers is the digest of the failure that it was made to mend.
	Answers string `json:"answers,omitempty"`
	// Failure is set in place of a patch, for a command that failed on unmerged
	// work. It numbers the check that holds its output.
	Failure int `json:"failure,omitempty"`
	// Requeued marks one that had merged before the stack was begun again.
	Requeued bool `json:"requeued,omitempty"`

	// Place orders the merged changes. Those of one Layer share the commit Stacked.
	Place   int    `json:"place,omitempty"`
	Layer   int    `json:"layer,omitempty"`
	Stacked string `json:"stacked,omitempty"`
	// Landings index the header's, for each that brought it.
	Landings []int `json:"landings,omitempty"`
}

// ChangeState says where a change is.
type ChangeState string

// The states of a change.
const (
	// ChangeUnchecked has yet to pass its item's own check.
	ChangeUnchecked ChangeState = "unchecked"
	ChangeWaiting   ChangeState = "waiting"
	ChangeMerged    ChangeState = "merged"
	// ChangeInBase has landed, and a sync has since put it under the stack.
	ChangeInBase  ChangeState = "in-base"
	ChangeAside   ChangeState = "aside"
	ChangeDropped ChangeState = "dropped"
	// ChangeWithdrawn was stated again, or its item did not succeed.
	ChangeWithdrawn ChangeState = "withdrawn"
)

type change struct {
	*Change
	// item is nil for work that no item did.
	item *item
}

func (g *Graph) newChange(row Change) *change {
	row.Seq, row.At = len(g.changes)+1, g.now
	row.Origin, row.Files = cmp.Or(row.Origin, row.Seq), slices.Sorted(slices.Values(row.Files))
	row.Files = row.Files[:min(len(row.Files), MaxChangeFiles)]
	c := g.addChange(&row)
	g.saveChange(c)
	return c
}

func (g *Graph) addChange(row *Change) *change {
	c := &change{Change: row, item: g.itemByID[row.WorkID]}
	g.changes = append(g.changes, c)
	g.index(c)
	return c
}

// index makes a change that counts the one that its origin and its item stand for.
func (g *Graph) index(c *change) {
	if c.State == ChangeWithdrawn || c.State == ChangeUnchecked {
		return
	}
	g.byOrigin[c.Origin] = c
	if c.State == ChangeWaiting {
		g.waiting = append(g.waiting, c)
	}
	switch {
	case c.item == nil:
	case c.Mend:
		c.item.mends, g.mends = append(c.item.mends, c), append(g.mends, c)
	default:
		c.item.change = c
	}
}

func (g *Graph) unindex(c *change) {
	if g.byOrigin[c.Origin] != c {
		return
	}
	delete(g.byOrigin, c.Origin)
	if c.State == ChangeWaiting {
		g.waiting = without(g.waiting, c)
	}
	switch {
	case c.item == nil:
	case c.Mend:
		c.item.mends, g.mends = without(c.item.mends, c), without(g.mends, c)
	default:
		c.item.change = nil
	}
}

func (g *Graph) setChange(c *change, state ChangeState) {
	g.unindex(c)
	if c.State = state; state != ChangeMerged {
		c.Place, c.Layer, c.Stacked = 0, 0, ""
	}
	g.index(c)
	g.saveChange(c)
}

func (g *Graph) saveChange(c *change) {
	save(&g.unsaved.Changes, c.Change)
	g.queueStale = true
}

func (g *Graph) refreshOwner(c *change) {
	if c.item != nil {
		g.refresh(c.item)
	}
}

// withdraw takes an item's unmerged work out of the queue, with its repairs and
// its own check. The work itself stays saved.
func (g *Graph) withdraw(it *item) {
	for _, c := range it.changes() {
		if c.State == ChangeWaiting {
			g.discard(c)
		}
	}
	for _, r := range slices.Clone(it.repairs) {
		g.closeRepair(r)
	}
	if it.ownCheck != nil {
		g.cancelCheck(it.ownCheck)
	}
	g.denyHeldEdits(it)
}

// discard withdraws a change, and ends any repair of it.
func (g *Graph) discard(c *change) {
	g.setChange(c, ChangeWithdrawn)
	for _, r := range slices.Clone(g.openRepairs) {
		if r.Subject == c.Seq {
			g.closeRepair(r)
		}
	}
}

// changes are the item's own, then its repairs of groups.
func (it *item) changes() []*change {
	if it.change == nil {
		return slices.Clone(it.mends)
	}
	return append([]*change{it.change}, it.mends...)
}

func (it *item) has(state ChangeState) bool {
	isSo := func(c *change) bool { return c.State == state }
	return it.change != nil && isSo(it.change) || slices.ContainsFunc(it.mends, isSo)
}

func (c *change) onBranch() bool {
	return c != nil && (c.State == ChangeMerged || c.State == ChangeInBase)
}

// live returns the changes that stand for some origins, less those withdrawn.
func (g *Graph) live(origins []int) (changes []*change) {
	for _, origin := range origins {
		if c := g.byOrigin[origin]; c != nil {
			changes = append(changes, c)
		}
	}
	return changes
}

func originsOf(changes []*change) (origins []int) {
	for _, c := range changes {
		origins = append(origins, c.Origin)
	}
	return origins
}

// workIDsOf names the items behind some changes, each once.
func workIDsOf(changes []*change) (ids []string) {
	seen := map[string]bool{"": true}
	for _, c := range changes {
		if !seen[c.WorkID] {
			seen[c.WorkID], ids = true, append(ids, c.WorkID)
		}
	}
	return ids
}

// inQueueOrder puts resolved conflicts first, in the order of their turns, so
// that nothing gets in front of one and undoes it.
func inQueueOrder(a, b *change) int {
	switch {
	case a.Resolves && b.Resolves:
		return cmp.Compare(a.Seq, b.Seq)
	case a.Resolves:
		return -1
	case b.Resolves:
		return +1
	}
	return cmp.Compare(a.Origin, b.Origin)
}
