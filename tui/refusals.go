package tui

import (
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

func graphOpen(c *console) string {
	return onlyIf(!c.board.Status.Closed(), c.board.GraphID+" is still open. Finish it with F, then land it.")
}

func landed(c *console) string {
	return onlyIf(c.board.Landed != "", c.board.GraphID+" has already landed, as "+shortCommit(c.board.Landed)+".")
}

func noSupervisor(c *console) string {
	return onlyIf(c.board.Root == "", c.board.GraphID+" runs from a plan and has no supervisor to wake.")
}

func nothingFailed(c *console) string {
	return onlyIf(c.board.Tally.Failed+c.board.Tally.Interrupted == 0, "Nothing has failed or been interrupted.")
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
		return w.WorkID + " is blocked" + prefixed(": ", w.Reason) + ". Retry what it needs."
	default:
		return fmt.Sprintf("Only a failed, interrupted or stopped item can be retried (%s: %s).", w.WorkID, w.Status)
	}
}

func noOperator(c *console) string {
	w := c.work()
	if w.Agent == "" {
		return w.WorkID + " is a command, so it has no agent to tell."
	}
	return onlyIf(w.Attempts == 0, w.WorkID+" has not started, so it has no conversation yet.")
}

func notDroppable(c *console) string {
	w := c.work()
	if w.Dropped {
		return w.WorkID + " is already dropped."
	}
	return onlyIf(w.Status != model.Succeeded, w.WorkID+" has not succeeded, so it is not in the result.")
}

func noWorktree(c *console) string {
	return onlyIf(c.work().Worktree == "", c.work().WorkID+" has no worktree now"+prefixed("; its work is on ", c.work().Branch)+".")
}

func noWake(c *console) string { return onlyIf(c.wake() == nil, "No wake is selected.") }

func wakeEnded(c *console) string {
	return onlyIf(c.wake().Status.Final(), fmt.Sprintf("%s is already %s.", wakeName(c.wake()), c.wake().Status))
}

func wakeNotFailed(c *console) string {
	failed := c.wake().Status == model.WakeExhausted || c.wake().Status == model.WakeRetryableFailed
	return onlyIf(!failed, wakeName(c.wake())+" has not failed, so there is nothing to retry.")
}
