package words

import (
	"cmp"
	"fmt"

	"rouse/model"
)

func (v Voice) ofItem(r model.Reason) (string, bool) {
	switch r.Code {
	case model.ReplacedBy:
		return "replaced by " + names(r), true
	case model.GraphEnded:
		return "the graph was " + r.Text, true
	case model.StoppedWith:
		text := cmp.Or(v.then("", r), "stopped")
		if r.Number > 0 {
			text += " (cascade)"
		}
		return text, true
	case model.NeedsBroken:
		return fmt.Sprintf("needs %s (%s)", names(r), r.Text), true
	case model.AwaitsNeeds:
		return "waits for " + names(r), true
	case model.Attached:
		return "you are attached to it", true
	case model.TakenOver:
		return "you took it over", true
	case model.AwaitsOperator:
		return "waits for its operator's last run to end", true
	case model.AwaitsJob:
		return fmt.Sprintf("waits for a free slot (jobs: %d)", number(r)), true
	case model.AwaitsSharedJob:
		return fmt.Sprintf("waits for a free slot among all graphs (max_jobs: %d)", number(r)), true
	case model.AwaitsResolution:
		return "what it needs is in conflict, which " + names(r) + " resolves first", true
	case model.PreparingTree:
		return "preparing its tree", true
	case model.EndingRun:
		return "ending its run and saving the work", true
	case model.AsksPermission:
		return "asks permission: " + r.Text, true
	case model.Repairing:
		return "repairing" + v.then(": ", r), true
	case model.HeldUp:
		return "held up, and will be tried again: " + r.Text, true
	case model.InOwnCheck:
		return fmt.Sprintf("checking its own tree (check %d)", number(r)), true
	case model.FailsOwnCheck:
		return "its check failed" + prefixed(": ", r.Text), true
	case model.NeedsConflict:
		return "the results that it needs conflict in " + names(r), true
	case model.InputsChanged:
		return "what it worked on has changed since", true
	case model.LeftMarkers:
		return "it left conflict markers in " + names(r), true
	case model.LeftConflict:
		return "it left the conflict in " + names(r) + " as it was, and chose no side", true
	case model.ChangedNothing:
		return "it changed no file, and did not say that none needed changing" + prefixed("; it was refused ", names(r)), true
	case model.TreeWasDeleted:
		return "its worktree was deleted while it ran, with any edits that were not committed", true
	case model.InterruptedOnce:
		return v.then("", r) + "; it will be resumed", true
	}
	return "", false
}

func (v Voice) ofQueue(r model.Reason) (string, bool) {
	switch r.Code {
	case model.InCheck:
		return fmt.Sprintf("in check %d", number(r)) + v.then(": ", r), true
	case model.AwaitsCheck:
		return fmt.Sprintf("waits for the next check (checks: %d)", number(r)), true
	case model.Merging:
		return "merging", true
	case model.AwaitsMerge:
		return "waits for " + cmp.Or(names(r), "what it needs") + " to merge", true
	case model.AwaitsWave:
		return "waits for the rest of what needs " + names(r) + ", which cannot merge by itself", true
	case model.AwaitsRepair:
		return "waits for the repair by " + names(r), true
	case model.AwaitsTurn:
		return fmt.Sprintf("waits its turn at %s, where %s resolves a conflict", r.Text, names(r)), true
	case model.AwaitsBlame:
		return fmt.Sprintf("check %d failed; waits while the cause is narrowed down", number(r)), true
	case model.AwaitsEnd:
		return "the check fails without it too, so it is checked with all the rest at the end", true
	case model.FailedOnUnsure:
		return "failed on " + cmp.Or(names(r), "work") + ", which may yet be repaired" + v.then(": ", r), true
	case model.GroupLacks:
		return "its group fails the check without " + names(r), true
	case model.BlockedByTip:
		return "the check fails with and without the work" + prefixed(": ", r.Text), true
	case model.FailsCheck:
		return "the check fails with it merged" + prefixed(": ", r.Text), true
	case model.GroupFails:
		return "the check fails on its group" + prefixed(": ", r.Text), true
	case model.CommandFails:
		return names(r) + " fails on its group" + prefixed(": ", r.Text), true
	case model.Conflicts:
		if r.Text != "" {
			return r.Text + ", which it needs, conflicts with other work in " + names(r), true
		}
		return "conflicts with other work in " + names(r), true
	}
	return "", false
}
