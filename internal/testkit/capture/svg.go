package main

import (
	"fmt"
	"html"
	"image/color"
	"strings"
	"unicode/utf8"

	uv "github.com/charmbracelet/ultraviolet"
)

const cellWidth, cellHeight, margin = 9, 20, 14

type scheme struct{ foreground, background color.Color }

var (
	darkScheme  = scheme{color.RGBA{0xdd, 0xe1, 0xe9, 0xff}, color.RGBA{0x17, 0x1a, 0x21, 0xff}}
	lightScheme = scheme{color.RGBA{0x22, 0x26, 0x2e, 0xff}, color.RGBA{0xfc, 0xfc, 0xfd, 0xff}}
)

// pen is how a cell is painted. Its paper is empty on the screen's own background.
type pen struct {
	ink, paper  string
	bold, faint bool
}

func hex(c color.Color) string {
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}

func (s scheme) pen(style uv.Style) pen {
	ink, paper := s.foreground, s.background
	if style.Fg != nil {
		ink = style.Fg
	}
	if style.Bg != nil {
		paper = style.Bg
	}
	if style.Attrs&uv.AttrReverse != 0 {
		ink, paper = paper, ink
	}
	p := pen{ink: hex(ink), bold: style.Attrs&uv.AttrBold != 0, faint: style.Attrs&uv.AttrFaint != 0}
	if hex(paper) != hex(s.background) {
		p.paper = hex(paper)
	}
	return p
}

// Borders are drawn as lines, so that they join up in whatever font the reader
// has. Each path starts at the middle of its cell.
var borders = map[string]string{
	"│": "m0-10v20", "├": "m0-10v20m0-10h4.5", "┤": "m0-10v20m0-10h-4.5",
	"┬": "m-4.5 0h9m-4.5 0v10", "┴": "m-4.5 0h9m-4.5 0v-10", "┼": "m-4.5 0h9m-4.5-10v20", "╷": "v10",
	"╭": "m4.5 0q-4.5 0-4.5 4.5v5.5", "╮": "m-4.5 0q4.5 0 4.5 4.5v5.5",
	"╰": "m4.5 0q-4.5 0-4.5-4.5v-5.5", "╯": "m-4.5 0q4.5 0 4.5-4.5v-5.5",
}

// bars are horizontal lines, with the attributes of their strokes.
var bars = map[string]string{
	"─": "", "━": ` stroke-width="4"`, "┈": ` stroke-dasharray="1.5"`, "╍": ` stroke-width="4" stroke-dasharray="3 1.5"`,
}

// picture keeps backgrounds apart, to be painted first.
type picture struct{ papers, inks strings.Builder }

func svg(rows [][]uv.Cell, colours scheme) string {
	var p picture
	for y, row := range rows {
		for x := 0; x < len(row); {
			pen, end := colours.pen(row[x].Style), x+max(row[x].Width, 1)
			content := []string{row[x].Content}
			for end < len(row) && runsOn(row[x].Content, row[end].Content) && colours.pen(row[end].Style) == pen {
				content = append(content, row[end].Content)
				end++
			}
			p.paint(strings.Join(content, ""), pen, margin+x*cellWidth, margin+y*cellHeight, (end-x)*cellWidth)
			x = end
		}
	}
	width, height := 2*margin+len(rows[0])*cellWidth, 2*margin+len(rows)*cellHeight
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d">
<rect width="100%%" height="100%%" rx="8" fill="%s"/>
<g shape-rendering="crispEdges">
%s</g>
<g fill="none" font-size="15" font-family="ui-monospace,Menlo,'DejaVu Sans Mono',Consolas,monospace">
%s</g>
</svg>
`, width, height, hex(colours.background), &p.papers, &p.inks)
}

// runsOn joins the cells of a word, a gap or a bar. Other glyphs may come from a
// font of another width, so each is placed by itself.
func runsOn(first, next string) bool {
	inWord := func(s string) bool { return len(s) == 1 && s[0] > ' ' && s[0] < utf8.RuneSelf }
	_, isBar := bars[first]
	return inWord(first) && inWord(next) || first == next && (isBar || first == " ")
}

func (p *picture) paint(content string, pen pen, x, y, width int) {
	if pen.paper != "" {
		fmt.Fprintf(&p.papers, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`+"\n", x, y, width, cellHeight, pen.paper)
	}
	if strings.TrimSpace(content) == "" {
		return
	}
	var attributes string
	if pen.faint {
		attributes = ` opacity=".6"`
	}
	first, _ := utf8.DecodeRuneInString(content)
	if stroke, ok := bars[string(first)]; ok {
		fmt.Fprintf(&p.inks, `<path d="M%d %d.5h%d" stroke="%s"%s/>`+"\n", x, y+cellHeight/2, width, pen.ink, stroke+attributes)
		return
	}
	if path, ok := borders[content]; ok {
		fmt.Fprintf(&p.inks, `<path d="M%d.5 %d.5%s" stroke="%s"%s/>`+"\n", x+cellWidth/2, y+cellHeight/2, path, pen.ink, attributes)
		return
	}
	if pen.bold {
		attributes += ` font-weight="bold"`
	}
	if utf8.RuneCountInString(content) > 1 {
		attributes += fmt.Sprintf(` textLength="%d"`, width)
	}
	fmt.Fprintf(&p.inks, `<text x="%d" y="%d" fill="%s"%s>%s</text>`+"\n", x, y+15, pen.ink, attributes, html.EscapeString(content))
}
