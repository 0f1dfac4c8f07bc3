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
	return cmp.Or(noHost(c), onlyIf(len(c.board.asking) == 0, "No agent is asking for permission, and no change is in doubt."))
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
		return w.WorkID + " has no worktree now" + prefixed("; its work is on ", w.Branch) + "."
	}
	return noItem(c)
}

func noDiff(c *console) string {
	return onlyIf(c.detail.page.tab != diffTab, "No diff is shown. Press d for an item's, or D for the result's.")
}
