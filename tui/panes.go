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
	eventsPane
	graphsPane
	checksPane
	paneCount
)

// panes are the lists, of which one has the keys.
type panes struct {
	all     [paneCount]*pane
	focused paneID
	// followsQueue keeps Checks on its first row, from when it is opened until the next key.
	followsQueue bool
}

func newPanes() (p panes) {
	p.all[graphsPane] = newGraphsPane()
	p.reset()
	return p
}

// reset forgets all that belongs to one graph.
func (p *panes) reset() {
	p.all = [paneCount]*pane{newSchedulePane(), newClaimsPane(), newWakesPane(), newTimelinePane(), newEventsPane(), p.all[graphsPane], newChecksPane()}
}

func (p *panes) current() *pane { return p.all[p.focused] }

// update lists the rows that changed, and the last so many events, which are new.
func (p *panes) update(b *board, changed *model.Snapshot, newEvents int, whole, reshaped bool) {
	defer p.keepToNewest()()
	if whole {
		for _, pane := range p.all {
			pane.relist(b)
		}
		return
	}
	if reshaped {
		p.all[schedulePane].relist(b)
	}
	checks := p.all[checksPane]
	for i := range changed.Work {
		p.all[schedulePane].changed(b, changed.Work[i].Index)
		checks.changed(b, rowOfItem(changed.Work[i].Index))
	}
	for _, check := range changed.Checks {
		row := rowOfCheck(check.Number - 1)
		checks.relocate(entry{placeWhileLive(row), row}, checks.place(b, row))
		checks.changed(b, row)
	}
	for _, claim := range changed.Claims {
		p.all[claimsPane].changed(b, claim.Index)
		p.all[timelinePane].changed(b, claim.Index)
	}
	for _, wake := range changed.Wakes {
		p.all[wakesPane].changed(b, wake.Index)
	}
	for index := len(b.events) - newEvents; index < len(b.events); index++ {
		p.all[eventsPane].changed(b, index)
	}
}

// newestEnd is the way to the newest row, in the panes that are ordered by time.
var newestEnd = [paneCount]int{claimsPane: -farthest, wakesPane: -farthest, timelinePane: farthest, eventsPane: farthest, checksPane: -farthest}

// keepToNewest returns what takes each pane that is on its newest row to a newer
// one. The pane that has the keys keeps its selection.
func (p *panes) keepToNewest() (catchUp func()) {
	moves := newestEnd
	for id, pane := range p.all {
		atEnd := pane.cursor == clamp(moves[id], 0, len(pane.entries)-1)
		if !atEnd || paneID(id) == p.focused && len(pane.entries) > 0 {
			moves[id] = 0
		}
	}
	if p.followsQueue {
		moves[checksPane] = -farthest
	}
	return func() {
		for id, pane := range p.all {
			pane.move(moves[id])
		}
	}
}

func (p *panes) updateGraphs(b *board) {
	p.all[graphsPane].relist(b)
	p.all[graphsPane].seek(slices.IndexFunc(b.graphs, func(g model.Overview) bool { return g.GraphID == b.GraphID }))
}

// selectMostUrgent picks what needs the person, else something that is running.
func (p *panes) selectMostUrgent(b *board) {
	schedule := p.all[schedulePane]
	current, _ := schedule.selected()
	for _, urgent := range [][]int{b.asking, b.failed, b.running, b.queued} {
		if _, already := slices.BinarySearch(urgent, current); already {
			return
		}
		if len(urgent) > 0 {
			schedule.seek(urgent[0])
			schedule.top = schedule.cursor
			return
		}
	}
}

// work is the selected item, or the item of the selected run or event.
func (p *panes) work(b *board) *model.WorkView {
	index, ok := p.current().selected()
	switch {
	case !ok || p.focused == wakesPane || p.focused == graphsPane:
		return nil
	case p.focused == checksPane:
		_, w := b.queueRow(index)
		return w
	case p.focused == eventsPane:
		index, ok = b.indexOf[b.events[index].WorkID]
	case p.focused != schedulePane:
		index, ok = b.indexOf[b.Claims[index].WorkID]
	}
	if !ok {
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

func (p *panes) check(b *board) (check *model.CheckView) {
	if row, ok := p.current().selected(); ok && p.focused == checksPane {
		check, _ = b.queueRow(row)
	}
	return check
}

// tabs names every pane, with as much about each as fits.
func (p *panes) tabs(cv *canvas, b *board, width int) line {
	var counted, named, current line
	counts := [paneCount]int{claimsPane: len(b.Claims), wakesPane: len(b.Wakes), graphsPane: len(b.graphs), checksPane: len(b.Checks)}
	for id, pane := range p.all {
		name, count := " "+pane.name+" ", ""
		if n := counts[id]; n > 0 {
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
