package tui

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"rouse/model"
	"rouse/model/words"
)

func (c *console) drawHeader(width int) []line {
	rows := []line{c.titleLine(width)}
	if c.board.GraphID != "" {
		rows = append(rows, progressLine(&c.canvas, &c.board, width))
	}
	if c.board.Workers != nil && !c.reviewing() {
		rows = append(rows, workersLine(&c.canvas, c.board.Workers, width))
	}
	if c.options.Banner != "" && !c.touched {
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
	if b.Result.Check == model.CheckFailed {
		state = join(state, blank(2), text(alarm, " RED "+cmp.Or(onlyIf(b.Result.Commit == b.Base, "BASE"), "TIP")+" "))
	}
	if b.Supervisor != "" && !b.Status.Closed() {
		tones := map[model.SessionState]tone{model.SessionBusy: active, model.SessionWaiting: warn, model.SessionGone: bad}
		supervisor = join(text(muted, "supervisor "), text(tones[b.Supervisor], string(b.Supervisor)))
	}
	right := join(cv.firstFitting(width/2-4, dotted(supervisor, c.role()), c.role()), blank(1))
	room := width - cv.width(right) - cv.width(state) - cv.width(name) - 3
	place := cv.firstFitting(room, between(text(muted, " › "), text(muted, c.options.Repo), graph), cv.clip(graph, room))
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
	spent := join(dotted(text(plain, words.Cost(b.Usage)), text(plain, cv.elapsed(b.CreatedAt, cmp.Or(b.ClosedAt, b.clockEnd())))), blank(1))

	const leastBar, widestBar = 7, 30
	room := width - cv.width(spent) - 3
	counts := text(plain, fmt.Sprintf("%d/%d done", t.Succeeded, t.Total))
	for i, count := range words.Unfinished(t, b.Queued) {
		if more := dotted(counts, text(statusOf(count.State).tone, count.String())); i == 0 || cv.width(more) < room-leastBar {
			counts = more
		}
	}
	if bar := min(room-cv.width(counts)-1, widestBar); bar >= leastBar {
		counts = join(progressBar(t, b.Queued, bar), blank(1), counts)
	}
	return cv.spread(join(blank(1), counts), spent, width)
}

func progressBar(t model.Tally, queued, width int) (bar line) {
	counted, drawn := 0, 0
	for _, part := range []struct {
		tone  tone
		glyph string
		count int
	}{{good, "━", t.Succeeded}, {bad, "╍", t.Failed}, {merging, "┅", queued}, {active, "─", t.Running - queued}} {
		counted += part.count
		end := counted * width / max(t.Total, 1)
		bar, drawn = join(bar, repeat(part.tone, part.glyph, end-drawn)), end
	}
	return join(bar, repeat(border, "┈", width-drawn))
}

// alerts are what needs the person, most urgent first, each with its key.
func (c *console) alerts(width int) (rows []line) {
	cv, b := &c.canvas, &c.board
	if c.stale() {
		rows = cv.alert(bad, "!", fmt.Sprintf("Host lost at %s, reconnecting: %v", timeOfDay(c.watcher.lostAt), c.watcher.lost), width)
	}
	if len(b.asking) > 0 && b.Work[b.asking[0]].InDoubt() {
		w := &b.Work[b.asking[0]]
		rows = append(rows, cv.offer(text(warn, "? "+w.WorkID+andMore(b.asking)+" "+b.voice().Cause(w.Why)), keyHint("A", "decide"), width))
	} else if len(b.asking) > 0 {
		w := &b.Work[b.asking[0]]
		keys := hints(keyHint("A", "answer"), text(muted, prefixed("denied in ", cv.countdown(w.Ask.Until))))
		keys = cv.firstFitting(width/3, keys, keyHint("A", "answer"))
		rows = append(rows, cv.offer(text(warn, "? "+w.WorkID+andMore(b.asking)+" asks: "+w.Ask.Title), keys, width))
	}
	// A review needs the room, and ends with word of what is ready.
	if !c.reviewing() || b.Status != model.GraphFinished {
		rows = append(rows, graphAlert(cv, b, width)...)
	}
	if len(b.failed) > 0 && !b.Status.Closed() {
		w := &b.Work[b.failed[0]]
		failure := text(bad, "✗ "+w.WorkID+andMore(b.failed)+" failed"+prefixed(": ", b.voice().Cause(w.Why)))
		keys := keyHint("n", "go there")
		if w.FailedReview() && len(b.asking) == 0 {
			keys = cv.firstFitting(width/3, hints(keys, keyHint("A", "overrule")), keys)
		}
		rows = append(rows, cv.offer(failure, keys, width))
	}
	if rows = append(rows, c.commentsAlert(width)...); !c.reviewing() {
		rows = append(rows, driftAlert(cv, b, width)...)
	}
	rows = append(rows, queueAlert(cv, b, width)...)
	elsewhere := func(g model.Overview) bool { return g.Attention != "" && g.GraphID != b.GraphID }
	if i := slices.IndexFunc(b.graphs, elsewhere); i >= 0 {
		g := &b.graphs[i]
		rows = append(rows, cv.offer(text(warn, "! "+g.GraphID+": "+g.Attention), keyHint("6", "graphs"), width))
	}
	return rows
}

func graphAlert(cv *canvas, b *board, width int) []line {
	switch {
	case !b.Needs.IsZero() && b.Needs.Code != model.ItemAsks: // a request has its own line
		return cv.alert(warn, "!", b.voice().Say(b.Needs), width)
	case b.Status == model.GraphFinished && b.Landed == "" && b.HasResult():
		ready := text(good, "✓ "+b.Result.Branch+" is ready, "+words.Verdict(b.Result))
		return []line{cv.offer(ready, hints(keyHint("v", "review"), keyHint("L", "land")), width)}
	case !b.Why.IsZero() && !b.Status.Closed():
		return cv.alert(plain, "◐", b.voice().Say(b.Why), width)
	}
	return nil
}

// alert wraps a message over two rows at most. The graph's Info has it whole.
func (cv *canvas) alert(t tone, glyph, message string, width int) []line {
	whole := newDocument(paragraph{label: glyph, labelTone: t, indent: 2, tone: t, text: message})
	rows := whole.draw(cv, width, 2)
	if whole.below {
		rows[1] = join(rows[1], text(t, "…"))
	}
	return rows
}

// offer is a message, cut to leave room for the keys that deal with it.
func (cv *canvas) offer(message, keys line, width int) line {
	keys = cv.firstFitting(width/2, join(blank(2), keys), nil)
	return join(blank(1), cv.clip(message, width-cv.width(keys)-2), keys)
}

func andMore(items []int) string {
	return onlyIf(len(items) > 1, fmt.Sprintf(" (+%d more)", len(items)-1))
}
