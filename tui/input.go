package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"
)

// keyOf is empty for pasted text, which is never taken for a key.
func keyOf(msg tea.Msg) string {
	if press, ok := msg.(tea.KeyPressMsg); ok {
		return press.String()
	}
	return ""
}

func (c *console) onInput(msg tea.Msg) tea.Cmd {
	key := keyOf(msg)
	c.touch()
	if c.notice.tone != bad {
		c.notice = notice{}
	}
	switch {
	case key == "ctrl+c":
		return c.interrupt()
	case c.dialog != nil:
		return c.dialog.input(c, msg)
	case c.search != nil:
		return c.onSearch(msg)
	}
	for _, b := range c.bindings {
		if !slices.Contains(b.keys, key) || !b.appliesTo(c) {
			continue
		}
		if why := b.refusal(c); why != "" {
			c.notice = notice{tone: warn, text: why}
			return nil
		}
		return b.act(c, key)
	}
	return nil
}

// touch leaves the selection to the person.
func (c *console) touch() { c.touched, c.panes.followsQueue = true, false }

func (c *console) interrupt() tea.Cmd {
	c.interrupted = true
	return tea.Quit
}

func (c *console) onSearch(msg tea.Msg) tea.Cmd {
	filter := c.panes.current().filter
	switch key := keyOf(msg); key {
	case "enter":
		c.search = nil
	case "esc":
		c.search, filter = nil, ""
	case "up", "down":
		return c.move(key)
	default:
		c.search.input(msg)
		filter = c.search.value()
	}
	c.panes.current().setFilter(&c.board, filter)
	return c.moveSelection(0)
}

// distance is how far a key moves, where a page is so many rows.
func distance(key string, page int) int {
	switch key {
	case "up", "k", "K":
		return -1
	case "down", "j", "J":
		return 1
	case "pgup", "ctrl+u":
		return -page
	case "pgdown", "ctrl+d":
		return page
	case "home", "g":
		return -farthest
	case "end", "G":
		return farthest
	}
	return 0
}

func (c *console) move(key string) tea.Cmd {
	page := 1
	if len(c.layout) > 0 {
		page = max(c.layout[0].Dy()-2, 1)
	}
	if c.detail.body.pointed() != nil {
		c.detail.body.point(distance(key, max(page-c.detail.bodyRow, 1)))
		return nil
	}
	if c.zoomed {
		return c.scrollDetail(distance(key, page))
	}
	return c.moveSelection(distance(key, page))
}

func (c *console) scrollDetail(by int) tea.Cmd {
	c.detail.body.scroll(by)
	return nil
}

func (c *console) moveSelection(by int) tea.Cmd {
	list := c.panes.current()
	list.move(by)
	if index, ok := list.selected(); ok && c.panes.focused == graphsPane && c.board.graphs[index].GraphID != c.board.GraphID {
		return c.openGraph(c.board.graphs[index])
	}
	return nil
}

func (c *console) focus(id paneID) {
	c.panes.focused, c.zoomed, c.detail.chosen = (id+paneCount)%paneCount, false, ""
}

// visit opens Checks at what the queue is doing now, and any other pane where it was left.
func (c *console) visit(id paneID) {
	if c.focus(id); c.panes.focused == checksPane {
		c.panes.followsQueue = true
		c.panes.current().move(-farthest)
	}
}

func (c *console) zoom(t tab) {
	if !c.zoomed {
		c.zoomedFrom = c.panes.focused
	}
	c.zoomed, c.detail.chosen = true, t
}

// back undoes one thing: an error, the zoom, a filter, then the choice of tab.
func (c *console) back() {
	switch list := c.panes.current(); {
	case c.notice.text != "":
		c.notice = notice{}
	case c.zoomed:
		c.focus(c.zoomedFrom)
	case list.filter != "":
		list.setFilter(&c.board, "")
	default:
		c.detail.chosen = ""
	}
}

func (c *console) selectNextNeedy() {
	needy := c.board.needy()
	current, _ := c.panes.all[schedulePane].selected()
	c.selectItem(needy[(slices.Index(needy, current)+1)%len(needy)])
}

func (c *console) selectItem(index int) {
	c.focus(schedulePane)
	c.panes.all[schedulePane].setFilter(&c.board, "")
	c.panes.all[schedulePane].seek(index)
}

func stepPane(c *console, key string) tea.Cmd {
	if key == "tab" {
		c.visit(c.panes.focused + 1)
	} else {
		c.visit(c.panes.focused - 1)
	}
	return nil
}

func jumpToPane(c *console, key string) tea.Cmd {
	c.visit(paneID(key[0] - '1'))
	return nil
}

func stepTab(c *console, key string) tea.Cmd {
	if key == "right" || key == "l" {
		c.detail.step(1)
	} else {
		c.detail.step(-1)
	}
	return nil
}

func stepFile(c *console, key string) tea.Cmd {
	if key == "]" {
		c.detail.body.jump(&c.canvas, 1)
	} else {
		c.detail.body.jump(&c.canvas, -1)
	}
	return nil
}

func enter(c *console) {
	switch {
	case c.zoomed:
		c.focus(c.zoomedFrom)
	case c.panes.focused == graphsPane:
		c.focus(schedulePane)
	default:
		c.zoom(c.detail.page.tab)
	}
}

func review(c *console) {
	c.zoom(diffTab)
	c.panes.focused = graphsPane
}

func beginSearch(c *console) {
	c.zoomed, c.search = false, textField("", "name, status, agent or prompt")
	c.search.editor.SetValue(c.panes.current().filter)
}
