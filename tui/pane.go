package tui

import (
	"fmt"
	"slices"
	"strings"
)

// rows is one kind of row of the board, as a pane lists it.
type rows interface {
	count(*board) int
	// place orders the rows.
	place(b *board, index int) int
	// words are what a filter searches.
	words(b *board, index int) []string
	// cells fill the pane's columns.
	cells(cv *canvas, b *board, index int, filtered bool) []line
	// note fills the rest of the row, under noteTitle.
	note(cv *canvas, b *board, index, width int) line
	noteTitle(cv *canvas, b *board, width int) line
}

// column is as wide as the widest cell it has shown, so it holds still as the
// list scrolls. One that has shown nothing takes no room.
type column struct {
	title string
	// number aligns the cells on the right.
	number bool
	// spare columns go, highest first, when the note would be cramped.
	spare int
	width int
}

// pane is a table that can be filtered. Its first column names the row.
type pane struct {
	list
	rows
	name, whenEmpty string
	columns         []column
	// headless leaves out the row of titles.
	headless bool
	filter   string
	// leastNote is the width that spare columns make way for, if the usual is too little.
	leastNote int
	// lists picks the rows, where not every index has one.
	lists func(b *board, index int) bool
}

const columnGap = 2

func (p *pane) headingRows() int {
	if p.headless {
		return 0
	}
	return 1
}

func (p *pane) matches(b *board, index int) bool {
	if p.lists != nil && !p.lists(b, index) {
		return false
	}
	if p.filter == "" {
		return true
	}
	words := strings.ToLower(strings.Join(p.words(b, index), " "))
	for term := range strings.FieldsSeq(strings.ToLower(p.filter)) {
		if !strings.Contains(words, term) {
			return false
		}
	}
	return true
}

// changed takes note of one row that is new or different.
func (p *pane) changed(b *board, index int) {
	p.set(entry{p.place(b, index), index}, p.matches(b, index))
}

func (p *pane) relist(b *board) {
	var entries []entry
	for index := range p.count(b) {
		if p.matches(b, index) {
			entries = append(entries, entry{p.place(b, index), index})
		}
	}
	p.replace(entries)
}

func (p *pane) setFilter(b *board, filter string) {
	if filter != p.filter {
		p.filter = filter
		p.relist(b)
	}
}

// remark says what the pane is not showing.
func (p *pane) remark(height int) line {
	var position line
	if len(p.entries) > height-p.headingRows() {
		position = text(muted, fmt.Sprintf("%d of %d", p.cursor+1, len(p.entries)))
	}
	return dotted(text(warn, prefixed("/", p.filter)), position)
}

func (p *pane) draw(cv *canvas, b *board, width, height int, focused bool) []line {
	if len(p.entries) == 0 {
		message := p.whenEmpty
		if p.filter != "" {
			message = fmt.Sprintf("Nothing matches %q. Esc clears the filter.", p.filter)
		}
		return newDocument(paragraph{tone: muted, text: message}).draw(cv, width, height)
	}
	visible := p.window(height - p.headingRows())
	cells := make([][]line, len(visible))
	for i, e := range visible {
		cells[i] = p.cells(cv, b, e.index, p.filter != "")
		p.widen(cv, cells[i])
	}
	widths, noteWidth := p.share(width - 2)
	var titles []line
	for _, c := range p.columns {
		titles = append(titles, text(muted, c.title))
	}
	heading := between(blank(columnGap), p.align(cv, titles, widths), cv.fit(p.noteTitle(cv, b, noteWidth), noteWidth))
	out := []line{join(blank(1), heading)}[:p.headingRows()]
	for i, e := range visible {
		row := between(blank(columnGap), p.align(cv, cells[i], widths), cv.fit(p.note(cv, b, e.index, noteWidth), noteWidth))
		out = append(out, cv.listRow(row, width, focused && p.top+i == p.cursor))
	}
	return out
}

func (cv *canvas) listRow(row line, width int, selected bool) line {
	if selected {
		return join(text(accent, "▌"), cv.fit(row, width-1)).highlighted()
	}
	return join(blank(1), row)
}

func (p *pane) widen(cv *canvas, cells []line) {
	for i, cell := range cells {
		if c := &p.columns[i]; len(cell) > 0 {
			c.width = max(c.width, len(c.title), cv.width(cell))
		}
	}
}

// share divides the width between the columns and the note.
func (p *pane) share(width int) (widths []int, note int) {
	const usualNote, leastName = 24, 24
	for _, c := range p.columns {
		widths = append(widths, min(c.width, max(width*2/5, leastName)))
	}
	rest := func() int {
		used := 0
		for _, w := range widths {
			used += w + min(w, 1)*columnGap
		}
		return width - used
	}
	for spare := len(p.columns); spare > 0 && rest() < max(p.leastNote, usualNote); spare-- {
		if i := slices.IndexFunc(p.columns, func(c column) bool { return c.spare == spare }); i >= 0 {
			widths[i] = 0
		}
	}
	widths[0] += min(rest()+columnGap, 0)
	if rest() < usualNote/3 {
		return widths, 0
	}
	return widths, rest()
}

func (p *pane) align(cv *canvas, cells []line, widths []int) (row line) {
	for i, cell := range cells {
		if widths[i] <= 0 {
			continue
		}
		if p.columns[i].number {
			cell = join(blank(widths[i]-cv.width(cell)), cell)
		}
		if row != nil {
			row = append(row, blank(columnGap)...)
		}
		row = append(row, cv.fit(cell, widths[i])...)
	}
	return row
}
