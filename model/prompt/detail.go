package prompt

import (
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"rouse/model"
)

// PageDetail is one item's result, or as much of it as fits the page. The next
// page goes on where each field left off.
type PageDetail struct {
	WorkID       string   `json:"workId"`
	Summary      string   `json:"summary"`
	ChangedFiles []string `json:"changedFiles"`
	OmittedFiles int      `json:"omittedFiles,omitempty"`
	CheckOutput  string   `json:"checkOutput"`
	// Review is the answer of its newest review.
	Review string   `json:"review,omitempty"`
	Denied []string `json:"deniedTools,omitempty"`
	Flags  []string `json:"flags,omitempty"`
}

const (
	detailPrefix = "detail:"
	maxFiles     = 200
	maxLineBytes = 1000
)

// DetailAt reads a cursor that [Page.AddDetail] gave. For any other, workID is empty.
func DetailAt(cursor string) (workID string, offset int) {
	rest, isOne := strings.CutPrefix(cursor, detailPrefix)
	number, workID, _ := strings.Cut(rest, ":")
	if offset, err := strconv.Atoi(number); isOne && err == nil && offset >= 0 {
		return workID, offset
	}
	return "", 0
}

// AddDetail fills the rest of an item's page with its detail, from an offset on.
func (p *Page) AddDetail(d model.Detail, offset int) {
	d.Denied, d.Flags = heads(d.Denied), heads(d.Flags)
	files := heads(d.Files[:min(len(d.Files), maxFiles)])
	whole := PageDetail{d.WorkID, d.Summary, files, len(d.Files) - len(files), d.CheckOutput, "", d.Denied, d.Flags}
	if n := len(d.Reviews); n > 0 {
		whole.Review = d.Reviews[n-1].Answer
	}
	left := max(0, len(d.Flags)+len(d.Denied)+len(d.Summary)+len(whole.Review)+len(d.CheckOutput)+len(files)-offset)
	take := func(n int) {
		if p.Detail, p.NextCursor = whole.part(span{offset, offset + n}), ""; n < left {
			p.NextCursor = detailPrefix + strconv.Itoa(offset+n) + ":" + d.WorkID
		}
	}
	if take(left); sizeOf(p) > MaxReplyBytes {
		take(max(1, sort.Search(left, func(n int) bool { take(n + 1); return sizeOf(p) > MaxReplyBytes })))
	}
}

func heads(lines []string) []string {
	cut := make([]string, len(lines))
	for i, line := range lines {
		cut[i] = model.Head(line, maxLineBytes)
	}
	return cut
}

func (d PageDetail) part(s span) *PageDetail {
	d.Flags = s.list(d.Flags)
	d.Denied = s.list(d.Denied)
	d.Summary = s.text(d.Summary)
	d.Review = s.text(d.Review)
	d.CheckOutput = s.text(d.CheckOutput)
	d.ChangedFiles = s.list(d.ChangedFiles)
	return &d
}

// span is a stretch of a detail's fields laid end to end, in which a byte of
// text and an entry of a list each count as one.
type span struct{ from, to int }

// pass returns the span's share of the next field, and moves beyond it.
func (s *span) pass(length int) (from, to int) {
	from, to = min(max(s.from, 0), length), min(max(s.to, 0), length)
	s.from, s.to = s.from-length, s.to-length
	return from, to
}

func (s *span) list(entries []string) []string {
	from, to := s.pass(len(entries))
	return entries[from:to]
}

// text gives a character to the span that has its first byte.
func (s *span) text(text string) string {
	boundary := func(at int) int {
		for at < len(text) && !utf8.RuneStart(text[at]) {
			at++
		}
		return at
	}
	from, to := s.pass(len(text))
	return text[boundary(from):boundary(to)]
}
