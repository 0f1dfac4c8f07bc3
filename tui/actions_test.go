package tui

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"rouse/model"
)

func TestKeysSendTheirCommands(t *testing.T) {
	with := func(c model.Command, id string) model.Command { c.ID = id; return c }
	for _, tc := range []struct {
		name          string
		scene         func() *memoryHost
		keys, warning string
		answer        string
		want          model.Command
	}{
		{"stop", night, "s", "Stop callers-images?", "y", command(model.DoStop, "callers-images")},
		{"stop the graph", night, "S", "6 running items", "y", command(model.DoStop)},
		{"finish by default", night, "F", "11 unfinished items will be stopped", "y", command(model.DoFinish)},
		{"finish with a choice undone", night, "F space space", "9 of 9", "y", command(model.DoFinish)},
		{"finish with a choice", night, "F a j space j space", "2 of 9", "y", command(model.DoFinish, "callers-api", "callers-auth")},
		{"retry", night, "n", "r retry", "r", command(model.DoRetry, "callers-billing")},
		{"retry all", night, "R", "callers-billing will run again", "y", command(model.DoRetry, "callers-billing")},
		{"stop from a claim", night, "2 s", "Stop callers-mobile?", "y", command(model.DoStop, "callers-mobile")},
		{"pause", night, "", "p pause", "p", command(model.DoPause)},
		{"allow", night, "g A", "Run go get golang.org/x/image", "y", with(command(model.DoAllow, "callers-images"), "ask-1")},
		{"deny", night, "A", "callers-images asks", "n", with(command(model.DoDeny, "callers-images"), "ask-1")},
		{"cancel a wake", night, "3 j x", "will not repeat", "y", with(command(model.DoCancelWake), "hourly")},
		{"retry a wake", night, "3", "r retry", "r", with(command(model.DoRetryWake), model.NewID("graph_wake_", "2"))},
		{"drop", morning, "j x", "Drop callers-api?", "y", command(model.DoDrop, "callers-api")},
		{"land", morning, "L", "(check passed) into main", "y", command(model.DoLand)},
		{"land again", night, "6 j L", "before, as 77aa01bc", "y", model.Command{Verb: model.DoLand, GraphID: "split-config"}},
		{"sync", night, "U", "Sync rename-api with main?", "y", command(model.DoSync)},
		{"sync after a finish", morning, "U", "That reopens", "y", command(model.DoSync)},
		{"tell the supervisor", night, "T o k", "Tell the supervisor", "enter", model.Command{Verb: model.DoTell, GraphID: "rename-api", Text: "ok"}},
		{"check a red base again", redBase, "R", "Check again?", "y", command(model.DoRetry)},
		{"retry what a red base blocks", redBase, "", "r retry", "r", command(model.DoRetry, "core")},
		{"retry after a finish", leftovers, "R", "That reopens rename-api", "y", command(model.DoRetry, "callers-auth")},
		{"finish again", leftovers, "F", "[ ] callers-api", "y", command(model.DoFinish)},
		{"finish again with more", leftovers, "F a", "5 of 5", "y", command(model.DoFinish, "core", "callers-api", "callers-billing", "callers-cart", "format")},
		{"squash", morning, "L s o k", "as one commit", "enter", model.Command{Verb: model.DoLand, GraphID: "rename-api", Squash: true, Text: "ok"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			drive(t, tc.scene, func(d *driver) {
				d.press(tc.keys)
				d.see(tc.warning)
				d.sent()
				d.press(tc.answer)
				d.sent(tc.want)
				d.see("✓ Did " + string(tc.want.Verb))
			})
		})
	}
}

func TestOnlyYConfirms(t *testing.T) {
	drive(t, night, func(d *driver) {
		for _, key := range []string{"s", "S", "F", "A", "R", "U"} {
			d.press(key + " enter " + key)
			d.paste("y")
			d.press("esc y")
		}
		d.sent()
	})
}

func TestAKeyThatCannotActSaysWhy(t *testing.T) {
	for _, tc := range []struct {
		scene     func() *memoryHost
		keys, why string
	}{
		{night, "g s", "core is already succeeded"},
		{night, "r", "only an item that failed"},
		{night, "G k r", "format is blocked; only"},
		{night, "G k t", "give the work to one with a"},
		{night, "G !", "changelog has no worktree"},
		{night, "L", "still open; F (finish) comes first"},
		{night, "g x", "still open; F (finish) comes first"},
		{night, "3 G x", "wake 1 is already delivered"},
		{night, "3 s", "No item is selected"},
		{night, "F a y", "Choose at least one result"},
		{morning, "p", "rename-api is finished"},
		{morning, "R", "has failed or been interrupted"},
		{morning, "T", "no supervisor"},
		{morning, "A", "No agent is asking"},
		{wide, "w", "no supervisor"},
		{scenes["empty"], "S", "There is no graph yet"},
	} {
		t.Run(tc.why, func(t *testing.T) {
			drive(t, tc.scene, func(d *driver) {
				d.press(tc.keys)
				d.see(tc.why)
				d.press("y")
				d.sent()
			})
		})
	}
}

func TestAConfirmationActsOnTheRowItNamed(t *testing.T) {
	drive(t, night, func(d *driver) {
		d.press("/")
		d.paste("running")
		d.press("enter g s")
		d.see("Stop callers-gateway?")
		d.host.editWork("callers-gateway", func(w *model.WorkView) { w.Status = model.Waiting })
		d.settle()
		if d.work().WorkID == "callers-gateway" {
			d.Fatal("the selection should have moved on")
		}
		d.press("y")
		d.sent(command(model.DoStop, "callers-gateway"))
	})
}

func TestPauseKeyResumesAPausedGraph(t *testing.T) {
	drive(t, night, func(d *driver) {
		d.host.edit(func() {
			d.host.graphs[0].Status, d.host.graphs[0].Why = model.GraphPaused, model.Reason{Code: model.PausedByHand}
		})
		d.settle()
		d.see("◐ paused", "paused by hand", "p resume")
		d.press("p")
		d.sent(command(model.DoResume))
	})
}

func TestFormsBuildTheirCommands(t *testing.T) {
	drive(t, night, func(d *driver) {
		d.press("t enter")
		d.see("the message is empty")
		d.paste("use the 新 name")
		d.press("q enter")
		tell := command(model.DoTell, "callers-images")
		tell.Text = "use the 新 nameq"
		d.sent(tell)

		add := command(model.DoAdd)
		d.press("a h i tab right enter")
		add.Work = &model.Work{Prompt: "hi", Agent: "codex"}
		d.sent(add)
		d.press("a l s tab left tab x tab")
		d.paste("core, format")
		d.press("enter")
		add.Work = &model.Work{ID: "x", Run: "ls", Needs: []string{"core", "format"}}
		d.sent(add)

		d.press("w 3 0 tab 1 h tab o k tab w enter")
		d.see(`"30" is not a delay`)
		d.press("tab m enter")
		d.sent(model.Command{Verb: model.DoAddWake, GraphID: "rename-api", ID: "w", In: 30 * time.Minute, Every: time.Hour, Text: "ok"})
	})
}

func TestARefusedFormKeepsWhatWasTyped(t *testing.T) {
	drive(t, night, func(d *driver) {
		d.host.do = func(context.Context, model.Command) (model.Receipt, error) {
			return model.Receipt{}, errors.New("no such need")
		}
		d.press("a")
		d.paste("a long and careful prompt")
		d.press("enter")
		d.see("no such need")
		d.press("a")
		d.see("a long and careful prompt")
	})
}

func TestASlowCommandLeavesTheScreenLiveAndItsErrorWhole(t *testing.T) {
	drive(t, morning, func(d *driver) {
		var report strings.Builder
		for i := range 40 {
			fmt.Fprintf(&report, "\nevidence %d.", i)
		}
		d.host.do = func(context.Context, model.Command) (model.Receipt, error) {
			time.Sleep(time.Minute)
			return model.Receipt{}, errors.New("the check is red" + report.String())
		}
		d.press("L y j")
		d.see("Landing rename-api…", "callers-api Info")
		d.press("L y")
		d.see("already under way")
		d.press("q")
		d.see("may cut short: Landing rename-api")
		d.press("esc")
		d.pass(time.Minute)
		d.sent(command(model.DoLand))
		d.press("j")
		d.see("Landing rename-api failed: the check is red", "m read it all")
		d.press("m G")
		d.see("evidence 39.")
		d.press("esc esc")
		d.seeNo("the check is red")
	})
}

func TestQuitting(t *testing.T) {
	for _, tc := range []struct {
		scene       func() *memoryHost
		keys        string
		quits       bool
		wantCommand []model.Command
	}{
		{morning, "q", true, nil},
		{night, "q", false, nil},
		{night, "q esc", false, nil},
		{night, "q enter", true, nil},
		{night, "q y", true, nil},
		{night, "q q", true, nil},
		{night, "q p", true, []model.Command{command(model.DoPause)}},
		{night, "t ctrl+c", true, nil},
	} {
		t.Run(tc.keys, func(t *testing.T) {
			drive(t, tc.scene, func(d *driver) {
				d.press(tc.keys)
				if d.hasQuit != tc.quits || d.interrupted != strings.HasSuffix(tc.keys, "ctrl+c") {
					d.Errorf("quit %v, interrupted %v", d.hasQuit, d.interrupted)
				}
				d.sent(tc.wantCommand...)
			})
		})
	}
}

func TestAFailedPauseDoesNotQuit(t *testing.T) {
	drive(t, night, func(d *driver) {
		d.host.do = func(context.Context, model.Command) (model.Receipt, error) {
			return model.Receipt{}, errors.New("disk full")
		}
		d.press("q p")
		d.see("disk full")
		if d.hasQuit {
			d.Error("it quit with the graph unpaused")
		}
	})
}
