package model

import (
	"cmp"
	"slices"
)

// touchLog remembers which rows changed lately, so that a watcher pays for
// the change and not for the graph. One that falls behind gets everything.
type touchLog struct {
	// forgotten counts the changes that came before recent.
	forgotten int
	recent    []touch
}

type touch struct {
	table rowKind
	index int
}

type rowKind int

const (
	graphRow rowKind = iota
	workRow
	claimRow
	wakeRow
	checkRow
)

const rememberedChanges = 1 << 13

func (l *touchLog) mark() int { return l.forgotten + len(l.recent) }

func (l *touchLog) note(table rowKind, index int) {
	if len(l.recent) == 2*rememberedChanges {
		l.forgotten += rememberedChanges
		l.recent = slices.Delete(l.recent, 0, rememberedChanges)
	}
	l.recent = append(l.recent, touch{table, index})
}

func (l *touchLog) noteAll() { l.forgotten, l.recent = l.mark()+1, l.recent[:0] }

// since returns the rows changed after mark, in order, if they are all remembered.
func (l *touchLog) since(mark int) ([]touch, bool) {
	if mark < l.forgotten || mark > l.mark() {
		return nil, false
	}
	changes := slices.Clone(l.recent[mark-l.forgotten:])
	slices.SortFunc(changes, func(a, b touch) int { return cmp.Or(cmp.Compare(a.table, b.table), cmp.Compare(a.index, b.index)) })
	return slices.Compact(changes), true
}
