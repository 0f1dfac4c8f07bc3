package prompt

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"rouse/model"
	"rouse/model/words"
)

// The files that a repair is handed, within model.HandoutFolder.
const (
	FailureLog = "check.log"
	EarlierLog = "check-without-the-work.log"
	// MineSide and OtherSide name the sides of a conflict, and the folders that hold them.
	MineSide  = "mine"
	OtherSide = "other"
)

const keepPrefix = "KEEP "

// Kept returns the side that an answer chooses for a file in conflict, or "".
func Kept(answer, file string) string {
	for line := range strings.Lines(answer) {
		choice, ok := strings.CutPrefix(strings.Trim(line, " \t\r\n`*-"), keepPrefix)
		if side, named, _ := strings.Cut(choice, ": "); ok && named == file && (side == MineSide || side == OtherSide) {
			return side
		}
	}
	return ""
}

type evidence struct {
	Reason string `json:"reason,omitempty"`
	Output string `json:"output,omitempty"`
	Log    string `json:"wholeOutputIn,omitempty"`
}

func evidenceOf(check *model.Check, log string) string {
	return asData("agent_graph_evidence", evidence{check.Failure.Headline, check.Failure.Excerpt, path.Join(model.HandoutFolder, log)})
}

// situation explains why the agent is run again, or what it must resolve first.
func situation(j model.Job) string {
	b := j.Brief
	parts := []string{request(b)}
	if last := b.Last; last != nil {
		why := asData("agent_graph_failure", evidence{Reason: words.Voice{}.Cause(last.Reason), Output: last.Evidence})
		switch {
		case last.Reason.Code == model.InDoubt:
			parts = append(parts, "Your work does what may not merge on an agent's word. Undo just that, unless the task cannot be done without it; "+
				"then leave it and say why, and the person will decide.", doubts(last.Doubts))
		case last.Reason.Code == model.DoubtDenied:
			parts = append(parts, "The person has not allowed what your work does below.", doubts(last.Doubts))
		case last.Reason.Code == model.WasRejected:
			parts = append(parts, "A reviewer has rejected your work. Mend what it rightly objects to, and say why if you leave any of it; it will be reviewed again.",
				asData("agent_graph_review", last.Evidence))
		case last.Reason.Code == model.WorkerLost:
			parts = append(parts, "Your last run was lost with its machine, and its edits are not in the current directory. See what is there, and finish the task.")
		case last.Stage == model.Reviewing || last.Stage == model.Competing:
			parts = append(parts, "Your work so far is in the current directory.")
		case last.Stage == model.Faulty:
			parts = append(parts, "Your work was not accepted. Mend it.", why)
		case last.Outcome == model.RunFailed:
			parts = append(parts, "Your last run failed. What you had done is still in the current directory: check it, and finish the task.", why)
		default:
			parts = append(parts, "Your last run was cut short. What you had done is still in the current directory: check it, and finish the task.")
		}
	}
	if b.Failed != nil {
		parts = append(parts, evidenceOf(b.Failed, FailureLog))
	}
	if b.FailedBefore != nil {
		parts = append(parts, "This is how the check fails without any of that work:", evidenceOf(b.FailedBefore, EarlierLog))
	}
	if len(b.TakenOut) > 0 {
		parts = append(parts, "The person took these items out of the result. Their changes must not come back, even where your side of a conflict has them:",
			asData("agent_graph_taken_out", b.TakenOut))
	}
	if b.Dropped && b.Last == nil && b.Repair == "" {
		parts = append(parts, "Your earlier work was dropped from the result, so it is not in your tree.")
	}
	if b.Redone {
		parts = append(parts, "The code that you built on has been exchanged for another attempt at it, and your earlier work is not in your tree. Do the task again on this code.")
	}
	parts = append(parts, conflicts(j.Conflicts)...)
	if b.Note != "" {
		parts = append(parts, "The person adds:\n"+b.Note)
	}
	return paragraphs(parts...)
}

// doubts gives every file, where a row has room for a few.
func doubts(reasons []model.Reason) string {
	type doubt struct {
		What  string   `json:"what"`
		Paths []string `json:"paths"`
	}
	list := make([]doubt, len(reasons))
	for i, reason := range reasons {
		list[i] = doubt{words.Voice{}.Cause(reason), reason.Names}
	}
	return asData("agent_graph_doubts", list)
}

func request(b model.Brief) string {
	others := asData("agent_graph_items", b.Others[:min(len(b.Others), model.MaxInputsPerWork)])
	switch {
	case b.Owner != "":
		return "For this turn, leave your own task aside. It needs the change made by the item below, which conflicts with other work and has no agent " +
			"of its own. Resolve that conflict, and nothing else.\n\n" + asData("agent_graph_items", []string{b.Owner})
	case b.Repair == model.ConflictRepair:
		return "Your work conflicts with that of other agents, which is now in your tree too. Make both work together, keeping the intent of each."
	case b.Repair == model.FailureRepair:
		return "The project's check fails with your work merged, and passes without it. Your tree now holds your work on top of the newest code, " +
			"so the failure shows there. Mend it."
	case b.Repair == model.HandRepair:
		return "The person has edited your work by hand. Keep what they meant."
	case b.Repair == model.StepRepair:
		return "The project's check fails with your work merged, and names only your files. If that is a mistake of yours, mend it. If it is meant to " +
			"fail until the items below have done their part, change nothing.\n\n" + others
	case b.FailedBefore != nil:
		return "The project's check failed before any of the items below was done, and fails with them all. Your tree holds all their work. If that work " +
			"adds a failure, or was meant to end the old one, mend it; you may edit any file. Otherwise change nothing.\n\n" + others
	case b.Repair == model.GroupRepair:
		return "The items below can only pass together, and they fail. Your tree holds all their work, so the failure shows there. Mend it, whoever " +
			"caused it; you may edit any file. If you cannot, change nothing.\n\n" + others
	}
	return ""
}

func conflicts(files []model.ConflictFile) (parts []string) {
	type unmarked struct {
		Path  string `json:"path"`
		Kind  string `json:"kind"`
		Mine  string `json:"mine"`
		Other string `json:"other"`
	}
	var marked []string
	var rest []unmarked
	for _, file := range slices.SortedFunc(slices.Values(files), func(a, b model.ConflictFile) int { return cmp.Compare(a.Path, b.Path) }) {
		if file.Kind == "" {
			marked = append(marked, file.Path)
		} else {
			rest = append(rest, unmarked{file.Path, file.Kind,
				path.Join(model.HandoutFolder, MineSide, file.Path), path.Join(model.HandoutFolder, OtherSide, file.Path)})
		}
	}
	const shown = 200
	if len(marked) > 0 {
		parts = append(parts, "These files hold merge conflicts. Resolve each by editing it so that both sides' intent is kept and no marker is left.",
			asData("agent_graph_conflicts", marked[:min(len(marked), shown)]))
	}
	if len(rest) > 0 {
		parts = append(parts, "These conflicts leave no markers. Both sides are at the paths given, unless a side has no such file. Make each file what it "+
			"should be. To take one side whole, leave the file and put the line `"+keepPrefix+MineSide+": PATH` or `"+keepPrefix+OtherSide+
			": PATH` in your answer. A file that you neither change nor name stays unresolved.",
			asData("agent_graph_unmarked_conflicts", rest[:min(len(rest), shown)]))
	}
	return parts
}
