package tui

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"rouse/model"
)

func TestASmallScreenSaysWhatRunsAndWhatNeedsThePerson(t *testing.T) {
	drive(t, night, func(d *driver) {
		d.see("shop › rename-api ● active", "supervisor idle · host", "9/23 done · 6 running · 5 waiting · 1 failed",
			"? callers-images asks: Run go get", "✗ callers-billing failed: the check fails with it merged",
			"Schedule Claims 16 Wakes 3", "callers-search running 13m38s $1.05 Edit search/handler.go", "quiet 3m00s")
		d.seeNo("! callers-images asks")
		d.press("g")
		d.see("callers-auth succeeded 5m54s Renamed")
		d.seeNo("$0.00")
		d.host.edit(func() { d.host.pid++ })
		d.settle()
		d.see("attached")
	})
}

func TestTabVisitsEveryPane(t *testing.T) {
	drive(t, night, func(d *driver) {
		d.press("tab")
		d.see("callers-mobile 1 first ● executing")
		d.press("tab")
		d.see("wake 3 ↻ retrying 2 of 3 in 41s", "Attempt 2", "the provider is overloaded")
		d.pass(10 * time.Second)
		d.see("in 32s")
		d.press("tab")
		d.see("callers-mobile running", "━━━ │")
		d.press("tab")
		d.see("Nothing has happened yet.")
		d.press("tab j")
		d.see("› split-config ✓ landed", "! rename-api: callers-images asks")
		d.press("enter")
		d.see("format succeeded")
		d.seeNo("callers-search")
	})
}

func TestAnEmptyConsoleSaysHowToBeginAndShowsTheFirstGraph(t *testing.T) {
	drive(t, scenes["empty"], func(d *driver) {
		d.see("rouse demo", "rouse run plan.yaml")
		d.host.edit(func() { d.host.graphs = morning().graphs })
		d.settle()
		d.see("core succeeded")
		d.host.edit(func() { d.host.graphs = append(wide().graphs, d.host.graphs...) })
		d.settle()
		d.see("› rename-api", "Graphs 2")
	})
}

func TestAnUnknownGraphFallsBackToTheNewest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		open(t, night(), Options{GraphID: "typo", Banner: "This is a demo."}).see("there is no graph typo", "rename-api ● active", "This is a demo.")
	})
}

func TestALostHostIsStaleUntilItIsBack(t *testing.T) {
	drive(t, night, func(d *driver) {
		d.press("j")
		d.host.edit(func() { d.host.lost = errors.New("the socket closed") })
		d.settle()
		d.see("STALE", "reconnecting: the socket closed", "go test ./search")
		d.pass(time.Second)
		d.wantIdleHour()
		d.press("s")
		d.see("The host is lost")
		d.host.edit(func() { d.host.lost, d.host.outputs["callers-search"] = nil, sampleTranscript+"Back again.\n" })
		d.settle()
		d.seeNo("STALE")
		d.see("callers-search Info", "./search/... │ │ Back again.")
	})
}

func TestNothingHappensWhileNothingRuns(t *testing.T) {
	drive(t, night, func(d *driver) {
		d.pass(time.Minute)
		d.see("callers-search running 14m38s")
		d.host.edit(func() {
			for i := range d.host.graphs[0].Work {
				if w := &d.host.graphs[0].Work[i]; w.Status == model.Running {
					w.Status, w.Ask, w.EndedAt = model.Interrupted, nil, ago(0)
				}
			}
		})
		d.press("d")
		d.pass(2 * time.Second)
		d.wantIdleHour()
	})
}

func TestADiffIsFetchedOnlyWhenShownAndNotOnEachFrame(t *testing.T) {
	drive(t, night, func(d *driver) {
		d.press("j k j")
		if len(d.host.diffs) != 0 {
			d.Fatalf("fetched %v unasked", d.host.diffs)
		}
		d.press("right k k k j j j")
		for i := range 100 {
			d.host.editWork("callers-search", func(w *model.WorkView) { w.Activity, w.ActivityAt = fmt.Sprint("step ", i), ago(0) })
			d.pass(150 * time.Millisecond)
		}
		d.see("step 99", "1 file changed, +2 -3")
		if len(d.host.diffs) != 2 {
			d.Errorf("want a diff at first and one after ten seconds of work, got %v", d.host.diffs)
		}
	})
}

func TestReviewShowsTheWholeDiffAndComesBack(t *testing.T) {
	drive(t, morning, func(d *driver) {
		d.see("rouse/rename-api/result is ready, check passed v review L land")
		d.press("j D")
		d.see("client/client.go", "+// Send sends a request.", "--- an underline")
		if want := (model.WorkRef{GraphID: "rename-api"}); len(d.host.diffs) != 1 || d.host.diffs[0] != want {
			d.Errorf("fetched %v", d.host.diffs)
		}
		if !strings.Contains(d.View().Content, d.canvas.theme.normal[bad]+"--- an underline") {
			d.Error("a removed line was taken for a header")
		}
		d.press("esc")
		d.see("callers-api Info")
	})
}

func TestOutputIsFollowedUntilThePersonScrolls(t *testing.T) {
	drive(t, night, func(d *driver) {
		write := func(chunks ...string) {
			for _, chunk := range chunks {
				d.host.edit(func() { d.host.outputs["callers-search"] += chunk })
				d.settle()
			}
		}
		d.press("j")
		write("10%\r50%\r100%\r\n", "split \xe4\xb8", "\xad\x1b[3", "1mred\n")
		d.see("│ 100% │ │ split 中red │")
		d.deliver(tea.MouseWheelMsg{X: 5, Y: 20, Button: tea.MouseWheelUp})
		write("unseen\n")
		d.seeNo("unseen")
		d.press("o G")
		write(strings.Repeat("filler\n", 3*runBacklog.lines), "the end")
		d.see("the end")
		if kept := len(d.detail.body.source); kept > 2*runBacklog.lines {
			d.Errorf("%d lines are kept", kept)
		}
	})
}

func TestCheckOutputKeepsItsIndentation(t *testing.T) {
	drive(t, night, func(d *driver) {
		d.press("n left")
		if !strings.Contains(d.screen(), "│     refund_test.go:41") {
			d.Error(d.screen())
		}
	})
}

func TestTheFilterFollowsChangesAndKeepsTheSelection(t *testing.T) {
	drive(t, night, func(d *driver) {
		d.press("/")
		d.paste("CODEX run")
		d.press("enter")
		d.see("callers-search running", "callers-mobile running")
		d.seeNo("callers-jobs")
		d.press("G")
		d.host.editWork("callers-catalog", func(w *model.WorkView) { w.Status, w.Agent = model.Running, "codex" })
		d.settle()
		d.see("callers-catalog running", "callers-mobile Info")
		d.press("/ z enter")
		d.see("Nothing matches")
		d.press("esc")
		d.see("callers-api")
	})
}

func TestTheSelectionSurvivesANewShape(t *testing.T) {
	drive(t, night, func(d *driver) {
		d.goTo("ledger")
		d.host.edit(func() { addWork(d.host.graphs[0], "late", model.Waiting, "callers-api") })
		d.settle()
		d.see("callers-ledger Info")
		d.press("g j j")
		d.see("late Info")
	})
}

func TestTheMouseSelects(t *testing.T) {
	drive(t, morning, func(d *driver) {
		d.deliver(tea.MouseWheelMsg{X: 5, Y: 6, Button: tea.MouseWheelDown})
		d.see("callers-api Info")
		d.deliver(tea.MouseClickMsg{X: 5, Y: 10, Button: tea.MouseLeft})
		d.see("format Info")
	})
}

const hostile = "x\x1b[2J\x1b]52;c;aGk=\a\u009b1m\u202e\r\b\x00\ny\xff"

func hostileScene() *memoryHost {
	h := night()
	g := h.graphs[0]
	g.Needs, g.Goal, g.Root, g.Result.Branch, g.Agents = model.Said(hostile), hostile, hostile, hostile, []string{hostile}
	for i := range g.Work {
		w := &g.Work[i]
		w.Why, w.Title, w.Summary, w.Activity, w.Agent, w.Branch = model.Said(hostile), hostile, hostile, hostile, hostile, hostile
		h.outputs[w.WorkID] = hostile
	}
	addCheck(g, hostile, "", hostile).Headline = hostile
	enqueue(g, "queued", model.Said(hostile))
	addWork(g, hostile, model.Running).Ask = &model.Ask{Title: hostile}
	g.Wakes[2].Note, g.Wakes[2].Attempts[0].FailureReason, g.Claims[0].Why = hostile, hostile, model.Said(hostile)
	return h
}

// Whatever is pressed, at whatever size, the frame is exactly the screen, and
// holds no escape sequence but the theme's.
func TestEveryFrameFitsAndIsPrintable(t *testing.T) {
	t.Parallel()
	pressable := []string{"y", "space", "enter", "esc", "tab", "left", "right"}
	for _, b := range bindings() {
		for _, key := range b.keys {
			if len(key) == 1 && key != "!" {
				pressable = append(pressable, key)
			}
		}
	}
	rapid.Check(t, func(rt *rapid.T) {
		scene := rapid.SampledFrom([]func() *memoryHost{hostileScene, queueing, wide, morning, scenes["empty"]}).Draw(rt, "scene")
		width := rapid.OneOf(rapid.SampledFrom([]int{40, 80, 120, 200}), rapid.IntRange(0, 170)).Draw(rt, "width")
		height := rapid.OneOf(rapid.Just(24), rapid.IntRange(1, 45)).Draw(rt, "height")
		method := rapid.SampledFrom([]ansi.Method{ansi.WcWidth, ansi.GraphemeWidth}).Draw(rt, "method")
		presses := rapid.SliceOfN(rapid.SampledFrom(pressable), 4, 8).Draw(rt, "keys")
		var fault error
		synctest.Test(t, func(t *testing.T) {
			d := open(t, scene(), Options{Repo: hostile, Banner: hostile})
			d.canvas.method = method
			d.resize(width, height)
			for _, key := range presses {
				d.press(key)
				fault = errors.Join(fault, d.frameFault(width, height))
			}
		})
		if fault != nil {
			rt.Fatal(fault)
		}
	})
}

func (d *driver) frameFault(width, height int) error {
	frame := d.View().Content
	for k := range toneCount {
		frame = strings.ReplaceAll(strings.ReplaceAll(frame, d.canvas.theme.normal[k], ""), d.canvas.theme.selected[k], "")
	}
	frame = strings.ReplaceAll(frame, ansi.ResetStyle, "")
	rows := strings.Split(frame, "\n")
	if frame != model.Printable(frame) || len(rows) != height {
		return fmt.Errorf("the frame is not %d printable rows: %q", height, frame)
	}
	for _, row := range rows {
		if got := d.canvas.method.StringWidth(row); got != width {
			return fmt.Errorf("a row is %d wide, not %d: %q", got, width, row)
		}
	}
	return nil
}

func TestCuttingKeepsCharactersWhole(t *testing.T) {
	clusters := []string{"重", "👨‍👩‍👧‍👦", "e\u0301", "🇯🇵", "❤️", "a"}
	for _, method := range []ansi.Method{ansi.WcWidth, ansi.GraphemeWidth} {
		cv := &canvas{method: method}
		whole := text(plain, strings.Join(clusters, ""))
		for width := range cv.width(whole) {
			rest := ansi.Strip(cv.render([]line{cv.head(whole, width), cv.tail(whole, width)}))
			for _, cluster := range clusters {
				rest = strings.Replace(rest, cluster, "", 1)
			}
			if strings.TrimSpace(rest) != "" {
				t.Errorf("a cut at %d leaves the fragment %q", width, rest)
			}
		}
	}
}
