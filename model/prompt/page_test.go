package prompt

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"rouse/model"
)

func scripts(n int) (work []model.Work) {
	for i := range n {
		work = append(work, model.Work{ID: fmt.Sprint("item-", i), Run: "true", Scratch: true})
	}
	return work
}

func commit(t testing.TB, g *model.Graph, request model.Request) {
	t.Helper()
	_, err := g.Step(1, func(g *model.Graph) error { _, _, err := g.Commit(request, ""); return err })
	same(t, err, nil)
}

func graphOf(t testing.TB, work ...model.Work) *model.Graph {
	t.Helper()
	g := model.NewGraph(model.Header{ID: "g", Settings: model.DefaultSettings()})
	commit(t, g, model.Request{Add: work})
	return g
}

// endFirst fills the jobs, and ends the first of those runs.
func endFirst(t *testing.T, g *model.Graph, record model.Record) {
	t.Helper()
	_, err := g.Step(2, func(g *model.Graph) error {
		g.Admit()
		return g.End(g.LiveClaims()[0].ID, model.Ending{Record: record})
	})
	same(t, err, nil)
}

func page(t *testing.T, g *model.Graph, cursor, workID string) Page {
	t.Helper()
	listing, err := List(g, cursor, workID)
	same(t, err, nil)
	return PageOf(listing)
}

func TestPagesCountWhatTheyLeaveOut(t *testing.T) {
	g := graphOf(t, scripts(96)...)
	endFirst(t, g, model.Record{Outcome: model.RunSucceeded})
	first := page(t, g, "", "")
	same(t, len(first.Work), 64)
	same(t, first.Omitted, Omitted{Work: 32, Readiness: 32})

	commit(t, g, model.Request{Stop: []model.Stop{{WorkID: "item-63"}}}) // which the cursor names
	second := page(t, g, first.NextCursor, "")
	same(t, second.Work[0].WorkID, "item-64")
	same(t, second.Omitted, Omitted{Work: 64, StoppedTargets: 1, Records: 1, Readiness: 59})
	same(t, second.NextCursor, "")
}

func TestAPageCutsLongTextAndTiesARecordToItsItem(t *testing.T) {
	g := graphOf(t, model.Work{ID: "a", Run: strings.Repeat("😀", 1001)})
	endFirst(t, g, model.Record{Outcome: model.RunFailed, Reason: model.Said("boom"), Summary: strings.Repeat("é", 513)})
	byRecord := page(t, g, "", g.Snapshot().Work[0].RecordID)
	work, record := byRecord.Work[0], byRecord.Records[0]
	same(t, work.Instruction, strings.Repeat("😀", 1000)+"…")
	same(t, record.Summary, strings.Repeat("é", 512)+"…")
	same(t, work.InstructionTruncated && record.SummaryTruncated, true)
	same(t, []string{record.WorkID, record.RecordID, string(work.Status)}, []string{"a", work.RecordID, "failed"})
	holds(t, work.Reason, "boom")
}

func FuzzACursorIsRefusedOrLeadsThroughTheRestOnce(f *testing.F) {
	for _, cursor := range []string{"", "work:", "work:unknown", "work:item-0", "work:work:63", "work:item-129", "work:ITEM-1", "record:item-1", "\xff\x1b"} {
		f.Add(cursor)
	}
	work := scripts(130)
	work[63].ID = "work:63" // the last of a page, which its cursor names
	g, ids := graphOf(f, work...), model.WorkIDs(work)

	f.Fuzz(func(t *testing.T, cursor string) {
		from := 1 + slices.IndexFunc(ids, func(id string) bool { return cursor == "work:"+id })
		if from == 0 && cursor != "" {
			_, err := List(g, cursor, "")
			same(t, model.CodeOf(err), model.InvalidInput)
			holds(t, err.Error(), "nextCursor")
			return
		}
		shown := []string{}
		for more := true; more; more = cursor != "" {
			next := page(t, g, cursor, "")
			same(t, len(next.Work)+next.Omitted.Work, len(ids))
			for _, w := range next.Work {
				shown = append(shown, w.WorkID)
			}
			cursor = next.NextCursor
		}
		same(t, shown, ids[from:])
	})
}
