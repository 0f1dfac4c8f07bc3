package model

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const ellipsis = "…"

// Chars counts UTF-16 code units, the unit of the text limits.
func Chars(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

// CheckText refuses text that is blank, too long or holds control characters
// other than tabs and line ends.
func CheckText(what, text string, maxChars int) error {
	isStray := func(r rune) bool { return r == 0x7f || r < ' ' && !strings.ContainsRune("\t\n\r", r) }
	switch {
	case strings.TrimSpace(text) == "":
		return Errorf(InvalidInput, "%s is empty", what)
	case Chars(text) > maxChars:
		return Errorf(InvalidInput, "%s has %d characters; the limit is %d", what, Chars(text), maxChars)
	case strings.ContainsFunc(text, isStray):
		return Errorf(InvalidInput, "%s holds a control character", what)
	}
	return nil
}

// Head returns the start of text within maxBytes, marking a cut.
func Head(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return cutBytes(text, maxBytes-len(ellipsis)) + ellipsis
}

// Tail returns the end of text within maxBytes, marking a cut.
func Tail(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	from := len(text) - maxBytes + len(ellipsis)
	for from < len(text) && !utf8.RuneStart(text[from]) {
		from++
	}
	return ellipsis + text[from:]
}

// Ends returns text within maxBytes by cutting its middle, since an outcome often comes last.
func Ends(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	end := "\n" + Tail(text, maxBytes/8)
	return Head(text, maxBytes-len(end)) + end
}

func cutBytes(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:max(n, 0)]
}

var escapeSequence = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\a\x1b\n]*(\a|\x1b\\)?|[ -/]*[0-~])`)

// Printable makes text safe for a terminal: it keeps tabs and newlines, and
// drops escape sequences, other control characters and direction overrides.
func Printable(text string) string {
	if strings.Contains(text, "\x1b") {
		text = escapeSequence.ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, text)
}

// OneLine is [Printable] text on a single line of at most maxBytes.
func OneLine(text string, maxBytes int) string {
	return Head(strings.Join(strings.Fields(Printable(text)), " "), maxBytes)
}

// LastLine returns the last line of output that says anything, as [OneLine].
func LastLine(output string) string {
	output = strings.TrimSpace(output)
	return OneLine(output[strings.LastIndexAny(output, "\r\n")+1:], 200)
}

// List names the first few of names and counts the rest.
func List(names []string) string { return ListOf(names, len(names)) }

// ListOf is [List] for the first names of a longer list.
func ListOf(names []string, total int) string {
	names = names[:min(len(names), 5)]
	if total <= len(names) {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), total-len(names))
}

// Count gives "1 item" or "3 items".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Quote makes text one word of a shell command.
func Quote(text string) string {
	if text != "" && Slug(text) == text {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// ShortCommit abbreviates a commit's id.
func ShortCommit(commit string) string { return fmt.Sprintf("%.10s", commit) }

// Typed is a command as the person would type it. verb may end with flags.
func Typed(verb string, names ...string) string {
	words := []string{"rouse", verb}
	if slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "-") }) {
		words = append(words, "--")
	}
	for _, name := range names {
		words = append(words, Quote(name))
	}
	return "`" + strings.Join(words, " ") + "`"
}
