package tui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"rouse/model"
)

// notice is a message above the footer. An error stays until it is dismissed;
// any other goes with the next key.
type notice struct {
	tone tone
	text string
}

// order is a command on its way to the host.
type order struct {
	model.Command
	// doing names it while it lasts, and guards against sending it twice.
	doing string
	// draft is the form that made it, kept if the host refuses.
	draft *form
	// then runs if the host accepts.
	then func() tea.Cmd
}

// outbox holds the orders under way, and what came of earlier ones.
type outbox struct {
	pending []string
	answers facts
	draft   *form
}

type answered struct {
	order
	receipt model.Receipt
	err     error
	// atTerminal is set once a passphrase could be typed for it.
	atTerminal bool
}

func (c *console) send(o order) tea.Cmd {
	if slices.Contains(c.outbox.pending, o.doing) {
		c.notice = notice{tone: warn, text: "That is already under way."}
		c.outbox.draft = cmp.Or(o.draft, c.outbox.draft)
		return nil
	}
	c.outbox.pending, c.notice = append(c.outbox.pending, o.doing), notice{}
	h := c.host
	return func() tea.Msg {
		receipt, err := h.Do(h.ctx, o.Command)
		return answered{order: o, receipt: receipt, err: err}
	}
}

func (c *console) onAnswered(a answered) tea.Cmd {
	if model.CodeOf(a.err) == model.Unsigned && !a.atTerminal {
		return c.signAtTerminal(a)
	}
	c.outbox.pending = slices.DeleteFunc(c.outbox.pending, func(doing string) bool { return doing == a.doing })
	answer := notice{tone: good, text: a.receipt.Message}
	if a.err != nil {
		answer = notice{tone: bad, text: a.doing + " failed: " + a.err.Error()}
	}
	var entry facts
	entry.add(timeOfDay(model.At(time.Now())), answer.tone, answer.text)
	c.outbox.answers = append(entry, c.outbox.answers...)
	if a.err != nil || c.notice.tone != bad {
		c.notice = answer
	}
	switch {
	case a.err != nil && a.draft != nil:
		c.outbox.draft = a.draft
	case a.err != nil:
	case a.then != nil:
		return a.then()
	}
	return nil
}

// drawNotices shows what is under way and the latest answer, in at most height rows.
func (c *console) drawNotices(width, height int) (rows []line) {
	if len(c.outbox.pending) > 0 {
		rows = append(rows, text(active, " ● "+strings.Join(c.outbox.pending, ", ")+"…"))
	}
	glyph := map[tone]string{good: "✓ ", warn: "! ", bad: "✗ "}[c.notice.tone]
	if c.notice.text == "" {
		return rows
	}
	message := newDocument(prose(c.notice.tone, glyph+strings.TrimSpace(c.notice.text))...)
	if rows = append(rows, message.draw(&c.canvas, width, height)...); message.below {
		rows = append(rows, join(blank(1), hints(keyHint("m", "read it all"), keyHint("esc", "dismiss"))))
	}
	return rows
}

func (c *console) messagesDialog() dialog {
	if len(c.outbox.answers) == 0 {
		return reader("Answers", prose(muted, "The host's answers to your commands will be listed here."))
	}
	return reader("Answers, newest first", c.outbox.answers)
}
