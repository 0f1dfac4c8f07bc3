package failure

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"rouse/model"
)

const (
	maxShownBytes = 1 << 10
	linesBefore   = 8
	linesNear     = 12
	linesFar      = 60
	// gapBytes is room for the mark of one gap.
	gapBytes = len("[… 1000000000 lines …]\n")
)

// rank is why a line is worth showing.
type rank int

const (
	failingLine rank = iota
	nearFailure
	lastLines
	complaining
	farFromFailure
	notPassing
	ranks
)

// shares are the sixteenths of the excerpt that each rank is sure of, so that
// a thousand failures leave room for the first one's details, and the reverse.
var shares = [ranks]int{failingLine: 4, nearFailure: 6, lastLines: 3, complaining: 2, farFromFailure: 1}

type numbered struct {
	number int
	text   string
}

func (n numbered) shortened() numbered { return numbered{n.number, model.Head(n.text, maxShownBytes)} }

// lineList is lines with their size, line ends included.
type lineList struct {
	lines []numbered
	bytes int
}

func (l *lineList) push(line numbered) {
	l.lines = append(l.lines, line)
	l.bytes += len(line.text) + 1
}

// excerpt holds the first lines of each rank, and the last of the output.
type excerpt struct {
	ranked [ranks]lineList
	count  int
	// unranked counts the lines since the last that was ranked or reported success.
	unranked int
	// near and far count down the lines that still belong to the last failure.
	near, far int
}

func (e *excerpt) add(text string, kind kind) {
	e.count++
	line, last := numbered{e.count, text}, &e.ranked[lastLines]
	unranked := e.unranked
	e.unranked = 0
	switch {
	case kind == passed || kind == acquitted:
		e.near, e.far = 0, 0
	case kind.isFailure():
		own, around := complaining, farFromFailure
		if kind > complaint {
			own, around, e.near = failingLine, nearFailure, linesNear
		} else if e.near > 0 {
			own = nearFailure
			e.near--
		}
		e.far = linesFar
		for _, before := range last.lines[len(last.lines)-min(unranked, linesBefore, len(last.lines)):] {
			e.keep(around, before)
		}
		e.keep(own, line)
	case e.near > 0:
		e.near--
		e.keep(nearFailure, line)
	default:
		e.unranked = unranked + 1
		if e.far > 0 {
			e.far--
			e.keep(farFromFailure, line)
		}
		e.keep(notPassing, line)
	}
	last.push(line)
	for len(last.lines) > 1 && last.bytes-1 > model.MaxEvidenceBytes {
		last.bytes -= len(last.lines[0].text) + 1
		last.lines = last.lines[1:]
	}
}

func (e *excerpt) keep(rank rank, line numbered) {
	if list := &e.ranked[rank]; list.bytes < model.MaxEvidenceBytes {
		list.push(line.shortened())
	}
}

func (e *excerpt) String() string {
	last := &e.ranked[lastLines]
	shown := map[int]string{}
	if len(last.lines) == e.count && last.bytes-1 <= model.MaxEvidenceBytes {
		for _, line := range last.lines {
			shown[line.number] = line.text
		}
		return join(shown)
	}
	slices.Reverse(last.lines)
	room := model.MaxEvidenceBytes - gapBytes
	take := func(rank rank, limit int) {
		for _, line := range e.ranked[rank].lines {
			if _, ok := shown[line.number]; ok {
				continue
			}
			text := line.shortened().text
			cost := len(text) + 1 + gapBytes
			for _, neighbour := range []int{line.number - 1, line.number + 1} {
				if _, ok := shown[neighbour]; ok {
					cost -= gapBytes
				}
			}
			if cost > min(limit, room) {
				return
			}
			shown[line.number], limit, room = text, limit-cost, room-cost
		}
	}
	for rank := range ranks {
		take(rank, shares[rank]*model.MaxEvidenceBytes/16)
	}
	for _, rank := range []rank{failingLine, nearFailure, complaining, farFromFailure} {
		take(rank, room)
	}
	// Where the failure is known, more would only bury it.
	if len(e.ranked[failingLine].lines) == 0 {
		take(notPassing, room/2)
		take(lastLines, room)
	}
	return join(shown)
}

func join(shown map[int]string) string {
	var lines []string
	previous := 0
	for _, number := range slices.Sorted(maps.Keys(shown)) {
		if gap := number - previous - 1; gap > 0 {
			lines = append(lines, fmt.Sprintf("[… %s …]", model.Count(gap, "line")))
		}
		lines, previous = append(lines, shown[number]), number
	}
	return strings.Join(lines, "\n")
}
