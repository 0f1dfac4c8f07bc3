package tui

import (
	"cmp"
	"strconv"

	"rouse/model"
)

// timelineRows are the claims again, oldest first, each as a bar.
type timelineRows struct{ claimRows }

func newTimelinePane() *pane {
	return &pane{
		rows: timelineRows{}, name: "Timeline", whenEmpty: "Nothing has run yet. Each run will be a bar here.",
		columns: []column{{title: "RUN"}, {title: "STATUS", spare: 1}, {title: "TIME", number: true, spare: 2}},
	}
}

func (timelineRows) place(_ *board, index int) int { return index }

func (timelineRows) cells(cv *canvas, b *board, index int, _ bool) []line {
	c := &b.Claims[index]
	state := claimStatus(c)
	if state.word == string(model.Executing) {
		state = statusOf(model.Running)
	}
	name := join(text(state.tone, state.glyph), text(plain, " "+c.WorkID))
	if c.Purpose.Advises() {
		name = join(name, text(muted, " "+string(c.Purpose)))
	}
	if c.Attempt > 1 {
		name = join(name, text(muted, " #"+strconv.Itoa(c.Attempt)))
	}
	return []line{name, text(state.tone, state.word), text(muted, cv.elapsed(c.ClaimedAt, claimEnd(c)))}
}

func axis(cv *canvas, b *board) (start, length model.Time) {
	start = b.Claims[0].ClaimedAt
	return start, max(cmp.Or(b.clockEnd(), cv.now)-start, 1)
}

func (timelineRows) noteTitle(cv *canvas, b *board, width int) (marks line) {
	const markWidth = 18
	start, length := axis(cv, b)
	for x := 0; x+len("|"+"15:04:05") <= width; x += markWidth {
		at := start + length*model.Time(x)/model.Time(width)
		marks = join(cv.fit(marks, x), text(border, "╷"), text(muted, timeOfDay(at)))
	}
	return marks
}

func (timelineRows) note(cv *canvas, b *board, index, width int) line {
	c := &b.Claims[index]
	start, length := axis(cv, b)
	x := func(t model.Time) int { return int((t - start) * model.Time(width) / length) }
	from := clamp(x(c.ClaimedAt), 0, width-1)
	to := clamp(x(cmp.Or(claimEnd(c), cv.now)), from+1, width)
	return join(blank(from), repeat(claimStatus(c).tone, "━", to-from))
}
