package tui

import (
	"strconv"
	"time"
	"unicode/utf8"

	"rouse/model"
	"rouse/model/words"
)

// scheduleRows are the items, drawn as their dependency graph.
type scheduleRows struct{}

func newSchedulePane() *pane {
	return &pane{
		rows: scheduleRows{}, name: "Schedule", whenEmpty: "Nothing is scheduled yet. Press a to add an item.",
		columns: []column{
			{title: "ITEM"}, {title: "STATUS"}, {title: "AGENT", spare: 4}, {title: "WORKER", spare: 2},
			{title: "TIME", number: true, spare: 1}, {title: "COST", number: true, spare: 3},
		},
	}
}

func (scheduleRows) count(b *board) int { return len(b.Work) }

func (scheduleRows) place(b *board, index int) int { return b.lanes[index].place }

func (scheduleRows) words(b *board, index int) []string {
	w := &b.Work[index]
	return []string{w.WorkID, string(w.Status), workStatus(w).word, w.Agent, w.Worker, w.Title, onlyIf(w.Flagged > 0, "flagged")}
}

func (scheduleRows) cells(cv *canvas, b *board, index int, filtered bool) []line {
	w := &b.Work[index]
	state := workStatus(w)
	node := text(state.tone, state.glyph)
	if lanes := b.lanes[index]; !filtered {
		pad := b.lanesWidth - lanes.width()
		node = join(text(border, lanes.before), node, text(border, lanes.after), blank(pad))
	}
	name := plain
	if w.Dropped || w.Status == model.Superseded {
		name = muted
	}
	return []line{
		join(node, blank(1), text(name, w.WorkID), text(warn, onlyIf(w.Flagged > 0, " !"))),
		text(state.tone, state.word),
		text(muted, w.Agent),
		text(muted, w.Worker),
		text(muted, workTime(cv, w)),
		text(muted, words.Cost(w.Usage)),
	}
}

func (r laneRow) width() int { return utf8.RuneCountInString(r.before+r.after) + 1 }

func workTime(cv *canvas, w *model.WorkView) string {
	switch {
	case w.Status == model.Running && !w.Queued:
		return cv.elapsed(w.ClockStart(), 0)
	case w.EndedAt == 0:
		return ""
	}
	return cv.elapsed(w.ClockStart(), w.EndedAt)
}

func (scheduleRows) noteTitle(*canvas, *board, int) line { return text(muted, "LATEST") }

func (scheduleRows) note(cv *canvas, b *board, index, _ int) line {
	const worthSaying = time.Minute
	w, t := &b.Work[index], muted
	remark := b.standing(w)
	switch {
	case w.Ask != nil || w.InDoubt() || w.Status == model.Failed:
		t = workStatus(w).tone
	case w.Status == model.Running && !w.Queued:
		if t = plain; w.ActivityAt != 0 && cv.now.Sub(w.ActivityAt) >= worthSaying {
			remark = "quiet " + cv.elapsed(w.ActivityAt, 0)
		}
	case w.Status == model.Succeeded && w.Flagged > 0 && !w.Dropped:
		return dotted(text(warn, remark), text(warn, b.voice().Flag(*w)))
	}
	return dotted(text(warn, onlyIf(w.Attempts > 1, "try "+strconv.Itoa(w.Attempts))), text(warn, remark), text(t, b.voice().Note(*w)))
}
