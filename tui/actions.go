package tui

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"strings"

	tea "charm.land/bubbletea/v2"

	"rouse/model"
)

// Each dialog builds its order as it opens, so it acts on the row that it
// names, wherever the selection has gone since.

func (c *console) graphOrder(verb model.Verb, doing string) order {
	return order{Command: model.Command{Verb: verb, GraphID: c.board.GraphID}, doing: doing + " " + c.board.GraphID}
}

func (c *console) itemOrder(verb model.Verb, doing string, w *model.WorkView) order {
	return order{Command: model.Command{Verb: verb, GraphID: c.board.GraphID, WorkIDs: []string{w.WorkID}}, doing: doing + " " + w.WorkID}
}

func (c *console) wakeOrder(verb model.Verb, doing string) order {
	return order{Command: model.Command{Verb: verb, GraphID: c.board.GraphID, ID: c.wake().WakeID}, doing: doing + " " + wakeName(c.wake())}
}

func (c *console) sending(keyNames, label string, o order) choice {
	return choice{keys(keyNames), label, func() tea.Cmd { return c.send(o) }}
}

func (c *console) confirm(title, consequence, label string, o order) dialog {
	return ask(title, prose(plain, consequence), c.sending("y", label, o), choice{keys: keys("esc n q"), label: "cancel"})
}

func (c *console) stopItemDialog() dialog {
	w := c.work()
	consequence := "It will not run, and items that need it are blocked."
	if w.Queued {
		consequence = "It leaves the merge queue, and its work stays on its branch. Items that need it are blocked."
	} else if w.Status == model.Running {
		consequence = "Its run ends and its work so far is saved. Items that need it are blocked."
	}
	return c.confirm("Stop "+w.WorkID+"?", consequence+" r retries it later.", "stop it", c.itemOrder(model.DoStop, "Stopping", w))
}

func (c *console) stopGraphDialog() dialog {
	consequence := "Nothing more will start, and a stopped graph cannot be resumed. To go on later, pause it with p instead."
	if n := len(c.board.running); n > 0 {
		consequence = "This ends " + model.Count(n, "running item") + " and saves the work so far. " + consequence
	}
	return c.confirm("Stop the graph "+c.board.GraphID+"?", consequence, "stop it for good", c.graphOrder(model.DoStop, "Stopping the graph"))
}

func (c *console) retryItem() tea.Cmd {
	return c.send(c.itemOrder(model.DoRetry, "Retrying", c.work()))
}

func (c *console) retryAllDialog() dialog {
	o := c.graphOrder(model.DoRetry, "Retrying")
	for i := range c.board.Work {
		if w := &c.board.Work[i]; w.Status == model.Failed || w.Status == model.Interrupted {
			o.WorkIDs = append(o.WorkIDs, w.WorkID)
		}
	}
	if len(o.WorkIDs) == 0 {
		return c.confirm("Check again?", "The failures so far are set aside, and the check runs again. Use this once you have mended their cause.", "check again", o)
	}
	return c.confirm("Retry "+model.Count(len(o.WorkIDs), "item")+"?", model.List(o.WorkIDs)+" will run again."+c.reopens(), "retry", o)
}

// reopens is a sentence for what gives a finished graph more to do.
func (c *console) reopens() string {
	return onlyIf(c.board.Status == model.GraphFinished, " That reopens "+c.board.GraphID+", which finishes again when the new work has succeeded.")
}

func (c *console) syncDialog() dialog {
	branch := cmp.Or(c.board.BaseBranch, "the branch it began on")
	consequence := "If " + branch + " has moved, the result is built again on its tip and checked, and conflicts and failures go to the agents."
	return c.confirm("Sync "+c.board.GraphID+" with "+branch+"?", consequence+c.reopens(), "sync", c.graphOrder(model.DoSync, "Syncing"))
}

func (c *console) togglePause() tea.Cmd {
	if c.board.Status == model.GraphPaused {
		return c.send(c.graphOrder(model.DoResume, "Resuming"))
	}
	return c.send(c.graphOrder(model.DoPause, "Pausing"))
}

func (c *console) dropDialog() dialog {
	const consequence = "The result branch is rebuilt without it and the items that need it, and is checked again. Agents resolve any conflict. Its own branch is kept."
	return c.confirm("Drop "+c.work().WorkID+"?", consequence, "drop it", c.itemOrder(model.DoDrop, "Dropping", c.work()))
}

// toAnswer is the selected item if it waits for the person's word, else the first that does, or nil.
func (c *console) toAnswer() *model.WorkView {
	waits := func(w *model.WorkView) bool { return w != nil && (w.Ask != nil || w.InDoubt() || w.FailedReview()) }
	if waits(c.work()) {
		return c.work()
	}
	for _, index := range c.board.needy() {
		if w := &c.board.Work[index]; waits(w) {
			return w
		}
	}
	return nil
}

func (c *console) answerDialog() dialog {
	w := c.toAnswer()
	allow, deny := c.itemOrder(model.DoAllow, "Allowing", w), c.itemOrder(model.DoDeny, "Denying", w)
	if w.InDoubt() {
		return c.doubtDialog(w, allow, deny)
	} else if w.FailedReview() {
		return c.overruleDialog(w, allow)
	}
	allow.ID, deny.ID = w.Ask.ID, w.Ask.ID
	body := prose(warn, w.Ask.Title)
	if w.Ask.Until != 0 {
		body = append(body, prose(muted, "\nWith no answer it is denied at "+timeOfDay(w.Ask.Until)+".")...)
	}
	return ask(w.WorkID+" asks for permission", body,
		c.sending("y", "allow", allow), c.sending("n", "deny", deny), choice{keys: keys("esc q"), label: "later"})
}

func (c *console) doubtDialog(w *model.WorkView, allow, deny order) dialog {
	var body []paragraph
	for _, doubt := range w.Why.Parts {
		body = append(body, prose(warn, "• "+c.board.voice().Cause(doubt))...)
	}
	body = append(body, prose(muted, "\nAllowed, the change is checked and merges like any other. Denied, it stays out, and an agent's item fails.")...)
	return ask("The change of "+w.WorkID+" is in doubt", body, c.sending("y", "allow", allow), c.sending("n", "deny", deny),
		c.reading("d", "read it first", w, diffTab), choice{keys: keys("esc q"), label: "later"})
}

func (c *console) reading(key, label string, w *model.WorkView, t tab) choice {
	index := w.Index
	return choice{keys(key), label, func() tea.Cmd { c.selectItem(index); c.zoom(t); return nil }}
}

func (c *console) retryWake() tea.Cmd { return c.send(c.wakeOrder(model.DoRetryWake, "Retrying")) }

func (c *console) cancelWakeDialog() dialog {
	consequence := "The supervisor will not get it" + onlyIf(c.wake().RecurMs > 0, ", and it will not repeat") + "."
	return c.confirm("Cancel "+wakeName(c.wake())+"?", consequence, "cancel the wake", c.wakeOrder(model.DoCancelWake, "Cancelling"))
}

func (c *console) openShell() tea.Cmd {
	shell := exec.CommandContext(c.host.ctx, cmp.Or(os.Getenv("SHELL"), "sh"))
	shell.Dir = c.work().Worktree
	return tea.ExecProcess(shell, func(err error) tea.Msg {
		// A shell exits with the status of its last command, which is no news.
		if _, exited := errors.AsType[*exec.ExitError](err); err == nil || exited {
			return nil
		}
		return notice{tone: bad, text: "Could not open a shell in " + shell.Dir + ": " + err.Error()}
	})
}

func (c *console) quit() tea.Cmd {
	var live, unpaused []string
	for _, g := range c.board.graphs {
		if g.Live && !c.stale() {
			live = append(live, g.GraphID)
		}
		if g.Live && !c.stale() && g.Status == model.GraphActive {
			unpaused = append(unpaused, g.GraphID)
		}
	}
	if len(live)+len(c.outbox.pending)+len(c.comments.all) == 0 {
		return tea.Quit
	}
	var body []paragraph
	leave := choice{keys("enter y q"), "quit", func() tea.Cmd { return tea.Quit }}
	if len(live) > 0 {
		leave.label = "leave it running"
		body = prose(plain, "Work is live in "+model.List(live)+". It can go on in the background; run rouse to come back to it.")
	}
	if len(c.outbox.pending) > 0 {
		body = append(body, prose(warn, "Quitting may cut short: "+strings.Join(c.outbox.pending, ", ")+".")...)
	}
	if n := len(c.comments.all); n > 0 {
		body = append(body, prose(warn, "You have not sent "+model.Count(n, "comment")+". If you quit, the text is printed for you to keep.")...)
	}
	choices := []choice{leave}
	if len(unpaused) > 0 {
		choices = append(choices, choice{keys("p"), "pause it first", func() tea.Cmd { return c.pauseThenQuit(unpaused) }})
	}
	c.dialog = ask("Quit?", body, append(choices, choice{keys: keys("esc n"), label: "stay"})...)
	return nil
}

func (c *console) pauseThenQuit(graphIDs []string) tea.Cmd {
	if len(graphIDs) == 0 {
		return tea.Quit
	}
	return c.send(order{
		Command: model.Command{Verb: model.DoPause, GraphID: graphIDs[0]},
		doing:   "Pausing " + graphIDs[0],
		then:    func() tea.Cmd { return c.pauseThenQuit(graphIDs[1:]) },
	})
}
