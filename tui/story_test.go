package tui

import (
	"fmt"
	"strings"
	"testing"

	"rouse/model"
)

func TestEventsShowUnderAShortScheduleAndLeadToTheirItem(t *testing.T) {
	drive(t, morning, func(d *driver) {
		d.resize(100, 30)
		for i := range 2 * eventBacklog {
			d.host.happen(model.EventStarted, "core", fmt.Sprint("attempt ", i))
		}
		d.host.happen(model.EventFailed, "format", "")
		d.host.edit(func() { d.host.events[2*eventBacklog].Why = retryable("exit 1", "format") })
		d.settle()
		d.see("─ Events ─", "core attempt 1999", "✗ failed format exit 1 │")
		d.press("5")
		d.see("2001 of 2001", "format Info")
		d.host.happen(model.EventWake, "", "wake 1 delivered")
		d.settle()
		d.see("wake 1 delivered", "2001 of 2002")
	})
}

func TestTheSelectionFollowsTheWorkUntilAKeyIsPressed(t *testing.T) {
	drive(t, func() *memoryHost { return fan(3) }, func(d *driver) {
		succeed := func(id string) {
			d.host.editWork(id, func(w *model.WorkView) { w.Status = model.Succeeded })
			d.settle()
		}
		succeed("part-00000")
		d.see("part-00001 Info")
		d.press("esc")
		succeed("part-00001")
		d.see("part-00001 Info")
	})
}

func retryable(said, workID string) model.Reason {
	return model.Reason{Code: model.Verbatim, Text: said, Help: []model.Action{{Verb: model.DoRetry, Target: workID}}}
}

func TestAdviceNamesKeysAndNotCommands(t *testing.T) {
	drive(t, morning, func(d *driver) {
		d.host.edit(func() {
			g := d.host.graphs[0]
			g.Status, g.Needs = model.GraphActive, model.Reason{
				Code: model.NothingMoves, Tally: &model.Tally{Failed: 1}, Help: []model.Action{{Verb: model.DoRetry}, {Verb: model.DoFinish}},
			}
			g.Work[1].Status, g.Work[1].Why = model.Failed, retryable("exit 3", "callers-api")
		})
		d.settle()
		d.see("R (retry) runs what failed again, F (finish) keeps what succeeded", "failed: exit 3 n go there", "r retry")
		d.press("n")
		d.see("exit 3; r (retry) on callers-api runs it again")
		d.seeNo("rouse retry")

		// A program's words are not rouse's, whatever they look like.
		d.host.editWork("callers-api", func(w *model.WorkView) { w.Why = retryable("no; `rouse retry rename-api` hangs", w.WorkID) })
		d.settle()
		d.see("failed: no; `rouse retry rename-api` hangs")
	})
}

func TestARowSaysWhatTheMorningNeedsToKnow(t *testing.T) {
	drive(t, morning, func(d *driver) {
		d.resize(120, 24)
		d.host.editWork("callers-api", func(w *model.WorkView) { w.Merged, w.Summary = false, "Done.\n\nAt length." })
		d.host.editWork("format", func(w *model.WorkView) { w.Attempts, w.Summary = 2, "reading\nwrote 3 files" })
		d.settle()
		d.see("not in the result · Done. │", "try 2 · wrote 3 files")
	})
}

func TestADiffIsReadFileByFile(t *testing.T) {
	drive(t, morning, func(d *driver) {
		var patch strings.Builder
		for _, name := range keys("a b c") {
			fmt.Fprintf(&patch, "diff --git a/%[1]s.go b/%[1]s.go\n@@ -0,0 +1,40 @@\n%s", name, strings.Repeat("+"+name+"\n", 40))
		}
		d.press("D")
		d.deliver(fetched{id: d.detail.fetch.id, body: patchLines(patch.String())})
		for _, step := range [][2]string{{"] ]", "b.go"}, {"] ]", "c.go"}, {"j [", "c.go"}, {"[", "b.go"}} {
			d.press(step[0])
			d.see("─╮ │ " + step[1])
		}
	})
}
