package failure

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"path"
	"strings"
)

// tally is a sum of lines' hashes, so that their order means nothing and their number does.
type tally uint64

func (t *tally) add(line string) {
	hash := sha256.Sum256(steady(line))
	*t += tally(binary.BigEndian.Uint64(hash[:]))
}

// digests tallies lines by how surely they tell one failure from another.
// Only the surest that has any counts: the others are mostly noise.
type digests struct{ known, complaints, rest tally }

func (d *digests) add(line string, kind kind) {
	switch {
	case kind == complaint:
		d.complaints.add(line)
	case kind > complaint, kind == goTestLog:
		d.known.add(line)
	}
}

func (d *digests) merge(other digests) {
	d.known += other.known
	d.complaints += other.complaints
}

func (d *digests) sum(files, folders []string) string {
	hash := sha256.Sum256(fmt.Appendf(nil, "%d %q %q", cmp.Or(d.known, d.complaints, d.rest), files, folders))
	return hex.EncodeToString(hash[:8])
}

// steady returns the words of a line that are the same from run to run.
func steady(line string) []byte {
	kept := make([]byte, 0, len(line))
	previous := ""
	for start, end := range words(line) {
		word, before, after := strings.TrimRight(line[start:end], "."), line[:start], line[end:]
		switch {
		case word == "":
		case word[0] == '/' || strings.HasPrefix(word, "../"):
			// The folders are a worktree's or temporary, and so is a name with no extension.
			kept = append(kept, path.Ext(word)...)
		case isDigit(word[0]) && isVarying(word, previous, before, after), isHash(word):
		default:
			kept = append(append(kept, word...), ' ')
		}
		previous = word
	}
	return kept
}

// isVarying tells a time, duration, address, process id or position from a number such as a test's own.
func isVarying(number, previous, before, after string) bool {
	next, _, _ := strings.Cut(strings.TrimPrefix(after, " "), " ")
	isSmall := len(number) <= 3 && strings.Trim(number, "0123456789") == ""
	isPosition := strings.HasSuffix(before, ":") || strings.HasPrefix(after, ":") || previous == "line" ||
		strings.HasPrefix(after, "):") || strings.HasSuffix(before, "(") && strings.HasPrefix(after, ",")
	return !isSmall || isPosition || strings.HasPrefix(after, "%") || isOneOf(previous, counters) || isOneOf(strings.Trim(next, ",.;)"), units)
}

var (
	counters = []string{"ok", "pid", "goroutine", "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"}
	units    = []string{"ms", "s", "sec", "second", "seconds", "minutes", "passed", "passing", "total", "skipped"}
)

func isHash(word string) bool {
	return len(word) >= 7 && strings.Trim(word, "0123456789abcdef-") == "" && strings.ContainsAny(word, "0123456789")
}
