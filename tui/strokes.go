package tui

import "strings"

// The directions in which a line leaves a cell.
const (
	up = 1 << iota
	down
	left
	right
)

var strokeGlyphs = []rune(" │││─╯╮┤─╰╭├─┴┬┼")

// strokes is one row of the dependency graph.
type strokes struct {
	cells [maxColumns]uint8
	// joined marks where a horizontal line meets a lane. It passes behind others.
	joined [maxColumns]bool
	// gaps holds what is drawn after each cell.
	gaps [maxColumns]rune
}

func (s *strokes) connect(from, to int) {
	s.joined[from], s.joined[to] = true, true
	for column := min(from, to); column < max(from, to); column++ {
		s.cells[column] |= right
		s.cells[column+1] |= left
		s.gaps[column] = max(s.gaps[column], '─')
	}
	if to < from {
		s.gaps[to] = '◂'
	}
}

// around spells the row. A dotted line marks a node whose needs are not drawn.
func (s *strokes) around(node int, needsHidden bool) laneRow {
	var glyphs []rune
	for column, cell := range s.cells {
		if !s.joined[column] && cell&up != 0 {
			cell = up | down
		}
		glyphs = append(glyphs, strokeGlyphs[cell], max(s.gaps[column], ' '))
	}
	if needsHidden {
		glyphs[2*node+1] = '┄'
	}
	return laneRow{before: string(glyphs[:2*node]), after: strings.TrimRight(string(glyphs[2*node+1:]), " ")}
}
