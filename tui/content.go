package tui

import (
	"cmp"
	"os"
	"slices"
	"strconv"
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
	info.add("Flags", warn, strings.Join(d.Flags, "\n"))
	info.add("Summary", plain, d.Summary)
	for n, review := range slices.Backward(d.Reviews) {
		info.add("Review "+strconv.Itoa(n+1), statusOf(strings.ToLower(string(review.Verdict))).tone, words.Review(review.Agent, review.Verdict))
		info.add("", plain, review.Answer)
	}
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
