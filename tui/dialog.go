package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"
)

// dialog is a box over the screen that takes every key.
type dialog interface {
	// input closes the dialog by clearing c.dialog.
	input(c *console, msg tea.Msg) tea.Cmd
	scroll(by int)
	// draw has at most width by height cells for the body.
	draw(cv *canvas, width, height int) sheet
}

// sheet is a dialog as drawn.
type sheet struct {
	title  string
	remark line
	body   []line
	keys   []line
}

// choice is one answer to a question. With no act it only closes the dialog.
type choice struct {
	keys  []string
	label string
	act   func() tea.Cmd
}

// question is text to read, and the keys that answer it.
type question struct {
	title   string
	body    *document
	choices []choice
}

func ask(title string, body []paragraph, choices ...choice) dialog {
	return &question{title, newDocument(body...), choices}
}

func reader(title string, body []paragraph) dialog {
	return ask(title, body, choice{keys: keys("esc enter q ? m"), label: "close"})
}

// dialogPage is how far a page key moves in a dialog.
const dialogPage = 10

func (q *question) input(c *console, msg tea.Msg) tea.Cmd {
	for _, choice := range q.choices {
		if slices.Contains(choice.keys, keyOf(msg)) {
			if c.dialog = nil; choice.act != nil {
				return choice.act()
			}
		}
	}
	q.scroll(distance(keyOf(msg), dialogPage))
	return nil
}

func (q *question) scroll(by int) { q.body.scroll(by) }

func (q *question) draw(cv *canvas, width, height int) sheet {
	s := sheet{title: q.title, body: q.body.draw(cv, width, height)}
	s.remark = q.body.remark()
	for _, choice := range q.choices {
		s.keys = append(s.keys, keyHint(choice.keys[0], choice.label))
	}
	if s.remark != nil {
		s.keys = append(s.keys, keyHint("↑ ↓", "scroll"))
	}
	return s
}

func (c *console) helpDialog() dialog {
	var body []paragraph
	group := ""
	for _, b := range c.bindings {
		if b.group != group {
			body = append(body, prose(strong, onlyIf(group != "", "\n")+b.group)...)
			group = b.group
		}
		body = append(body, paragraph{label: b.spelling(), labelTone: accent, indent: 12, text: b.help})
	}
	return reader("Keys", body)
}

// overlay draws a dialog in the middle of the faded screen.
func (cv *canvas) overlay(screen []line, d dialog, screenWidth int) {
	const widest, bordersAndKeys = 72, 5
	width := min(screenWidth, widest)
	s := d.draw(cv, width-4, len(screen)-bordersAndKeys-2)
	body := slices.Concat([]line{nil}, s.body, []line{nil}, cv.flow(s.keys, width-6))
	for i := range body {
		body[i] = join(blank(1), body[i])
	}
	box := slices.Concat(
		[]line{cv.rule(topCorners, text(strong, " "+s.title+" "), nil, width)},
		cv.walled(body, width, len(body)),
		[]line{cv.rule(bottomCorners, nil, s.remark, width)})
	x, y := (screenWidth-width)/2, max(len(screen)-len(box), 0)/2
	for i := range screen {
		screen[i] = screen[i].faded()
		if i >= y && i-y < len(box) {
			screen[i] = join(cv.head(screen[i], x), cv.fit(box[i-y].outlined(), width), cv.tail(screen[i], x+width))
		}
	}
}

func (l line) outlined() line {
	for i := range l {
		if l[i].tone == border {
			l[i].tone = accent
		}
	}
	return l
}

// flow sets key hints on as few rows as hold them.
func (cv *canvas) flow(parts []line, width int) (rows []line) {
	for _, part := range parts {
		if last := len(rows) - 1; last >= 0 && cv.width(rows[last])+cv.width(part)+2 <= width {
			rows[last] = join(rows[last], blank(3), part)
		} else {
			rows = append(rows, join(blank(1), part))
		}
	}
	return rows
}
