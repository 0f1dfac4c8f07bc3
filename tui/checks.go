package tui

import (
	"slices"
	"strconv"
	"strings"

	"rouse/model"
	"rouse/model/words"
)

// checkRows are the merge queue: the live checks, the items that wait outside
// any of them, and then the verdicts, newest first. Checks have the even
// indexes and items the odd ones.
type checkRows struct{}

func rowOfCheck(index int) int { return 2 * index }

func rowOfItem(index int) int { return 2*index + 1 }

// queueRow gives one of the two, or neither.
func (b *board) queueRow(row int) (*model.CheckView, *model.WorkView) {
	switch index := row / 2; {
	case row == rowOfCheck(index) && index < len(b.Checks):
		return &b.Checks[index], nil
	case row == rowOfItem(index) && index < len(b.Work):
		return nil, &b.Work[index]
	}
	return nil, nil
}

func newChecksPane() *pane {
	return &pane{
		rows: checkRows{}, name: "Checks", whenEmpty: "No checks yet. Work that waits to merge is listed here, with each run of the check.",
		columns: []column{
			{title: "WHAT"}, {title: "STATUS"}, {title: "WORKER"}, {title: "TIME", number: true}, {title: "COMMIT", spare: 1}, {title: "BEGAN", spare: 2},
		},
		leastNote: 60,
		lists: func(b *board, row int) bool {
			check, w := b.queueRow(row)
			return check != nil || w != nil && awaitsQueue(w)
		},
	}
}

func awaitsQueue(w *model.WorkView) bool { return w.Queued && w.Why.Code != model.InCheck }

func (checkRows) count(b *board) int { return 2 * max(len(b.Checks), len(b.Work)) }

func (checkRows) place(b *board, row int) int {
	switch check, _ := b.queueRow(row); {
	case check == nil:
		return row
	case check.Outcome == "":
		return placeWhileLive(row)
	}
	return farthest - row
}

func placeWhileLive(row int) int { return row - farthest }

func (checkRows) words(b *board, row int) []string {
	c, w := b.queueRow(row)
	if c == nil {
		return []string{w.WorkID, workStatus(w).word, w.Reason}
	}
	return slices.Concat([]string{checkName(c), words.CheckState(*c), words.CheckPurpose(c.Purpose), c.Worker, c.Commit, c.Headline}, c.WorkIDs)
}

func checkName(c *model.CheckView) string { return "check " + strconv.Itoa(c.Number) }

func checkStatus(c *model.CheckView) status { return statusOf(words.CheckState(*c)) }

func (checkRows) cells(cv *canvas, b *board, row int, _ bool) []line {
	c, w := b.queueRow(row)
	if c == nil {
		return []line{text(plain, w.WorkID), workStatus(w).line(), nil, nil, nil, nil}
	}
	return []line{
		text(plain, checkName(c)),
		checkStatus(c).line(),
		text(muted, c.Worker),
		text(muted, cv.elapsed(c.BeganAt, c.EndedAt)),
		text(muted, model.ShortCommit(c.Commit)),
		text(muted, onlyIf(c.BeganAt != 0, timeOfDay(c.BeganAt))),
	}
}

func (checkRows) noteTitle(*canvas, *board, int) line { return text(muted, "WHY") }

func (checkRows) note(_ *canvas, b *board, row, _ int) line {
	c, w := b.queueRow(row)
	if c == nil {
		return text(muted, b.voice().Say(w.Why))
	}
	return dotted(text(checkStatus(c).tone, c.Headline), text(muted, checkSubject(c)))
}

// checkSubject says why a check ran, and on whose work.
func checkSubject(c *model.CheckView) string {
	return words.CheckPurpose(c.Purpose) + prefixed(": ", model.List(c.WorkIDs))
}

// checkLead stays in view above a check's log.
func checkLead(c *model.CheckView) []line {
	state := checkStatus(c)
	return []line{
		text(state.tone, " "+state.String()+prefixed(": ", c.Headline)),
		text(muted, " "+model.ShortCommit(c.Commit)+", "+checkSubject(c)),
	}
}

func checkInfo(c *model.CheckView) []paragraph {
	var info facts
	state := checkStatus(c)
	info.add("Status", state.tone, state.String()+onlyIf(c.Flake, ": it failed, and the failure did not come again"))
	info.add("Failure", plain, c.Headline)
	info.add("Purpose", plain, words.CheckPurpose(c.Purpose))
	info.add("Worker", plain, c.Worker)
	info.add("Commit", plain, c.Commit)
	info.add("Began", plain, dayAndTime(c.BeganAt))
	info.add("Id", muted, c.CheckID)
	info.add("Items", plain, strings.Join(c.WorkIDs, ", "))
	return info
}

// queueAlert says what the merge queue is doing, if anything.
func queueAlert(cv *canvas, b *board, width int) []line {
	var doing line
	switch {
	case len(b.checking) > 0:
		c := &b.Checks[b.checking[0]]
		state := checkStatus(c)
		name := text(state.tone, state.glyph+" "+checkName(c)+" "+state.word+prefixed(" on ", c.Worker)+prefixed(" ", cv.elapsed(c.BeganAt, 0))+andMore(b.checking))
		doing = dotted(name, text(plain, checkSubject(c)))
	case len(b.queued) > 0:
		w := &b.Work[b.queued[0]]
		doing = text(plain, workStatus(w).glyph+" "+w.WorkID+andMore(b.queued)+": "+b.voice().Cause(w.Why))
	default:
		return nil
	}
	return []line{cv.offer(doing, keyHint("7", "show"), width)}
}
