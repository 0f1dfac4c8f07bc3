package mcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"rouse/internal/api"
	"rouse/model"
	"rouse/model/prompt"
)

type viewInput struct {
	GraphID string `json:"graphId,omitempty" jsonschema:"Leave out for your open graph, if you have just one."`
	Cursor  string `json:"cursor,omitempty" jsonschema:"The nextCursor of the page before."`
	WorkID  string `json:"workId,omitempty" jsonschema:"Show this one item, with its full summary, review, changed files and check output."`
}

type yieldInput struct {
	GraphID string `json:"graphId,omitempty" jsonschema:"Leave out for your open graph, if you have just one."`
	Reason  string `json:"reason,omitempty" jsonschema:"What you are waiting for. A timed wake repeats it to you."`
	WakeOn  string `json:"wakeOn,omitempty" jsonschema:"quiet (the default) wakes you when an item fails or nothing is left running; any, at the next result."`
	DueInMs int64  `json:"dueInMs,omitempty" jsonschema:"Also wake you after this many milliseconds, in place of the time an earlier yield gave. Rarely needed: results wake you by themselves."`
	RecurMs int64  `json:"recurMs,omitempty" jsonschema:"Repeat that timed wake at this period, until the graph closes or you give another period."`
}

type updateInput struct {
	GraphID        string       `json:"graphId,omitempty" jsonschema:"Leave out for your open graph, if you have just one. With none open, adding work starts one, under this short name if given."`
	Operation      string       `json:"operation,omitempty" jsonschema:"If set, only the matching one of addWork, stop and finish is read."`
	IdempotencyKey string       `json:"idempotencyKey,omitempty" jsonschema:"A name for this update, such as wave-1. Sending the same update under it again changes nothing."`
	AddWork        []workInput  `json:"addWork,omitempty" jsonschema:"Items to schedule. Each starts as soon as its needs are met."`
	Stop           []stopInput  `json:"stop,omitempty" jsonschema:"Items to stop. What they have done is saved."`
	Finish         *finishInput `json:"finish,omitempty" jsonschema:"Close the graph for good, stopping what is left. Refused if the results conflict or fail the check. Cannot go with addWork."`
}

type workInput struct {
	WorkID      string   `json:"workId,omitempty" jsonschema:"A short unique name, such as api-callers. People see it, and needs refers to it."`
	Instruction string   `json:"instruction" jsonschema:"The whole task, and how to tell that it is done. Give paths relative to the repository."`
	Needs       []string `json:"needs,omitempty" jsonschema:"workIds, of this update or earlier ones, whose code and summaries this item starts from."`
	When        string   `json:"when,omitempty" jsonschema:"succeeded (the default) starts it once its needs have succeeded; settled, once they have ended in any way."`
	Merge       *bool    `json:"merge,omitempty" jsonschema:"Leave out to merge an item that nothing needs, and any other with its dependents. true merges it at once. false keeps it off the result unless the finish names it: for alternatives, research and review."`
	BestOf      int      `json:"bestOf,omitempty" jsonschema:"Make this many attempts side by side, of which a judge takes the best. For a hard item only: it costs that many times as much."`
	Review      string   `json:"review,omitempty" jsonschema:"An agent that must approve the change, and sends it back if it does not. One that the person has set stays."`

	TargetKind string `json:"targetKind,omitempty" jsonschema:"If set, only the matching one of agentId, subagentId and operatorId is read."`
	AgentID    string `json:"agentId,omitempty" jsonschema:"One of the agents that a view lists. Leave out for the default."`
	SubagentID string `json:"subagentId,omitempty" jsonschema:"The same as agentId."`
	OperatorID string `json:"operatorId,omitempty" jsonschema:"For a follow-up: the operatorId or workId of an earlier item, whose conversation and branch this item continues."`

	InputIDs             []string          `json:"inputIds,omitempty" jsonschema:"workIds or recordIds whose summaries, but not code, it is handed once they have ended."`
	SelectedResultInputs []prompt.Selected `json:"selectedResultInputs,omitempty" jsonschema:"Results chosen by the finish of an earlier graph of yours, whose summaries it is handed."`
	Replaces             string            `json:"replaces,omitempty" jsonschema:"An earlier item that has not succeeded. It is stopped, and what needed it needs this one."`
	ReplacementMode      string            `json:"replacementMode,omitempty" jsonschema:"none ignores replaces; replace requires it."`
}

// UnmarshalJSON lets an item have keys that rouse does not know, which the
// update as a whole may not.
func (in *workInput) UnmarshalJSON(data []byte) error {
	type plain workInput
	return json.Unmarshal(data, (*plain)(in))
}

type stopInput struct {
	TargetID          string `json:"targetId" jsonschema:"A workId, or the graphId to stop the whole graph for good."`
	Reason            string `json:"reason"`
	CascadeDownstream bool   `json:"cascadeDownstream,omitempty" jsonschema:"Also stop everything that depends on it."`
}

type finishInput struct {
	ResultIDs []string `json:"resultIds,omitempty" jsonschema:"workIds or recordIds to keep, with what they need. Leave out for all that succeeded, less merge: false."`
	Reason    string   `json:"reason,omitempty" jsonschema:"A line for the person on what was achieved."`
}

// choices are the values of the fields that take one of a few.
var choices = map[string][]string{
	"operation":       {"add_work", "stop", "finish"},
	"targetKind":      {"new_agent", "new_preset", "existing_operator"},
	"replacementMode": {"none", "replace"},
	"when":            {"succeeded", "settled"},
	"wakeOn":          {"quiet", "any"},
}

// mostItems are the limits of the fields that are lists.
var mostItems = map[string]int{
	"addWork": model.MaxWorkPerUpdate, "stop": model.MaxStopsPerUpdate, "resultIds": model.MaxResultIDs,
	"needs": model.MaxInputsPerWork, "inputIds": model.MaxInputsPerWork, "selectedResultInputs": model.MaxSelectedResults,
}

// maxBestOf is lower than the person's own limit.
const maxBestOf = 8

func invalid(format string, args ...any) error {
	return model.Errorf(model.InvalidInput, format, args...)
}

func checkChoice(field, value string) error {
	if value != "" && !slices.Contains(choices[field], value) {
		return invalid("%s must be one of %s, not %q", field, strings.Join(choices[field], ", "), model.Head(value, 100))
	}
	return nil
}

func checkCount(field string, n int) error {
	if n > mostItems[field] {
		return invalid("%s has %d entries and the limit is %d; split it over several updates", field, n, mostItems[field])
	}
	return nil
}

func checkOptionalID(field, id string) error {
	if id == "" {
		return nil
	}
	return model.CheckID(field, id)
}

func checkOptionalReason(field, reason string) error {
	if reason == "" {
		return nil
	}
	return model.CheckText(field, reason, model.MaxReasonChars)
}

// sortIDs checks a list of ids and sorts it, so that its order never makes a
// replay look like another update.
func sortIDs(field string, ids []string) error {
	slices.SortFunc(ids, model.CompareIDs)
	for i, id := range ids {
		if err := model.CheckID("an id in "+field, id); err != nil {
			return err
		}
		if i > 0 && id == ids[i-1] {
			return invalid("%s names %q twice", field, id)
		}
	}
	return checkCount(field, len(ids))
}

// change checks an update and puts it in its normal form.
func (in updateInput) change() (change api.Change, err error) {
	switch in.Operation {
	case "add_work":
		in.Stop, in.Finish = nil, nil
	case "stop":
		in.AddWork, in.Finish = nil, nil
	case "finish":
		in.AddWork, in.Stop = nil, nil
	}
	err = cmp.Or(checkChoice("operation", in.Operation), checkOptionalID("idempotencyKey", in.IdempotencyKey), checkCount("addWork", len(in.AddWork)))
	selected := 0
	for i, input := range in.AddWork {
		work, workErr := input.work()
		if workErr != nil {
			err = cmp.Or(err, invalid("addWork[%d]: %v", i, workErr))
		}
		change.Add, selected = append(change.Add, work), selected+len(work.Selected)
	}
	var targets []string
	for _, stop := range in.Stop {
		reason := strings.TrimSpace(stop.Reason)
		err = cmp.Or(err, model.CheckText("the reason of a stop", reason, model.MaxReasonChars))
		targets = append(targets, stop.TargetID)
		change.Stop = append(change.Stop, model.Stop{WorkID: stop.TargetID, Reason: reason, Cascade: stop.CascadeDownstream})
	}
	slices.SortFunc(change.Stop, func(a, b model.Stop) int { return model.CompareIDs(a.WorkID, b.WorkID) })
	err = cmp.Or(err, checkCount("selectedResultInputs", selected), sortIDs("stop", targets))
	if in.Finish != nil {
		change.Finish = &model.Finish{WorkIDs: in.Finish.ResultIDs, Reason: model.Said(strings.TrimSpace(in.Finish.Reason))}
		err = cmp.Or(err, sortIDs("resultIds", change.Finish.WorkIDs), checkOptionalReason("the reason of the finish", change.Finish.Reason.Text))
	}
	switch {
	case err != nil:
	case len(change.Add)+len(change.Stop) == 0 && change.Finish == nil:
		err = invalid("the update is empty; give addWork, stop or finish, and if you give operation, the one that it names")
	case len(change.Add) > 0 && change.Finish != nil:
		err = invalid("an update cannot both add work and finish; yield, and finish when the work is done")
	}
	return change, err
}

func (in workInput) work() (api.NewWork, error) {
	work := api.NewWork{Selected: in.SelectedResultInputs, Work: model.Work{
		ID: in.WorkID, Prompt: strings.TrimSpace(in.Instruction), Needs: in.Needs, Inputs: in.InputIDs, Replaces: in.Replaces, Review: in.Review,
	}}
	if in.BestOf > 1 && in.BestOf <= maxBestOf {
		work.BestOf = make([]string, in.BestOf) // the host knows the default agent
	}
	if in.When == "settled" {
		work.When = model.WhenSettled
	}
	if in.Merge != nil {
		if work.Merge = model.MergeNever; *in.Merge {
			work.Merge = model.MergeAlways
		}
	}
	if in.ReplacementMode == "none" {
		work.Replaces = ""
	}
	var err error
	work.Agent, work.Operator, err = in.target()
	switch inputs := len(in.Needs) + len(in.InputIDs) + len(work.Selected); {
	case inputs > model.MaxInputsPerWork:
		err = fmt.Errorf("it has %d needs and inputs, and the limit is %d; join some of them in an item of their own", inputs, model.MaxInputsPerWork)
	case in.BestOf < 0 || in.BestOf > maxBestOf:
		err = invalid("bestOf must be from 1 to %d, not %d", maxBestOf, in.BestOf)
	case in.ReplacementMode == "replace" && in.Replaces == "":
		err = invalid("replacementMode is replace, so replaces must name an item")
	case work.Replaces != "" && work.Replaces == work.ID:
		err = invalid("an item cannot replace itself; give the replacement a workId of its own")
	case slices.ContainsFunc(work.Selected, func(s prompt.Selected) bool { return slices.Contains(in.InputIDs, s.ResultID) }):
		err = invalid("one id cannot be both in inputIds and in selectedResultInputs")
	}
	return work, cmp.Or(err,
		checkOptionalID("workId", in.WorkID), checkOptionalID("replaces", work.Replaces), checkOptionalID("review", in.Review), checkOptionalID("the agent or operator", work.Agent+work.Operator),
		model.CheckText("instruction", work.Prompt, model.MaxInstructionChars),
		checkChoice("when", in.When), checkChoice("replacementMode", in.ReplacementMode),
		sortIDs("needs", work.Needs), sortIDs("inputIds", work.Inputs))
}

func (in workInput) target() (agent, operator string, err error) {
	switch in.TargetKind {
	case "new_agent":
		return in.AgentID, "", nil
	case "new_preset":
		return in.SubagentID, "", nil
	case "existing_operator":
		return "", in.OperatorID, model.CheckID("operatorId", in.OperatorID)
	}
	if given := slices.DeleteFunc([]string{in.AgentID, in.SubagentID, in.OperatorID}, func(id string) bool { return id == "" }); len(given) > 1 {
		err = invalid("give only one of agentId, subagentId and operatorId, or say which counts with targetKind")
	}
	return cmp.Or(in.AgentID, in.SubagentID), in.OperatorID, cmp.Or(checkChoice("targetKind", in.TargetKind), err)
}
