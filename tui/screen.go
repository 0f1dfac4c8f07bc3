package tui

import (
	"image"
	"slices"
)

// box is where a pane is drawn, its top border included. Boxes one above
// another share a border.
type box struct {
	image.Rectangle
	pane paneID
}

// detailBox stands for the detail pane in a layout.
const detailBox = paneCount

// From this width the detail pane goes beside the list, not under it.
const sideBySideWidth = 160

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

// arrange puts the box that has the keys first, and the left column before the right.
func (c *console) arrange(area image.Rectangle) []box {
	const leastToSplit, leastForExtras = 10, 30
	focused := c.panes.focused
	switch {
	case c.zoomed:
		return []box{{area, detailBox}}
	case area.Dx() < sideBySideWidth && area.Dy() < leastToSplit:
		return []box{{area, focused}}
	case area.Dx() < sideBySideWidth:
		return stack(area, focused, detailBox, c.rowsFor(focused, area.Dy()*2/3))
	}
	left, right := area, area
	left.Max.X = area.Dx() * 3 / 5
	right.Min.X = left.Max.X
	if focused != schedulePane || area.Dy() < leastForExtras {
		return []box{{left, focused}, {right, detailBox}}
	}
	layout := stack(left, schedulePane, timelinePane, c.rowsFor(schedulePane, area.Dy()*2/3))
	if len(c.board.Wakes) == 0 {
		return append(layout, box{right, detailBox})
	}
	return append(layout, stack(right, detailBox, wakesPane, area.Dy()-c.rowsFor(wakesPane, area.Dy()/4))...)
}

// rowsFor is the height of a box that holds all of a pane's rows, up to most.
func (c *console) rowsFor(id paneID, most int) int {
	const borderAndHeading, least = 2, 5
	return min(max(c.panes.all[id].count(&c.board)+borderAndHeading, least), most)
}

func stack(area image.Rectangle, above, below paneID, split int) []box {
	upper, lower := area, area
	upper.Max.Y = area.Min.Y + split
	lower.Min.Y = upper.Max.Y
	return []box{{upper, above}, {lower, below}}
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
