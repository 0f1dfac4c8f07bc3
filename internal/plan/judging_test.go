package plan

import (
	"reflect"
	"testing"

	"rouse/model"
)

// task starts a plan whose next line is line 5.
const task = "agent: writer\n" + item + "  prompt: x\n"

func TestAMistakeInReviewBestOfOrEachNamesItsLineAndFix(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		task + "  review: Reviewer":                               `5: unknown agent "Reviewer"; did you mean "reviewer"?`,
		task + "  review: false":                                  `5: review takes the name of an agent…"" for none`,
		"review: true\n" + task:                                   "1: review takes the name of an agent…reviewer, writer",
		task + "  review: [writer, reviewer]":                     "5: review must be a single value",
		task + "  review: writer\n  worktree: false":              "5: …leaves no change to review",
		task + "  best_of: 1":                                     "5: best_of must be a whole number from 2 to 32",
		task + "  best_of: 33":                                    "5: best_of must be a whole number from 2 to 32",
		task + "  best_of: three":                                 "5: best_of takes a number…or a list",
		task + "  best_of: [writer]":                              "5: best_of takes a number…or a list",
		task + "  best_of:\n  - writer\n  - nobody":               `7: unknown agent "nobody"`,
		task + "  best_of: [writer, writer]\n  agent: writer":     "6: best_of already names the agents",
		task + "  best_of: 2\n  worktree: false":                  "5: …leaves no changes to judge",
		task + "  best_of: 2\n  judge: nobody":                    `6: unknown agent "nobody"`,
		task + "  judge: reviewer":                                "5: …no attempts to judge",
		item + "  run: x\n  best_of: 2":                           "4: …best_of is for agents",
		task + "  best_of: 2\n- {id: a-1, run: x}":                `6: duplicate id "a-1"…best_of`,
		task + "  best_of: 2\n- {id: b, run: x, needs: a-1}":      `6: …which may lose; name "a"`,
		task + "  each: $(ls)":                                    "5: …write each: {run: COMMAND}",
		task + "  each: {}":                                       "5: each has no values…{run: ls}",
		task + "  each: {cmd: ls}":                                `5: unknown key "cmd" in each`,
		task + "  each: {run: cut -d, -f1}":                       "5: …quotes around text that holds a comma",
		task + "  each: {run: 'ls {{item}}'}":                     "5: …cannot hold {{item}}",
		task + "  each: {run: ls}\n- {id: b, run: x, needs: a-x}": `6: …did you mean "a"?`,
	} {
		path := write(t, t.TempDir(), "plan.yaml", text)
		_, err := Load(path, twoAgents())
		wantMistake(t, err, model.InvalidInput, path, want)
	}
}

func TestTheJudgeIsTheReviewerOrElseTheDefaultAgent(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		task + "  best_of: 2":                                         "writer",
		task + "  best_of: 2\n  review: reviewer":                     "reviewer",
		"review: reviewer\n" + task + "  best_of: 2":                  "reviewer",
		"review: reviewer\n" + task + "  best_of: 2\n  review:":       "reviewer",
		"review: reviewer\n" + task + "  best_of: 2\n  review: ''":    "writer",
		"review: reviewer\n" + task + "  best_of: 2\n  judge: writer": "writer",
	} {
		plan, err := Load(write(t, t.TempDir(), "plan.yaml", text), twoAgents())
		if err != nil || plan.Work[0].Agent != want || !reflect.DeepEqual(plan.Work[0].BestOf, []string{"writer", "writer"}) {
			t.Errorf("%s\ngives %+v, %v; want the judge %s", text, plan.Work, err, want)
		}
	}
}
