package model_test

import (
	"strings"
	"testing"

	. "rouse/model" //nolint:revive // see fixture_test.go
)

func TestTheSubjectThatAnAnswerOffers(t *testing.T) {
	for answer, want := range map[string][2]string{
		"Done.\nCOMMIT_SUBJECT: Add it\nNo risk.":       {"Add it", "Done.\nNo risk."},
		"`COMMIT_SUBJECT: fix: it`\r\n":                 {"fix: it", ""},
		"COMMIT_SUBJECT: `Do` becomes `Send`":           {"`Do` becomes `Send`", ""},
		"COMMIT_SUBJECT: one\nCOMMIT_SUBJECT: \x1b[1m2": {"2", ""},
		"I was asked for a COMMIT_SUBJECT: line.":       {"", "I was asked for a COMMIT_SUBJECT: line."},
	} {
		subject, rest := CutSubject(answer)
		same(t, [2]string{subject, rest}, want)
	}
}

func TestAPromptMakesASubjectOfWholeWords(t *testing.T) {
	for prompt, want := range map[string]string{
		"# Rename Do.\n\nKeep a wrapper.": "Rename Do",
		strings.Repeat("word ", 30):       strings.TrimSpace(strings.Repeat("word ", 14)),
		strings.Repeat("改", 100):          strings.Repeat("改", 72),
		"...":                             "id",
	} {
		same(t, Work{ID: "id", Prompt: prompt}.PlainMessage(), want)
	}
}
