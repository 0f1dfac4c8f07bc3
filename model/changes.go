package model

import (
	"cmp"
	"slices"
)

// changeLog remembers which rows changed lately, so that a watcher pays for
// the change and not for the graph. One that falls behind gets everything.
type changeLog struct {
	// forgotten counts the changes that came before recent.
	forgotten int
	recent    []change
}

type change struct {
	table rowKind
	index int
}

type rowKind int

const (
	graphRow rowKind = iota
	workRow
	claimRow
	wakeRow
)

const rememberedChanges = 1 << 13

func (l *changeLog) mark() int { return l.forgotten + len(l.recent) }

func (l *changeLog) note(table rowKind, index int) {
	if len(l.recent) == 2*rememberedChanges {
		l.forgotten += rememberedChanges
		l.recent = slices.Delete(l.recent, 0, rememberedChanges)
	}
	l.recent = append(l.recent, change{table, index})
}

func (l *changeLog) noteAll() { l.forgotten, l.recent = l.mark()+1, l.recent[:0] }

// since returns the rows changed after mark, in order, if they are all remembered.
func (l *changeLog) since(mark int) ([]change, bool) {
	if mark < l.forgotten || mark > l.mark() {
		return nil, false
	}
	changes := slices.Clone(l.recent[mark-l.forgotten:])
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(cmp.Compare(a.table, b.table), cmp.Compare(a.index, b.index)) })
	return slices.Compact(changes), true
}
