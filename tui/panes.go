package tui

import (
	"fmt"
	"slices"

	"rouse/model"
)

// paneID is a pane's place among the tabs.
type paneID int

const (
	schedulePane paneID = iota
	claimsPane
	wakesPane
	timelinePane
	graphsPane
	paneCount
)

// panes are the lists, of which one has the keys.
type panes struct {
	all     [paneCount]*pane
	focused paneID
}

func newPanes() (p panes) {
	p.all[graphsPane] = newGraphsPane()
	p.reset()
	return p
}

// reset forgets all that belongs to one graph.
func (p *panes) reset() {
	p.all = [paneCount]*pane{newSchedulePane(), newClaimsPane(), newWakesPane(), newTimelinePane(), p.all[graphsPane]}
}

func (p *panes) current() *pane { return p.all[p.focused] }

func (p *panes) update(b *board, changed *model.Snapshot, whole, reshaped bool) {
	if whole {
		for _, pane := range p.all[:graphsPane] {
			pane.relist(b)
		}
		return
	}
	if reshaped {
		p.all[schedulePane].relist(b)
	}
	for i := range changed.Work {
		p.all[schedulePane].changed(b, changed.Work[i].Index)
	}
	atEnd := p.all[timelinePane].cursor >= len(p.all[timelinePane].entries)-1
	for _, claim := range changed.Claims {
		p.all[claimsPane].changed(b, claim.Index)
		p.all[timelinePane].changed(b, claim.Index)
	}
	if timeline := p.all[timelinePane]; atEnd && p.focused != timelinePane {
		timeline.move(farthest)
	}
	for _, wake := range changed.Wakes {
		p.all[wakesPane].changed(b, wake.Index)
	}
}

func (p *panes) updateGraphs(b *board) {
	p.all[graphsPane].relist(b)
	p.all[graphsPane].seek(slices.IndexFunc(b.graphs, func(g model.Overview) bool { return g.GraphID == b.GraphID }))
}

// selectMostUrgent picks what needs the person, else something that is
// running, and the newest run.
func (p *panes) selectMostUrgent(b *board) {
	running := slices.IndexFunc(b.Work, func(w model.WorkView) bool { return w.Status == model.Running })
	schedule := p.all[schedulePane]
	schedule.seek(append(b.needy(), running)[0])
	schedule.top = schedule.cursor
	p.all[timelinePane].move(farthest)
}

// work is the selected item, or the item of the selected run.
func (p *panes) work(b *board) *model.WorkView {
	index, ok := p.current().selected()
	if ok && (p.focused == claimsPane || p.focused == timelinePane) {
		index, ok = b.indexOf[b.Claims[index].WorkID]
	}
	if !ok || p.focused == wakesPane || p.focused == graphsPane {
		return nil
	}
	return &b.Work[index]
}

func (p *panes) wake(b *board) *model.WakeView {
	if index, ok := p.current().selected(); ok && p.focused == wakesPane {
		return &b.Wakes[index]
	}
	return nil
}

// tabs names every pane, with as much about each as fits.
func (p *panes) tabs(cv *canvas, b *board, width int) line {
	var counted, named, current line
	for id, pane := range p.all {
		name, count := " "+pane.name+" ", ""
		if n := pane.count(b); n > 0 && paneID(id) != schedulePane && paneID(id) != timelinePane {
			count = fmt.Sprint(n, " ")
		}
		if paneID(id) == p.focused {
			current = text(badge, name)
			counted, named = join(counted, text(badge, name+count)), join(named, current)
		} else {
			counted, named = join(counted, text(plain, name), text(muted, count)), join(named, text(plain, name))
		}
	}
	return cv.firstFitting(width, counted, named, join(current, text(muted, " tab for more ")))
}
