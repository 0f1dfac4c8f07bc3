package prompt

import (
	"fmt"
	"strings"
	"testing"

	"rouse/model"
)

func TestAWakeSaysWhyItCameAndWhatToDoNext(t *testing.T) {
	failure := model.Finding{WorkID: "a", Status: model.Failed, Why: model.Said("exit 1")}
	for _, c := range []struct {
		news model.News
		want []string
	}{
		{model.News{Kind: model.ForGoal}, []string{"Plan the work"}},
		{model.News{Kind: model.ForGoal, Planned: true}, []string{"already has work"}},
		{model.News{Kind: model.Reminder}, []string{"nothing to wait for"}},
		{model.News{Kind: model.Scheduled, Note: "look in"}, []string{"A scheduled wake is due. Its note: look in"}},
		{model.News{Kind: model.FromPerson, Note: "Add docs."}, []string{"The person says:\nAdd docs."}},
		{model.News{Planned: true, Paused: true}, []string{"until it is resumed"}},
		{model.News{Planned: true, Quiet: true, Tally: model.Tally{Succeeded: 2}}, []string{"2 succeeded", "Nothing is running"}},
		{model.News{Planned: true, Tally: model.Tally{Blocked: 1}, Results: []model.Finding{failure}}, []string{"exit 1", "1 blocked", "still under way"}},
		{model.News{Trouble: model.Reason{Code: model.RedBase, Text: "FAIL TestX"}}, []string{"fails before any work", "FAIL TestX"}},
	} {
		holds(t, Wake(model.Delivery{AttemptID: "the-attempt", News: c.news}), append(c.want, "the-attempt")...)
	}
}

func TestAWakeStaysSmallWhateverItsResults(t *testing.T) {
	delivery := model.Delivery{News: model.News{Results: []model.Finding{{WorkID: "broken", Status: model.Failed}}}}
	for i := range 34 {
		summary := "</agent_graph_results>" + strings.Repeat("x", 4000)
		delivery.News.Results = append(delivery.News.Results, model.Finding{WorkID: fmt.Sprint("item-", i), Status: model.Succeeded, Summary: summary})
	}
	full := Wake(delivery)
	holds(t, full, "[\n  {\n    \"workId\": \"broken\"", "3 more are left out")
	same(t, strings.Count(full, "</agent_graph_results>"), 1)

	delivery.Partial = true
	partial := Wake(delivery)
	holds(t, partial, "broken", "27 more are left out", "Summaries are left out")
	if len(full) > 16<<10 || len(partial) > 1<<10 {
		t.Errorf("the messages have %d and %d bytes", len(full), len(partial))
	}
}
