package tui

import (
	"cmp"
	"image"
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

// slot is a box's share of a column. One slot has no height, and takes the rest.
type slot struct {
	pane   paneID
	height int
}

// arrange puts the box that has the keys first, and the left column before the
// right. Room that the schedule does not need goes to the other lists.
func (c *console) arrange(area image.Rectangle) []box {
	const leastToSplit, leastForExtras = 10, 30
	focused := c.panes.focused
	list := slot{focused, c.rowsFor(focused, area.Dy()*2/3)}
	if focused == checksPane {
		list.height = area.Dy() / 2 // its rows come and go, and a log needs room
	}
	switch {
	case c.reviewing() && focused == schedulePane && area.Dx() >= sideBySideWidth:
		left, right := split(area, area.Dx()/3)
		return []box{{left, focused}, {right, detailBox}}
	case c.zoomed:
		return stack(area, slot{pane: detailBox})
	case area.Dx() < sideBySideWidth && area.Dy() < leastToSplit:
		return stack(area, slot{pane: focused})
	case area.Dx() < sideBySideWidth:
		return stack(area, append([]slot{list, {pane: detailBox}}, c.extras(area.Dy()-list.height)...)...)
	}
	left, right := split(area, area.Dx()*3/5)
	if focused != schedulePane || area.Dy() < leastForExtras {
		return []box{{left, focused}, {right, detailBox}}
	}
	beside := []slot{{pane: detailBox}, {eventsPane, area.Dy() / 3}}
	if len(c.board.Wakes) > 0 {
		beside = append(beside, slot{wakesPane, c.rowsFor(wakesPane, area.Dy()/5)})
	}
	under := []slot{list, {pane: timelinePane}}
	if len(c.board.Checks) > 0 {
		under = []slot{list, {checksPane, (area.Dy() - list.height) / 2}, {pane: timelinePane}}
	}
	return append(stack(left, under...), stack(right, beside...)...)
}

func split(area image.Rectangle, x int) (left, right image.Rectangle) {
	left, right = area, area
	left.Max.X, right.Min.X = x, x
	return left, right
}

// extras share the rows under the schedule with the detail pane.
func (c *console) extras(rows int) []slot {
	const leastForEvents, leastForTimeline = 11, 24
	switch {
	case c.panes.focused != schedulePane || rows < leastForEvents:
		return nil
	case rows < leastForTimeline:
		return []slot{{eventsPane, rows * 6 / 13}}
	}
	return []slot{{timelinePane, rows / 3}, {eventsPane, rows / 3}}
}

// rowsFor is the height of a box that holds all of a pane's rows, up to most.
func (c *console) rowsFor(id paneID, most int) int {
	const border, least = 1, 5
	p := c.panes.all[id]
	return min(max(border+p.headingRows()+p.count(&c.board), least), most)
}

func stack(area image.Rectangle, slots ...slot) (boxes []box) {
	rest := area.Dy()
	for _, s := range slots {
		rest -= s.height
	}
	for _, s := range slots {
		area.Max.Y = area.Min.Y + cmp.Or(s.height, rest)
		boxes = append(boxes, box{area, s.pane})
		area.Min.Y = area.Max.Y
	}
	return boxes
}
