package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v4"

	"rouse/model"
)

// A line is a place in the file being read, counted from 1.
type line int

// A mistake is something wrong on one line.
type mistake struct {
	line    line
	message string
}

func (m *mistake) Error() string { return m.message }

func (l line) errorf(format string, args ...any) error {
	return &mistake{line: l, message: fmt.Sprintf(format, args...)}
}

// blame places err, if there is one, on the line.
func (l line) blame(err error) error {
	if err == nil {
		return nil
	}
	return l.errorf("%v", err)
}

// report gives err, if there is one, the form in which it leaves the package.
func report(code model.Code, file string, err error) error {
	if err == nil {
		return nil
	}
	if m, ok := errors.AsType[*mistake](err); ok {
		file += ":" + strconv.Itoa(int(m.line))
	} else if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("cannot be read: %w", unreadable.Err)
	}
	return model.Errorf(code, "%s", model.Printable(file+": "+err.Error()))
}

// origin is embedded in a decoded struct, and remembers where it was written.
type origin struct {
	node *yaml.Node
	keys []pair
}

func (o *origin) setOrigin(from origin) { *o = from }

// at finds the line of key, or of the whole struct if key was left out.
func (o origin) at(key string) line {
	for _, p := range o.keys {
		if p.key.Value == key {
			return line(p.key.Line)
		}
	}
	if o.node == nil {
		return 1
	}
	return line(o.node.Line)
}

// sets reports whether key is written, with a value.
func (o origin) sets(key string) bool {
	return slices.ContainsFunc(o.keys, func(p pair) bool { return p.key.Value == key && !isNull(p.value) })
}

// atEntry finds the line of the i-th entry of the list under key.
func (o origin) atEntry(key string, i int) line {
	for _, p := range o.keys {
		if p.key.Value == key && i < len(p.value.Content) {
			return line(p.value.Content[i].Line)
		}
	}
	return o.at(key)
}

// quote shows a piece of the file briefly, with invisible characters spelt out.
func quote(text string) string { return strconv.Quote(model.Head(text, 80)) }

// suggest offers the known word that a wrong one is a likely slip for, or else
// the fallback.
func suggest(wrong string, known []string, fallback string) string {
	const longestCompared = 80 // comparing costs the square of the length
	if len(wrong) > longestCompared {
		return fallback
	}
	advice, least := fallback, min(3, 1+model.Chars(wrong)/3)+1
	for _, word := range known {
		if distance := levenshtein.ComputeDistance(fold(wrong), fold(word)); distance < least {
			advice, least = "did you mean "+quote(word)+"?", distance
		}
	}
	return advice
}
