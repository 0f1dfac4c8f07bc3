package model

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// Trace says where to look for an item's changes and output.
type Trace struct {
	// Patches are its change, then its repairs of groups. While a run is at work,
	// Tree has the newest state of what began at Base.
	Patches    []Patch
	Tree, Base string
	// RunID is its newest run, if any began.
	RunID string
	Live  bool
	// RunOn and TreeOn are the workers that have that run and Tree.
	RunOn, TreeOn WorkerRef
	// Ended means no further run will follow by itself.
	Ended bool
}

// Trace finds an item's changes and output.
func (g *Graph) Trace(workID string) (Trace, error) {
	it, err := g.item(workID)
	if err != nil {
		return Trace{}, err
	}
	trace := Trace{Ended: it.live == nil && (it.phase == ended || it.phase == cut || it.status == Blocked)}
	for _, r := range it.allRuns() {
		// A review that has given its verdict leaves the stage to the author.
		if r.BeganAt != 0 && !r.byHand() && (!r.isReview() || r.verdict() == "") {
			trace.RunID, trace.RunOn, trace.Live = r.RunID, r.Worker, r.EndedAt == 0
		}
	}
	it = it.winner()
	if r := it.live; r != nil && r.BeganAt != 0 && !r.Advises() && r.Tree != "" && (r.repair == nil || g.subjectOf(r) == it) {
		trace.Tree, trace.TreeOn, trace.Base = r.Tree, r.Worker, r.Base
	}
	if r := cmp.Or(it.doubted(), it.failedReview(), it.heldAt(Reviewing)); r != nil && r.repair != nil {
		// The repair that is held back is what the person has to read.
		trace.Patches = []Patch{{r.Base, r.record.Commit}}
		return trace, nil
	}
	if own := it.patch(); own.Commit != "" {
		trace.Patches = append(trace.Patches, own)
	}
	for _, mend := range it.mends {
		trace.Patches = append(trace.Patches, mend.Patch)
	}
	return trace, nil
}

// Detail gives all that the rows say of an item. Its files are for git to tell.
func (g *Graph) Detail(workID string) (Detail, error) {
	it, err := g.find(workID)
	if err != nil {
		return Detail{}, err
	}
	detail := Detail{WorkView: g.workView(it), Instruction: it.Prompt + it.Run, Reviews: it.reviewViews(), Redoes: it.redoes(), Notes: g.notes(it)}
	newest := 0
	for _, r := range it.runs {
		if r.record != nil && r.record.Reason.Code != WasRejected {
			detail.CheckOutput, newest = cmp.Or(r.record.Evidence, detail.CheckOutput), max(newest, r.record.Check)
			detail.Denied = append(detail.Denied, r.record.Denied...)
		}
	}
	for _, r := range it.asked {
		if newest = max(newest, r.Check); r.Kind == ConflictRepair {
			detail.CheckOutput = strings.Join(r.Files, "\n")
		}
	}
	if newest != 0 {
		detail.CheckOutput = g.checks[newest-1].Failure.Excerpt
	}
	return detail, nil
}

// notes are what a reviewer should know of an item.
func (g *Graph) notes(it *item) (notes []Reason) {
	for _, r := range it.runs {
		if r.record == nil {
			continue
		}
		for _, flag := range r.record.Flags {
			notes = append(notes, Said(flag))
		}
		notes = append(notes, r.record.Notes...)
		if r.record.Allowed {
			notes = append(notes, Reason{Code: DoubtAllowed, Parts: r.record.Doubts})
		} else if r == it.doubted() {
			notes = append(notes, r.record.Reason)
		}
		if r.record.Stage == Faulty && r != it.last && !r.byHand() && !it.judges() {
			notes = append(notes, because(SentBack).after(r.record.Reason))
		}
	}
	for _, r := range it.asked {
		if r.Kind == HandRepair && r.Made != 0 {
			notes = append(notes, because(HasHandEdits))
		} else if r.Kind != HandRepair && r.last != nil {
			notes = append(notes, because(SentBack).after(g.repairReason(r)))
		}
	}
	if c := it.change; c != nil && c.Seq != c.Origin && len(c.Files) == 0 {
		notes = append(notes, because(NothingLeft))
	}
	return slices.CompactFunc(notes, func(a, b Reason) bool { return reflect.DeepEqual(a, b) })
}

// Outline gives the commits of the result that change something.
func (g *Graph) Outline() Outline {
	outline := Outline{Check: g.header.Settings.Check, Checkout: g.header.Checkout, Dir: g.header.Dir}
	for _, changes := range g.layers() {
		if changes[0].Stacked != g.below(changes[0]) {
			outline.Commits = append(outline.Commits, CommitView{g.layer(changes).Message, workIDsOf(changes)})
		}
	}
	return outline
}

// Entry is an item as its supervisor is shown it.
type Entry struct {
	WorkView
	Work Work
	// Ready means that it waits only for its turn.
	Ready      bool
	RecordedAt Time
}

// Listing is a stretch of a graph's items, and what there is in all.
type Listing struct {
	Overview
	Goal    string
	Agents  []string
	Finish  *Finish
	Entries []Entry
	// More means that items follow the last entry.
	More                  bool
	Items, Records, Ready int
}

// List gives up to limit items in the order they were scheduled, from after the one named.
func (g *Graph) List(after string, limit int) (Listing, bool) {
	from := 0
	if it := g.itemByID[after]; it != nil {
		from = it.index + 1
	} else if after != "" {
		return Listing{}, false
	}
	to := min(from+limit, len(g.items))
	listing := g.listing(g.items[from:to])
	listing.More = to < len(g.items)
	return listing, true
}

// ListOne is a listing of one item.
func (g *Graph) ListOne(id string) (Listing, error) {
	it, err := g.find(id)
	if err != nil {
		return Listing{}, err
	}
	return g.listing([]*item{it}), nil
}

func (g *Graph) listing(items []*item) Listing {
	listing := Listing{
		Overview: g.Overview(), Goal: g.header.Supervisor.Goal, Agents: g.header.Settings.AgentNames(),
		Items: len(g.items), Records: g.counts.records, Ready: g.readyCount(),
	}
	if g.closing != nil {
		listing.Finish = g.closing.Finish
	}
	for _, it := range items {
		entry := Entry{WorkView: g.workView(it), Work: *it.Work, Ready: it.phase == ready}
		if it.last != nil {
			entry.RecordedAt = it.last.EndedAt
		}
		listing.Entries = append(listing.Entries, entry)
	}
	return listing
}
