package tui

import "slices"

// entry is a row of the board, and the key that orders it on the screen.
type entry struct{ place, index int }

func byPlace(a, b entry) int { return a.place - b.place }

// list is a scrolling selection. The cursor keeps to its row as others come and go.
type list struct {
	entries     []entry
	cursor, top int
}

// selected is the index of the row under the cursor.
func (l *list) selected() (index int, ok bool) {
	if len(l.entries) == 0 {
		return unset, false
	}
	return l.entries[l.cursor].index, true
}

func (l *list) move(by int) { l.cursor = clamp(l.cursor+by, 0, len(l.entries)-1) }

// seek selects the row with an index, if it is listed.
func (l *list) seek(index int) {
	if at := slices.IndexFunc(l.entries, func(e entry) bool { return e.index == index }); at >= 0 {
		l.cursor = at
	}
}

func (l *list) replace(entries []entry) {
	was, _ := l.selected()
	slices.SortFunc(entries, byPlace)
	l.entries, l.cursor = entries, 0
	l.seek(was)
}

func (l *list) set(e entry, listed bool) {
	switch at, found := slices.BinarySearchFunc(l.entries, e, byPlace); {
	case listed && !found:
		if at <= l.cursor && len(l.entries) > 0 {
			l.cursor++
		}
		l.entries = slices.Insert(l.entries, at, e)
	case found && !listed:
		if at < l.cursor {
			l.cursor--
		}
		l.entries = slices.Delete(l.entries, at, at+1)
		l.move(0)
	}
}

// relocate gives a row another place, and takes the cursor along.
func (l *list) relocate(e entry, place int) {
	if at, found := slices.BinarySearchFunc(l.entries, e, byPlace); found {
		selected := at == l.cursor
		l.set(e, false)
		e.place = place
		if l.set(e, true); selected {
			l.cursor, _ = slices.BinarySearchFunc(l.entries, e, byPlace)
		}
	}
}

// window scrolls as little as keeps the cursor and its neighbours in view.
func (l *list) window(height int) []entry {
	height = max(height, 0)
	margin := min(2, (height-1)/2)
	l.top = clamp(l.top, l.cursor+margin-height+1, l.cursor-margin)
	l.top = clamp(l.top, 0, len(l.entries)-height)
	return l.entries[l.top:min(l.top+height, len(l.entries))]
}

// clamp prefers low when the range is empty.
func clamp(n, low, high int) int { return max(low, min(n, high)) }
