package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/clipperhouse/displaywidth"

	"rouse/model"
	"rouse/tui"
)

// span is text in one style. Only a printer writes it, and makes it safe.
type span struct{ text, style string }

func plain(text string) span  { return span{text, ""} }
func bold(text string) span   { return span{text, "1"} }
func faint(text string) span  { return span{text, "2"} }
func red(text string) span    { return span{text, "31"} }
func green(text string) span  { return span{text, "32"} }
func yellow(text string) span { return span{text, "33"} }
func cyan(text string) span   { return span{text, "36"} }

// printer writes for a person or a pipe. After a failed write it writes nothing.
type printer struct {
	w                io.Writer
	terminal, colour bool
	// width is the terminal's, or zero.
	width int
	err   error
}

func newPrinter(f *os.File) *printer {
	terminal := tui.IsTerminal(f)
	return &printer{w: f, terminal: terminal, width: tui.Width(f), colour: terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

func (p *printer) write(text string) {
	if p.err != nil {
		return
	}
	if _, p.err = io.WriteString(p.w, text); errors.Is(p.err, syscall.EPIPE) {
		p.err = exitBrokenPipe
	}
}

// capture returns what draw would have written to p.
func (p *printer) capture(draw func(*printer)) string {
	var text strings.Builder
	draw(&printer{w: &text, terminal: p.terminal, colour: p.colour, width: p.width})
	return text.String()
}

func (p *printer) line(spans ...span) {
	var line strings.Builder
	for _, s := range spans {
		text := model.Printable(s.text)
		if p.colour && s.style != "" && text != "" {
			text = "\x1b[" + s.style + "m" + text + "\x1b[m"
		}
		line.WriteString(text)
	}
	p.write(strings.TrimRight(line.String(), " ") + "\n")
}

// unbroken matches a word and the space before it. A command in backticks is one
// word, so that it can be pasted.
var unbroken = regexp.MustCompile(" *(`[^`]*`|[^ ])+")

// hanging writes a line whose body, on a terminal, wraps under its own start.
func (p *printer) hanging(lead []span, body ...span) {
	const leastRoom = 24
	indent := 0
	for _, s := range lead {
		indent += displaywidth.String(s.text)
	}
	if p.width-indent < leastRoom {
		p.line(append(lead, body...)...)
		return
	}
	row, used := lead, indent
	for _, s := range body {
		for _, word := range unbroken.FindAllString(s.text, -1) {
			if used > indent && used+displaywidth.String(word) > p.width {
				p.line(row...)
				row, used, word = []span{plain(strings.Repeat(" ", indent))}, indent, strings.TrimLeft(word, " ")
			}
			row, used = append(row, span{word, s.style}), used+displaywidth.String(word)
		}
	}
	p.line(row...)
}

func (p *printer) linef(format string, args ...any) { p.line(plain(fmt.Sprintf(format, args...))) }

// say writes a line, unless it is empty.
func (p *printer) say(s span) {
	if s.text != "" {
		p.line(s)
	}
}

// section writes indented text under a title, unless there is no text.
func (p *printer) section(title string, lines ...string) {
	text := strings.TrimRight(strings.Join(lines, "\n"), "\n")
	if text != "" {
		p.line()
		p.line(bold(title))
		p.line(plain("  " + strings.ReplaceAll(text, "\n", "\n  ")))
	}
}

// verbatim writes a program's bytes: exactly to a pipe, and safely to a terminal.
func (p *printer) verbatim(text string) {
	if p.terminal {
		text = model.Printable(text)
	}
	p.write(text)
}

// rawInJSON matches the controls that JSON leaves unescaped.
var rawInJSON = regexp.MustCompile(`[\x{7f}-\x{9f}\x{202a}-\x{202e}\x{2066}-\x{2069}]`)

// jsonLine writes a value on one line.
func (p *printer) jsonLine(value any) { p.encode(value, "") }

// json writes a value, indented if a person is reading.
func (p *printer) json(value any) {
	if p.terminal {
		p.encode(value, "  ")
	} else {
		p.jsonLine(value)
	}
}

func (p *printer) encode(value any, indent string) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		p.err = err
	}
	if !p.terminal {
		p.write(text.String())
		return
	}
	p.write(rawInJSON.ReplaceAllStringFunc(text.String(), func(r string) string { return fmt.Sprintf(`\u%04x`, []rune(r)[0]) }))
}

// orEmpty keeps a JSON list from being null.
func orEmpty[T any](rows []T) []T {
	if rows == nil {
		return []T{}
	}
	return rows
}

const (
	maxCellBytes = 500
	// A cell wider than this pushes its own row out, not all of them.
	maxColumnWidth = 48
)

// numberColumns are aligned on the right.
var numberColumns = []string{"DONE", "TIME", "COST"}

// table is rows of one-line cells. A column with nothing in it is left out.
type table struct {
	header []string
	rows   [][]span
}

func newTable(header ...string) *table { return &table{header: header} }

func (t *table) add(cells ...span) {
	for i := range cells {
		cells[i].text = model.OneLine(cells[i].text, maxCellBytes)
	}
	t.rows = append(t.rows, cells)
}

// grid is the header and the rows, less the empty columns.
func (t *table) grid() [][]span {
	grid := make([][]span, 1+len(t.rows))
	for column, title := range t.header {
		used := false
		for _, row := range t.rows {
			used = used || row[column].text != ""
		}
		if !used {
			continue
		}
		grid[0] = append(grid[0], faint(title))
		for i, row := range t.rows {
			grid[i+1] = append(grid[i+1], row[column])
		}
	}
	return grid
}

func (p *printer) table(t *table) {
	grid := t.grid()
	if len(grid[0]) == 0 {
		return
	}
	widths := make([]int, len(grid[0]))
	for _, row := range grid {
		for i, cell := range row {
			widths[i] = min(max(widths[i], displaywidth.String(cell.text)), maxColumnWidth)
		}
	}
	p.write(p.capture(func(p *printer) {
		for _, row := range grid {
			var spans []span
			last := len(row) - 1
			for i, cell := range row[:last] {
				if slices.Contains(numberColumns, grid[0][i].text) {
					cell.text = gap(cell, widths[i]).text[2:] + cell.text
				}
				spans = append(spans, cell, gap(cell, widths[i]))
			}
			p.hanging(spans, row[last])
		}
	}))
}

// gap is the space between a cell and the next column.
func gap(cell span, width int) span {
	return plain(strings.Repeat(" ", 2+max(0, width-displaywidth.String(cell.text))))
}

// block writes a table apart from what came before, unless it has no rows.
func (p *printer) block(title span, t *table) {
	if len(t.rows) > 0 {
		p.line()
		p.say(title)
		p.table(t)
	}
}
