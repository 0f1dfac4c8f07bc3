package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Piece is one item's result as git sees it: its own change is Base..Commit.
type Piece struct {
	RecordID, WorkID string
	Base, Commit     string
	// Message describes the change in a commit.
	Message string
}

func (r *run) piece() Piece {
	work := r.version()
	message := work.Subject()
	if summary := strings.TrimSpace(Printable(r.record.Summary)); summary != "" && work.Prompt != "" {
		message += "\n\n" + Head(summary, 2<<10)
	}
	return Piece{RecordID: r.record.ID, WorkID: r.WorkID, Base: r.Base, Commit: r.record.Commit, Message: message}
}

func (it *item) mergesByItself() bool {
	if it.Merge != MergeAuto {
		return it.Merge == MergeAlways
	}
	if it.follows != nil && it.follows.status == Succeeded && !it.follows.merged {
		// Merging a follow-up would take along work that is being kept off.
		return false
	}
	return !slices.ContainsFunc(it.dependents, (*edge).willCarry)
}

// willCarry reports whether a dependent has yet to start from its need's code.
func (e *edge) willCarry() bool {
	to := e.to
	started := to.status == Succeeded || to.phase == merging || to.live != nil && to.live.Admission != Cancelled
	return e.kind == needsCode && to.replacedBy == nil && to.stopReason == "" && !started
}

// ToMerge returns the results that wait for the result branch, oldest first.
func (g *Graph) ToMerge() []Piece {
	pieces := make([]Piece, len(g.merging))
	for i, it := range g.merging {
		pieces[i] = it.last.piece()
	}
	return pieces
}

// HasMerges reports whether the result branch has to move, for a result or for the finish.
func (g *Graph) HasMerges() bool { return len(g.merging) > 0 || g.FinishesByItself() }

// AwaitsMerge reports whether a record is still wanted on the result branch.
func (g *Graph) AwaitsMerge(recordID string) bool {
	r := g.runByID[recordID]
	return r != nil && r.item.last == r && r.item.phase == merging
}

// Advance records that the result branch is at tip, and holds the given records.
func (g *Graph) Advance(tip Tip, recordIDs []string) {
	g.setResult(tip)
	for _, id := range recordIDs {
		r := g.runByID[id]
		r.record.Review = Merged
		save(&g.unsaved.Records, r.record)
		if g.refresh(r.item); r.item.status == Succeeded && r.item.last == r {
			g.markMerged(r.item, nil)
		}
	}
}

// Tip is a commit for the result branch, and what the check said of it.
type Tip struct {
	Commit string
	Check  CheckStatus
}

func (g *Graph) setResult(tip Tip) {
	g.header.Result.Commit, g.header.Result.Check = tip.Commit, tip.Check
	g.saveHeader()
}

// Reject records that a result conflicts with the result branch, or turns it red.
func (g *Graph) Reject(recordID string, conflicts []string, checkOutput string) {
	if !g.AwaitsMerge(recordID) {
		return
	}
	r := g.runByID[recordID]
	r.record.Review = Clashing
	if len(conflicts) > 0 {
		r.record.Reason = "conflicts with the result branch in " + OneLine(List(conflicts), 400)
		r.record.Evidence = Head(strings.Join(conflicts, "\n"), MaxEvidenceBytes)
	} else {
		r.record.Reason = "the check fails with it merged: " + LastLine(checkOutput)
		r.record.Reason = strings.TrimSuffix(r.record.Reason, ": ")
		r.record.Evidence = Tail(checkOutput, MaxEvidenceBytes)
	}
	save(&g.unsaved.Records, r.record)
	g.changes.note(claimRow, r.Seq-1)
	if phase, _ := g.derive(r.item); phase == ready {
		g.emit(EventRetrying, r.WorkID, r.record.Reason)
	}
	g.refresh(r.item)
}

// HoldUpMerges says why results cannot be merged just now; "" clears it.
func (g *Graph) HoldUpMerges(why string) {
	if why != g.holdup {
		g.holdup = why
		g.changes.noteAll()
	}
}

// walkCarried visits an item and all whose code it holds, while enter agrees.
func (g *Graph) walkCarried(it *item, enter func(*item) bool) {
	if enter(it) {
		for _, id := range it.last.Carries {
			g.walkCarried(g.itemByID[id], enter)
		}
	}
}

func (g *Graph) markMerged(it *item, dropped map[string]bool) {
	g.walkCarried(it, func(it *item) bool {
		if it.carried {
			return false
		}
		it.carried = true
		it.merged = it.last.record.Commit != "" && !dropped[it.ID]
		g.changes.note(workRow, it.index)
		return true
	})
}

func (g *Graph) markAllMerged() {
	g.changes.noteAll()
	for _, it := range g.items {
		it.merged, it.carried = false, false
	}
	if g.status() == GraphFinished {
		dropped := setOf(g.header.Dropped)
		for _, id := range g.finish().WorkIDs {
			g.markMerged(g.itemByID[id], dropped)
		}
		return
	}
	for _, it := range g.items {
		if it.status == Succeeded && it.last.record.Review == Merged {
			g.markMerged(it, nil)
		}
	}
}

func setOf[T comparable](members []T) map[T]bool {
	set := make(map[T]bool, len(members))
	for _, member := range members {
		set[member] = true
	}
	return set
}

// Selection is what the result branch is to hold, and what it must not.
type Selection struct {
	// WorkIDs are the items selected, or for a drop those taken out.
	WorkIDs []string
	// Keep has needs before their dependents.
	Keep, Leave []Piece
}

// Select works out a finish. ids are work or record ids; none selects every
// item that succeeded, less merge: false.
func (g *Graph) Select(ids []string) (Selection, error) {
	var chosen []string
	for _, id := range ids {
		it, err := g.resolve(id)
		if err != nil {
			return Selection{}, err
		}
		if it.status != Succeeded {
			return Selection{}, Errorf(InvalidInput, "%s is %s; only an item that succeeded can be a result", it.ID, it.status)
		}
		chosen = append(chosen, it.ID)
	}
	if len(ids) == 0 {
		for _, it := range g.items {
			if it.status == Succeeded && it.Merge != MergeNever {
				chosen = append(chosen, it.ID)
			}
		}
	}
	held := setOf(g.carriedBy(chosen))
	return g.selection(chosen, func(it *item) bool { return held[it] }), nil
}

// carriedBy lists some items and all whose code they hold.
func (g *Graph) carriedBy(ids []string) []*item {
	held := map[*item]bool{}
	for _, id := range ids {
		g.walkCarried(g.itemByID[id], func(it *item) bool {
			seen := held[it]
			held[it] = true
			return !seen
		})
	}
	return slices.Collect(maps.Keys(held))
}

// resolve finds an item by its id or by the id of one of its records.
func (g *Graph) resolve(id string) (*item, error) {
	if r := g.runByID[id]; r != nil && g.itemByID[id] == nil {
		return r.item, nil
	}
	return g.item(id)
}

func (g *Graph) selection(ids []string, keeps func(*item) bool) Selection {
	var kept []*run
	selection := Selection{WorkIDs: ids}
	// What a kept run went on from, or made again, is part of it.
	continued, keptCommits := map[*operator]bool{}, map[string]bool{}
	for _, r := range slices.Backward(g.runs) {
		switch record := r.record; {
		case record == nil || record.Commit == "" || record.Outcome != RunSucceeded || record.rejected():
		case r.item.last == r && keeps(r.item):
			kept = append(kept, r)
			continued[r.operator], keptCommits[record.Commit] = r.item.isAgent(), true
		case record.Commit != r.Base && !continued[r.operator] && !keptCommits[record.Commit]:
			selection.Leave = append(selection.Leave, r.piece())
		}
	}
	slices.Reverse(selection.Leave)
	for _, base := range g.header.FormerBases {
		selection.Leave = append(selection.Leave, Piece{Commit: base})
	}
	slices.SortFunc(kept, func(a, b *run) int { return cmp.Compare(a.record.Result, b.record.Result) })
	for _, r := range kept {
		selection.Keep = append(selection.Keep, r.piece())
	}
	return selection
}

// Finish commits a request that closes the graph, with the result branch at tip.
func (g *Graph) Finish(request Request, fingerprint string, tip Tip) (Update, error) {
	if err := g.CheckRequest(request); err != nil {
		return Update{}, err
	}
	g.setResult(tip)
	update, _, err := g.Commit(request, fingerprint)
	return update, err
}

// FinishesByItself reports whether a plan with no supervisor is all done.
func (g *Graph) FinishesByItself() bool {
	return g.closing == nil && g.header.Supervisor.SessionID == "" && g.header.Unfinished == "" &&
		g.tally.Total > 0 && g.tally.Succeeded == g.tally.Total && len(g.live) == 0
}

// OwnFinish is the request with which a plan finishes by itself.
func (g *Graph) OwnFinish() Request {
	var aside []string
	for _, it := range g.items {
		if r := it.last; it.Merge == MergeNever && !it.merged && r != nil && r.record.Commit != "" && r.record.Commit != r.Base {
			aside = append(aside, it.ID)
		}
	}
	finish := Finish{Reason: "every item succeeded", ByItself: true}
	if len(aside) > 0 {
		finish.Reason += fmt.Sprintf("; to take %s, name all that you want in %s", OneLine(List(aside), 400), g.command("finish"))
	}
	return Request{Finish: &finish}
}

// FailToFinish records why the graph could not finish by itself. It tries
// again after the next update, or when resumed.
func (g *Graph) FailToFinish(why string) {
	g.header.Unfinished = Head(why, MaxReasonChars)
	g.saveHeader()
}

// DescribeResult says what the result branch holds.
func (g *Graph) DescribeResult() string {
	merged := 0
	for _, it := range g.items {
		if it.merged {
			merged++
		}
	}
	result := g.header.Result
	text := fmt.Sprintf("%s on %s at %s", Count(merged, "item"), result.Branch, ShortCommit(result.Commit))
	if result.Check == CheckPassed {
		text += ", check passed"
	}
	return text
}
