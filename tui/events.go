package tui

import (
	"cmp"

	"rouse/model"
)

// eventBacklog is how many of a graph's past events are read when it is opened.
const eventBacklog = 1000

// eventRows tell what has happened, oldest first.
type eventRows struct{}

func newEventsPane() *pane {
	return &pane{
		rows: eventRows{}, name: "Events", whenEmpty: "Nothing has happened yet.",
		columns: []column{{}, {width: len(model.EventInterrupted) + 2}}, headless: true,
	}
}

func (eventRows) count(b *board) int { return len(b.events) }

func (eventRows) place(_ *board, index int) int { return index }

func (eventRows) words(b *board, index int) []string {
	e := &b.events[index]
	return []string{string(e.Kind), e.WorkID, e.Text}
}

func (eventRows) cells(_ *canvas, b *board, index int, _ bool) []line {
	e := &b.events[index]
	return []line{text(muted, timeOfDay(e.At)), statusOf(e.Kind).line()}
}

func (eventRows) noteTitle(*canvas, *board, int) line { return nil }

func (eventRows) note(_ *canvas, b *board, index, _ int) line {
	e := &b.events[index]
	if e.WorkID == "" {
		return text(plain, cmp.Or(b.voice().Say(e.Why), e.Text))
	}
	return between(blank(columnGap), text(plain, e.WorkID), text(muted, cmp.Or(b.voice().Cause(e.Why), e.Text)))
}
