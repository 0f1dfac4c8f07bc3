package tail

const (
	// keptString is about how much of each string an abridged record keeps.
	keptString = 256
	// keptDepth is the depth down to which objects keep all their members.
	keptDepth = 4
)

// abridger shortens a JSON value as it streams by, keeping what says which kind
// of record it is wherever in the line that comes. Strings are cut, and arrays
// and deep objects keep only their first member.
type abridger struct {
	out []byte
	// open holds the bracket of each container that is open in out.
	open []byte
	// dropping counts the open containers whose remainder is being left out.
	dropping int

	inString bool
	length   int
	// escape counts the bytes still to come of an escape, or is -1 for its letter.
	escape int
	cut    bool
}

// result is nil if even the abridged value was too long.
func (a *abridger) result() []byte {
	if len(a.out) > wholeLine {
		return nil
	}
	return a.out
}

func (a *abridger) write(p []byte) {
	for _, c := range p {
		if len(a.out) > wholeLine {
			return
		}
		var keep bool
		if a.inString {
			keep = a.keepsText(c)
		} else {
			keep = a.keepsSyntax(c)
		}
		if keep {
			a.out = append(a.out, c)
		}
	}
}

func (a *abridger) keepsText(c byte) bool {
	a.length++
	switch {
	case a.escape < 0 && c == 'u':
		a.escape = 4
	case a.escape < 0:
		a.escape = 0
	case a.escape > 0:
		a.escape--
	case c == '"':
		a.inString = false
		return a.dropping == 0
	default:
		a.cut = a.length > keptString
		if c == '\\' {
			a.escape = -1
		}
	}
	return !a.cut && a.dropping == 0
}

func (a *abridger) keepsSyntax(c byte) bool {
	switch c {
	case ' ', '\t', '\r':
		return false
	case '"':
		a.inString, a.length, a.cut = true, 0, false
	case '{', '[':
		if a.dropping > 0 {
			a.dropping++
		} else {
			a.open = append(a.open, c)
		}
	case '}', ']':
		if a.dropping = max(a.dropping-1, 0); a.dropping == 0 && len(a.open) > 0 {
			a.open = a.open[:len(a.open)-1]
		}
	case ',':
		if depth := len(a.open); a.dropping == 0 && (depth > keptDepth || depth > 0 && a.open[depth-1] == '[') {
			a.dropping = 1
		}
	}
	return a.dropping == 0
}
