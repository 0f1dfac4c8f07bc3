package failure

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
)

// digest sums the hashes of lines, so that their order means nothing and their
// number does. Beside failures of a known form, the other lines are noise.
type digest struct{ known, other uint64 }

func (d *digest) add(line string, kind kind) {
	sum := &d.other
	if kind > complaint || kind == goTestLog {
		sum = &d.known
	} else if d.known != 0 {
		return
	}
	if kept := steady(line); len(kept) > 0 {
		hash := sha256.Sum256(kept)
		*sum += binary.BigEndian.Uint64(hash[:])
	}
}

func (d *digest) merge(later digest) {
	d.known += later.known
	d.other += later.other
}

func (d *digest) sum(files, folders []string) string {
	hash := sha256.Sum256(fmt.Appendf(nil, "%d %q %q", cmp.Or(d.known, d.other), files, folders))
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
			// A worktree's or a temporary path. What is tracked counts among the names.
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
	isPosition := strings.HasSuffix(before, ":") || len(after) > 1 && after[0] == ':' && isDigit(after[1]) || previous == "line" ||
		strings.HasSuffix(before, "(") || strings.HasPrefix(after, "):")
	return !isSmall || isPosition || strings.HasPrefix(after, "%") || isOneOf(previous, counters) || isOneOf(strings.Trim(next, ",.;)"), units)
}

var (
	counters = []string{"ok", "pid", "goroutine", "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"}
	units    = []string{"ms", "s", "sec", "second", "seconds", "minutes", "passed", "passing", "total", "skipped"}
)

func isHash(word string) bool {
	return len(word) >= 7 && strings.Trim(word, "0123456789abcdef-") == "" && strings.ContainsAny(word, "0123456789")
}
