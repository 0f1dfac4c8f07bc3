package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"rouse/model"
)

func TestADiamondStartsEachItemFromWhatItNeedsAndSparesTheCheckout(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.sh("git switch -qc feature; echo 1 >unpushed; git add .; git commit -qm unpushed; echo edit >>README")
	before := r.checkoutState()
	plan := r.plan(`check: test ! -e root -o -e join
work:
- {id: root, run: 'echo root >>$T/started; test -e unpushed && ! grep edit README && touch root && echo rooted'}
- {id: side, each: [l, r], needs: root, run: 'test -e root && touch $ROUSE_ITEM && cp $ROUSE_INPUTS $T/inputs.$ROUSE_ITEM'}
- {id: join, needs: side, run: 'cat root l r >join'}`)

	r.contains(r.rouse("run", plan), "uncommitted edits are left out", "check passed")

	s := r.status("g")
	equal(t, "result", r.filesOf("rouse/g/result"), "README join l r root unpushed")
	equal(t, "result commit", s.Result.Commit, r.sh("git rev-parse rouse/g/result"))
	equal(t, "merged", s.item("root").Merged && s.item("side-l").Merged, true)
	equal(t, "checkout", r.checkoutState(), before)
	var inputs []model.Handoff
	r.must(json.Unmarshal([]byte(r.scratch("inputs.l")), &inputs))
	equal(t, "input", inputs[0].Summary+" "+inputs[0].Commit, "rooted "+s.item("root").Commit)

	r.contains(r.rouse("run", plan), "nothing new")
	equal(t, "starts", r.timesStarted("root"), 1)
}

func TestBadInputGetsOneMessageAndStoresNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for plan, want := range map[string]string{
		"work: [{id: a, run: x, needs: b}, {id: b, run: x, needs: a}]": "a -> b -> a",
		"work: [{id: a, run: x, needs: nobody}]":                       `"nobody"`,
		"work: [{id: a, rnu: x}]":                                      `"run"`,
		"work: [{id: a, run: x}, {id: a, run: x}]":                     `"a"`,
		"work: [{id: a, prompt: x, agent: nobody}]":                    `"nobody"`,
		"base: nowhere\nwork: [{id: a, run: x}]":                       `"nowhere"`,
	} {
		message := r.exits(2, "run", r.plan(plan))
		r.contains(message, want)
		equal(t, "lines of "+message, strings.Count(message, "\n"), 1)
	}
	good := r.plan("work: [{id: a, run: x}]")
	r.sh("mkdir $T/plain; git init -q $T/empty")
	r.contains(r.exits(2, "-C", r.T+"/plain", "run", good), "not a git repository")
	r.contains(r.exits(2, "-C", r.T+"/empty", "run", good), "no commit")
	r.contains(r.exits(2, "land", "g"), `no graph "g"`)
	equal(t, "stored", r.sh("find $T -name 'rouse*'"), "")
}

func TestAFailureBlocksOnlyItsDependentsUntilThePlanIsEdited(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const plan = `work:
- {id: good, run: 'echo good >>$T/started; touch good'}
- {id: bad, run: 'echo bad >>$T/started; touch half; echo boom >&2; exit 3'}
- {id: after, needs: bad, run: 'touch after'}
- {id: tally, needs: [after], when: settled, worktree: false, run: 'test -z "$(ls -A)" && grep -o blocked $ROUSE_INPUTS'}`

	r.exits(1, "run", r.plan(plan))
	s := r.status("g")
	r.expect(s, "good:succeeded bad:failed after:blocked tally:succeeded")
	equal(t, "summary", s.item("bad").Summary, "[operator failed] boom")
	equal(t, "tally", s.item("tally").Summary+s.item("tally").Commit, "blocked")
	r.contains(s.item("after").Reason, "bad", "rouse retry g bad")
	equal(t, "saved", r.filesOf("rouse/g/work/bad"), "README half")
	r.contains(r.rouse("logs", "g", "bad"), "boom")
	r.contains(r.exits(2, "-C", s.item("bad").Worktree, "run", r.plan(plan)), "your own checkout")

	r.exits(1, "run", r.plan(plan))
	r.contains(r.exits(2, "run", r.plan(strings.Replace(plan, "touch good", "touch other", 1))), "good has already succeeded")
	equal(t, "starts", r.timesStarted("bad"), 1)

	r.rouse("run", r.plan(strings.Replace(plan, "touch half; echo boom >&2; exit 3", "touch bad", 1)+"\n- {id: new, run: touch new}"))
	equal(t, "result", r.filesOf("rouse/g/result"), "README after bad good new")
	equal(t, "starts", r.timesStarted("good"), 1)
}

func TestRetriesTimeoutsAndItemChecks(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("")
	r.part("mends", `echo $N >mends`)
	r.part("never", `echo $N >never`)
	r.exits(1, "run", r.plan(`work:
- {id: flaky, retries: 1, run: 'test ! -e junk || exit 9; test -e $T/once || { touch junk $T/once; exit 1; }; touch flaky'}
- {id: slow, timeout: 200ms, run: 'touch begun; sleep 600'}
- {id: mends, prompt: Count., check: 'grep 2 mends || { echo want two; false; }'}
- {id: never, prompt: Count., check: 'false'}
- {id: unchecked, run: touch unchecked, check: 'false'}
- {id: long, worktree: false, run: 'seq 20000; echo ALL PASSED'}`))

	s := r.status("g")
	r.expect(s, "flaky:succeeded slow:failed mends:succeeded never:failed unchecked:failed")
	r.contains(s.item("slow").Reason, "timed out")
	r.contains(r.scratch("prompt.mends.2"), "want two")
	equal(t, "runs of an agent that never mends", r.timesStarted("never"), 1+model.DefaultRepairs)
	equal(t, "runs of a command", s.item("unchecked").Attempts, 1)
	long := s.item("long")
	equal(t, "summary is cut", len(long.Summary) <= model.MaxSummaryBytes && strings.HasPrefix(long.Summary, "1\n2\n"), true)
	equal(t, "gist", long.Gist(), "ALL PASSED")
	equal(t, "result", r.filesOf("rouse/g/result"), "README flaky mends")
}

func TestWhatMergesAndWhen(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	last := r.gate("last")
	r.rouse("run", "-d", r.plan(`work:
- {id: step, run: touch step}
- {id: eager, merge: true, run: touch eager}
- {id: spare, merge: false, run: touch spare}
- {id: needed, merge: false, run: touch needed}
- {id: last, needs: [step, eager, needed], run: 'read _ <$T/last; touch last'}`))

	open := last.reached()
	r.until("g", func(s status) bool { return s.Tally.Succeeded == 4 })
	equal(t, "before the last item", r.filesOf("rouse/g/result"), "README eager step")
	open()
	r.rouse("wait", "g")
	equal(t, "at the finish", r.filesOf("rouse/g/result"), "README eager last needed step")
}

func TestARetriedNeedMergesByItselfOnceItsDependentHasRunWithoutIt(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.exits(1, "run", r.plan(`work:
- {id: late, run: 'test -e $T/mended && touch late'}
- {id: anyway, needs: late, when: settled, run: touch anyway}
- {id: broken, run: 'false'}`))
	r.sh("touch $T/mended")
	r.rouse("retry", "g", "late")
	r.exits(1, "wait", "g")
	equal(t, "result", r.filesOf("rouse/g/result"), "README anyway late")
}
