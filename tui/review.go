package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"rouse/model"
	"rouse/model/words"
)

// reviewing reports whether an item's diff has the screen, and so a cursor on its lines.
func (c *console) reviewing() bool {
	return c.zoomed && c.detail.page.tab == diffTab && c.detail.page.WorkID != ""
}

// beginReview opens the first change.
func (c *console) beginReview() { c.reviewItem(c.board.changes.entries[0]) }

func (c *console) reviewItem(e entry) {
	c.focus(schedulePane)
	schedule := c.panes.current()
	schedule.setFilter(&c.board, "")
	schedule.cursor, _ = slices.BinarySearchFunc(schedule.entries, e, byPlace)
	c.zoom(diffTab)
}

// placeInReview is where an item is, or would be, among those that have a change.
func (b *board) placeInReview(w *model.WorkView) (at int, listed bool) {
	return slices.BinarySearchFunc(b.changes.entries, entry{place: b.lanes[w.Index].place}, byPlace)
}

func stepChange(c *console, key string) tea.Cmd {
	at, listed := c.board.placeInReview(c.work())
	if key == "{" {
		at--
	} else if listed {
		at++
	}
	switch all := c.board.changes.entries; {
	case at < 0:
		c.notice = notice{tone: warn, text: "This is the first change."}
	case at < len(all):
		c.reviewItem(all[at])
	default:
		c.notice = notice{tone: good, text: "That was the last change." + cmp.Or(
			onlyIf(len(c.comments.in(c.board.GraphID)) > 0, " V sends your comments."),
			onlyIf(c.board.Status == model.GraphFinished && c.board.Landed == "", " L lands the result."))}
	}
	return nil
}

// followReview keeps an item's diff in step with the comments, and heads it with what a reviewer should know.
func (c *console) followReview(w *model.WorkView) {
	d := &c.detail
	if d.page.tab != diffTab {
		return
	}
	if d.patch != nil && d.annotated != c.comments.edition {
		d.annotated = c.comments.edition
		d.showPatch(annotate(d.patch, c.comments.on(d.page.WorkRef)))
	}
	if d.body.pointing, d.lead = c.reviewing(), nil; !d.body.pointing {
		return
	}
	var place, file string
	if d.body.settle(); d.body.pointed() != nil {
		file = d.body.pointed().file
	}
	if at, listed := c.board.placeInReview(w); listed {
		place = fmt.Sprintf("Change %d of %d", at+1, len(c.board.changes.entries))
	}
	d.lead = []line{join(blank(1), dotted(text(strong, place), workStatus(w).line(), text(muted, w.Agent), text(warn, c.board.standing(w)), text(plain, file)))}
	for _, fact := range []struct {
		label string
		tone  tone
		value string
	}{
		{"Task", plain, w.Title}, {"Answer", plain, onlyIf(w.Agent != "", w.Gist())},
		{"Review", plain, onlyIf(w.Verdict != "", words.Review(w.Reviewer, w.Verdict))}, {"Flag", warn, c.board.voice().Flag(*w)},
	} {
		if fact.value != "" {
			d.lead = append(d.lead, join(text(muted, fmt.Sprintf(" %-8s", fact.label)), text(fact.tone, fact.value)))
		}
	}
}

// showPatch leaves the cursor on its spot, or where it was if that has gone.
func (d *detail) showPatch(patch []paragraph) {
	was := d.body.pointed()
	d.body.replaceFrom(0, patch)
	if now := d.body.pointed(); was == nil || now != nil && *now == *was {
		return
	}
	if at := slices.IndexFunc(patch, func(p paragraph) bool { return p.spot != nil && *p.spot == *was }); at >= 0 {
		d.body.cursor = at
	}
}

func (c *console) commentDialog() dialog {
	return newCommentEditor(c.comments.at(c.detail.page.WorkRef, *c.detail.body.pointed()), nil)
}

func (c *console) commentsAlert(width int) []line {
	pending := c.comments.in(c.board.GraphID)
	if len(pending) == 0 {
		return nil
	}
	var items []string
	for _, group := range byItem(pending) {
		items = append(items, group[0].WorkID)
	}
	message := text(accent, "┗ "+model.Count(len(pending), "comment")+" not yet sent, on "+strings.Join(items, ", "))
	return []line{c.canvas.offer(message, keyHint("V", "read and send"), width)}
}

// sendComments makes one tell for each item. Comments stay until the host has taken them.
func (c *console) sendComments() tea.Cmd {
	var sends []tea.Cmd
	for _, group := range byItem(c.comments.in(c.board.GraphID)) {
		ref := group[0].WorkRef
		sends = append(sends, c.send(order{
			Command: model.Command{Verb: model.DoTell, GraphID: ref.GraphID, WorkIDs: []string{ref.WorkID}, Text: letter(group)},
			doing:   "Sending the comments on " + ref.WorkID,
			then:    func() tea.Cmd { c.comments.forget(group); return nil },
		}))
	}
	return tea.Batch(sends...)
}
