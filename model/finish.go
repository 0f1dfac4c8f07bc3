package model

import "slices"

// Finish commits a request that closes the graph, with the result branch at its selection.
func (g *Graph) Finish(request Request, fingerprint string, s Selection, built Built) (Update, error) {
	if err := g.CheckRequest(request); err != nil {
		return Update{}, err
	}
	if err := g.Restack(s, built); err != nil {
		return Update{}, err
	}
	request.Finish = &Finish{WorkIDs: s.WorkIDs, Reason: request.Finish.Reason}
	update, _, err := g.Commit(request, fingerprint)
	return update, err
}

func (g *Graph) supervised() bool {
	return g.header.Supervisor.SessionID != "" && !g.header.Supervisor.Dismissed
}

func (g *Graph) dismissSupervisor(by *Update) {
	g.header.Supervisor.Dismissed = g.header.Supervisor.SessionID != ""
	g.saveHeader()
	g.closeWakes(by, because(GraphEnded).saying(string(GraphFinished)))
}

// finishByItself closes a graph with no supervisor once its work has succeeded
// and its result is known to pass.
func (g *Graph) finishByItself() {
	h, t := &g.header, g.tally
	if g.closing != nil || g.supervised() || t.Total == 0 || t.Waiting+t.Running+len(g.running) > 0 || !g.reopened && t.Succeeded < t.Total {
		return
	}
	proven := h.Result.Commit == h.Base || h.Settings.Check == "" || h.Result.Check == CheckPassed
	if !proven || h.Branch != h.Result.Commit || slices.ContainsFunc(g.waiting, g.inQueue) {
		return
	}
	var aside []string
	for _, it := range g.items {
		if it.status != Succeeded && it.status != Superseded && it.leftAt == 0 {
			return
		}
		if it.has(ChangeAside) && len(it.change.Files) > 0 {
			aside = append(aside, it.ID)
		}
	}
	why := Naming(AllSucceeded, aside)
	if len(aside) > 0 {
		why = why.helpedBy(DoFinish, "")
	}
	if h.Result.Check == CheckFailed {
		h.Result.Check = CheckNone // the base by itself is nobody's result
	}
	selection, _ := g.Select(nil)                                                             // only named items can be refused
	_, _, _ = g.Commit(Request{Finish: &Finish{WorkIDs: selection.WorkIDs, Reason: why}}, "") // the graph is open
	g.Settle()
}

// DescribeResult says what the result branch holds.
func (g *Graph) DescribeResult() Reason {
	result := g.header.Result
	return because(ResultIs, result.Branch, result.Commit, string(result.Check)).numbered(len(workIDsOf(g.stack)))
}

// Selected returns a result that this graph's finish selected, for a later graph.
func (g *Graph) Selected(id string) (Handoff, error) {
	it, err := g.find(id)
	if err != nil {
		return Handoff{}, err
	}
	if it = it.winner(); g.status() != GraphFinished || !it.change.onBranch() && (!it.treeless() || !slices.Contains(g.closing.Finish.WorkIDs, it.ID)) {
		return Handoff{}, Errorf(InvalidInput, "%s is not among the results that a finish of graph %s selected", id, g.header.ID)
	}
	return g.handoff(it), nil
}
