package model

import "testing"

func TestANameIsATextsFirstWordsAndNeedsNoQuotes(t *testing.T) {
	for text, want := range map[string]string{
		"fix the typo in the README":            "fix-typo-readme",
		"- Don't call {{item}}\ntwice":          "dont-call-item",
		"Internationalise configuration errors": "internationalise",
		"Исправь опечатку в README":             "исправь-опечатку-в",
		"修复说明文件里的错别字。":                          "修复说明文件里的错别字",
		"वर्तनी ठीक करें":                       "वर्तनी-ठीक-करें",
		"⚠️ ../../x.lock":                       "x-lock",
		"abcdefghijklmnopqrstuvwxyz":            "abcdefghijklmnopqrstuvwx",
		"?! the":                                "task",
	} {
		if got := NameFrom(text, "task"); got != want || Quote(got) != got {
			t.Errorf("%q: got %s, want %s", text, Quote(got), want)
		}
	}
}
