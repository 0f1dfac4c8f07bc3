package prompt

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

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
	page, shown, err := View(g, cursor, 0)
	if workID != "" {
		page, shown, err = ViewOne(g, workID)
	}
	same(t, err, nil)
	same(t, len(shown.Entries), len(page.Work))
	same(t, sizeOf(page) <= MaxReplyBytes, true)
	return page
}

func TestPagesCountWhatTheyLeaveOut(t *testing.T) {
	g := graphOf(t, scripts(60)...)
	endFirst(t, g, model.Record{Outcome: model.RunSucceeded})
	first := page(t, g, "", "")
	n := len(first.Work)
	same(t, first.Omitted, Omitted{Work: 60 - n, Readiness: 60 - n})

	commit(t, g, model.Request{Stop: []model.Stop{{WorkID: first.Work[n-1].WorkID}}}) // which the cursor names
	second := page(t, g, first.NextCursor, "")
	same(t, second.Work[0].WorkID, fmt.Sprint("item-", n))
	same(t, second.Omitted, Omitted{Work: n, StoppedTargets: 1, Records: 1, Readiness: n - 5})
	same(t, second.NextCursor, "")
}

func TestEveryItemOfALargeGraphIsOnOnePageThatFits(t *testing.T) {
	for _, size := range []int{40, 1000} {
		work := scripts(size)
		for i := range work {
			work[i].Run = strings.Repeat("<é> ", 500)
		}
		work[size/2].ID = strings.Repeat("語", model.MaxIDChars)
		work[size-1].Needs = model.WorkIDs(work[:size-1])
		g := graphOf(t, work...)
		for range 30 {
			endFirst(t, g, model.Record{Outcome: model.RunSucceeded, Summary: strings.Repeat("done\n", 500)})
		}
		var shown []string
		for cursor, more := "", true; more; more = cursor != "" {
			next := page(t, g, cursor, "")
			for _, w := range next.Work {
				shown = append(shown, w.WorkID)
			}
			cursor = next.NextCursor
		}
		same(t, shown, model.WorkIDs(work))
	}
}

func TestAnItemThatIsTooLargeByItselfCountsTheIDsThatItLeavesOut(t *testing.T) {
	work := scripts(65)
	for i := range 64 {
		work[i].ID += strings.Repeat("語", 240)
	}
	work[64].Needs = model.WorkIDs(work[:64])
	last := page(t, graphOf(t, work...), "work:"+work[63].ID, "").Work[0]
	same(t, len(last.Needs)+last.OmittedIDs, 64)
}

func TestThePagesOfADetailAddUpToTheWhole(t *testing.T) {
	g := graphOf(t, model.Work{ID: "a:1", Run: "true"})
	whole := model.Detail{CheckOutput: strings.Repeat("<語>", 1500), Flags: []string{"look"}, Denied: []string{"rm"}}
	whole.WorkID, whole.Summary = "a:1", strings.Repeat("😀\"", 3200)
	for i := range maxFiles {
		whole.Files = append(whole.Files, fmt.Sprint(strings.Repeat("deep/", 30), i))
	}
	var joined model.Detail
	for id, offset := "a:1", 0; id != ""; {
		next := page(t, g, "", id)
		next.AddDetail(whole, offset)
		part := next.Detail
		same(t, sizeOf(next) <= MaxReplyBytes && utf8.ValidString(part.Summary) && utf8.ValidString(part.CheckOutput), true)
		joined.WorkID, joined.Summary, joined.CheckOutput = part.WorkID, joined.Summary+part.Summary, joined.CheckOutput+part.CheckOutput
		joined.Files, joined.Flags, joined.Denied = append(joined.Files, part.ChangedFiles...), append(joined.Flags, part.Flags...), append(joined.Denied, part.Denied...)
		id, offset = DetailAt(next.NextCursor)
	}
	same(t, joined, whole)
}

func TestAWakeFitsHoweverLongItsResultsAre(t *testing.T) {
	long := strings.Repeat("<", model.MaxReasonChars)
	results := slices.Repeat([]model.Finding{{WorkID: "a", Status: model.Failed, Why: model.Said(long), Summary: long}}, 1000)
	message := Wake(model.Delivery{News: model.News{Results: results}})
	same(t, len(message) <= MaxReplyBytes, true)
	holds(t, message, fmt.Sprint(1000-strings.Count(message, `"workId"`), " more are left out"))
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
	work[63].ID = "work:63"
	g, ids := graphOf(f, work...), model.WorkIDs(work)

	f.Fuzz(func(t *testing.T, cursor string) {
		from := 1 + slices.IndexFunc(ids, func(id string) bool { return cursor == "work:"+id })
		if from == 0 && cursor != "" {
			_, _, err := View(g, cursor, 0)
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
