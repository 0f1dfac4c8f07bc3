package model

import (
	"cmp"
	"slices"
	"time"
)

// A claim or a check that is to run elsewhere is bound to the first worker that
// asks for it, and to no other ever after.

// Remote reports whether a value of runs_on means another machine.
func Remote(runsOn string) bool { return runsOn != "" && runsOn != OnLocal }

// RunsOnOf says where some work runs.
func (s Settings) RunsOnOf(work Work) string { return cmp.Or(work.RunsOn, s.RunsOn) }

// UsesWorkers reports whether the checks, or any of some work, run on other machines.
func (s Settings) UsesWorkers(work []Work) bool {
	return Remote(s.RunsOn) || slices.ContainsFunc(work, func(w Work) bool { return Remote(w.RunsOn) })
}

// LostAfter is how long a worker may be away before its runs are given up.
func (s Settings) LostAfter() time.Duration { return cmp.Or(s.WorkerLostAfter, 5*time.Minute) }

// runsOn is local for the person's own run, since they are here.
func (g *Graph) runsOn(r *run) string {
	if r.byHand() {
		return OnLocal
	}
	return g.header.Settings.RunsOnOf(*r.operator.first)
}

func (g *Graph) awaitsWorker(r *run) bool {
	return r.Admission == Claimed && r.Worker.Name == "" && Remote(g.runsOn(r))
}

// Bind gives a claim to a worker. Nothing starts there before this is on disk.
func (g *Graph) Bind(claimID string, worker WorkerRef) error {
	r, err := g.liveRun(claimID)
	if err != nil {
		return err
	}
	if r.Worker.Name != "" && r.Worker != worker || r.BeganAt != 0 {
		return Errorf(ClaimConflict, "claim %s is already placed", claimID)
	}
	r.Worker, r.progress = worker, Progress{}
	g.saveRun(r)
	return nil
}

// BindCheck is [Graph.Bind] for a check.
func (g *Graph) BindCheck(seq int, worker WorkerRef) {
	if c := g.checks[seq-1]; c.Worker.Name == "" {
		c.Worker = worker
		g.saveCheck(c)
		g.ObserveCheck(seq, Reason{})
	}
}

// ObserveCheck says why a check has no worker, or cannot reach the one that it has.
func (g *Graph) ObserveCheck(seq int, why Reason) {
	was := g.checkWaits[seq]
	if g.checkWaits[seq] = why; why.IsZero() {
		delete(g.checkWaits, seq)
	}
	if Fingerprint(was) != Fingerprint(why) {
		g.touched.noteAll()
	}
}

// workerTrouble is why some run or check can find no worker, if that is so.
func (g *Graph) workerTrouble() Reason {
	isTrouble := func(why Reason) bool { return !why.IsZero() && why.Code != WorkersBusy && why.Code != OutOfReach }
	for _, r := range g.running {
		if isTrouble(r.progress.Waits) {
			return r.progress.Waits
		}
	}
	for _, c := range g.liveChecks {
		if isTrouble(g.checkWaits[c.Seq]) {
			return g.checkWaits[c.Seq]
		}
	}
	return Reason{}
}

// WhyNone says why no worker has taken a run that needs a program, which may be "".
func (w Workers) WhyNone(runsOn, program string) Reason {
	reachable := slices.DeleteFunc(slices.Clone(w.All), func(worker Worker) bool { return worker.Status == WorkerUnreachable })
	able := slices.DeleteFunc(slices.Clone(reachable), func(worker Worker) bool { return program != "" && !slices.Contains(worker.Programs, program) })
	switch named, known := w.Find(runsOn); {
	case w.ConnectedAt == 0:
		return because(HubIsAway).saying(w.Fault)
	case runsOn != OnAny && !known:
		return because(NoSuchWorker, runsOn)
	case runsOn != OnAny && named.Status == WorkerUnreachable:
		return because(WorkerIsAway, runsOn)
	case runsOn != OnAny && named.Holdup != "":
		return named.heldUp()
	case runsOn != OnAny:
		return because(WorkersBusy, runsOn)
	case len(reachable) == 0:
		return because(NoWorkerIsUp)
	case len(able) == 0:
		return because(NoWorkerHasIt).saying(program)
	case !slices.ContainsFunc(able, func(worker Worker) bool { return worker.Holdup == "" }):
		return able[0].heldUp()
	}
	return because(WorkersBusy)
}

// heldUp reads as any other error on a worker does.
func (w Worker) heldUp() Reason { return Said("on " + w.Name + ": " + w.Holdup) }

// GiveUp ends a claim whose worker is lost. Its tree is never leased again, since
// the run may go on there, and what it makes counts only for a rescue.
func (g *Graph) GiveUp(claimID string) error {
	r, err := g.liveRun(claimID)
	if err != nil {
		return err
	}
	record, lost := Record{Outcome: RunInterrupted}, because(WorkerLost, r.Worker.Name)
	// A run that was stopped keeps that reason, which does not say that it may go on unsaved.
	if r.Admission == Cancelled && r.BeganAt != 0 {
		record.Notes = []Reason{lost}
		g.emit(EventFlagged, r.WorkID, lost)
	}
	r.Lost = true
	g.cancel(r, RunInterrupted, lost)
	return g.End(claimID, Ending{Record: record})
}

// GiveUpCheck ends a check whose worker is lost, which says nothing against the check.
func (g *Graph) GiveUpCheck(seq int) {
	g.checks[seq-1].Lost = true
	g.EndCheck(seq, false, nil)
}

// LostRuns returns the runs that were given up, and whose workers have yet to be told.
func (g *Graph) LostRuns() []Job {
	jobs := make([]Job, len(g.lostRuns))
	for i, r := range g.lostRuns {
		jobs[i] = g.jobOf(r)
	}
	return jobs
}

// Rescue records that a run which was given up has ended. ref has what it made, if it made anything.
func (g *Graph) Rescue(claimID, ref string) {
	r := g.runByID[claimID]
	r.Rescued, g.lostRuns = true, without(g.lostRuns, r)
	if g.saveRun(r); ref != "" {
		r.record.Notes = append(slices.Clip(r.record.Notes), because(CameLate, r.Worker.Name).saying(ref))
		g.saveRecord(r)
		g.emit(EventFlagged, r.WorkID, r.record.Notes[len(r.record.Notes)-1])
	}
}

// WorkersUsed lists those that may hold trees or files of the graph.
func (g *Graph) WorkersUsed() (used []WorkerRef) {
	seen := map[WorkerRef]bool{{}: true}
	note := func(worker WorkerRef) {
		if !seen[worker] {
			seen[worker], used = true, append(used, worker)
		}
	}
	for _, r := range g.runs {
		note(r.Worker)
	}
	for _, c := range g.checks {
		note(c.Worker)
	}
	return used
}
