package tui

import (
	"context"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"rouse/model"
)

const (
	// restBeforeFetch keeps a held arrow key from asking about every row it passes.
	restBeforeFetch = 40 * time.Millisecond
	// liveDiffEvery spaces the diffs of an item that is still at work.
	liveDiffEvery   = 10 * time.Second
	longestOpenLine = 16 << 10
)

// backlog is how far back an output is read, and how many lines are sure to be kept.
type backlog struct {
	bytes int64
	lines int
}

// A check's failure may be anywhere in its log, so only a runaway one is cut.
var runBacklog, checkBacklog = backlog{128 << 10, 10_000}, backlog{8 << 20, 100_000}

func (p page) backlog() backlog {
	if p.checkID != "" {
		return checkBacklog
	}
	return runBacklog
}

// fetched is the answer to a page's request: a whole body, or more output.
type fetched struct {
	id     int
	body   []paragraph
	output *model.Output
	err    error
}

func (d *detail) request(h host) tea.Cmd {
	p, next := d.page, d.output
	return d.fetch.start(h.ctx, restBeforeFetch, func(ctx context.Context, id int) tea.Msg {
		switch p.tab {
		case outputTab:
			output, err := h.Output(ctx, next)
			return fetched{id: id, output: &output, err: err}
		case diffTab:
			patch, err := h.Diff(ctx, p.WorkRef)
			return fetched{id: id, body: patchLines(patch), err: err}
		}
		item, err := h.Detail(ctx, p.WorkRef)
		switch {
		case p.tab == infoTab:
			return fetched{id: id, body: workInfo(voiceOf(p.GraphID), item), err: err}
		case item.CheckOutput == "":
			return fetched{id: id, body: prose(muted, "No check output for this item."), err: err}
		}
		return fetched{id: id, body: logLines(item.CheckOutput), err: err}
	})
}

func (d *detail) receive(h host, answer fetched) tea.Cmd {
	switch {
	case answer.id != d.fetch.id:
	case answer.err != nil:
		d.failure = answer.err
	case d.page.tab == diffTab && d.page.WorkID != "":
		d.patch, d.annotated = answer.body, unset
	case answer.output == nil:
		d.body.replaceFrom(0, answer.body)
	default:
		if d.appendOutput(*answer.output); !answer.output.Done {
			return d.request(h)
		}
	}
	return nil
}

// appendOutput holds back an unfinished line's source, so that a character or
// an escape sequence split between chunks is read whole.
func (d *detail) appendOutput(chunk model.Output) {
	from := len(d.body.source)
	if chunk.RunID != d.output.RunID {
		from, d.openLine, d.cut = 0, "", chunk.Offset > int64(len(chunk.Text))
	} else if d.openLine != "" {
		from--
	}
	d.output.RunID, d.output.Offset, d.ended = chunk.RunID, chunk.Offset, chunk.Done
	pending := d.openLine + chunk.Text
	d.openLine = model.Tail(pending[strings.LastIndexByte(pending, '\n')+1:], longestOpenLine)
	d.body.replaceFrom(from, logLines(pending))
	if kept := d.page.backlog().lines; len(d.body.source) > 2*kept {
		d.body.forget(len(d.body.source) - kept)
		d.cut = true
	}
}
