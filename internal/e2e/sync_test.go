package e2e

import (
	"testing"

	"rouse/model"
)

func TestSyncMovesTheStackToMainAndHasTheAgentsMendIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ main, asked, landed string }{
		"clean":      {"touch other", "", "news a Old"},
		"a conflict": {"echo main >>NEWS", "a", "news main a Old"},
		"a failure":  {"echo New >name", "b", "news a New"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.commit("echo news >NEWS; echo Old >name")
			r.checkWith(noMarkers+" && { test ! -e call || cmp name call; }", "")
			r.turns("a", "echo a >>NEWS", keepsBothSides)
			r.part("b", "cp name call")
			r.rouse("run", r.plan("work: [{id: a, prompt: Go.}, {id: b, prompt: Go.}, {id: c, needs: a, run: touch c}]"))
			r.commit(c.main)
			before := r.checkoutState()
			if c.asked != "" {
				r.contains(r.exits(1, "land", "g"), "rouse sync g")
			}

			r.rouse("sync", "g")
			s := r.status("g")
			equal(t, "base", s.Base, r.sh("git rev-parse main"))
			equal(t, "asked", s.sentBack(), c.asked)
			equal(t, "checkout", r.checkoutState(), before)
			r.contains(r.rouse("sync", "g"), "already on")
			equal(t, "checks of a second sync", len(r.status("g").Checks), len(s.Checks))
			r.landsGreen()
			equal(t, "commits", r.commitsOf("main"), "NEWS, c, call")
			equal(t, "landed", r.sh("cat NEWS call | xargs"), c.landed)
		})
	}
}

func TestSyncLeavesOutWhatHasLanded(t *testing.T) {
	t.Parallel()
	for _, land := range []string{"rouse land g", "rouse land g --squash"} {
		t.Run(land, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.checkWith("true", "")
			r.rouse("run", r.plan("work: [{id: a, run: echo a >>README}, {id: b, run: touch b}]"))
			r.commit(land + "; echo rewritten >README")
			r.rouse("sync", "g")
			equal(t, "result", r.status("g").Result.Commit, r.sh("git rev-parse main"))
			r.rouse("add", "g", "--id", "c", "--needs", "a", "--run", "cp README c")
			r.rouse("wait", "g")
			r.landsGreen()
			equal(t, "landed", r.commitsOf("main")+" "+r.sh("cat README c | xargs"), "c rewritten rewritten")
		})
	}
}

func TestSyncTakesAnOpenGraphAlong(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	slow := r.gate("slow")
	r.checkWith("true", "")
	r.rouse("run", "-d", r.plan(`work:
- {id: early, run: touch early}
- {id: slow, run: 'read _ <$T/slow; touch slow'}
- {id: last, needs: slow, run: cp newer last}`))
	open := slow.reached()
	r.untilItem("g", "early", model.Succeeded)
	r.commit("touch newer")
	tip, sync := r.sh("git rev-parse main"), r.start("sync", "g")
	r.until("g", func(s status) bool { return s.Base == tip })
	open()
	equal(t, "exit", sync.wait().Code, 0)
	equal(t, "claims", len(r.status("g").Claims), 3)
	r.landsGreen()
	equal(t, "commits", r.commitsOf("main"), "early, last, slow")
}

func TestACommandThatNoLongerAppliesAfterASyncFailsAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.checkWith("true", "")
	r.rouse("run", r.plan("work: [{id: a, run: echo a >>README}, {id: b, run: touch b}]"))
	r.commit("echo main >>README")
	r.contains(r.exits(1, "sync", "g"), "README", "rouse retry g")
	r.expect(r.status("g"), "a:failed b:succeeded")
	r.rouse("retry", "g", "a")
	r.rouse("wait", "g")
	r.landsGreen()
	equal(t, "landed", r.sh("xargs <README"), "hello main a")
}
