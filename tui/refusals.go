package tui

import (
	"cmp"
	"fmt"

	"rouse/model"
)

// These are the reasons why a key cannot act. A binding lists them in order, so
// one that reads the selected row comes after noItem or noWake.

func noHost(c *console) string {
	return onlyIf(c.stale(), "The host is lost. This works again once it is back.")
}

func noGraph(c *console) string {
	return onlyIf(c.board.GraphID == "", "There is no graph yet. Start one with rouse run.")
}

func graphClosed(c *console) string {
	return onlyIf(c.board.Status.Closed(), fmt.Sprintf("%s is %s, so its schedule is closed.", c.board.GraphID, c.board.Status))
}

func graphStopped(c *console) string {
	return onlyIf(c.board.Status == model.GraphStopped, c.board.GraphID+" was stopped for good. What it had merged is on "+c.board.Result.Branch+".")
}

func notInReview(c *console) string {
	return cmp.Or(
		onlyIf(!c.board.Status.Closed(), c.board.GraphID+" is still open. Finish it with F first."),
		graphStopped(c))
}

func noSupervisor(c *console) string {
	return onlyIf(c.board.Root == "", c.board.GraphID+" runs from a plan and has no supervisor.")
}

func nothingFailed(c *console) string {
	return onlyIf(c.board.Tally.Failed+c.board.Tally.Interrupted == 0 && c.board.Trouble.IsZero(), "Nothing has failed or been interrupted.")
}

func nobodyAsks(c *console) string {
	return onlyIf(len(c.board.asking) == 0, "No agent is asking for permission.")
}

func nobodyNeedy(c *console) string {
	return onlyIf(len(c.board.asking)+len(c.board.failed) == 0, "No item needs you.")
}

func noItem(c *console) string {
	return onlyIf(c.work() == nil, "No item is selected. Press 1 for the schedule.")
}

func noOutput(c *console) string { return onlyIf(c.panes.check(&c.board) == nil, noItem(c)) }

func itemEnded(c *console) string {
	w := c.work()
	ended := w.Status == model.Succeeded || w.Status == model.Stopped || w.Status == model.Superseded
	return onlyIf(ended, fmt.Sprintf("%s has already ended (%s), so there is nothing to stop.", w.WorkID, w.Status))
}

func notRetryable(c *console) string {
	switch w := c.work(); w.Status {
	case model.Failed, model.Interrupted, model.Stopped:
		return ""
	case model.Blocked:
		if w.Queued {
			return ""
		}
		return w.WorkID + " is blocked" + prefixed(": ", c.board.voice().Cause(w.Why)) + ". Retry what it needs."
	default:
		return fmt.Sprintf("Only a failed, interrupted or stopped item can be retried (%s: %s).", w.WorkID, w.Status)
	}
}

func noOperator(c *console) string {
	return onlyIf(c.work().Agent == "", c.work().WorkID+" is a command, so it has no agent to tell.")
}

func notMerged(c *console) string {
	return onlyIf(!c.work().Merged, c.work().WorkID+" is not in the result, so there is nothing to drop.")
}

func noWorktree(c *console) string {
	return onlyIf(c.work().Worktree == "", c.work().WorkID+" has no worktree now"+prefixed("; its work is on ", c.work().Branch)+".")
}

func noDiff(c *console) string {
	return onlyIf(c.detail.page.tab != diffTab, "No diff is shown. Press d for an item's, or D for the result's.")
}

func noWake(c *console) string { return onlyIf(c.wake() == nil, "No wake is selected.") }

func wakeEnded(c *console) string {
	return onlyIf(c.wake().Status.Final(), fmt.Sprintf("%s is already %s.", wakeName(c.wake()), c.wake().Status))
}

func wakeNotRetryable(c *console) string {
	w := c.wake()
	settled := w.Status == model.WakeRunning || w.Status == model.WakeDelivered || w.Status == model.WakeSuperseded
	return onlyIf(settled, fmt.Sprintf("%s is %s, so there is nothing to retry.", wakeName(w), w.Status))
}
