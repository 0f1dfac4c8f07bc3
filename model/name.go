package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// fillers say nothing about a task, so a name leaves them out.
var fillers = strings.Fields("a an the in into on at of to for from by with about and please")

// NameFrom makes a graph's name of a text's first words, in any script.
func NameFrom(text, otherwise string) string {
	const maxWords, maxChars = 3, 24
	words := strings.FieldsFunc(strings.ToLower(strings.NewReplacer("'", "", "’", "").Replace(text)), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark)
	})
	// A mark with no letter before it is what is left of an emoji.
	words = slices.DeleteFunc(words, func(word string) bool {
		return slices.Contains(fillers, word) || unicode.IsMark([]rune(word)[0])
	})
	words = words[:min(len(words), maxWords)]
	for len(words) > 1 && Chars(strings.Join(words, "-")) > maxChars {
		words = words[:len(words)-1]
	}
	return cmp.Or(fmt.Sprintf("%.*s", maxChars, strings.Join(words, "-")), otherwise)
}
