package tui

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"rouse/model"
)

// picker confirms a finish, and lets the person choose its results.
type picker struct {
	list
	finish  order
	results []result
	chosen  int
	// unfinished counts the items that the finish will stop.
	unfinished int
}

type result struct {
	id, summary       string
	chosen, byDefault bool
}

func (c *console) finishPicker() dialog { return c.newPicker() }

func (c *console) newPicker() *picker {
	tally := c.board.Tally
	p := &picker{finish: c.graphOrder(model.DoFinish, "Finishing"), unfinished: tally.Running + tally.Waiting}
	for i := range c.board.Work {
		if w := &c.board.Work[i]; w.Status == model.Succeeded && !w.Dropped && !w.StandsIn() {
			// What an earlier finish left out stays out.
			byDefault := w.Merged || w.Commit == "" && !w.Optional
			p.entries = append(p.entries, entry{index: len(p.results)})
			p.results = append(p.results, result{id: w.WorkID, summary: w.Gist(), byDefault: byDefault})
			p.choose(len(p.results)-1, byDefault)
		}
	}
	return p
}

// alternativePicker is a finish with the selected item and its follow-ups, in
// place of the other alternatives that have the same needs.
func (c *console) alternativePicker() dialog {
	p, wanted := c.newPicker(), c.work()
	rivals, seen, needs := map[string]bool{}, map[string]bool{}, c.board.firstOf(wanted).Needs
	for i := range c.board.Work {
		if w := &c.board.Work[i]; wanted.Optional && w.Optional && !seen[w.OperatorID] {
			rivals[w.OperatorID] = slices.Equal(w.Needs, needs)
		}
		seen[c.board.Work[i].OperatorID] = true
	}
	for index, r := range p.results {
		switch w := &c.board.Work[c.board.indexOf[r.id]]; {
		case w.OperatorID == wanted.OperatorID && (w.Optional || w == wanted):
			p.choose(index, true)
		case w.Optional && rivals[w.OperatorID]:
			p.choose(index, false)
		}
		if r.id == wanted.WorkID {
			p.cursor = index
		}
	}
	return p
}

// firstOf is the item that w follows up, or else w.
func (b *board) firstOf(w *model.WorkView) *model.WorkView {
	return &b.Work[slices.IndexFunc(b.Work, func(other model.WorkView) bool { return other.OperatorID == w.OperatorID })]
}

func (p *picker) choose(index int, chosen bool) {
	if chosen && !p.results[index].chosen {
		p.chosen++
	} else if !chosen && p.results[index].chosen {
		p.chosen--
	}
	p.results[index].chosen = chosen
}

func (p *picker) input(c *console, msg tea.Msg) tea.Cmd {
	switch key := keyOf(msg); key {
	case "esc", "n", "q":
		c.dialog = nil
	case "space":
		if index, ok := p.selected(); ok {
			p.choose(index, !p.results[index].chosen)
		}
	case "a":
		all := p.chosen < len(p.results)
		for index := range p.results {
			p.choose(index, all)
		}
	case "y":
		return p.submit(c)
	default:
		p.move(distance(key, dialogPage))
	}
	return nil
}

// submit names results only if the person changed the default.
func (p *picker) submit(c *console) tea.Cmd {
	if slices.ContainsFunc(p.results, func(r result) bool { return r.chosen != r.byDefault }) {
		if p.chosen == 0 {
			return nil // naming none would mean the default
		}
		for _, r := range p.results {
			if r.chosen {
				p.finish.WorkIDs = append(p.finish.WorkIDs, r.id)
			}
		}
	}
	c.dialog = nil
	return c.send(p.finish)
}

func (p *picker) scroll(by int) { p.move(by) }

func (p *picker) draw(cv *canvas, width, height int) sheet {
	intro := prose(plain, fmt.Sprintf("The result keeps %d of %s, and what those need.", p.chosen, model.Count(len(p.results), "succeeded item")))
	if p.chosen == 0 && slices.ContainsFunc(p.results, func(r result) bool { return r.byDefault }) {
		intro = prose(bad, "Choose at least one result. To keep none, stop the graph with S.")
	}
	if p.unfinished > 0 {
		intro = append(intro, prose(warn, model.Count(p.unfinished, "unfinished item")+" will be stopped.")...)
	}
	s := sheet{title: "Finish " + p.finish.GraphID + "?", keys: []line{keyHint("y", "finish")}}
	s.body = newDocument(intro...).draw(cv, width, height)
	if len(p.results) > 0 {
		s.body = append(s.body, nil)
		s.keys = append(s.keys, keyHint("space", "choose"), keyHint("a", "all or none"))
		s.remark = text(muted, fmt.Sprintf("%d of %d", p.cursor+1, len(p.results)))
	}
	for _, e := range p.window(height - len(s.body)) {
		r, box := p.results[e.index], text(muted, "[ ] ")
		if r.chosen {
			box = text(good, "[x] ")
		}
		row := join(box, cv.fit(text(plain, r.id), width/3), text(muted, " "+r.summary))
		s.body = append(s.body, cv.listRow(cv.fit(row, width-2), width, e.index == p.cursor))
	}
	s.keys = append(s.keys, keyHint("esc", "cancel"))
	return s
}
