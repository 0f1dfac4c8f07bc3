package tui

import (
	"fmt"
	"os"
	"slices"

	"rouse/model"
)

func (c *console) drawHeader(width int) []line {
	rows := []line{c.titleLine(width)}
	if c.board.GraphID != "" {
		rows = append(rows, progressLine(&c.canvas, &c.board, width))
	}
	if c.options.Banner != "" {
		rows = append(rows, text(muted, " "+c.options.Banner))
	}
	return append(rows, c.alerts(width)...)
}

func (c *console) titleLine(width int) line {
	cv, b := &c.canvas, &c.board
	name, graph := text(badge, " rouse "), text(strong, b.GraphID)
	var state, supervisor line
	if b.GraphID != "" {
		state = join(blank(2), graphStatus(&b.Overview).line())
	}
	if b.Supervisor != "" && !b.Status.Closed() {
		tones := map[model.SessionState]tone{model.SessionBusy: active, model.SessionWaiting: warn, model.SessionGone: bad}
		supervisor = join(text(muted, "supervisor "), text(tones[b.Supervisor], string(b.Supervisor)))
	}
	right := join(cv.firstFitting(width/2-4, dotted(supervisor, c.role()), c.role()), blank(1))
	room := width - cv.width(right) - cv.width(state) - cv.width(name) - 3
	place := cv.firstFitting(room, between(text(muted, " › "), text(muted, c.options.Repo), graph), cv.fit(graph, room))
	return cv.spread(join(blank(1), name, blank(1), place, state), right, width)
}

func (c *console) role() line {
	switch {
	case c.stale():
		return text(alarm, " STALE ")
	case !c.watcher.heard:
		return text(muted, "connecting")
	case c.watcher.hostPID == os.Getpid():
		return text(muted, "host")
	}
	return text(muted, "attached")
}

func progressLine(cv *canvas, b *board, width int) line {
	t := b.Tally
	count := func(n int, s model.WorkStatus) line {
		return text(statusOf(s).tone, onlyIf(n > 0, fmt.Sprint(n, " ", s)))
	}
	done := text(plain, fmt.Sprintf("%d/%d done", t.Succeeded, t.Total))
	main := dotted(done, count(t.Running, model.Running), count(t.Failed, model.Failed), count(t.Waiting, model.Waiting))
	all := dotted(main, count(t.Interrupted, model.Interrupted), count(t.Blocked, model.Blocked), count(t.Stopped, model.Stopped))
	spent := join(dotted(text(plain, cost(b.Usage)), text(plain, cv.elapsed(b.CreatedAt, b.clockEnd()))), blank(1))

	const leastBar, widestBar = 7, 30
	room := width - cv.width(spent) - 3
	counts := cv.firstFitting(room-leastBar-1, all, main, dotted(done, count(t.Running, model.Running)))
	if bar := min(room-cv.width(counts)-1, widestBar); bar >= leastBar {
		counts = join(progressBar(t, bar), blank(1), counts)
	}
	return cv.spread(join(blank(1), counts), spent, width)
}

func progressBar(t model.Tally, width int) (bar line) {
	counted, drawn := 0, 0
	for _, part := range []struct {
		tone  tone
		glyph string
		count int
	}{{good, "━", t.Succeeded}, {bad, "╍", t.Failed}, {active, "─", t.Running}} {
		counted += part.count
		end := counted * width / max(t.Total, 1)
		bar, drawn = join(bar, repeat(part.tone, part.glyph, end-drawn)), end
	}
	return join(bar, repeat(border, "┈", width-drawn))
}

// alerts are what needs the person, most urgent first, each with its key.
func (c *console) alerts(width int) (rows []line) {
	cv, b := &c.canvas, &c.board
	say := func(t tone, glyph, message string) {
		const mostRows = 2
		whole := newDocument(paragraph{label: glyph, labelTone: t, indent: 2, tone: t, text: message})
		rows = append(rows, whole.draw(cv, width, mostRows)...)
	}
	offer := func(message, keys line) {
		rows = append(rows, cv.spread(join(blank(1), message), join(cv.firstFitting(width/2, keys, nil), blank(1)), width))
	}
	if c.stale() {
		say(bad, "!", fmt.Sprintf("Host lost at %s, reconnecting: %v", timeOfDay(c.watcher.lostAt), c.watcher.lost))
	}
	if len(b.asking) > 0 {
		w := &b.Work[b.asking[0]]
		left := text(muted, prefixed(cv.countdown(w.Ask.Until), onlyIf(w.Ask.Until > cv.now, " left")))
		offer(text(warn, "? "+w.WorkID+andMore(b.asking)+" asks: "+w.Ask.Title), hints(left, keyHint("A", "answer")))
	}
	switch {
	case b.Attention != "":
		say(warn, "!", b.Attention)
	case b.Reason != "" && !b.Status.Closed():
		say(warn, "◐", b.Reason)
	}
	if len(b.failed) > 0 && !b.Status.Closed() {
		w := &b.Work[b.failed[0]]
		offer(text(bad, "✗ "+w.WorkID+andMore(b.failed)+" failed"+prefixed(": ", w.Reason)), keyHint("n", "go there"))
	}
	if b.Status == model.GraphFinished && b.Landed == "" && b.Successor == "" && b.Result.Commit != "" && b.Attention == "" {
		offer(text(good, "✓ "+b.Result.Branch+" is ready, "+verdict(b.Result)), hints(keyHint("D", "review"), keyHint("L", "land")))
	}
	elsewhere := func(g model.Overview) bool { return g.Attention != "" && g.GraphID != b.GraphID && !g.Status.Closed() }
	if i := slices.IndexFunc(b.graphs, elsewhere); i >= 0 {
		offer(text(warn, "! "+b.graphs[i].GraphID+": "+b.graphs[i].Attention), keyHint("5", "graphs"))
	}
	return rows
}

func andMore(items []int) string {
	return onlyIf(len(items) > 1, fmt.Sprintf(" (+%d more)", len(items)-1))
}
