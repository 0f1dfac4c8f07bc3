package tui

import (
	"image"
	"slices"
)

func (c *console) drawScreen() []line {
	cv, width, height := &c.canvas, c.terminal.width, c.terminal.height
	top := c.drawHeader(width)
	top = top[:min(len(top), max(height/3, 1))]
	bottom := append(c.drawNotices(width, height/3), c.drawFooter(width))
	room := max(height-len(top)-len(bottom), 0)

	middle := make([]line, room)
	if c.layout = nil; c.board.GraphID == "" {
		c.drawWelcome(middle, width)
	} else if room > 2 {
		c.layout = c.arrange(image.Rect(0, len(top), width, len(top)+room-1))
		c.drawBoxes(middle, len(top))
	}
	screen := slices.Concat(top, middle, bottom)[:height]
	for i := range screen {
		screen[i] = cv.fit(screen[i], width)
	}
	if c.dialog != nil {
		cv.overlay(screen, c.dialog, width)
	}
	return screen
}

// drawBoxes fills rows, which begin at the screen's row y.
func (c *console) drawBoxes(rows []line, y int) {
	cv := &c.canvas
	for _, b := range c.layout {
		corners := middleCorners
		if b.Min.Y == y {
			corners = topCorners
		}
		title, remark, body := c.drawBox(b.pane, b.Dx()-2, b.Dy()-1)
		lines := append([]line{cv.rule(corners, title, remark, b.Dx())}, cv.walled(body, b.Dx(), b.Dy()-1)...)
		if b.Max.Y-y == len(rows)-1 {
			lines = append(lines, cv.rule(bottomCorners, nil, nil, b.Dx()))
		}
		for i, l := range lines {
			rows[b.Min.Y-y+i] = append(rows[b.Min.Y-y+i], l...)
		}
	}
}

func (c *console) drawBox(id paneID, width, height int) (title, remark line, body []line) {
	cv := &c.canvas
	if id == detailBox {
		body = c.detail.draw(cv, width, height)
		return c.detail.heading(cv, width-2), c.detail.body.remark(), body
	}
	p, focused := c.panes.all[id], id == c.panes.focused
	body = p.draw(cv, &c.board, width, height, focused)
	if !focused {
		return text(strong, " "+p.name+" "), nil, body
	}
	remark = p.remark(height)
	return c.panes.tabs(cv, &c.board, width-4-cv.width(remark)), remark, body
}

func (c *console) drawWelcome(rows []line, width int) {
	if !c.watcher.heard {
		return
	}
	const textWidth = 72
	body := slices.Concat(
		prose(strong, "Nothing is scheduled in this repository yet."),
		prose(muted, "Start a graph from another terminal, and it will appear here.\n\n"))
	for _, way := range [][2]string{
		{"rouse demo", "watch a graph run; needs no agent or key"},
		{"rouse run plan.yaml", "run a plan that you wrote"},
		{`rouse run --goal "…"`, "have an agent plan and supervise the work"},
		{"rouse supervise claude", "give your own session the graph's tools"},
		{"rouse doctor", "prove git, agents and checks before bed"},
	} {
		if width >= textWidth {
			body = append(body, paragraph{label: way[0], labelTone: accent, indent: 26, text: way[1]})
		} else {
			body = append(body, paragraph{tone: accent, text: way[0]}, paragraph{indent: 2, text: way[1]})
		}
	}
	lines := newDocument(body...).draw(&c.canvas, min(width, textWidth), len(rows))
	for i, l := range lines {
		rows[(len(rows)-len(lines))*2/5+i] = join(blank((width-textWidth)/2), l)
	}
}
