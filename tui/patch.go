package tui

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"rouse/model"
)

// spot is a place in a patch that can take a comment: a line, or with no number a whole file.
type spot struct {
	file string
	// number counts in the old file for a line that is removed, and otherwise in the new.
	number int
	// quote is the line as the patch has it, with its sign.
	quote string
}

func (s spot) place() string {
	switch {
	case s.number == 0:
		return s.file
	case strings.HasPrefix(s.quote, "-"):
		return fmt.Sprintf("%s, removed line %d", s.file, s.number)
	}
	return fmt.Sprintf("%s, line %d", s.file, s.number)
}

func toneOfSign(quote string) tone {
	switch {
	case strings.HasPrefix(quote, "+"):
		return good
	case strings.HasPrefix(quote, "-"):
		return bad
	}
	return plain
}

// gutter is the width of a line's number and the space after it.
const gutter = 6

var hunkHeader = regexp.MustCompile(`^@@ -(\d+)\S* \+(\d+)`)

// patchLines colours and numbers a patch, under a count of what it changes.
func patchLines(patch string) []paragraph {
	if patch == "" {
		return prose(muted, "No changes.")
	}
	paragraphs := make([]paragraph, 1)
	var files, added, removed, before, after int
	file, inHunk := "", false
	for part := range strings.Lines(patch) {
		p := paragraph{text: part, verbatim: true}
		switch {
		case strings.HasPrefix(part, "diff "):
			paragraphs = append(paragraphs, paragraph{})
			file, inHunk = patchedFile(part), false
			p.tone, p.text, p.landmark, p.spot = strong, file, true, &spot{file: file}
			files++
		case strings.HasPrefix(part, "@@"):
			if numbers := hunkHeader.FindStringSubmatch(part); numbers != nil {
				before, _ = strconv.Atoi(numbers[1])
				after, _ = strconv.Atoi(numbers[2])
			}
			p.tone, p.indent, inHunk = active, gutter, true
		case !inHunk && (strings.HasPrefix(part, "index ") || strings.HasPrefix(part, "--- ") || strings.HasPrefix(part, "+++ ")):
			continue
		case !inHunk || !strings.ContainsAny(part[:1], "+- "):
			p.tone = muted
		default:
			p.spot = &spot{file, after, strings.TrimRight(part, "\r\n")}
			switch part[0] {
			case '+':
				added, after = added+1, after+1
			case '-':
				p.spot.number, removed, before = before, removed+1, before+1
			default:
				before, after = before+1, after+1
			}
			p.tone, p.label, p.labelTone, p.indent = toneOfSign(part), fmt.Sprintf("%*d", gutter-1, p.spot.number), muted, gutter
		}
		paragraphs = append(paragraphs, p)
	}
	paragraphs[0] = paragraph{tone: muted, text: fmt.Sprintf("%s changed, +%d -%d", model.Count(files, "file"), added, removed)}
	return paragraphs
}

// patchedFile reads the new path in "diff --git a/OLD b/NEW". Git quotes a path as Go does.
func patchedFile(header string) string {
	paths := strings.TrimSuffix(strings.TrimPrefix(header, "diff --git "), "\n")
	if at := strings.LastIndex(paths, ` "b/`); at >= 0 {
		if path, err := strconv.Unquote(paths[at+1:]); err == nil {
			return path[len("b/"):]
		}
	}
	if half := len(paths) / 2; half > 2 && paths[half:] == " b/"+paths[2:half] {
		return paths[2:half]
	}
	_, path, _ := strings.Cut(paths, " b/")
	return path
}
