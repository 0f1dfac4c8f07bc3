package tui

import (
	"image"

	tea "charm.land/bubbletea/v2"
)

func (c *console) boxAt(x, y int) (box, bool) {
	for _, b := range c.layout {
		if image.Pt(x, y).In(b.Rectangle) {
			return b, true
		}
	}
	return box{}, false
}

func (c *console) onWheel(wheel tea.MouseWheelMsg) tea.Cmd {
	const rowsOfText = 3
	c.touch()
	by := map[tea.MouseButton]int{tea.MouseWheelUp: -1, tea.MouseWheelDown: 1}[wheel.Button]
	switch under, ok := c.boxAt(wheel.X, wheel.Y); {
	case c.dialog != nil:
		c.dialog.scroll(by)
	case ok && under.pane == detailBox:
		return c.scrollDetail(by * rowsOfText)
	case ok && under.pane != c.panes.focused:
		c.panes.all[under.pane].move(by)
	case !c.zoomed:
		return c.moveSelection(by)
	}
	return nil
}

func (c *console) onClick(click tea.MouseClickMsg) tea.Cmd {
	under, ok := c.boxAt(click.X, click.Y)
	if !ok || c.dialog != nil || c.search != nil {
		return nil
	}
	if under.pane == detailBox {
		if c.reviewing() {
			c.detail.body.pointAt(click.Y - under.Min.Y - 1 - c.detail.bodyRow)
		}
		return nil
	}
	row := click.Y - under.Min.Y - 1 - c.panes.all[under.pane].headingRows()
	if row < 0 {
		return nil
	}
	c.touch()
	c.panes.focused = under.pane
	list := c.panes.current()
	return c.moveSelection(list.top + row - list.cursor)
}
