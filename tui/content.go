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
	if d.Ask != nil {
		info.add("Asks", warn, d.Ask.Title)
	} else {
		info.add("Reason", state.tone, v.Say(d.Why))
	}
	info.add("Review", warn, strings.Join(d.Flags, "\n"))
	info.add("Summary", plain, d.Summary)
	if d.Agent == "" {
		info.add("Command", plain, cmp.Or(d.Instruction, d.Title))
	} else {
		info.add("Prompt", plain, cmp.Or(d.Instruction, d.Title))
	}
	info.addAll(words.WorkFacts(d.WorkView))
	info.add("Denied", warn, strings.Join(d.Denied, "\n"))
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
