package model

import (
	"cmp"
	"slices"
)

// Mark counts the changes to the graph's rows, for [Graph.Since].
func (g *Graph) Mark() int { return g.touched.mark() }

func (g *Graph) emptySnapshot() Snapshot {
	snapshot := Snapshot{
		Overview: g.Overview(), Agents: g.header.Settings.AgentNames(),
		Work: []WorkView{}, Claims: []ClaimView{}, Checks: []CheckView{}, Wakes: []WakeView{},
	}
	if snapshot.Root != "" {
		snapshot.Supervisor = g.session
	}
	return snapshot
}

// queuedCount goes by what is at work, since the queue may be long.
func (g *Graph) queuedCount() int {
	n := g.tally.Running
	for _, r := range g.running {
		if r.item.phase == running {
			n--
		}
	}
	for _, c := range g.liveChecks {
		if c.RecordID != "" && !c.Cancelled && g.runByID[c.RecordID].item.phase == checking {
			n--
		}
	}
	return n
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
	for _, c := range g.shownChecks {
		snapshot.Checks = append(snapshot.Checks, c.view())
	}
	for _, w := range g.wakes {
		snapshot.Wakes = append(snapshot.Wakes, g.wakeView(w))
	}
	return snapshot
}

// Since gives the rows that changed after a [Graph.Mark], or else the whole graph.
func (g *Graph) Since(mark int) (snapshot Snapshot, whole bool) {
	changes, remembered := g.touched.since(mark)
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
		case checkRow:
			snapshot.Checks = append(snapshot.Checks, g.shownChecks[changed.index].view())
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
	for _, r := range it.allRuns() {
		snapshot.Claims = append(snapshot.Claims, r.view())
	}
	for _, c := range g.shownChecks {
		if slices.Contains(c.WorkIDs, it.ID) {
			snapshot.Checks = append(snapshot.Checks, c.view())
		}
	}
	return snapshot, nil
}

func (g *Graph) workView(it *item) WorkView {
	view := WorkView{
		Index: it.index, WorkID: it.ID, Status: it.status, Why: g.reason(it),
		Title: OneLine(Head(it.Prompt+it.Run, 400), 200), Agent: it.operator.first.Agent, OperatorID: it.operator.id,
		Needs:  it.needIDs(func(*edge) bool { return true }),
		Queued: it.phase == queued, Merged: it.change.onBranch(), Optional: it.Merge == MergeNever, Dropped: it.has(ChangeDropped), Attempts: len(it.runs),
	}
	if it.operator.tree != "" && it.operator.treeOn.Name == "" && !g.header.TornDown && !it.judges() && it.Each == nil {
		view.Worktree = it.operator.where
	}
	for _, r := range it.allRuns() {
		if r.byHand() {
			continue
		}
		if view.EndedAt != 0 {
			view.BetweenMs += int64(max(0, r.ClaimedAt-view.EndedAt))
		}
		view.StartedAt, view.EndedAt = cmp.Or(view.StartedAt, r.ClaimedAt), r.EndedAt
		if view.Usage = view.Usage.Plus(r.usage()); !r.isReview() || r.EndedAt == 0 {
			view.Worker = r.Worker.Name
		}
		if r.Purpose == RepairRun || r.repair != nil {
			view.RepairUsage = view.RepairUsage.Plus(r.usage())
		}
		if r.isReview() && r.Revision >= it.revision {
			view.Reviewer, view.Verdict = r.Reviewer, r.verdict()
		} else if r.record != nil && !r.isReview() {
			view.Conversation = cmp.Or(r.record.Conversation, view.Conversation)
		}
		if r.Purpose == RepairRun && (r.BeganAt != 0 || r.EndedAt == 0) {
			view.Repairs++
		}
	}
	if it.last != nil {
		view.Summary, view.RecordID, view.Commit = it.summary(), it.last.record.ID, it.patch().Commit
	}
	if view.Commit != "" || view.Worktree != "" {
		view.Branch = WorkBranch(g.header.ID, it.operator.first.ID)
	}
	if it.live != nil {
		view.Activity, view.ActivityAt, view.Ask = it.live.progress.Activity, it.live.progress.At, it.live.progress.Ask
	}
	if it.live != nil && !it.live.isReview() {
		view.Conversation = cmp.Or(it.live.progress.Conversation, view.Conversation)
	}
	view.BestOf, view.AttemptAt, view.Choosable = len(it.BestOf), it.AttemptAt, it.choosable()
	if contest := cmp.Or(it.contest, it); contest.judges() && contest.resolved {
		view.Winner = contest.members[0].ID
	}
	if notes := g.notes(it); len(notes) > 0 {
		first := slices.IndexFunc(notes, func(note Reason) bool { return note.Code != SentBack })
		view.Flagged, view.Flag = len(notes), notes[max(first, 0)]
	}
	return view
}

func (r *run) view() ClaimView {
	view := ClaimView{
		Index: r.Seq - 1, ClaimID: r.ID, WorkID: r.WorkID, RunID: r.RunID, Admission: r.Admission,
		Attempt: r.Attempt, Purpose: r.Purpose, Worker: r.Worker.Name, Reviewer: r.Reviewer, Verdict: r.verdict(), Why: r.CancelReason, ClaimedAt: r.ClaimedAt, EndedAt: r.EndedAt,
	}
	if r.record != nil {
		view.Outcome, view.Why = r.record.Outcome, r.record.Reason
		if r.record.Stage == Faulty {
			view.Outcome = RunFailed
		}
	}
	return view
}

func (c *Check) view() CheckView {
	return CheckView{
		Number: c.Number, CheckID: c.ID, Commit: c.Commit, WorkIDs: append([]string{}, c.WorkIDs...), Purpose: c.Why, Outcome: c.Outcome,
		Worker: c.Worker.Name, Flake: c.Flake, Headline: c.Failure.Headline, QueuedAt: c.QueuedAt, BeganAt: c.BeganAt, EndedAt: c.EndedAt,
	}
}

func (g *Graph) wakeView(w *wake) WakeView {
	view := WakeView{
		Index: w.Seq - 1, WakeID: w.ID, Status: w.Status, AttemptCount: w.AttemptCount, DueAt: w.DueAt,
		RecurMs: w.RecurMs, Note: w.Note, Why: g.wakeReason(w), CreatedAt: w.CreatedAt,
	}
	for _, attempt := range w.attempts {
		view.Attempts = append(view.Attempts, *attempt)
	}
	return view
}
