package tui

import (
	"slices"
	"strings"

	"rouse/model"
	"rouse/model/words"
)

// paragraph is text to be wrapped, hanging from an optional label.
type paragraph struct {
	label     string
	labelTone tone
	indent    int
	tone      tone
	text      string
	// verbatim breaks at the edge and keeps every space, as code needs.
	verbatim bool
	// landmark is a place to jump to, such as a file in a patch.
	landmark bool
	// spot is set where a cursor can rest.
	spot *spot
}

// facts are labelled paragraphs.
type facts []paragraph

// add leaves out a fact that has no value.
func (f *facts) add(label string, t tone, value string) {
	const labelWidth = 12
	for part := range strings.Lines(strings.TrimSpace(value)) {
		*f = append(*f, paragraph{label: label, labelTone: muted, indent: labelWidth, tone: t, text: part})
		label = ""
	}
}

func (f *facts) addAll(all []words.Fact) {
	for _, fact := range all {
		f.add(fact.Label, plain, fact.Value)
	}
}

func prose(t tone, s string) (paragraphs []paragraph) {
	for part := range strings.Lines(s) {
		paragraphs = append(paragraphs, paragraph{tone: t, text: part})
	}
	return paragraphs
}

func (p paragraph) wrap(cv *canvas, width int) (rows []line) {
	source := strings.ReplaceAll(model.Printable(strings.TrimRight(p.text, "\n")), "\t", "    ")
	room := max(width-p.indent, 2)
	if p.verbatim {
		source = cv.method.Hardwrap(source, room, true)
	} else {
		source = cv.method.Wrap(source, room, "")
	}
	label := text(p.labelTone, p.label)
	for part := range strings.SplitSeq(source, "\n") {
		rows = append(rows, join(blank(1), cv.fit(label, p.indent), text(p.tone, part)))
		label = nil
	}
	return rows
}

// document is scrolling text. It is wrapped once, and only as far as it is read.
type document struct {
	source []paragraph
	// rows are the wrapped paragraphs, each beginning at its entry in starts.
	rows   []line
	starts []int
	width  int

	top int
	// follow keeps the end in view.
	follow bool
	// below says whether the last draw left rows out at the end.
	below bool

	// cursor is a paragraph's index, and counts while pointing is set. The
	// view follows it unless it has been scrolled since.
	cursor             int
	pointing, scrolled bool
}

func newDocument(source ...paragraph) *document { return &document{source: source} }

// replaceFrom puts new paragraphs in place of all from index on.
func (d *document) replaceFrom(index int, source []paragraph) {
	d.source = append(d.source[:index], source...)
	if index < len(d.starts) {
		d.rows, d.starts = d.rows[:d.starts[index]], d.starts[:index]
	}
}

// forget drops the first n paragraphs, and keeps the reader's place.
func (d *document) forget(n int) {
	gone := len(d.rows)
	if n < len(d.starts) {
		gone = d.starts[n]
	}
	d.source, d.rows, d.starts, d.top = d.source[n:], nil, nil, max(d.top-gone, 0)
}

func (d *document) scroll(by int) { d.top, d.follow, d.scrolled = max(d.top+by, 0), false, true }

// jump scrolls to the next landmark in a direction, if there is one.
func (d *document) jump(cv *canvas, by int) {
	at, exact := slices.BinarySearch(d.starts, d.top)
	if d.pointing {
		at = d.cursor + by
	} else if exact || by < 0 {
		at += by
	}
	for ; at >= 0 && at < len(d.source); at += by {
		if d.source[at].landmark {
			from, _ := d.rowsOf(cv, d.width, at)
			d.cursor = at
			d.scroll(from - d.top)
			return
		}
	}
}

// reach wraps until there are more than count rows, and returns how many there are.
func (d *document) reach(cv *canvas, width, count int) int {
	if width != d.width {
		d.width, d.rows, d.starts = width, nil, nil
	}
	for len(d.starts) < len(d.source) && len(d.rows) <= count {
		next := d.source[len(d.starts)]
		d.starts = append(d.starts, len(d.rows))
		d.rows = append(d.rows, next.wrap(cv, width-2)...)
	}
	return len(d.rows)
}

// farthest is a distance that reaches the end of any list or document.
const farthest = 1 << 30

func (d *document) draw(cv *canvas, width, height int) []line {
	height = max(height, 0)
	if d.follow {
		d.top = farthest
	}
	count := d.reach(cv, width, d.top+height)
	d.top = clamp(d.top, 0, count-height)
	end := min(d.top+height, count)
	d.below = end < count
	return d.rows[d.top:end:end]
}

// remark says which way there is more to read.
func (d *document) remark() line {
	switch {
	case d.below && d.top > 0:
		return text(muted, "↕ more")
	case d.below:
		return text(muted, "↓ more")
	case d.top > 0:
		return text(muted, "↑ more")
	}
	return nil
}
