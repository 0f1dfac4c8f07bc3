package model

import (
	"cmp"
	"slices"
)

// Mark counts the changes to the graph's rows, for [Graph.Since].
func (g *Graph) Mark() int { return g.changes.mark() }

func (g *Graph) emptySnapshot() Snapshot {
	snapshot := Snapshot{
		Overview: g.Overview(), Agents: g.header.Settings.AgentNames(),
		Work: []WorkView{}, Claims: []ClaimView{}, Wakes: []WakeView{},
	}
	if snapshot.Root != "" {
		snapshot.Supervisor = g.session
	}
	return snapshot
}

// Snapshot gives the graph in full.
func (g *Graph) Snapshot() Snapshot {
	snapshot := g.emptySnapshot()
	snapshot.Work, snapshot.Claims = slices.Grow(snapshot.Work, len(g.items)), slices.Grow(snapshot.Claims, len(g.runs))
	for _, it := range g.items {
		snapshot.Work = append(snapshot.Work, g.workView(it))
	}
	for _, r := range g.runs {
		snapshot.Claims = append(snapshot.Claims, r.view())
	}
	for _, w := range g.wakes {
		snapshot.Wakes = append(snapshot.Wakes, g.wakeView(w))
	}
	return snapshot
}

// Since gives the rows that changed after a [Graph.Mark], or else the whole graph.
func (g *Graph) Since(mark int) (snapshot Snapshot, whole bool) {
	changes, remembered := g.changes.since(mark)
	if !remembered {
		return g.Snapshot(), true
	}
	snapshot = g.emptySnapshot()
	for _, changed := range changes {
		switch changed.table {
		case workRow:
			snapshot.Work = append(snapshot.Work, g.workView(g.items[changed.index]))
		case claimRow:
			snapshot.Claims = append(snapshot.Claims, g.runs[changed.index].view())
		case wakeRow:
			snapshot.Wakes = append(snapshot.Wakes, g.wakeView(g.wakes[changed.index]))
		}
	}
	return snapshot, false
}

// SnapshotOf gives one item's rows.
func (g *Graph) SnapshotOf(workID string) (Snapshot, error) {
	it, err := g.item(workID)
	if err != nil {
		return Snapshot{}, err
	}
	snapshot := g.emptySnapshot()
	snapshot.Work = append(snapshot.Work, g.workView(it))
	for _, r := range it.runs {
		snapshot.Claims = append(snapshot.Claims, r.view())
	}
	return snapshot, nil
}

func (g *Graph) workView(it *item) WorkView {
	view := WorkView{
		Index: it.index, WorkID: it.ID, Status: it.status, Reason: g.reason(it),
		Title: OneLine(Head(it.Prompt+it.Run, 400), 200), Agent: it.operator.first.Agent, OperatorID: it.operator.id,
		Needs:  it.needIDs(func(*edge) bool { return true }),
		Merged: it.merged, Optional: it.Merge == MergeNever, Dropped: g.isDropped(it), Attempts: len(it.runs),
	}
	if it.operator.bound() && !g.header.TornDown {
		view.Worktree = it.operator.tree
	}
	for _, r := range it.runs {
		if view.EndedAt != 0 {
			view.BetweenMs += int64(max(0, r.ClaimedAt-view.EndedAt))
		}
		view.StartedAt, view.EndedAt = cmp.Or(view.StartedAt, r.ClaimedAt), r.EndedAt
		view.Usage = view.Usage.Plus(r.progress.Usage)
		if r.record != nil {
			view.Usage = view.Usage.Plus(r.record.Usage)
		}
		if r.Purpose == Repair {
			view.Repairs++
		}
	}
	if it.last != nil {
		view.Summary, view.RecordID, view.Commit = it.last.record.Summary, it.last.record.ID, it.last.record.Commit
	}
	if view.Commit != "" || view.Worktree != "" {
		view.Branch = WorkBranch(g.header.ID, it.operator.first.ID)
	}
	if it.live != nil {
		view.Activity, view.ActivityAt, view.Ask = it.live.progress.Activity, it.live.progress.At, it.live.progress.Ask
	}
	return view
}

func (r *run) view() ClaimView {
	view := ClaimView{
		Index: r.Seq - 1, ClaimID: r.ID, WorkID: r.WorkID, RunID: r.RunID, Admission: r.Admission,
		Attempt: r.Attempt, Purpose: r.Purpose, Reason: r.CancelReason, ClaimedAt: r.ClaimedAt, EndedAt: r.EndedAt,
	}
	if r.record != nil {
		view.Outcome, view.Reason = r.record.Outcome, r.record.Reason
		if r.record.rejected() {
			view.Outcome = RunFailed
		}
	}
	return view
}

func (g *Graph) wakeView(w *wake) WakeView {
	view := WakeView{
		Index: w.Seq - 1, WakeID: w.ID, Status: w.Status, AttemptCount: w.AttemptCount, DueAt: w.DueAt,
		RecurMs: w.RecurMs, Note: w.Note, Reason: g.wakeReason(w), CreatedAt: w.CreatedAt,
	}
	for _, attempt := range w.attempts {
		view.Attempts = append(view.Attempts, *attempt)
	}
	return view
}

// Trace says where to look for an item's changes and output.
type Trace struct {
	// Base..Commit is its own change. While it runs, Tree has the newest state.
	Base, Commit, Tree string
	// RunID is its newest run, if any began.
	RunID string
	Live  bool
	// Ended means no further run will follow by itself.
	Ended bool
}

// Trace finds an item's changes and output.
func (g *Graph) Trace(workID string) (Trace, error) {
	it, err := g.item(workID)
	if err != nil {
		return Trace{}, err
	}
	trace := Trace{Ended: it.live == nil && (it.phase == ended || it.phase == cut)}
	for _, r := range it.runs {
		if r.BeganAt != 0 {
			trace.RunID, trace.Base, trace.Live, trace.Tree, trace.Commit = r.RunID, r.Base, r.EndedAt == 0, r.Tree, ""
			if r.record != nil {
				trace.Commit = r.record.Commit
			}
		}
	}
	return trace, nil
}

// Detail gives all that the rows say of an item. Its files are for git to tell.
func (g *Graph) Detail(workID string) (Detail, error) {
	it, err := g.resolve(workID)
	if err != nil {
		return Detail{}, err
	}
	detail := Detail{WorkView: g.workView(it), Instruction: it.Prompt + it.Run}
	for _, r := range it.runs {
		if r.record == nil {
			continue
		}
		detail.CheckOutput = cmp.Or(r.record.Evidence, detail.CheckOutput)
		detail.Denied = append(detail.Denied, r.record.Denied...)
		detail.Flags = append(detail.Flags, r.record.Flags...)
		if r.record.rejected() && r != it.last {
			detail.Flags = append(detail.Flags, "sent back: "+r.record.Reason)
		}
	}
	detail.Flags = slices.Compact(detail.Flags)
	return detail, nil
}
