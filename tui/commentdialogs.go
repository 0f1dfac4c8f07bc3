package tui

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"rouse/model"
)

// commentEditor writes one comment, under the line that it is about.
type commentEditor struct {
	comment
	field *field
	// from is the dialog to go back to, if any.
	from dialog
}

func newCommentEditor(c comment, from dialog) dialog {
	e := &commentEditor{c, textField("", "what should the agent change?"), from}
	e.field.editor.SetValue(c.text)
	return e
}

func (e *commentEditor) input(c *console, msg tea.Msg) tea.Cmd {
	switch keyOf(msg) {
	case "enter":
		e.text = e.field.value()
		c.comments.put(e.comment)
		c.dialog = e.from
	case "esc":
		c.dialog = e.from
	default:
		e.field.input(msg)
	}
	if list, ok := c.dialog.(*commentList); ok {
		list.refresh(c)
	}
	return nil
}

func (e *commentEditor) scroll(int) {}

func (e *commentEditor) draw(cv *canvas, width, height int) sheet {
	const quotedRows = 3
	s := sheet{title: "Comment on " + e.place(), keys: []line{keyHint("enter", "keep"), keyHint("esc", "cancel")}}
	if e.text != "" {
		s.keys = append(s.keys, keyHint("ctrl+u enter", "delete"))
	}
	if e.quote != "" {
		s.body = append(newDocument(paragraph{tone: toneOfSign(e.quote), text: e.quote, verbatim: true}).draw(cv, width, quotedRows), nil)
	}
	s.body = append(s.body, e.field.drawWrapped(cv, width-2, height-len(s.body))...)
	return s
}

// commentList shows a graph's comments before they are sent.
type commentList struct {
	pending []comment
	body    *document
	reopens string
}

func (c *console) commentsDialog() dialog {
	l := &commentList{body: &document{pointing: true}, reopens: c.andReopen()}
	l.refresh(c)
	return l
}

func (l *commentList) refresh(c *console) {
	groups := byItem(c.comments.in(c.board.GraphID))
	if l.pending = slices.Concat(groups...); len(groups) == 0 {
		c.dialog = nil
	}
	var body []paragraph
	for _, group := range groups {
		body = append(body, prose(strong, onlyIf(body != nil, "\n")+"To the agent of "+group[0].WorkID)...)
		for _, c := range group {
			body = append(body, paragraph{tone: muted, text: c.place()})
			if c.quote != "" {
				body = append(body, paragraph{indent: 2, tone: toneOfSign(c.quote), text: model.Head(c.quote, 120), verbatim: true})
			}
			body = append(body, paragraph{label: "┗", labelTone: accent, indent: 2, text: c.text, spot: &c.spot})
		}
	}
	l.body.replaceFrom(0, body)
	l.body.settle()
}

// selected counts the comments above the cursor.
func (l *commentList) selected() (n int) {
	for _, p := range l.body.source[:l.body.cursor] {
		if p.spot != nil {
			n++
		}
	}
	return min(n, len(l.pending)-1)
}

func (l *commentList) input(c *console, msg tea.Msg) tea.Cmd {
	switch key, selected := keyOf(msg), l.pending[l.selected()]; key {
	case "esc", "n", "q":
		c.dialog = nil
	case "enter", "c":
		c.dialog = newCommentEditor(selected, l)
	case "x":
		c.comments.forget([]comment{selected})
		l.refresh(c)
	case "y":
		c.dialog = nil
		return c.sendComments()
	default:
		l.scroll(distance(key, dialogPage))
	}
	return nil
}

func (l *commentList) scroll(by int) { l.body.point(by) }

func (l *commentList) draw(cv *canvas, width, height int) sheet {
	return sheet{
		title:  "Send " + model.Count(len(l.pending), "comment") + "?",
		body:   l.body.drawPointing(cv, width, height),
		remark: text(muted, fmt.Sprintf("%d of %d", l.selected()+1, len(l.pending))),
		keys:   []line{keyHint("y", "send"+l.reopens), keyHint("enter", "edit"), keyHint("x", "delete"), keyHint("esc", "later")},
	}
}
