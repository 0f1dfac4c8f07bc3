package tui

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"rouse/model"
)

// tab is one page of the detail pane.
type tab string

const (
	infoTab   tab = "Info"
	outputTab tab = "Output"
	diffTab   tab = "Diff"
	checkTab  tab = "Check"
)

const (
	// restBeforeFetch keeps a held arrow key from asking about every row it passes.
	restBeforeFetch = 40 * time.Millisecond
	// liveDiffEvery spaces the diffs of an item that is still at work.
	liveDiffEvery   = 10_000 // ms
	outputBacklog   = 128 << 10
	outputLinesKept = 10_000
	longestOpenLine = 16 << 10
)

// page names what the detail pane shows.
type page struct {
	model.WorkRef
	wakeID string
	tab    tab
}

// version holds what makes a page worth fetching again when it changes.
type version struct {
	status            model.WorkStatus
	reason, commit    string
	askID             string
	attempts, repairs int
	merged, dropped   bool
	usage             model.Usage
	activePeriod      model.Time
	stale             bool
}

// detail shows the selected row. It fetches only the page that is on screen.
type detail struct {
	title string
	tabs  []tab
	// chosen is empty while the tab goes by the item's state.
	chosen  tab
	page    page
	version version
	body    *document

	fetch request
	// output is where the followed output goes on, and openLine its unfinished line.
	output   model.OutputRequest
	openLine string
}

// fetched is the answer to a page's request: a whole body, or more output.
type fetched struct {
	id     int
	body   []paragraph
	output *model.Output
	err    error
}

// turn moves to a page, and reports whether its content must be got.
func (d *detail) turn(p page, v version) bool {
	if p == d.page && v == d.version {
		return false
	}
	if p != d.page {
		d.body = &document{follow: p.tab == outputTab}
		d.output, d.openLine = model.OutputRequest{WorkRef: p.WorkRef, Offset: -outputBacklog, Wait: true}, ""
	}
	d.page, d.version = p, v
	d.fetch.cancel()
	return !v.stale
}

func (d *detail) showText(title string, p page, body []paragraph) {
	d.title, d.tabs = title, nil
	d.turn(p, version{})
	d.body.replaceFrom(0, body)
}

func (d *detail) showGraph(h host, g *model.Overview, stale bool) tea.Cmd {
	p := page{WorkRef: model.WorkRef{GraphID: g.GraphID}, tab: infoTab}
	var fetch tea.Cmd
	if d.chosen != diffTab {
		d.showText(g.GraphID, p, graphInfo(g))
	} else if p.tab = diffTab; d.turn(p, version{commit: g.Result.Commit, stale: stale}) {
		fetch = d.request(h)
	}
	d.title, d.tabs = g.GraphID, []tab{infoTab, diffTab}
	return fetch
}

func (d *detail) showWork(h host, graphID string, w *model.WorkView, stale bool) tea.Cmd {
	d.title, d.tabs = w.WorkID, []tab{infoTab, outputTab, diffTab, checkTab}
	p := page{WorkRef: model.WorkRef{GraphID: graphID, WorkID: w.WorkID}, tab: cmp.Or(d.chosen, infoTab)}
	if d.chosen == "" && w.Status == model.Running && w.Ask == nil {
		p.tab = outputTab
	}
	mustFetch := d.turn(p, workVersion(w, p.tab, stale))
	if len(d.body.source) == 0 && p.tab == infoTab {
		d.body.replaceFrom(0, workInfo(model.Detail{WorkView: *w}))
	}
	switch {
	case !mustFetch:
		return nil
	case p.tab != infoTab && w.Attempts == 0 && w.StartedAt == 0:
		d.body.replaceFrom(0, prose(muted, "It has not started"+prefixed(": ", w.Reason)+"."))
		return nil
	}
	return d.request(h)
}

func workVersion(w *model.WorkView, t tab, stale bool) version {
	v := version{status: w.Status, commit: w.Commit, attempts: w.Attempts, repairs: w.Repairs, stale: stale}
	switch t {
	case diffTab:
		v.activePeriod = w.ActivityAt / liveDiffEvery
	case infoTab, checkTab:
		v.reason, v.merged, v.dropped, v.usage = w.Reason, w.Merged, w.Dropped, w.Usage
		if w.Ask != nil {
			v.askID = w.Ask.ID
		}
	}
	return v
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
			return fetched{id: id, body: workInfo(item), err: err}
		case item.CheckOutput == "":
			return fetched{id: id, body: prose(muted, "No check output for this item."), err: err}
		}
		return fetched{id: id, body: logLines(item.CheckOutput), err: err}
	})
}

func (d *detail) receive(h host, answer fetched) tea.Cmd {
	switch {
	case answer.id != d.fetch.id:
	case answer.err != nil && len(d.body.source) > 0 && model.CodeOf(answer.err) == "":
		// The host is going. What is shown stays, under the header's warning.
	case answer.err != nil:
		d.output.RunID, d.output.Offset = "", -outputBacklog
		d.body.replaceFrom(0, prose(bad, answer.err.Error()))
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
		from, d.openLine = 0, ""
	} else if d.openLine != "" {
		from--
	}
	d.output.RunID, d.output.Offset = chunk.RunID, chunk.Offset
	pending := d.openLine + chunk.Text
	d.openLine = model.Tail(pending[strings.LastIndexByte(pending, '\n')+1:], longestOpenLine)
	d.body.replaceFrom(from, logLines(pending))
	if extra := len(d.body.source) - outputLinesKept; extra > outputLinesKept {
		d.body.forget(extra)
	}
}

// step moves to a neighbouring tab.
func (d *detail) step(by int) {
	if n := len(d.tabs); n > 0 {
		d.chosen = d.tabs[(slices.Index(d.tabs, d.page.tab)+by+n)%n]
	}
}

func (d *detail) heading(cv *canvas, width int) line {
	var all, current line
	for _, t := range d.tabs {
		if t == d.page.tab {
			current = text(badge, " "+string(t)+" ")
			all = join(all, current)
		} else {
			all = join(all, text(muted, " "+string(t)+" "))
		}
	}
	name := text(strong, " "+d.title+" ")
	name = cv.fit(name, min(cv.width(name), width*2/3))
	return cv.firstFitting(width, join(name, all), join(name, current))
}

func (d *detail) draw(cv *canvas, width, height int) []line {
	if len(d.body.source) == 0 {
		waiting := "Reading…"
		if d.page.tab == outputTab {
			waiting = "No output."
		}
		return []line{text(muted, " "+waiting)}
	}
	rows := d.body.draw(cv, width, height)
	d.body.follow = d.page.tab == outputTab && !d.body.below
	return rows
}
