package tui

import (
	"encoding/binary"
	"slices"

	"rouse/model"
)

// The dependency graph is drawn one row an item. All the items that need the
// same set share one lane, so a fan-out or a join of any size takes one column:
//
//	✓      core
//	├─●─╮  callers-api
//	╰─●─┤  callers-web
//	○◂──╯  format
//
// Work flows down and to the right, except where an arrow points left.
const maxColumns = 6

// laneRow is an item's place in the drawing, and the lines either side of its node.
type laneRow struct {
	place         int
	before, after string
}

// lane carries the results of its sources to the targets that need just those.
type lane struct {
	sources, targets         []int
	sourcesLeft, targetsLeft int
	// column is unset if there was no room to draw the lane.
	column int
	// targetColumn is where the last target went, so that siblings line up.
	targetColumn int
}

const unset = -1

// drawLanes returns a row for each item, by index. An item comes as soon after
// its needs as it can, so that few lanes are open at once.
func drawLanes(work []model.WorkView) []laneRow {
	into, outOf := bundle(work)
	var ready []int
	for i := range slices.Backward(work) {
		if into[i] == nil {
			ready = append(ready, i)
		}
	}
	rows := make([]laneRow, len(work))
	var open columns
	for place := 0; len(ready) > 0; place++ {
		item, rest := ready[len(ready)-1], len(ready)-1
		rows[item] = open.draw(into[item], outOf[item])
		rows[item].place = place
		ready = ready[:rest]
		for _, l := range outOf[item] {
			if l.sourcesLeft--; l.sourcesLeft == 0 {
				ready = append(ready, l.targets...)
			}
		}
		slices.SortFunc(ready[rest:], func(a, b int) int { return b - a })
	}
	return rows
}

// bundle finds the lane into each item, and the lanes out of it.
func bundle(work []model.WorkView) (into []*lane, outOf [][]*lane) {
	into, outOf = make([]*lane, len(work)), make([][]*lane, len(work))
	lanes := map[string]*lane{}
	for item, needs := range directNeeds(work) {
		if len(needs) == 0 {
			continue
		}
		var key []byte
		for _, need := range needs {
			key = binary.AppendUvarint(key, uint64(need))
		}
		l := lanes[string(key)]
		if l == nil {
			l = &lane{sources: needs, sourcesLeft: len(needs), column: unset, targetColumn: unset}
			lanes[string(key)] = l
			for _, need := range needs {
				outOf[need] = append(outOf[need], l)
			}
		}
		l.targets = append(l.targets, item)
		l.targetsLeft++
		into[item] = l
	}
	return into, outOf
}

// directNeeds gives each item's needs as sorted indexes, less those that
// another of its needs plainly implies.
func directNeeds(work []model.WorkView) [][]int {
	const searched = 16 // keeps the cost linear in a dense graph
	indexOf := make(map[string]int, len(work))
	for i := range work {
		indexOf[work[i].WorkID] = i
	}
	all := make([][]int, len(work))
	for i := range work {
		for _, id := range work[i].Needs {
			if need, ok := indexOf[id]; ok && need != i {
				all[i] = append(all[i], need)
			}
		}
		slices.Sort(all[i])
		all[i] = slices.Compact(all[i])
	}
	direct, impliedFor := make([][]int, len(work)), slices.Repeat([]int{unset}, len(work))
	for i, needs := range all {
		for _, need := range needs {
			for _, implied := range all[need][:min(len(all[need]), searched)] {
				impliedFor[implied] = i
			}
		}
		direct[i] = slices.DeleteFunc(slices.Clone(needs), func(need int) bool { return impliedFor[need] == i })
	}
	return direct
}

// columns says which are taken by an open lane.
type columns [maxColumns]bool

// free is the first free column from a given one, else the first of all.
func (open *columns) free(from int) int {
	if i := slices.Index(open[from:], false); i >= 0 {
		return from + i
	}
	return slices.Index(open[:], false)
}

// nodeColumn indents an item under its lane, until that would drift right.
func (open *columns) nodeColumn(in *lane) int {
	switch {
	case in == nil || in.column == unset:
		return open.free(0)
	case in.targetColumn != unset && !open[in.targetColumn]:
		return in.targetColumn
	case in.column >= 2:
		return open.free(0)
	}
	return open.free(in.column)
}

// begin opens a lane at its first source, if a column would be left for nodes.
func (open *columns) begin(l *lane, node int, row *strokes) {
	taken := *open
	if len(l.sources) > 1 {
		taken[node] = true
	}
	column := taken.free(node)
	if column == unset || len(l.sources) == 1 && column != node {
		return
	}
	taken = *open
	if taken[column] = true; taken.free(0) != unset {
		*open, l.column = taken, column
		row.cells[column] |= down
	}
}

func (open *columns) draw(in *lane, out []*lane) laneRow {
	node := open.nodeColumn(in)
	var row strokes
	for column, taken := range open {
		if taken {
			row.cells[column] = up | down
		}
	}
	if in != nil && in.column != unset {
		row.connect(in.column, node)
		in.targetColumn = node
	}
	for _, l := range out {
		if l.sourcesLeft == len(l.sources) {
			open.begin(l, node, &row)
		}
		if l.column != unset {
			row.connect(node, l.column)
		}
	}
	if in != nil && in.column != unset {
		if in.targetsLeft--; in.targetsLeft == 0 {
			row.cells[in.column] &^= down
			open[in.column] = false
		}
	}
	return row.around(node, in != nil && in.column == unset)
}
