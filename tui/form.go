package tui

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
)

// field is a line of text to edit, or a choice between options.
type field struct {
	label, placeholder string
	editor             textinput.Model
	options            []string
	chosen             int
}

func textField(label, placeholder string) *field {
	f := &field{label: label, placeholder: placeholder, editor: textinput.New()}
	f.editor.SetVirtualCursor(false)
	f.editor.Focus()
	return f
}

func (f *field) value() string {
	if f.options != nil {
		return f.options[f.chosen]
	}
	return strings.TrimSpace(f.editor.Value())
}

func (f *field) input(msg tea.Msg) {
	switch key, n := keyOf(msg), len(f.options); {
	case n == 0:
		f.editor, _ = f.editor.Update(msg)
	case key == "left":
		f.chosen = (f.chosen + n - 1) % n
	case key == "right" || key == "space":
		f.chosen = (f.chosen + 1) % n
	}
}

func (f *field) draw(cv *canvas, width int, focused bool) line {
	typed := []rune(f.editor.Value())
	switch {
	case f.options != nil:
		return join(text(plain, "‹ "+f.value()+" ›"), text(muted, onlyIf(focused, "  ← → changes")))
	case len(typed) == 0:
		return join(text(badge, onlyIf(focused, " ")), text(muted, f.placeholder))
	case !focused:
		return text(plain, string(typed))
	}
	at := f.editor.Position()
	typed = append(typed, ' ')
	before := text(plain, string(typed[max(at-max(width, 0), 0):at]))
	before = cv.tail(before, max(cv.width(before)-width+3, 0))
	return join(before, text(badge, string(typed[at])), text(plain, string(typed[at+1:])))
}

// drawWrapped shows a long text whole, or as many rows as fit, up to the cursor's.
func (f *field) drawWrapped(cv *canvas, width, height int) (rows []line) {
	const unbounded = 1 << 20
	cursorRow := 0
	for rest := f.draw(cv, unbounded, true); len(rest) > 0; {
		var row line
		row, rest = cv.splitAtSpace(rest, max(width, 2))
		if slices.ContainsFunc(row, func(s span) bool { return s.tone == badge && s.text != "" }) {
			cursorRow = len(rows)
		}
		rows = append(rows, join(blank(1), row))
	}
	height = max(height, 1)
	top := max(cursorRow-height+1, 0)
	return rows[top:min(top+height, len(rows))]
}

// form gathers the words of an order.
type form struct {
	title, verb string
	graphID     string
	fields      []*field
	focused     int
	// submit reads the fields' values, in order.
	submit  func(values []string) (order, error)
	mistake error
}

// newForm gives back what was typed before, if the host refused it.
func (c *console) newForm(title, verb string, submit func([]string) (order, error), fields ...*field) dialog {
	if draft := c.outbox.draft; draft != nil && draft.title == title && draft.graphID == c.board.GraphID {
		return draft
	}
	return &form{title: title, verb: verb, graphID: c.board.GraphID, fields: fields, submit: submit}
}

func (f *form) input(c *console, msg tea.Msg) tea.Cmd {
	switch keyOf(msg) {
	case "esc":
		c.dialog = nil
	case "tab", "down":
		f.focused = (f.focused + 1) % len(f.fields)
	case "shift+tab", "up":
		f.focused = (f.focused + len(f.fields) - 1) % len(f.fields)
	case "enter":
		var values []string
		for _, field := range f.fields {
			values = append(values, field.value())
		}
		var o order
		if o, f.mistake = f.submit(values); f.mistake == nil {
			o.draft, c.outbox.draft, c.dialog = f, nil, nil
			return c.send(o)
		}
	default:
		f.fields[f.focused].input(msg)
	}
	return nil
}

func (f *form) scroll(int) {}

func (f *form) draw(cv *canvas, width, height int) sheet {
	const labelWidth = 10
	s := sheet{title: f.title, keys: []line{keyHint("enter", f.verb)}}
	for i, field := range f.fields {
		label := text(muted, " "+field.label)
		if i == f.focused {
			label = text(accent, " "+field.label)
		}
		s.body = append(s.body, join(cv.fit(label, labelWidth), field.draw(cv, width-labelWidth, i == f.focused)))
	}
	if f.mistake != nil {
		s.body = append(s.body, newDocument(prose(bad, "\n✗ "+f.mistake.Error())...).draw(cv, width, height-len(f.fields))...)
	}
	if len(f.fields) > 1 {
		s.keys = append(s.keys, keyHint("tab", "next field"))
	}
	s.keys = append(s.keys, keyHint("esc", "cancel"))
	return s
}
