// Package failure reads the output of a failed check: what failed, which of
// the repository's files that names, and whether it has failed so before.
//
// Lines that report success cut the output into stretches. The failing part is
// the stretches that hold a failing line or, if none does, all of them. Naming
// too little costs a check and naming too much blames the wrong change, so
// doubtful names are left out.
package failure

import (
	"iter"
	"strings"

	"rouse/model"
)

const (
	maxLineBytes     = 16 << 10
	maxHeadlineBytes = 200
)

// Read takes the whole output, with or without line ends, in one pass. Its
// memory grows with tracked, the repository's files, and not with the output.
func Read(lines iter.Seq[string], tracked []string) model.Failure {
	r := reader{tree: newTree(tracked)}
	for chunk := range lines {
		for line := range strings.SplitSeq(strings.TrimSuffix(chunk, "\n"), "\n") {
			r.addRedrawn(strings.TrimRight(line, "\r"))
		}
	}
	return r.result()
}

type reader struct {
	tree    *tree
	excerpt excerpt
	stretch stretch
	// failing is the failing part; rest stands in for it while nothing is recognised.
	failing, rest names
	digests       digests
	headline      headline
	lastLine      string
}

// headline is the first line of the gravest kind.
type headline struct {
	kind kind
	text string
}

func (h *headline) offer(other headline) {
	if other.kind > h.kind {
		*h = other
	}
}

// stretch is the lines since the last one that reported success.
type stretch struct {
	headline headline
	// sure are named by failing lines and by positions in code. Loose ones,
	// from any other line, count only where there are no sure ones.
	sure, loose names
	digests     digests
	// isWarning holds from a warning to the next failure.
	isWarning bool
}

// addRedrawn keeps what a terminal would show of a line, and any failure that was drawn over.
func (r *reader) addRedrawn(line string) {
	for more := true; more; {
		var drawn string
		drawn, line, more = strings.Cut(line, "\r")
		text := model.Printable(strings.ToValidUTF8(model.Head(drawn, maxLineBytes), "\uFFFD"))
		if kind := classify(text); !more || kind.isFailure() {
			r.add(text, kind)
		}
	}
}

func (r *reader) add(line string, kind kind) {
	r.excerpt.add(line, kind)
	text := strings.TrimSpace(line)
	if text == "" {
		return
	}
	r.lastLine = text
	s := &r.stretch
	switch {
	case kind == passed || kind == acquitted:
		r.endStretch(kind)
		return
	case kind == echo:
		return
	case kind == warning:
		s.isWarning = true
	case kind.isFailure():
		s.isWarning = false
		s.headline.offer(headline{kind, text})
	}
	if r.headline.kind <= summary && kind <= summary {
		r.digests.rest.add(text)
	}
	if r.headline.kind < summary && kind < summary {
		r.rest.read(r.tree, text, kind)
	}
	if s.isWarning || kind == summary {
		return
	}
	s.digests.add(text, kind)
	if kind != plain || hasPosition(text) {
		s.sure.read(r.tree, text, kind)
	} else {
		s.loose.read(r.tree, text, kind)
	}
}

func (r *reader) endStretch(end kind) {
	s := &r.stretch
	// What a passing test logs may well speak of errors.
	if s.headline.kind.isFailure() && (end != acquitted || s.headline.kind == failedTest) {
		r.headline.offer(s.headline)
		r.digests.merge(s.digests)
		r.failing.merge(r.tree, &s.sure)
		if s.sure.isEmpty() {
			r.failing.merge(r.tree, &s.loose)
		}
	}
	*s = stretch{}
}

func (r *reader) result() model.Failure {
	r.endStretch(passed)
	named, text := &r.failing, r.headline.text
	if !r.headline.kind.isFailure() {
		named, text = &r.rest, r.lastLine
	}
	files, folders := named.resolve(r.tree)
	return model.Failure{
		Headline: model.OneLine(text, maxHeadlineBytes),
		Excerpt:  r.excerpt.String(),
		Files:    files,
		Folders:  folders,
		Digest:   r.digests.sum(files, folders),
	}
}
