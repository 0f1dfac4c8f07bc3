package words

import (
	"cmp"
	"fmt"

	"rouse/model"
	"rouse/model/queue"
)

func (v Voice) ofEvent(r model.Reason) (string, bool) {
	switch r.Code {
	case model.StartsFrom:
		text := "from " + model.ShortCommit(r.Text) + prefixed(" on ", r.Names[0])
		if r.Number > 0 {
			text += "; your uncommitted edits are left out"
		}
		return text, true
	case model.Listed:
		return names(r), true
	case model.NthAttempt:
		return fmt.Sprintf("%s, attempt %d", r.Text, number(r)), true
	case model.ResultIs:
		text := fmt.Sprintf("%s on %s at %s", model.Count(number(r), "item"), r.Names[0], model.ShortCommit(r.Names[1]))
		if r.Names[2] == string(model.CheckPassed) {
			text += ", check passed"
		}
		return text, true
	case model.WithoutItems:
		return names(r) + v.then("; now ", r), true
	case model.LandedOn:
		return fmt.Sprintf("on %s at %s", r.Names[0], model.ShortCommit(r.Names[1])), true
	case model.TreesRemoved:
		return "its trees are removed; its branches stay", true
	case model.KeptTree:
		return "it takes another tree: " + r.Text, true
	case model.CheckBegins:
		return fmt.Sprintf("check %d, %s", number(r), CheckPurpose(model.CheckPurpose(r.Text))+prefixed(": ", names(r))), true
	case model.CheckEnds:
		return fmt.Sprintf("check %d %s", number(r), r.Text) + v.then(": ", r), true
	case model.Flaked:
		return fmt.Sprintf("check %d was a flake%s; %s has its log", number(r), prefixed(": ", r.Text),
			model.Typed("logs --check "+fmt.Sprint(number(r)), v.GraphID)), true
	case model.RedByDesign:
		return "fails by itself, so it merges together with what needs it", true
	case model.StaysAside:
		return "fails the check by itself, so it stays aside with what needs it" + prefixed(": ", r.Text), true
	case model.HotFile:
		return names(r) + " conflicts again and again; if items only add lines to it, give it `merge=union` in .gitattributes", true
	case model.NothingLeft:
		return "its repair left nothing of its change", true
	case model.SentBack:
		return "sent back" + v.then(": ", r), true
	case model.EditedByHand:
		return "your edits by hand join its change, and go through the check", true
	case model.EditsApart:
		return "your edits by hand are a commit of their own, and go through the check", true
	case model.HasHandEdits:
		return "it was edited by hand", true
	case model.NoEdits:
		return "no file was changed", true
	case model.EditsHandedBack:
		return "your edits are saved, and the agent goes on from them", true
	case model.EditsAside:
		return "your edits join its change, which stays aside unless a finish names it", true
	case model.EditsNotAccepted:
		return "your edits are saved, but were not accepted: " + v.Cause(*r.Cause), true
	case model.EditsKept:
		return "it takes no more changes, so your edits stay on " + r.Text, true
	case model.NotHeard:
		return "its agent did not get what you told it: " + r.Text, true
	case model.EditsTaken:
		return "your edits on the result branch (" + model.ShortCommit(r.Text) + ") are in the queue", true
	case model.EditsRefused:
		return "your edits stay off the result branch, and are kept as " + model.ShortCommit(r.Text) + v.then(": ", r), true
	case model.Rebuilding:
		return "the result is built again on " + model.ShortCommit(r.Text) + prefixed(", without ", names(r)), true
	case model.SettingsChanged:
		return "settings changed: " + names(r), true
	}
	return "", false
}

var checkPurposes = map[model.CheckPurpose]string{
	model.ForBase:    "the base",
	queue.ForTip:     "the tip by itself",
	queue.ForBatch:   "a batch",
	queue.ForAhead:   "ahead of another",
	queue.ForGroup:   "a group",
	queue.ForSuspect: "a suspect",
	queue.ForSplit:   "part of a failure",
	model.ForItem:    "an item's own",
	model.ForAttempt: "an attempt",
	model.ForFinish:  "for the finish",
	model.ForDrop:    "for a drop",
	model.ForLand:    "for landing",
}

// CheckPurpose says why a check ran.
func CheckPurpose(purpose model.CheckPurpose) string {
	return cmp.Or(checkPurposes[purpose], string(purpose))
}

// CheckState is a check's outcome, or how far it is.
func CheckState(c model.CheckView) string {
	switch {
	case c.Flake:
		return "flake"
	case c.Outcome != "":
		return string(c.Outcome)
	case c.BeganAt == 0:
		return "waiting"
	}
	return "running"
}
