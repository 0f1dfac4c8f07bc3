package words

import (
	"testing"

	"rouse/model"
)

func TestAnItemsNoteStandsWithoutItsState(t *testing.T) {
	asks := model.Reason{Code: model.AsksPermission, Text: "Run make"}
	for _, tc := range []struct {
		item        model.WorkView
		state, note string
	}{
		{model.WorkView{Status: model.Succeeded, Summary: "done"}, "succeeded", "done"},
		{model.WorkView{Status: model.Succeeded, Summary: "done", Dropped: true}, "dropped", "dropped"},
		{model.WorkView{Status: model.Running, Summary: "an earlier run's", Title: "make"}, "running", "make"},
		{model.WorkView{Status: model.Running, Ask: &model.Ask{}, Why: asks}, "asking", "asks permission: Run make"},
		{model.WorkView{Status: model.Running, Queued: true, Why: model.Reason{Code: model.Merging}}, "queued", "merging"},
		{model.WorkView{Status: model.Running, Queued: true, Why: model.Reason{Code: model.InCheck, Number: 2}}, "checking", "in check 2"},
	} {
		if state, note := WorkState(tc.item), (Voice{}).Note(tc.item); state != tc.state || note != tc.note {
			t.Errorf("got %s, %q; want %s, %q", state, note, tc.state, tc.note)
		}
	}
}
