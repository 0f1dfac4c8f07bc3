package tui

import (
	tea "charm.land/bubbletea/v2"

	"rouse/model"
)

func (c *console) overruleDialog(w *model.WorkView, allow order) dialog {
	body := append(prose(warn, c.board.voice().Cause(w.Why)),
		prose(muted, "\nOverruled, the change still has to pass the check, and is flagged."+c.reopens())...)
	return ask("Overrule the review of "+w.WorkID+"?", body, c.sending("y", "overrule", allow),
		c.reading("v", "read the reviews", w, infoTab), c.reading("d", "read the change", w, diffTab), choice{keys: keys("esc n q"), label: "cancel"})
}

// attemptRead has what the choice of an attempt would do, which only the host can tell.
type attemptRead struct {
	graphID string
	model.Detail
}

func (c *console) choose() tea.Cmd {
	if !c.work().Rival() {
		c.dialog = c.alternativePicker()
		return nil
	}
	h, ref := c.host, model.WorkRef{GraphID: c.board.GraphID, WorkID: c.work().WorkID}
	return func() tea.Msg {
		attempt, err := h.Detail(h.ctx, ref)
		if err != nil {
			return notice{tone: bad, text: "Reading " + ref.WorkID + " failed: " + err.Error()}
		}
		return attemptRead{ref.GraphID, attempt}
	}
}

// onAttemptRead asks only if the person has not moved on.
func (c *console) onAttemptRead(a attemptRead) {
	if w := c.work(); c.dialog != nil || c.search != nil || w == nil || w.WorkID != a.WorkID || c.board.GraphID != a.graphID {
		return
	}
	consequence := "It wins without the judge, and any attempt that is still at work is stopped."
	if a.Winner != "" {
		consequence = "It takes the place of " + a.Winner + ", which keeps its branch."
	}
	body := prose(plain, consequence+" It then goes through the queue like any item."+c.reopens())
	if len(a.Redoes) > 0 {
		body = append(body, prose(warn, "\nWhat was built on "+a.Winner+" runs again from the start: "+model.List(a.Redoes)+".")...)
	}
	if cause := a.Why.Cause; cause != nil {
		body = append(body, prose(warn, "\n"+a.WorkID+": "+c.board.voice().Cause(*cause))...)
	}
	c.dialog = ask("Choose "+a.WorkID+" for "+a.AttemptAt+"?", body, c.sending("y", "choose it", c.itemOrder(model.DoChoose, "Choosing", &a.WorkView)),
		c.reading("d", "read it first", &a.WorkView, diffTab), choice{keys: keys("esc n q"), label: "cancel"})
}
