package tui

import (
	"cmp"
	"errors"

	"rouse/model"
)

// These are the reasons why a key cannot act. The first three ask the model,
// and the rest are about the console itself.

func graphGuard(guard func(model.Overview) error) refusal {
	return func(c *console) string {
		if c.stale() || c.board.GraphID == "" {
			return cmp.Or(noHost(c), noGraph(c))
		}
		err := guard(c.board.Overview)
		if detour, ok := errors.AsType[model.Detour](err); ok {
			return detour.Before + spellKey(model.Action{Verb: detour.Verb}) + detour.After
		} else if err != nil {
			return err.Error()
		}
		return ""
	}
}

func itemGuard(guard func(model.Overview, model.WorkView) error) refusal {
	return func(c *console) string {
		if c.work() == nil {
			return noItem(c)
		}
		return graphGuard(func(g model.Overview) error { return guard(g, *c.work()) })(c)
	}
}

func wakeGuard(guard func(model.Overview, model.WakeView) error) refusal {
	return func(c *console) string {
		if c.wake() == nil {
			return "No wake is selected."
		}
		return graphGuard(func(g model.Overview) error { return guard(g, *c.wake()) })(c)
	}
}

func noHost(c *console) string {
	return onlyIf(c.stale(), "The host is lost. This works again once it is back.")
}

func noGraph(c *console) string {
	return onlyIf(c.board.GraphID == "", "There is no graph yet. Start one with rouse run.")
}

func nobodyAsks(c *console) string {
	return cmp.Or(noHost(c), onlyIf(c.toAnswer() == nil, "No agent is asking for permission, and no change is in doubt or has failed its review."))
}

func nobodyNeedy(c *console) string {
	return onlyIf(len(c.board.asking)+len(c.board.failed) == 0, "No item needs you.")
}

func noItem(c *console) string {
	return onlyIf(c.work() == nil, "No item is selected. Press 1 for the schedule.")
}

func noOutput(c *console) string { return onlyIf(c.panes.check(&c.board) == nil, noItem(c)) }

func noWorktree(c *console) string {
	if w := c.work(); w != nil && w.Worktree == "" {
		return w.WorkID + " has no worktree " + cmp.Or(onlyIf(w.Worker != "", "on this machine"), "now") + prefixed("; its work is on ", w.Branch) + "."
	}
	return noItem(c)
}

func noDiff(c *console) string {
	return onlyIf(c.detail.page.tab != diffTab, "No diff is shown. Press d for an item's, or D for the result's.")
}

func noLiveAgent(c *console) string {
	if why := itemGuard(model.Overview.CheckTell)(c); why != "" {
		return why
	}
	w := c.work()
	return onlyIf(w.Status != model.Running || w.Queued, "The agent of "+w.WorkID+" is not at work. Press t to tell it something more.")
}

func notAttachable(c *console) string {
	if why := cmp.Or(noItem(c), graphGuard(model.Overview.CheckReopen)(c)); why != "" {
		return why
	}
	w := c.work()
	return cmp.Or(onlyIf(w.BestOf > 0 && w.Winner == "", w.WorkID+" has no winner yet. Select one of its attempts."),
		onlyIf(w.Attempts == 0 && w.Winner == "", w.WorkID+" has not run yet."),
		onlyIf(w.Agent == "" && w.Status == model.Running && !w.Queued, w.WorkID+" is a command that is running. Wait for it, or stop it with s."))
}

func notChoosable(c *console) string {
	if why := cmp.Or(noItem(c), graphGuard(model.Overview.CheckReopen)(c)); why != "" {
		return why
	}
	w := c.work()
	if w.BestOf > 0 {
		return "Select the attempt of " + w.WorkID + " that you want first."
	} else if w.Rival() {
		return itemGuard(model.Overview.CheckChoose)(c)
	}
	return cmp.Or(onlyIf(w.Status != model.Succeeded || w.Dropped, "Only an item that has succeeded, and is not dropped, can be chosen."), onlyIf(w.Merged, w.WorkID+" is already in the result."))
}

func noChange(c *console) string {
	return cmp.Or(noGraph(c), onlyIf(len(c.board.changes.entries) == 0, "No item has a change to review yet."))
}

func noLine(c *console) string {
	if !c.reviewing() {
		return "A comment goes on a line of an item's diff. Press v to review them all, or d for this one."
	}
	return cmp.Or(itemGuard(model.Overview.CheckTell)(c), onlyIf(c.detail.body.pointed() == nil, "There is no line to comment on."))
}

func noComment(c *console) string {
	return onlyIf(len(c.comments.in(c.board.GraphID)) == 0, "No comment waits to be sent. Press c on a line of an item's diff.")
}
