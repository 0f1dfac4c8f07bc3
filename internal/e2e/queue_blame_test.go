package e2e

import (
	"strings"
	"testing"

	"rouse/model"
)

func TestOneFlakeCostsNoItemAndNoTurn(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ when, work string }{
		"on the base":            {"true", "{id: a, prompt: Go.}"},
		"on a command":           {"test -e a", "{id: a, run: touch a}"},
		"on an agent":            {"test -e a", "{id: a, prompt: Go.}"},
		"on a batch":             {"test -e a", "{id: a, prompt: Go.}, {id: i, each: [1, 2, 3], prompt: Go.}"},
		"on a step":              {"test -e a", "{id: a, prompt: Go.}, {id: b, needs: a, prompt: Go.}"},
		"in an item's own check": {`test -n "$ROUSE_WORK"`, "{id: a, prompt: Go., check: sh $T/check}"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.checkWith("if "+c.when+" && mkdir $T/flaked 2>/dev/null; then echo 'a:1: connection reset'; exit 1; fi", "")
			if plan := "work: [" + c.work + "]"; strings.Contains(plan, "check:") {
				r.rouse("run", "-d", r.plan(plan))
			} else {
				r.runAsOneBatch(plan)
			}
			r.rouse("wait", "g")
			s := r.status("g")
			equal(t, "claims", len(s.Claims), len(s.Work))
			failed := s.failedChecks()
			if len(failed) != 1 || !failed[0].Flake {
				t.Fatalf("want one flake among %+v", s.Checks)
			}
			r.contains(r.rouse("logs", "g", "--check", failed[0].CheckID), "connection reset")
			r.contains(r.rouse("report", "g"), "flake")
			r.landsGreen()
		})
	}
}

func TestOnlyTheItemAtFaultInABatchIsSentBack(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		output, settings string
		checks           int
	}{
		"its file is named":   {"p6/code.txt:1: wrong", "", 5},
		"its folder is named": {"FAIL\texample.com/shop/p6\t0.01s", "", 7},
		"nothing is named":    {"wrong", "", 10},
		"with four slots":     {"wrong", "checks: 4", 20},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.checkWith("! grep -qs bad */code.txt || { echo '"+c.output+"'; exit 1; }", c.settings)
			for n := range strings.SplitSeq(numbersTo(8), ", ") {
				r.part("i-"+n, "mkdir p$ROUSE_ITEM; echo good >p$ROUSE_ITEM/code.txt")
			}
			r.turns("i-6", "mkdir p6; echo bad >p6/code.txt; echo Wrote the sixth.",
				`! sh $T/check && test -n "$ROUSE_CONVERSATION" && echo good >p$ROUSE_ITEM/code.txt && echo Sorry.`)
			if plan := "work: [{id: i, each: [" + numbersTo(8) + "], prompt: Go.}]"; c.settings == "" {
				r.runAsOneBatch(plan)
			} else {
				r.rouse("run", "-d", r.plan(plan))
			}
			r.rouse("wait", "g")
			s := r.status("g")
			equal(t, "asked", s.sentBack(), "i-6")
			equal(t, "summary", s.item("i-6").Summary, "Wrote the sixth.")
			atMost(t, "checks", r.lines("checks"), c.checks)
			equal(t, "files in its diff", strings.Count(r.rouse("diff", "g", "i-6"), "diff --git"), 1)
			r.landsGreen()
			equal(t, "commits", r.sh("git rev-list --count main"), "9")
			equal(t, "talk of the repair", r.sh("git log --grep Sorry"), "")
		})
	}
}

func TestARepairIsShownTheFailureWhereverItIsInTheLog(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ at, own string }{
		"first": {at: "1"}, "in the middle": {at: "1500"}, "last": {at: "3000"}, "of its own check": {at: "100", own: ", check: sh $T/check"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.checkWith(`test -e bad || exit 0
seq 3000 | awk '$1 == `+c.at+` { print "--- FAIL: TestCarry (0.00s)\n    got 3, want 2" } { print "ok  \texample.com/shop/package" $1 "\t0.012s" }'
echo FAIL; exit 1`, "")
			r.turns("a", "touch a bad", `cp $(grep -o '[^"]*\.log' $PROMPT) $T/whole; rm bad`)
			r.rouse("run", r.plan("work: [{id: a, prompt: Go."+c.own+"}]"))

			r.contains(r.scratch("prompt.a.2"), "TestCarry", "got 3, want 2")
			atMost(t, "bytes in the prompt", len(r.scratch("prompt.a.2")), 20_000)
			equal(t, "lines in the file that it names", r.lines("whole"), 3003)
			r.contains(r.status("g").failedChecks()[0].Headline, "TestCarry")
			equal(t, "result", r.filesOf("rouse/g/result"), "README a")
		})
	}
}

func TestRepairsBoundsHowOftenAnItemIsSentBack(t *testing.T) {
	t.Parallel()
	for settings, turns := range map[string]int{"repairs: 0": 1, "": 3, "repairs: 3": 4} {
		t.Run(settings, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.checkWith("test ! -e bad || { echo '--- FAIL: TestBad'; echo done; exit 1; }", settings)
			r.part("bad", "echo $N >bad")
			r.exits(1, "run", r.plan("work: [{id: bad, prompt: Go.}, {id: good, prompt: Go.}]"))
			s := r.status("g")
			r.expect(s, "bad:failed good:succeeded")
			r.contains(s.item("bad").Reason, "TestBad", "rouse retry g bad")
			equal(t, "turns", r.timesStarted("bad"), turns)
			equal(t, "result", r.filesOf("rouse/g/result"), "README good")
		})
	}
}

func TestARedBaseFailsNoItem(t *testing.T) {
	t.Parallel()
	const docs = "work:\n- {id: doc, each: [a, b, c], prompt: Describe it.}\n"
	stage := func(t *testing.T) *rig {
		t.Parallel()
		r := newRig(t)
		r.checkWith("test -e healthy -o -e $T/healthy || { echo '--- FAIL: TestHealth'; ls doc-* 2>/dev/null | wc -l; exit 1; }", "")
		for _, id := range []string{"doc-a", "doc-b", "doc-c"} {
			r.turns(id, "touch $ROUSE_WORK", "cat .rouse-repair/*.log >$T/shown; test ! -e $T/able || touch healthy")
		}
		return r
	}
	for name, mend := range map[string]func(*rig){
		"retry once the machine is mended": func(r *rig) { r.sh("touch $T/healthy"); r.rouse("retry", "g"); r.rouse("wait", "g") },
		"sync once the machine is mended":  func(r *rig) { r.sh("touch $T/healthy"); r.rouse("sync", "g") },
		"sync once main is mended":         func(r *rig) { r.commit("touch healthy"); r.rouse("sync", "g") },
	} {
		t.Run(name, func(t *testing.T) {
			r := stage(t)
			r.exits(1, "run", r.plan(docs))
			s := r.status("g")
			r.expect(s, "doc-a:blocked doc-b:blocked doc-c:blocked")
			r.contains(s.Attention, "TestHealth", "rouse retry g", "rouse sync g")
			equal(t, "failures that the one agent was shown", strings.Count(r.scratch("shown"), "TestHealth"), 2)
			mend(r)
			equal(t, "turns", r.lines("started"), 4)
			r.landsGreen()
			equal(t, "commits", r.commitsOf("main"), "doc-a, doc-b, doc-c")
		})
	}
	t.Run("the plan mends it", func(t *testing.T) {
		r := stage(t)
		r.rouse("run", r.plan(docs+"- {id: healthy, prompt: Make the check pass.}"))
		equal(t, "turns", r.lines("started"), 4)
		r.landsGreen()
	})
	t.Run("the agent that is asked mends it", func(t *testing.T) {
		r := stage(t)
		r.sh("touch $T/able")
		r.rouse("run", r.plan(docs))
		equal(t, "turns", r.lines("started"), 4)
		r.landsGreen()
	})
	t.Run("the person is told while the agents work", func(t *testing.T) {
		r := stage(t)
		r.gate("slow")
		r.rouse("run", "-d", r.plan("work: [{id: slow, run: read _ <$T/slow}]"))
		r.expect(r.until("g", func(s status) bool { return strings.Contains(s.Attention, "TestHealth") }), "slow:running")
	})
}

func TestAMachineThatBreaksInTheNightFailsNoItem(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	late := r.gate("late")
	r.checkWith("test ! -e $T/broken || { echo 'no space left'; exit 1; }", "")
	r.rouse("run", "-d", r.plan("work: [{id: early, run: touch early}, {id: late, run: 'read _ <$T/late; touch late'}]"))
	r.untilItem("g", "early", model.Succeeded)
	r.sh("touch $T/broken")
	late.open()
	r.contains(r.exits(1, "wait", "g"), "no space left")
	r.expect(r.status("g"), "early:succeeded late:blocked")
	r.sh("rm $T/broken")
	r.rouse("retry", "g")
	r.rouse("wait", "g")
	equal(t, "claims", len(r.status("g").Claims), 2)
	r.landsGreen()
}
