package model

import (
	"cmp"
	"fmt"
)

// reason says why an item is not moving and what would move it.
func (g *Graph) reason(it *item) string {
	hint := func(why, verb, workID, what string) string {
		if g.closing != nil {
			return why
		}
		return fmt.Sprintf("%s; %s %s", why, g.command(verb, workID), what)
	}
	switch {
	case it.status == Succeeded:
		return ""
	case it.status == Superseded:
		return "replaced by " + it.replacedBy.ID
	case it.phase == cut:
		return "the graph was " + string(g.status())
	case it.status == Stopped:
		return hint(it.stopReason, "retry", it.ID, "runs it again")
	case it.status == Blocked:
		broken := it.needIDs((*edge).broken)
		if first := g.itemByID[broken[0]]; first.status != Blocked {
			return hint(fmt.Sprintf("needs %s (%s)", List(broken), first.status), "retry", first.ID, "may free it")
		}
		return fmt.Sprintf("needs %s (blocked)", List(broken))
	case it.phase == ended:
		return hint(it.last.record.Reason, "retry", it.ID, "runs it again")
	case it.phase == merging && !g.mayMerge(it):
		return fmt.Sprintf("waits to be checked with the rest of what needs %s, which fails the check by itself", g.redStepOf(it).ID)
	case it.phase == merging && g.header.Settings.Check != "":
		return cmp.Or(g.holdup, "checking")
	case it.phase == merging:
		return cmp.Or(g.holdup, "merging")
	case it.phase == running:
		return g.runReason(it.live)
	case it.phase == ready:
		return g.queueReason(it)
	}
	return it.waitReason()
}

func (it *item) waitReason() string {
	open := it.needIDs(func(e *edge) bool { return e.from.phase != ended })
	if len(open) == 0 {
		return "waits for its operator's last run to end"
	}
	return "waits for " + List(open)
}

func (g *Graph) queueReason(it *item) string {
	if g.header.Pause.Cause != "" {
		return g.pauseReason()
	}
	if hold := g.hold(g.provider(it.operator.first.Agent)); hold != nil {
		return g.holdReason(*hold)
	}
	return fmt.Sprintf("waits for a free slot (jobs: %d)", g.header.Settings.Jobs)
}

func (g *Graph) runReason(r *run) string {
	switch {
	case r.progress.Holdup != "":
		return r.progress.Holdup
	case r.Admission == Cancelled:
		return "ending its run and saving the work"
	case r.progress.Ask != nil:
		return fmt.Sprintf("asks permission: %s; answer with %s or %s",
			OneLine(r.progress.Ask.Title, 200), g.command("allow", r.WorkID), g.command("deny", r.WorkID))
	case r.Draft != nil:
		return "checking its own tree"
	case r.Admission == Claimed:
		return "preparing its tree"
	case r.Purpose == Repair:
		return "repairing: " + r.item.last.record.Reason
	}
	return ""
}
