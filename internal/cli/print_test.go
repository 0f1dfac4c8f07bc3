package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"rouse/internal/api"
	"rouse/model"
)

const hostile = "a\x1b]0;title\a\x1b[2Jb\u009b\u202ec"

func TestTablesAlignWideCharactersAndLeaveOutEmptyColumns(t *testing.T) {
	rows := newTable("ITEM", "COST", "NOTE")
	rows.add(plain("重命名"), plain(""), plain("two\nlines"))
	rows.add(plain("e\u0301🙂"), plain(""), plain(""))
	rows.add(plain("core"), plain(""), red("failed"))
	equal(t, new(printer).capture(func(p *printer) { p.table(rows) }), "ITEM    NOTE\n重命名  two lines\ne\u0301🙂\ncore    failed\n")
}

func TestATerminalGetsLongNotesWrappedUnderTheirColumn(t *testing.T) {
	rows := newTable("ITEM", "COST", "NOTE")
	rows.add(plain("core"), plain("$12.00"), plain("the check fails once it is merged; `rouse retry g core` runs it again"))
	rows.add(plain("api"), plain("$3.00"), plain("done"))
	equal(t, (&printer{width: 54}).capture(func(p *printer) { p.table(rows) }), `ITEM    COST  NOTE
core  $12.00  the check fails once it is merged;
              `+"`rouse retry g core`"+` runs it again
api    $3.00  done
`)
}

func TestEscapeSequencesNeverReachATerminal(t *testing.T) {
	g := model.Overview{GraphID: hostile, Reason: hostile, Attention: hostile, Goal: hostile}
	work := model.WorkView{WorkID: hostile, Status: model.Failed, Summary: hostile}
	detail := model.Detail{WorkView: work, Instruction: hostile, Files: []string{hostile}, Flags: []string{hostile}, CheckOutput: hostile}
	graph := graphView{Snapshot: model.Snapshot{Overview: g, Work: []model.WorkView{work}, Wakes: []model.WakeView{{Note: hostile}}}}
	summary := report{Overview: g, Work: []model.Detail{detail}, Next: []string{hostile}}
	for name, draw := range map[string]func(*printer){
		"graphs":   graphsView{g}.print,
		"graph":    graph.print,
		"item":     itemView{graph, detail}.print,
		"report":   summary.print,
		"markdown": summary.printMarkdown,
		"json":     func(p *printer) { p.json(graph) },
		"patch":    func(p *printer) { p.patch(hostile) },
		"events": func(p *printer) {
			printProgress(p, api.Events{Events: []model.Event{{WorkID: hostile, Text: hostile}}})
		},
	} {
		if text := (&printer{terminal: true}).capture(draw); text == "" || text != model.Printable(text) {
			t.Errorf("%s printed %q", name, text)
		}
	}
}

func TestJSONOnATerminalKeepsItsValue(t *testing.T) {
	var got string
	must(t, json.Unmarshal([]byte((&printer{terminal: true}).capture(func(p *printer) { p.json(hostile) })), &got))
	equal(t, got, hostile)
}

func TestProgressCountsEachSuccessOnItsOwnLine(t *testing.T) {
	page := api.Events{Graph: model.Overview{Tally: model.Tally{Total: 20, Succeeded: 10}}}
	for _, kind := range []model.EventKind{model.EventStarted, model.EventSucceeded, model.EventFailed, model.EventSucceeded} {
		page.Events = append(page.Events, model.Event{At: now(), Kind: kind, WorkID: "w"})
	}
	var got []string
	for line := range strings.Lines(new(printer).capture(func(p *printer) { printProgress(p, page) })) {
		_, afterTheTime, _ := strings.Cut(line, "  ")
		got = append(got, afterTheTime)
	}
	equal(t, strings.Join(got, ""), "[ 8/20]  started      w\n[ 9/20]  succeeded    w\n[ 9/20]  failed       w\n[10/20]  succeeded    w\n")
}

func TestSuggestedCommandsCanBePasted(t *testing.T) {
	equal(t, model.Typed("land", "-$(x) y"), "`rouse land -- '-$(x) y'`")
}
