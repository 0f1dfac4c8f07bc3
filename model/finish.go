package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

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
