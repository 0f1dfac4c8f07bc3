package plan

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"rouse/harness/programs"
	"rouse/model"
)

func FuzzPlan(f *testing.F) {
	for _, mistake := range planMistakes {
		f.Add(mistake.text)
	}
	for _, example := range examples(f, "plans.md") {
		f.Add(example)
	}
	f.Fuzz(func(t *testing.T, text string) {
		settings := twoAgents()
		settings.Agent = "writer"
		plan, err := readPlan(strings.NewReader(text), "g", settings)
		if err != nil {
			wantLine(t, err)
			return
		}
		for _, w := range plan.Work {
			if model.CheckID("id", w.ID) != nil || (w.Prompt == "") == (w.Run == "") || (w.Prompt == "") != (w.Agent == "") {
				t.Errorf("malformed work %+v", w)
			}
		}
		wantRunnable(t, plan.Work)
	})
}

// wantRunnable plays the work through, which a repeated id, an unknown need or
// a cycle would prevent.
func wantRunnable(t *testing.T, work []model.Work) {
	t.Helper()
	done := map[string]bool{}
	for before := -1; before < len(done); {
		before = len(done)
		for _, w := range work {
			if !slices.ContainsFunc(w.Needs, func(id string) bool { return !done[id] }) {
				done[w.ID] = true
			}
		}
	}
	if len(work) == 0 || len(done) != len(work) {
		t.Errorf("only %d items can run of %+v", len(done), work)
	}
}

func FuzzSettings(f *testing.F) {
	for _, mistake := range settingsMistakes {
		f.Add(mistake.text)
	}
	for _, example := range examples(f, "settings.md") {
		f.Add(example)
	}
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		s := model.DefaultSettings()
		s.Agents = programs.Builtin()
		if err := readSettings(strings.NewReader(text), root, &s); err != nil {
			wantLine(t, err)
		} else if s.Jobs < 1 || s.Checks < 1 || s.Stall <= 0 || s.CheckTimeout <= 0 || s.Budget.Turns < 1 || s.Worktrees.MinFreeBytes < 0 {
			t.Errorf("unusable settings %+v", s)
		}
	})
}

func wantLine(t *testing.T, err error) {
	t.Helper()
	if m, ok := errors.AsType[*mistake](err); !ok || m.line < 1 {
		t.Errorf("no line for %v", err)
	}
}
