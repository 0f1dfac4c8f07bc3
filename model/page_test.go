package model_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "rouse/model" //nolint:revive // these tests read as the model's own
)

func TestPagesCountWhatTheyLeaveOut(t *testing.T) {
	b := supervised(t)
	var work []Work
	for i := range 96 {
		work = append(work, script(fmt.Sprint("item-", i)))
	}
	b.add(work...)
	b.succeed("item-0")
	first, _ := b.Page("")
	same(t, len(first.Work), 64)
	same(t, first.Omitted, Omitted{Work: 32, Readiness: 32})

	b.stop("item-63") // which the cursor names
	second, _ := b.Page(first.NextCursor)
	same(t, second.Work[0].WorkID, "item-64")
	same(t, second.Omitted, Omitted{Work: 64, StoppedTargets: 1, Records: 1, Readiness: 59})
	same(t, second.NextCursor, "")

	_, err := b.Page("work:unknown")
	refused(t, err, InvalidInput, "nextCursor")
}

func TestAPageCutsLongTextAndTiesARecordToItsItem(t *testing.T) {
	b := supervised(t, with(agent("a"), func(w *Work) { w.Prompt = strings.Repeat("😀", 1001) }))
	b.end("a", Record{Outcome: RunFailed, Reason: "boom", Summary: strings.Repeat("é", 513)})
	page, _ := b.PageOf(b.item("a").RecordID)
	work, record := page.Work[0], page.Records[0]
	same(t, work.Instruction, strings.Repeat("😀", 1000)+"…")
	same(t, record.Summary, strings.Repeat("é", 512)+"…")
	same(t, work.InstructionTruncated && record.SummaryTruncated, true)
	same(t, []string{record.WorkID, record.RecordID, string(work.Status)}, []string{"a", work.RecordID, "failed"})
}

func FuzzACursorIsRefusedOrLeadsThroughTheRestOnce(f *testing.F) {
	for _, cursor := range []string{"", "work:", "work:item-0", "work:work:63", "work:item-129", "work:ITEM-1", "record:item-1", "\xff\x1b"} {
		f.Add(cursor)
	}
	b := newBench(f)
	var work []Work
	for i := range 130 {
		work = append(work, script(fmt.Sprint("item-", i)))
	}
	work[63].ID = "work:63" // the last of a page, which its cursor names
	b.add(work...)
	ids := WorkIDs(work)

	f.Fuzz(func(t *testing.T, cursor string) {
		from := 1 + slices.IndexFunc(ids, func(id string) bool { return cursor == "work:"+id })
		if from == 0 && cursor != "" {
			_, err := b.Page(cursor)
			refused(t, err, InvalidInput, "nextCursor")
			return
		}
		shown := []string{}
		for more := true; more; more = cursor != "" {
			page, err := b.Page(cursor)
			same(t, err, nil)
			same(t, len(page.Work)+page.Omitted.Work, len(ids))
			for _, w := range page.Work {
				shown = append(shown, w.WorkID)
			}
			cursor = page.NextCursor
		}
		same(t, shown, ids[from:])
	})
}
