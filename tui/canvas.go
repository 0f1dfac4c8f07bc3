package tui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"rouse/model"
)

// span is printable text in one tone.
type span struct {
	text     string
	tone     tone
	selected bool
}

// line is one row of the screen, or a part of one.
type line []span

var flatten = strings.NewReplacer("\n", " ", "\t", " ")

// text is the only way onto the screen, so nothing unprintable gets there.
func text(t tone, s string) line {
	const widerThanAnyScreen = 4 << 10
	if s == "" {
		return nil
	}
	return line{{text: flatten.Replace(model.Printable(model.Head(s, widerThanAnyScreen))), tone: t}}
}

func blank(width int) line { return repeat(plain, " ", width) }

func repeat(t tone, glyph string, n int) line { return text(t, strings.Repeat(glyph, max(n, 0))) }

func join(parts ...line) line { return slices.Concat(parts...) }

// between joins the parts that are not empty.
func between(separator line, parts ...line) (l line) {
	for _, part := range parts {
		if len(l) > 0 && len(part) > 0 {
			l = append(l, separator...)
		}
		l = append(l, part...)
	}
	return l
}

func dotted(parts ...line) line { return between(text(muted, " · "), parts...) }

func (l line) highlighted() line {
	for i := range l {
		l[i].selected = true
	}
	return l
}

func (l line) faded() line {
	l = slices.Clone(l)
	for i := range l {
		l[i].tone, l[i].selected = border, false
	}
	return l
}

// canvas is what drawing needs to know of the terminal and the time.
type canvas struct {
	theme theme
	// method measures text as the renderer does.
	method ansi.Method
	now    model.Time
	// redrawIn is how soon a clock on this frame moves; zero if none does.
	redrawIn time.Duration
}

func (cv *canvas) width(l line) (n int) {
	for _, s := range l {
		n += cv.method.StringWidth(s.text)
	}
	return n
}

// fit pads l to exactly width cells, or cuts it and marks the cut.
func (cv *canvas) fit(l line, width int) line {
	if spare := width - cv.width(l); spare >= 0 {
		return join(l, blank(spare))
	}
	if width <= 0 {
		return nil
	}
	kept, _ := cv.split(l, width-1)
	return join(kept, text(muted, "…"), blank(width-1-cv.width(kept)))
}

// clip cuts l to at most width cells.
func (cv *canvas) clip(l line, width int) line { return cv.fit(l, min(cv.width(l), width)) }

// split cuts l after as many whole characters as fit in width cells.
func (cv *canvas) split(l line, width int) (head, tail line) {
	for i, s := range l {
		for at := 0; at < len(s.text); {
			cluster, cells := ansi.FirstGraphemeCluster(s.text[at:], cv.method)
			if width -= cells; width < 0 {
				before, after := s, s
				before.text, after.text = s.text[:at], s.text[at:]
				return join(l[:i], line{before}), join(line{after}, l[i+1:])
			}
			at += len(cluster)
		}
	}
	return l, nil
}

// splitAtSpace is split between two words, if the first one fits.
func (cv *canvas) splitAtSpace(l line, width int) (head, tail line) {
	if head, tail = cv.split(l, width); tail == nil {
		return head, nil
	}
	var kept strings.Builder
	for _, s := range head {
		kept.WriteString(s.text)
	}
	words := kept.String()[:strings.LastIndexByte(kept.String(), ' ')+1]
	return cv.split(l, cmp.Or(cv.method.StringWidth(words), width))
}

// head is the first width cells of l. A wide character on the cut becomes space.
func (cv *canvas) head(l line, width int) line {
	kept, _ := cv.split(l, width)
	return cv.fit(kept, width)
}

// tail is l without its first skip cells, likewise.
func (cv *canvas) tail(l line, skip int) line {
	for cut := skip; ; cut++ {
		if gone, kept := cv.split(l, cut); kept == nil || cv.width(gone) >= skip {
			return join(blank(cv.width(gone)-skip), kept)
		}
	}
}

// spread puts right at the far end of a line, and cuts left to make room.
func (cv *canvas) spread(left, right line, width int) line {
	return cv.fit(join(cv.fit(left, width-cv.width(right)-1), blank(1), right), width)
}

// firstFitting picks from versions of a line, fullest first.
func (cv *canvas) firstFitting(width int, versions ...line) line {
	for _, l := range versions {
		if cv.width(l) <= width {
			return l
		}
	}
	return versions[len(versions)-1]
}

// rule is a horizontal border between two corners, with a title and a remark.
func (cv *canvas) rule(corners [2]string, title, remark line, width int) line {
	room := width - 4
	title = cv.clip(title, room)
	room -= cv.width(title)
	if len(remark) > 0 {
		remark = cv.firstFitting(room, join(blank(1), remark, blank(1)), nil)
	}
	fill := repeat(border, "─", room-cv.width(remark))
	return join(text(border, corners[0]+"─"), title, fill, remark, text(border, "─"+corners[1]))
}

var (
	topCorners    = [2]string{"╭", "╮"}
	middleCorners = [2]string{"├", "┤"}
	bottomCorners = [2]string{"╰", "╯"}
)

// walled puts exactly height rows between side borders.
func (cv *canvas) walled(rows []line, width, height int) []line {
	wall := text(border, "│")
	out := make([]line, max(height, 0))
	for i := range out {
		var row line
		if i < len(rows) {
			row = rows[i]
		}
		out[i] = join(wall, cv.fit(row, width-2), wall)
	}
	return out
}

func (cv *canvas) render(lines []line) string {
	var out strings.Builder
	for i, l := range lines {
		if i > 0 {
			out.WriteByte('\n')
		}
		pen := cv.theme.normal[plain]
		for _, s := range l {
			next := cv.theme.normal[s.tone]
			if s.selected {
				next = cv.theme.selected[s.tone]
			}
			if next != pen {
				out.WriteString(next)
				pen = next
			}
			out.WriteString(s.text)
		}
		out.WriteString(ansi.ResetStyle)
	}
	return out.String()
}
