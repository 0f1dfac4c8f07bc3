package model

import (
	"slices"
	"strings"
)

// Steer notes words for an item's agent in the middle of its turn, and returns
// the job that is to hear them. It reports false if no turn can.
func (g *Graph) Steer(workID, text string, steers func(Agent) bool) (Job, bool) {
	it, _ := g.addressed(workID) // whoever tells it instead says that there is none
	if it == nil || it.live == nil || it.live.Advises() || !it.isAgent() || it.live.Admission != Executing || CheckText("", text, MaxInstructionChars) != nil || !steers(g.jobOf(it.live).Agent) {
		return Job{}, false
	}
	r := it.live
	r.Words = append(slices.Clip(r.Words), text)
	g.saveRun(r)
	return g.jobOf(r), true
}

// followUp gives the agent what the person said to a run that ended too soon to hear it.
func (g *Graph) followUp(r *run, heard int) {
	if heard >= len(r.Words) || g.closing != nil || r.record != nil && r.record.Outcome == RunStopped {
		return
	}
	request, err := g.Tell(r.WorkID, Head(strings.Join(r.Words[heard:], "\n\n"), MaxInstructionChars))
	if err == nil {
		_, _, err = g.Commit(request, "")
	}
	if err != nil {
		g.emit(EventFlagged, r.WorkID, because(NotHeard).saying(err.Error()))
	}
}
