// Package failure reads the output of a failed check: what failed, which of
// the repository's files that names, and whether it has failed so before.
//
// Lines that report success cut the output into stretches. The failing part is
// the stretches that hold a failing line or, if none does, all of them. Naming
// too little costs a check and naming too much blames the wrong change, so
// doubtful names are left out.
package failure

import (
	"cmp"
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

// part is what is kept of some lines.
type part struct {
	names
	digest digest
}

func (p *part) read(t *tree, text string, kind kind) {
	p.names.read(t, text, kind)
	p.digest.add(text, kind)
}

func (p *part) merge(t *tree, later *part) {
	p.names.merge(t, &later.names)
	p.digest.merge(later.digest)
}

type reader struct {
	tree    *tree
	excerpt excerpt
	stretch stretch
	// failing is the failing part; rest stands in for it while nothing is recognised.
	failing, rest part
	goTests       goTests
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
	// sure are the failing lines and those with a position in code. The loose
	// ones, all the others, count only where the sure ones name nothing.
	sure, loose part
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
	if kind == goTestLog && r.goTests.hold(numbered{r.excerpt.count, line}) {
		return
	}
	r.judge(text, kind)
	for _, logged := range r.goTests.follow(text) {
		r.excerpt.keep(nearFailure, logged)
		r.judge(strings.TrimSpace(logged.text), goTestLog)
	}
}

func (r *reader) judge(text string, kind kind) {
	s := &r.stretch
	switch {
	case kind == passed || kind == acquitted:
		r.endStretch(kind)
		return
	case kind == warning:
		s.isWarning = true
	case kind.isFailure():
		s.isWarning = false
		s.headline.offer(headline{kind, text})
	}
	if s.isWarning || kind == echo || kind == summary {
		return
	}
	if max(r.headline.kind, s.headline.kind) <= summary {
		r.rest.read(r.tree, text, kind)
	}
	if kind != plain || hasPosition(text) {
		s.sure.read(r.tree, text, kind)
	} else {
		s.loose.read(r.tree, text, kind)
	}
}

func (r *reader) endStretch(end kind) {
	s := &r.stretch
	// What a passing test prints may well speak of errors.
	if s.headline.kind.isFailure() && (end != acquitted || s.headline.kind == failedTest) {
		r.headline.offer(s.headline)
		if s.headline.kind > summary {
			r.failing.merge(r.tree, &s.sure)
			if s.sure.isEmpty() {
				r.failing.merge(r.tree, &s.loose)
			}
		}
	}
	*s = stretch{}
}

func (r *reader) result() model.Failure {
	r.endStretch(passed)
	part := &r.failing
	if r.headline.kind <= summary {
		part = &r.rest
	}
	files, folders := part.resolve(r.tree)
	return model.Failure{
		Headline: model.OneLine(cmp.Or(r.headline.text, r.lastLine), maxHeadlineBytes),
		Excerpt:  r.excerpt.String(),
		Files:    files,
		Folders:  folders,
		Digest:   part.digest.sum(files, folders),
	}
}
