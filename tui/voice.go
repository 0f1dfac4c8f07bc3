package tui

import (
	"rouse/model"
	"rouse/model/words"
)

// voiceOf words a graph's reasons, naming keys in place of commands.
func voiceOf(graphID string) words.Voice { return words.Voice{GraphID: graphID, Spell: spellKey} }

func (b *board) voice() words.Voice { return voiceOf(b.GraphID) }

var (
	graphKeys = map[model.Verb]string{model.DoRetry: "R", model.DoFinish: "F", model.DoResume: "p", model.DoSync: "U", model.DoTell: "T", model.DoAdd: "a"}
	itemKeys  = map[model.Verb]string{model.DoRetry: "r", model.DoAllow: "A", model.DoDeny: "A", model.DoTell: "t", model.DoChoose: "C"}
)

func spellKey(a model.Action) string {
	key := itemKeys[a.Verb]
	if a.Target == "" {
		key = graphKeys[a.Verb]
	}
	return onlyIf(key != "", key+" ("+string(a.Verb)+")"+onlyIf(a.Target != model.AnyWork, prefixed(" on ", a.Target)))
}
