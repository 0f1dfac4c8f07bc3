package tui

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"rouse/model"
	"rouse/model/words"
)

func workInfo(v words.Voice, d model.Detail) []paragraph {
	var info facts
	state := workStatus(&d.WorkView)
	info.add("Status", state.tone, state.String())
	info.add("Reason", state.tone, onlyIf(d.Ask == nil, v.Say(d.Why)))
	if d.Ask != nil {
		info.add("Asks", warn, d.Ask.Title)
	}
	info.add("Review", warn, strings.Join(d.Flags, "\n"))
	info.add("Summary", plain, d.Summary)
	if d.Agent == "" {
		info.add("Command", plain, cmp.Or(d.Instruction, d.Title))
	} else {
		info.add("Prompt", plain, cmp.Or(d.Instruction, d.Title))
	}
	info.add("Needs", plain, model.List(d.Needs))
	info.add("Run", plain, runFacts(&d.WorkView))
	info.add("Denied", warn, strings.Join(d.Denied, "\n"))
	if d.Commit != "" {
		info.add("Commit", plain, model.ShortCommit(d.Commit)+prefixed(" on ", d.Branch)+prefixed(", ", mergeState(&d.WorkView)))
	}
	info.add("Worktree", muted, fromHome(d.Worktree))
	info.add("Files", plain, strings.Join(d.Files, "\n"))
	return info
}

func fromHome(path string) string {
	if rest, ok := strings.CutPrefix(path, os.Getenv("HOME")+"/"); ok && rest != path[1:] {
		return "~/" + rest
	}
	return path
}

func runFacts(w *model.WorkView) string {
	said := cmp.Or(w.Agent, "a command") + prefixed(", began ", dayAndTime(w.StartedAt))
	if w.Attempts > 1 {
		said += ", " + model.Count(w.Attempts, "attempt")
	}
	if w.Repairs > 0 {
		said += ", " + model.Count(w.Repairs, "repair")
	}
	return said + prefixed(", ", words.Cost(w.Usage))
}

func mergeState(w *model.WorkView) string {
	switch {
	case w.Dropped:
		return "dropped from the result"
	case w.Merged:
		return "merged into the result"
	case w.Optional:
		return "merged only if chosen"
	}
	return "not merged"
}

// logLines shows of each line what a terminal would be left with, and sets a
// transcript's tool calls back from its messages.
func logLines(output string) (paragraphs []paragraph) {
	for part := range strings.Lines(output) {
		part = strings.TrimRight(part, "\r\n")
		p := paragraph{text: part[strings.LastIndexByte(part, '\r')+1:]}
		if call, ok := strings.CutPrefix(p.text, "→ "); ok {
			p = paragraph{label: "→", labelTone: active, indent: 2, tone: muted, text: call}
		}
		paragraphs = append(paragraphs, p)
	}
	return paragraphs
}

// patchLines colours a patch, under a count of what it changes.
func patchLines(patch string) []paragraph {
	if patch == "" {
		return prose(muted, "No changes.")
	}
	paragraphs := make([]paragraph, 1)
	var files, added, removed int
	inHunk := false
	for part := range strings.Lines(patch) {
		p := paragraph{text: part, verbatim: true}
		switch {
		case strings.HasPrefix(part, "diff "):
			paragraphs = append(paragraphs, paragraph{})
			p.tone, p.text, p.landmark, inHunk = strong, patchedFile(part), true, false
			files++
		case strings.HasPrefix(part, "@@"):
			p.tone, inHunk = active, true
		case !inHunk && (strings.HasPrefix(part, "index ") || strings.HasPrefix(part, "--- ") || strings.HasPrefix(part, "+++ ")):
			continue
		case !inHunk:
			p.tone = muted
		case part[0] == '+':
			p.tone = good
			added++
		case part[0] == '-':
			p.tone = bad
			removed++
		}
		paragraphs = append(paragraphs, p)
	}
	paragraphs[0] = paragraph{tone: muted, text: fmt.Sprintf("%s changed, +%d -%d", model.Count(files, "file"), added, removed)}
	return paragraphs
}

// patchedFile reduces "diff --git a/P b/P" to P, and leaves any other header whole.
func patchedFile(header string) string {
	paths := strings.TrimPrefix(strings.TrimSpace(header), "diff --git a/")
	if before, after, _ := strings.Cut(paths, " b/"); before == after {
		return after
	}
	return header
}
