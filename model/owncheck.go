package model

import "slices"

// An item's own check runs in its tree once its run has ended, and so holds no job.

// OwnCheck returns the script of an item's own check, and the run in whose tree it runs.
func (g *Graph) OwnCheck(check Check) (script string, job Job) {
	r := g.runByID[check.RecordID]
	return r.version().Check, g.jobOf(r)
}

func (g *Graph) startOwnCheck(r *run) {
	g.startCheck(Check{Why: ForItem, Commit: r.record.Commit, WorkIDs: []string{r.WorkID}, RecordID: r.record.ID, Recipe: r.record.ID, Worker: r.Worker})
}

// endOwnCheck asks for a second failure before it blames the item.
func (g *Graph) endOwnCheck(c *Check) {
	r := g.runByID[c.RecordID]
	r.item.ownCheck = nil
	tries := slices.DeleteFunc(slices.Clone(g.shownChecks[r.record.FirstCheck-1:]), func(other *Check) bool { return other.RecordID != c.RecordID || other.Lost })
	failures := len(slices.DeleteFunc(slices.Clone(tries), func(try *Check) bool { return try.Outcome != Fail }))
	switch {
	case c.Outcome == Pass && c.Why == ForAttempt:
		r.record.Stage = Competing
	case c.Outcome == Pass:
		g.passOwnCheck(r)
	case failures >= 2 && c.Why == ForAttempt:
		r.record.Stage, r.record.Check = Competing, c.Seq
	case failures >= 2:
		r.record.Check = c.Seq
		g.fault(r, because(FailsOwnCheck).saying(c.Failure.Headline))
	case len(tries)-failures > MaxResumes:
		g.fault(r, because(CheckKeepsDying).numbered(len(tries)))
	case c.Lost && c.Commit == "":
		g.fault(r, because(WorkerLost, c.Worker.Name)) // its folder was all that there was to check
	default:
		again := Check{Why: c.Why, Commit: c.Commit, Tree: c.Tree, WorkIDs: c.WorkIDs, RecordID: c.RecordID, Recipe: c.Recipe}
		if c.Why == ForItem && !c.Lost {
			again.Worker = c.Worker
		}
		g.startCheck(again)
	}
	g.saveRecord(r)
	g.refreshOperator(r.operator, r.item)
}
