package tui

import (
	"cmp"
	"slices"
	"strconv"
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

// page names what the detail pane shows.
type page struct {
	model.WorkRef
	wakeID, checkID string
	tab             tab
}

// version holds what makes a page worth fetching again when it changes.
type version struct {
	status            model.WorkStatus
	reason, commit    string
	askID             string
	attempts, repairs int
	merged, dropped   bool
	usage             model.Usage
	activePeriod      time.Duration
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
	// lead stays in view while body scrolls.
	lead []line
	body *document
	// patch is an item's diff as it was read. body has it with the comments of an edition.
	patch     []paragraph
	annotated int
	// bodyRow is the row of the pane at which body was last drawn.
	bodyRow int

	fetch   request
	failure error
	// output is where the followed output goes on, and openLine its unfinished line.
	output   model.OutputRequest
	openLine string
	// cut means that the start of the output is left out, and ended that no more will come.
	cut, ended bool
}

// turn moves to a page, and reports whether its content must be got.
func (d *detail) turn(p page, v version) bool {
	if p == d.page && v == d.version {
		return false
	}
	if p != d.page {
		d.body = &document{follow: p.tab == outputTab}
		d.output = model.OutputRequest{WorkRef: p.WorkRef, CheckID: p.checkID, Offset: -p.backlog().bytes, Wait: true}
		d.lead, d.patch, d.openLine, d.cut, d.ended = nil, nil, "", false, false
	}
	d.page, d.version, d.failure = p, v, nil
	d.fetch.cancel()
	return !v.stale
}

func (d *detail) showText(title string, p page, body []paragraph) {
	d.title, d.tabs = title, nil
	d.turn(p, version{})
	d.body.replaceFrom(0, body)
}

func (d *detail) showGraph(h host, g *model.Snapshot, stale bool) tea.Cmd {
	p := page{WorkRef: model.WorkRef{GraphID: g.GraphID}, tab: infoTab}
	var fetch tea.Cmd
	if d.chosen != diffTab {
		d.showText(g.GraphID, p, graphInfo(g.Overview, g.Workers))
	} else if p.tab = diffTab; d.turn(p, version{commit: g.Result.Commit, stale: stale}) {
		fetch = d.request(h)
	}
	d.title, d.tabs = g.GraphID, []tab{infoTab, diffTab}
	return fetch
}

func (d *detail) showCheck(h host, graphID string, c *model.CheckView, stale bool) (fetch tea.Cmd) {
	p := page{WorkRef: model.WorkRef{GraphID: graphID}, checkID: c.CheckID, tab: outputTab}
	if d.chosen == infoTab {
		p.tab = infoTab
		d.showText("", p, checkInfo(c))
	} else {
		if d.turn(p, version{stale: stale}) {
			fetch = d.request(h)
		}
		if d.lead = checkLead(c); d.cut {
			d.lead = append(d.lead, text(warn, " The start is left out; "+model.Typed("logs --check "+strconv.Itoa(c.Number), graphID)+" has it."))
		}
	}
	d.title, d.tabs = checkName(c), []tab{infoTab, outputTab}
	return fetch
}

func (d *detail) showWork(h host, graphID string, w *model.WorkView, stale bool) tea.Cmd {
	d.title, d.tabs = w.WorkID, []tab{infoTab, outputTab, diffTab, checkTab}
	p := page{WorkRef: model.WorkRef{GraphID: graphID, WorkID: w.WorkID}, tab: cmp.Or(d.chosen, infoTab)}
	if d.chosen == "" && w.Status == model.Running && !w.Queued && w.Ask == nil {
		p.tab = outputTab
	}
	mustFetch := d.turn(p, workVersion(w, p.tab, stale))
	if len(d.body.source) == 0 && p.tab == infoTab {
		d.body.replaceFrom(0, workInfo(voiceOf(graphID), model.Detail{WorkView: *w}))
	}
	if !mustFetch || p.tab != infoTab && w.Attempts == 0 && w.Winner == "" {
		return nil
	}
	return d.request(h)
}

func workVersion(w *model.WorkView, t tab, stale bool) version {
	v := version{status: w.Status, commit: w.Commit, attempts: w.Attempts, repairs: w.Repairs, stale: stale}
	switch t {
	case diffTab:
		v.activePeriod = w.ActivityAt.Sub(0).Truncate(liveDiffEvery)
	case infoTab, checkTab:
		v.reason, v.merged, v.dropped, v.usage = w.Reason, w.Merged, w.Dropped, w.Usage
		if w.Ask != nil {
			v.askID = w.Ask.ID
		}
	}
	return v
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
	name := cv.clip(text(strong, " "+d.title+" "), width*2/3)
	return cv.firstFitting(width, join(name, all), join(name, current))
}

// draw keeps what was read earlier on show, under any failure to read more.
func (d *detail) draw(cv *canvas, width, height int) []line {
	var remark paragraph
	switch {
	case d.failure != nil && !d.version.stale:
		remark = paragraph{tone: bad, text: d.failure.Error()}
	case len(d.body.source) == 0:
		remark = paragraph{tone: muted, text: d.whyEmpty()}
	}
	rows := slices.Clone(d.lead[:min(len(d.lead), height/2)])
	if remark.text != "" {
		rows = append(rows, newDocument(remark).draw(cv, width, height-len(rows))...)
	}
	if d.body.pointing {
		rows = append(rows, repeat(border, "┈", width))
		d.bodyRow = len(rows)
		return append(rows, d.body.drawPointing(cv, width, height-len(rows))...)
	}
	rows = append(rows, d.body.draw(cv, width, height-len(rows))...)
	d.body.follow = d.page.tab == outputTab && !d.body.below
	return rows
}

func (d *detail) whyEmpty() string {
	switch {
	case d.version.stale:
		return "This can be read once the host is back."
	case d.page.WorkID != "" && d.version.attempts == 0 && d.version.status != model.Succeeded:
		return "It has not started. Info says what it waits for."
	case d.ended:
		return "It printed nothing."
	case d.page.tab == outputTab:
		return "No output so far."
	}
	return "Reading…"
}
