package tui

import (
	"io"

	tea "charm.land/bubbletea/v2"

	"rouse/model"
)

// attachment lends the terminal to the backend, which knows its files.
type attachment struct {
	host host
	ref  model.WorkRef
}

func (a attachment) Run() error        { return a.host.Attach(a.host.ctx, a.ref) }
func (attachment) SetStdin(io.Reader)  {}
func (attachment) SetStdout(io.Writer) {}
func (attachment) SetStderr(io.Writer) {}

// attach asks first if that would interrupt a run.
func (c *console) attach() tea.Cmd {
	w := c.work()
	ref := model.WorkRef{GraphID: c.board.GraphID, WorkID: w.WorkID}
	begin := func() tea.Cmd {
		return tea.Exec(attachment{c.host, ref}, func(err error) tea.Msg {
			if err != nil {
				return notice{tone: bad, text: "Attaching to " + ref.WorkID + " failed: " + err.Error()}
			}
			return notice{tone: good, text: "Back from " + ref.WorkID + ". What was edited there joins its change."}
		})
	}
	if w.Status != model.Running || w.Queued || w.Why.Code == model.Attached {
		return begin()
	}
	c.dialog = ask("Take over "+w.WorkID+"?",
		prose(plain, "Its run is interrupted and saved, and its agent's own program opens in the same conversation and worktree. Leave that to come back here."),
		choice{keys("y"), "interrupt and attach", begin}, choice{keys: keys("esc n q"), label: "cancel"})
	return nil
}
