package tui

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"rouse/model"
)

func (d *driver) comment(text string) {
	d.press("c")
	d.paste(text)
	d.press("enter")
}

// cursorOn wants the cursor's row to hold a text.
func (d *driver) cursorOn(want string) {
	d.Helper()
	for row := range strings.Lines(d.screen()) {
		if strings.Contains(row, "▌") && strings.Contains(strings.Join(strings.Fields(row), " "), want) {
			return
		}
	}
	d.Fatalf("the cursor is not on %q:\n%s", want, d.screen())
}

func TestCommentsOnLinesGoToEachAgentAsOneTell(t *testing.T) {
	drive(t, morning, func(d *driver) {
		d.press("v")
		d.see("Change 1 of 6", "Task Update the callers in core/.", "Answer Renamed 3 calls", "claude · client/client.go", "c comment")
		d.press("j j")
		d.cursorOn("42 -func (c *Client) Do")
		d.comment("Keep this, deprecated.")
		d.press("} G")
		d.see("Change 2 of 6", "1 comment not yet sent, on core")
		d.seeNo("Keep this")
		d.comment("Wrap it.")
		d.press("{")
		d.see("┗ Keep this, deprecated.")
		d.press("G k k k")
		d.cursorOn("42 +func (c *Client) Send")
		d.comment("Take a context.")
		d.comment(" First.")
		d.press("esc 6 j k 1 V")
		d.see("Send 3 comments?", "y send, and reopen rename-api")
		d.press("G x y")
		want := command(model.DoTell, "core")
		want.Text = `Address the review of client/client.go.

1. client/client.go, removed line 42:
> -func (c *Client) Do(r *Request) (*Response, error) {
Keep this, deprecated.

2. client/client.go, line 42:
> +func (c *Client) Send(r *Request) (*Response, error) {
Take a context. First.

A line after > is quoted from the diff of your change, and may have moved since.
`
		d.sent(want)
		d.seeNo("not yet sent")
		d.press("v")
		d.seeNo("┗")
	})
}

func TestCommentsOutliveARefusalAndAQuit(t *testing.T) {
	drive(t, morning, func(d *driver) {
		d.host.do = func(_ context.Context, c model.Command) (model.Receipt, error) {
			if c.WorkIDs[0] == "core" {
				return model.Receipt{}, errors.New("the disk is full")
			}
			return model.Receipt{}, nil
		}
		d.press("v")
		d.comment("Split this file.")
		d.press("}")
		d.comment("Fine.")
		d.press("V y")
		d.see("the disk is full", "1 comment not yet sent, on core")
		d.press("V enter")
		d.paste(" Soon.")
		d.press("enter")
		d.see("Send 1 comment?", "Split this file. Soon.")
		d.press("esc L")
		d.see("You have not sent 1 comment")
		d.press("esc q")
		d.see("Quit?", "You have not sent 1 comment")
		if text := d.comments.letters(); !strings.Contains(text, "To core in rename-api") || !strings.Contains(text, "1. client/client.go:\nSplit this file. Soon.") {
			d.Errorf("what is printed on leaving is %q", text)
		}
	})
}

func TestACommandsChangeTakesNoComment(t *testing.T) {
	drive(t, morning, func(d *driver) {
		d.press("v } } } } } c")
		d.see("Change 6 of 6", "format is a command")
		d.press("}")
		d.see("That was the last change. L lands the result.")
		d.resize(200, 50)
		d.see("Schedule", "callers-api", "Change 6 of 6")
		d.press("D c")
		d.see("A comment goes on a line of an item's diff")
	})
}

func TestACommentFollowsItsLineWhenTheDiffChanges(t *testing.T) {
	patch := patchLines("diff --git a/a b/a\n@@ -1,0 +7,3 @@\n+}\n+x\n+}\n")
	var got []string
	for _, p := range annotate(patch, []comment{
		{spot: spot{"a", 12, "+}"}, text: "moved"}, {spot: spot{"a", 8, "+y"}, text: "rewritten"}, {spot: spot{"b", 1, "+x"}, text: "gone"},
	}) {
		got = append(got, strings.TrimSpace(p.text))
	}
	const want = "1 file changed, +3 -0|(b, line 1, no longer in the diff) gone||a|(a, line 8, no longer in the diff) rewritten|@@ -1,0 +7,3 @@|+}|+x|+}|moved"
	if strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
}

func TestAPatchNamesTheNewPathOfAnyFile(t *testing.T) {
	for header, want := range map[string]string{
		"a/x b/y b/x b/y": "x b/y", "a/old b/new name": "new name", `"a/t\"é" "b/t\"é"`: `t"é`, `a/plain "b/tab\t"`: "tab\t",
	} {
		if got := patchedFile("diff --git " + header + "\n"); got != want {
			t.Errorf("%s names %q", header, got)
		}
	}
}

func TestTheCursorStaysInViewInALongDiff(t *testing.T) {
	drive(t, morning, func(d *driver) {
		d.press("v")
		var patch strings.Builder
		for _, file := range keys("one two") {
			fmt.Fprintf(&patch, "diff --git a/%s b/%s\n@@ -0,0 +1,100 @@\n", file, file)
			for i := range 100 {
				fmt.Fprintf(&patch, "+%s-%d %s\n", file, i+1, strings.Repeat("long ", i%30))
			}
		}
		d.deliver(fetched{id: d.detail.fetch.id, body: patchLines(patch.String())})
		d.press("] j")
		d.cursorOn("1 +two-1")
		d.press("G")
		d.cursorOn("100 +two-100")
		d.resize(40, 12)
		d.cursorOn("100 +two-100")
		d.resize(80, 24)
		d.press("g J J J J J J J J")
		d.cursorOn("+one-")
		d.seeNo("+one-1 ")
		d.press("g")
		d.see("2 files changed")
		for y, row := range strings.Split(d.screen(), "\n") {
			if strings.Contains(row, "+one-3 ") {
				d.deliver(tea.MouseClickMsg{X: 9, Y: y})
			}
		}
		d.cursorOn("3 +one-3")
		d.press("c")
		d.paste(strings.Repeat("word ", 400) + "end")
		for _, size := range [][2]int{{1, 1}, {9, 5}, {20, 9}, {80, 24}} {
			d.resize(size[0], size[1])
		}
		d.see("word end")
		d.press("enter V")
		for _, size := range [][2]int{{1, 1}, {9, 5}, {20, 9}, {80, 24}} {
			d.resize(size[0], size[1])
		}
		d.see("Send 1 comment?")
	})
}

func TestAMovedBranchIsNoticedOnlyWhileSomeoneIsThere(t *testing.T) {
	drive(t, morning, func(d *driver) {
		d.host.behind = 3
		d.wantIdleHour()
		d.deliver(tea.FocusMsg{})
		d.settle()
		d.see("main has gained 3 commits that the result lacks U sync")
		d.host.behind = 4
		d.press("j")
		d.see("gained 3 commits")
		d.pass(driftEvery + time.Second)
		d.press("j")
		d.see("gained 4 commits")
		d.host.edit(func() { d.host.graphs[0].Landed = "77aa01bc9d" })
		d.settle()
		d.seeNo("gained")
	})
}

func TestAFlagShowsOnItsRow(t *testing.T) {
	drive(t, morning, func(d *driver) {
		d.host.editWork("callers-auth", func(w *model.WorkView) {
			w.Flagged, w.Flag = 2, model.Reason{Code: model.DeletesTests, Names: []string{"a_test.go"}}
		})
		d.resize(120, 30)
		d.see("callers-auth ! succeeded", "it deletes the test a_test.go (+1 more)")
		d.press("/")
		d.paste("flagged")
		d.press("enter d")
		d.see("callers-auth Info", "Flag it deletes the test")
	})
}

func TestLandingOnANewOrAnotherBranch(t *testing.T) {
	drive(t, morning, func(d *driver) {
		d.press("L b enter")
		d.see("the branch's name is empty")
		d.paste("rename")
		d.press("tab tab right enter L o")
		d.sent(model.Command{Verb: model.DoLand, GraphID: "rename-api", Branch: "rename", NoVerify: true})
		d.paste("release")
		d.press("tab right enter")
		d.sent(model.Command{Verb: model.DoLand, GraphID: "rename-api", Onto: "release", Squash: true})
	})
}

func TestSteeringAndAttachingToARunningAgent(t *testing.T) {
	drive(t, night, func(d *driver) {
		d.goTo("callers-search")
		d.press("N")
		d.paste("Skip the tests.")
		d.press("enter i")
		d.sent(model.Command{Verb: model.DoTell, GraphID: "rename-api", WorkIDs: []string{"callers-search"}, Text: "Skip the tests.", Now: true})
		d.see("Take over callers-search?")
		d.press("esc")
		d.goTo("callers-api")
		d.press("N")
		d.see("The agent of callers-api is not at work")
	})
}

func TestAnAlternativeTakesThePlaceOfItsRivals(t *testing.T) {
	attempts := func() *memoryHost {
		g := newGraph("rename-api")
		addWork(g, "core", model.Succeeded)
		for _, row := range []struct{ id, operator, need string }{
			{"fast", "fast", "core"}, {"small", "small", "core"}, {"fast-2", "fast", "fast"}, {"small-2", "small", "small"}, {"docs", "docs", "fast"},
		} {
			w := addWork(g, row.id, model.Succeeded, row.need)
			w.Optional, w.OperatorID, w.Merged = true, row.operator, row.operator != "small"
		}
		g.Status = model.GraphFinished
		return newMemoryHost(g)
	}
	drive(t, attempts, func(d *driver) {
		d.goTo("small-2")
		d.press("C")
		d.see("[ ] fast ", "[x] small ")
		d.press("y")
		d.sent(command(model.DoFinish, "core", "small", "small-2", "docs"))
	})
}
