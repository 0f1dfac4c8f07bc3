// Package words turns reasons, which are data, into text. The console and the
// commands share it, and differ only in how they spell an action.
package words

import (
	"fmt"
	"strings"

	"rouse/model"
)

// Voice words the reasons of one graph.
type Voice struct {
	GraphID string
	// Spell names an action in place of its command, unless it returns "".
	Spell func(model.Action) string
}

// Say gives a reason and what would help.
func (v Voice) Say(r model.Reason) string {
	text := v.Cause(r)
	if len(r.Help) == 0 {
		return text
	}
	if r.Code == model.AsksPermission || r.Code == model.InDoubt {
		return fmt.Sprintf("%s; answer with %s or %s", text, v.action(r.Help[0]), v.action(r.Help[1]))
	}
	helps := make([]string, len(r.Help))
	for i, action := range r.Help {
		helps[i] = fmt.Sprintf(effect(r.Code, action), v.action(action))
	}
	return strings.TrimPrefix(strings.TrimSuffix(text, ".")+"; "+strings.Join(helps, ", "), "; ")
}

// effect says what an action does about a reason, with %s for the action.
func effect(code model.ReasonCode, action model.Action) string {
	switch action.Verb {
	case model.DoResume:
		switch code {
		case model.OverMoney, model.OverTokens, model.OverTime, model.OverTurns:
			return "raise `budget`, then %s"
		case model.TurnUnpriced:
			return "give it a `price` in rouse.yaml, then %s"
		case model.TurnUncounted:
			return "%s goes on regardless"
		case model.LoginExpired:
			return "log in again, then %s"
		}
		return "%s goes on"
	case model.DoFinish:
		if code == model.AllSucceeded {
			return "to take any of that, name all that you want in %s"
		}
		return "%s keeps what succeeded"
	case model.DoAllow:
		return "%s overrules the reviewer"
	case model.DoChoose:
		if action.Target == model.AnyWork {
			return "%s takes an attempt without the judge"
		}
		return "%s takes it instead"
	case model.DoSync:
		return "%s moves to the tip of your branch"
	case model.DoTell:
		if code == model.NothingMoves {
			return "%s sends it back with your words"
		}
		return "%s tells it more"
	case model.DoRetryWake:
		return "%s tries again"
	}
	switch {
	case code == model.NeedsBroken, code == model.GroupLacks:
		return "%s may free it"
	case code == model.RedBase, code == model.RedTip, code == model.BlockedByTip, code == model.CheckKeepsDying:
		return "%s checks again"
	case action.Target == "":
		return "%s runs what failed again"
	case action.Target == model.AnyWork:
		return "%s runs a stopped item again"
	}
	return "%s runs it again"
}

func (v Voice) action(action model.Action) string {
	if v.Spell != nil && v.Spell(action) != "" {
		return v.Spell(action)
	}
	names := []string{v.GraphID}
	if action.Target != "" {
		names = append(names, action.Target)
	}
	if action.Verb == model.DoTell {
		names = append(names, "TEXT")
	}
	return model.Typed(strings.ReplaceAll(string(action.Verb), "-", " "), names...)
}

// Cause gives a reason without what would help.
func (v Voice) Cause(r model.Reason) string {
	for _, word := range []func(model.Reason) (string, bool){v.ofItem, v.ofDoubt, v.ofVerdict, v.ofWorker, v.ofQueue, v.ofGraph, v.ofWake, v.ofEvent} {
		if text, known := word(r); known {
			return text
		}
	}
	return r.Text
}

// then adds a reason's cause after a separator, if it has one.
func (v Voice) then(separator string, r model.Reason) string {
	if r.Cause == nil {
		return ""
	}
	return prefixed(separator, v.Say(*r.Cause))
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

func names(r model.Reason) string { return model.ListOf(r.Names, max(len(r.Names), int(r.Limit))) }

func number(r model.Reason) int { return int(r.Number) }
