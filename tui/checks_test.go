package tui

import (
	"strings"
	"testing"
	"time"

	"rouse/model"
	"rouse/model/queue"
)

func TestItemsInTheQueueDoNotLookLikeAgentsAtWork(t *testing.T) {
	drive(t, queueing, func(d *driver) {
		d.see("1 running · 3 queued", "● check 3 running 1m00s · a batch: api, auth 7 show", "web Info")
		d.pass(time.Minute)
		d.press("g j j")
		d.see("◈ api checking claude 2m40s", "◇ cart queued claude 5m54s", "Status ◇ queued")
	})
}

func TestTheChecksPaneListsWhatRunsThenWhatWaitsThenVerdicts(t *testing.T) {
	drive(t, queueing, func(d *driver) {
		d.press("7")
		rest := strings.Join(strings.Fields(d.screen()), " ")
		for _, row := range []string{"▌check 3 ● running", "cart ◇ queued waits for the next check", "check 2 ✓ passed", "check 1 ~ flake 7s"} {
			var found bool
			if _, rest, found = strings.Cut(rest, row); !found {
				d.Fatalf("%q is not in its place:\n%s", row, d.screen())
			}
		}
		d.seeNo("auth ◈")
		d.press("G")
		d.see("~ flake: TestRefund", "5eed0c0de1, the base", "refund_test.go:41")
		d.press("k")
		d.see("It printed nothing.")
		d.press("k s")
		d.see("Stop cart?", "leaves the merge queue")
		d.press("esc g left")
		d.see("Commit 5eed0c0de1234", "Items api, auth")
		d.press("/ a u t h enter")
		d.seeNo("check 1")
	})
}

func TestACheckIsFollowedToItsVerdict(t *testing.T) {
	drive(t, queueing, func(d *driver) {
		g := d.host.graphs[0]
		d.press("7 esc")
		d.see("ok shop/api")
		d.host.edit(func() {
			d.host.outputs["check-3"] += strings.Repeat("filler\n", 3*runBacklog.lines) + "FAIL shop/auth\n"
		})
		d.settle()
		d.see("● running", "FAIL shop/auth")
		d.host.edit(func() {
			g.Checks[2].Outcome, g.Checks[2].Headline, g.Checks[2].EndedAt = model.Fail, "TestLogin", ago(0)
			g.Work[1].Why = model.Reason{Code: model.AwaitsBlame, Number: 3}
			addCheck(g, queue.ForSplit, "", "api")
		})
		d.settle()
		d.see("check 4 ● running", "auth ◇ queued", "▌check 3 ✗ failed", "✗ failed: TestLogin", "1 running")
		d.press("o g")
		d.see("ok shop/api")
		d.seeNo("left out")
	})
}

func TestTheChecksPaneFollowsTheQueueUntilAKeyIsPressed(t *testing.T) {
	drive(t, queueing, func(d *driver) {
		d.press("7 G 1 7")
		d.see("▌check 3")
		d.host.edit(func() {
			d.host.graphs[0].Checks[2].Outcome = model.Pass
			addCheck(d.host.graphs[0], queue.ForBatch, "", "cart")
		})
		d.settle()
		d.see("▌check 4")
	})
}

func TestARunawayLogSaysWhereItsStartIs(t *testing.T) {
	drive(t, queueing, func(d *driver) {
		d.press("7")
		d.deliver(fetched{id: d.detail.fetch.id, output: &model.Output{RunID: "other", Text: "the end\n", Offset: 1 << 30, Done: true}})
		d.see("`rouse logs --check 3 rename-api` has it", "the end")
	})
}

func TestTheHeaderShowsARedBaseWhateverElseNeedsThePerson(t *testing.T) {
	drive(t, redBase, func(d *driver) {
		d.see("RED BASE", "the check fails before any work", "U (sync)")
		g := d.host.graphs[0]
		d.host.edit(func() { g.Needs, g.Result.Commit = model.Reason{}, "a81f03c9e577" })
		d.settle()
		d.see("RED TIP")
	})
}
