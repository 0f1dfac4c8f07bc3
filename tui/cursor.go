package tui

import "slices"

// A document that is being reviewed has a cursor, which rests on paragraphs that have a spot.

// pointed is the spot under the cursor, if there is one.
func (d *document) pointed() *spot {
	if !d.pointing || d.cursor >= len(d.source) {
		return nil
	}
	return d.source[d.cursor].spot
}

// point moves the cursor over so many spots, or as far as there are any.
func (d *document) point(by int) {
	step := clamp(by, -1, 1)
	for at := d.cursor + step; by != 0 && at >= 0 && at < len(d.source); at += step {
		if d.source[at].spot != nil {
			d.cursor, by = at, by-step
		}
	}
	d.scrolled = false
}

// settle puts the cursor on a spot, after the text has changed.
func (d *document) settle() {
	d.cursor = clamp(d.cursor, 0, len(d.source)-1)
	for _, by := range []int{1, -1} {
		if d.pointed() == nil {
			d.point(by)
		}
	}
}

// paragraphAt is the index of the wrapped paragraph that holds a row.
func (d *document) paragraphAt(row int) int {
	at, exact := slices.BinarySearch(d.starts, row)
	if !exact {
		at--
	}
	return max(at, 0)
}

// pointAt puts the cursor on a row of the screen, if that has a spot.
func (d *document) pointAt(row int) {
	if at := d.paragraphAt(d.top + row); row >= 0 && d.top+row < len(d.rows) && d.source[at].spot != nil {
		d.cursor = at
	}
}

// rowsOf says where a paragraph's rows begin and end.
func (d *document) rowsOf(cv *canvas, width, index int) (from, to int) {
	for d.reach(cv, width, 0); len(d.starts) <= index; {
		d.reach(cv, width, len(d.rows))
	}
	if index+1 < len(d.starts) {
		return d.starts[index], d.starts[index+1]
	}
	return d.starts[index], len(d.rows)
}

// drawPointing scrolls to the cursor or, after a scroll, brings the cursor along.
func (d *document) drawPointing(cv *canvas, width, height int) []line {
	if d.pointed() == nil {
		return d.draw(cv, width, height)
	}
	from, to := d.rowsOf(cv, width, d.cursor)
	if margin := clamp(3, 0, (height-1)/2); !d.scrolled {
		d.top = max(min(max(d.top, to+margin-height), from-margin), 0)
	}
	rows := slices.Clone(d.draw(cv, width, height))
	if to <= d.top || from >= d.top+len(rows) {
		d.cursor = d.paragraphAt(clamp(from, d.top, d.top+len(rows)-1))
		if d.pointed() == nil {
			d.point(clamp(d.top-from, -1, 1))
			d.scrolled = true
		}
		from, to = d.rowsOf(cv, width, d.cursor)
	}
	for row := max(from-d.top, 0); row < min(to-d.top, len(rows)); row++ {
		rows[row] = cv.listRow(rows[row][1:], width, true)
	}
	return rows
}
