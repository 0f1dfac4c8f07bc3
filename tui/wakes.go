package tui

import (
	"cmp"
	"fmt"
	"time"

	"rouse/model"
	"rouse/model/words"
)

// wakeRows are the supervisor's wakes, newest first.
type wakeRows struct{}

func newWakesPane() *pane {
	return &pane{
		rows: wakeRows{}, name: "Wakes", whenEmpty: "No wakes. A wake tells an idle supervisor that there is something to judge.",
		columns: []column{{title: "WAKE"}, {title: "STATUS"}, {title: "TRIES", spare: 1}, {title: "NEXT"}},
	}
}

func (wakeRows) count(b *board) int { return len(b.Wakes) }

func (wakeRows) place(_ *board, index int) int { return -index }

func (wakeRows) words(b *board, index int) []string {
	w := &b.Wakes[index]
	return []string{w.WakeID, string(w.Status), statusOf(w.Status).word, w.Note}
}

func wakeName(w *model.WakeView) string { return onlyIf(w.Name() != w.WakeID, "wake ") + w.Name() }

func (wakeRows) cells(cv *canvas, b *board, index int, _ bool) []line {
	w := &b.Wakes[index]
	return []line{
		text(plain, wakeName(w)),
		statusOf(w.Status).line(),
		text(muted, fmt.Sprintf("%d of %d", w.AttemptCount, model.MaxWakeAttempts)),
		text(plain, nextAttempt(cv, w)),
	}
}

func nextAttempt(cv *canvas, w *model.WakeView) string {
	switch {
	case w.Status != model.WakePending && w.Status != model.WakeRetryableFailed:
		return ""
	case w.DueAt == 0:
		return "on results"
	}
	return cmp.Or(prefixed("in ", cv.countdown(w.DueAt)), "when idle")
}

func (wakeRows) noteTitle(*canvas, *board, int) line { return text(muted, "NOTE") }

func (wakeRows) note(_ *canvas, b *board, index, _ int) line {
	w := &b.Wakes[index]
	return dotted(text(plain, w.Note), text(muted, w.Reason))
}

func wakeInfo(w *model.WakeView) []paragraph {
	var info facts
	state := statusOf(w.Status)
	info.add("Status", state.tone, state.String())
	info.add("Reason", plain, w.Reason)
	info.add("Note", plain, w.Note)
	for i, a := range w.Attempts {
		end := statusOf(a.Status)
		if a.Status == model.WakeRetryableFailed {
			end = statusOf(model.Failed)
		}
		if a.Partial {
			end.word += " in part"
		}
		info.add(fmt.Sprint("Attempt ", i+1), end.tone, timeOfDay(a.StartedAt)+"  "+end.String()+prefixed(": ", a.FailureReason))
	}
	if !w.Status.Final() {
		info.add("Due", plain, dayAndTime(w.DueAt))
	}
	if w.RecurMs > 0 {
		info.add("Repeats", plain, "every "+words.Duration(time.Duration(w.RecurMs)*time.Millisecond))
	}
	info.add("Id", muted, w.WakeID)
	return info
}
