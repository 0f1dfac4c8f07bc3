package tui

import "rouse/model"

func keyHint(key, does string) line { return join(text(accent, key), text(muted, " "+does)) }

func hints(parts ...line) line { return between(blank(2), parts...) }

func (c *console) drawFooter(width int) line {
	cv := &c.canvas
	if c.search != nil {
		keys := cv.firstFitting(width/2, hints(keyHint("enter", "keep"), keyHint("esc", "clear")), nil)
		return cv.spread(join(text(accent, " /"), c.search.draw(cv, width-cv.width(keys)-4, true)), join(keys, blank(1)), width)
	}
	always := join(hints(keyHint("?", "help"), keyHint("q", "quit")), blank(1))
	room := width - cv.width(always) - 3
	var offered line
	switch {
	case c.reviewing():
		offered = hints(keyHint("esc", "back"), keyHint("↑ ↓", "line"))
		if noLine(c) == "" {
			offered = hints(offered, keyHint("c", "comment"))
		}
		offered = hints(offered, keyHint("} {", "item"), keyHint("] [", "file"))
	case c.zoomed:
		offered = hints(keyHint("esc", "back"), keyHint("↑ ↓", "scroll"), keyHint("← →", "page"))
		if c.detail.page.tab == diffTab {
			offered = hints(offered, keyHint("] [", "file"))
		}
	case c.panes.current().filter != "":
		offered = keyHint("esc", "show all")
	}
	for _, b := range c.bindings {
		if b.hint == nil || b.hint(c) == "" || !b.appliesTo(c) || b.refusal(c) != "" {
			continue
		}
		if more := hints(offered, keyHint(b.spelling(), b.hint(c))); cv.width(more) <= room {
			offered = more
		}
	}
	return cv.spread(join(blank(1), offered), always, width)
}

func says(word string) func(*console) string { return func(*console) string { return word } }

func whenClosed(word string) func(*console) string {
	return func(c *console) string { return onlyIf(c.board.Status.Closed() && !c.zoomed, word) }
}

func whenOpen(word string) func(*console) string {
	return func(c *console) string { return onlyIf(!c.board.Status.Closed(), word) }
}

func chooseHint(c *console) string {
	return onlyIf(c.work() != nil && (c.work().Optional || c.work().Choosable), "choose")
}

func overruleHint(c *console) string {
	return onlyIf(c.work() != nil && c.work().FailedReview(), "overrule")
}

func stopHint(c *console) string {
	return onlyIf(c.work() != nil && c.work().Status != model.Stopped, "stop")
}

func landHint(c *console) string { return onlyIf(c.board.Landed == "", "land") }

func whenInWakes(word string) func(*console) string {
	return func(c *console) string { return onlyIf(inWakes(c), word) }
}

func pauseHint(c *console) string {
	if c.board.Status == model.GraphPaused {
		return "resume"
	}
	return "pause"
}

func tabHint(c *console) string { return onlyIf(len(c.detail.tabs) > 0 && !c.zoomed, "page") }

func diffHint(c *console) string { return onlyIf(c.detail.page.tab != diffTab, "diff") }

func enterHint(c *console) string {
	if c.panes.focused == graphsPane {
		return onlyIf(!c.zoomed, "open")
	}
	return onlyIf(!c.zoomed, "zoom")
}
