package e2e

import (
	"fmt"
	"strings"
	"testing"

	"rouse/model"
)

// renameCheck is first a compiler, which names files, and then a test suite, which does not.
const renameCheck = `if grep -q TYPO lib/name.txt; then echo "lib/name.txt:1: syntax error"; exit 1; fi
wrong=$(grep -Lx "$(cat lib/name.txt)" */call.txt)
for file in $wrong; do echo "$file:1: undefined: $(cat $file)"; done
test -z "$wrong" || exit 1
for bug in $(ls bugs 2>/dev/null); do echo "--- FAIL: Test$bug"; exit 1; done
test ! -e $T/broken || { echo "--- FAIL: TestService"; exit 1; }
if test -e $T/flaky && grep -q New lib/name.txt; then rm $T/flaky; echo "--- FAIL: TestTiming"; exit 1; fi`

// mendsABug is a later turn that mends the first bug, if it is both told of it and has it in its tree.
const mendsABug = `bug=$(ls bugs 2>/dev/null | head -n 1); if grep -q "FAIL: Test$bug" $PROMPT; then rm -f "bugs/$bug"; fi`

// rename is a project in which the agent core renames a function, and each of
// call-1, call-2, ... follows in a folder of its own.
type rename struct {
	*rig
	work string
}

func newRename(t *testing.T, callers int, settings string) rename {
	t.Parallel()
	r := rename{newRig(t), fmt.Sprintf(`work:
- {id: core, prompt: Rename it.}
- {id: call, each: [%s], needs: core, prompt: "Follow in p{{item}}."}
`, numbersTo(callers))}
	r.commit(fmt.Sprintf("mkdir lib; echo Old >lib/name.txt; for n in $(seq %d); do mkdir p$n; echo Old >p$n/call.txt; done", callers))
	r.checkWith(renameCheck, settings)
	r.turns("core", "echo New >lib/name.txt", mendsABug)
	r.turns("sweep", "echo NO_CHANGE_NEEDED", mendsABug)
	for n := 1; n <= callers; n++ {
		r.caller(n, ":", mendsABug)
	}
	return r
}

// turns scripts an item's first turn and its later ones.
func (r *rig) turns(workID, first, later string) {
	r.part(workID, fmt.Sprintf("if [ $N = 1 ]; then\n%s\nelse\n%s\nfi", first, later))
}

// caller has a caller do more than follow the rename.
func (r rename) caller(n int, more, later string) {
	r.turns(fmt.Sprint("call-", n), "echo New >p$ROUSE_ITEM/call.txt\n"+more, later)
}

func (r rename) landsAsOneCommit() {
	r.Helper()
	r.landsGreen()
	equal(r, "commits, and names in use", r.sh("git rev-list --count "+r.status("g").Base+"..; cat lib/name.txt */call.txt | uniq"), "1\nNew")
}

const sweep = "- {id: sweep, needs: call, prompt: Sweep up.}\n"

func TestOneMishapInARenameCostsAtMostOneRepair(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		stage   func(rename)
		callers int
		// asked is who repairs it without an item that joins the callers, and with one.
		asked [2]string
		// checks counts the base's too. then follows a run that ends stuck.
		checks int
		then   func(rename, status)
	}{
		"none":    {stage: func(rename) {}, checks: 4},
		"a flake": {stage: func(r rename) { r.sh("touch $T/flaky") }, checks: 5},
		"a typo": {asked: [2]string{"call-3", "call-3"}, checks: 6, stage: func(r rename) {
			r.caller(3, "echo Nwe >p3/call.txt", `grep -q 'p3/call.txt:1' $PROMPT && cp lib/name.txt p$ROUSE_ITEM/call.txt`)
		}},
		"a bug": {callers: 12, asked: [2]string{"core", "sweep"}, checks: 7, stage: func(r rename) { r.caller(3, "mkdir bugs; touch bugs/Logic", mendsABug) }},
		"a crash": {checks: 6, stage: func(r rename) { r.turns("call-3", "exit 1", "echo New >p3/call.txt") }, then: func(r rename, s status) {
			r.expect(s, "core:blocked call-1:blocked call-3:failed call-4:blocked")
			r.contains(s.item("call-1").Reason, "rouse retry g call-3")
			r.rouse("retry", "g", "call-3")
		}},
		"a red base": {checks: 9, stage: func(r rename) { r.sh("touch $T/broken") }, then: func(r rename, s status) {
			equal(r, "failed", s.Tally.Failed, 0)
			r.expect(s, "core:blocked call-1:blocked")
			r.sh("rm $T/broken")
			r.rouse("retry", "g")
		}},
	} {
		for joined, more := range []string{"", sweep} {
			t.Run(fmt.Sprintf("%s, joined %d", name, joined), func(t *testing.T) {
				r := newRename(t, max(c.callers, 4), "")
				c.stage(r)
				if plan := r.plan(r.work + more); c.then == nil {
					r.rouse("run", plan)
				} else {
					r.exits(1, "run", plan)
					c.then(r, r.status("g"))
					r.rouse("wait", "g")
				}
				s := r.status("g")
				if name == "a red base" {
					equal(t, "agents asked", len(strings.Fields(s.sentBack())), 1)
				} else {
					equal(t, "asked", s.sentBack(), c.asked[joined])
				}
				atMost(t, "turns", r.lines("started"), len(s.Work)+1)
				atMost(t, "checks", r.lines("checks"), c.checks+2*joined)
				r.landsAsOneCommit()
			})
		}
	}
}

func TestAStepThatNamesOnlyItsOwnFilesGoesBackBeforeMoreDependentsStart(t *testing.T) {
	r := newRename(t, 3, "jobs: 1")
	first := r.gate("first")
	r.turns("core", "echo New TYPO >lib/name.txt", "echo New >lib/name.txt")
	r.caller(1, "read _ <$T/first", ":")
	r.rouse("run", "-d", r.plan(r.work))
	open := first.reached()
	r.until("g", func(s status) bool { return len(s.failedChecks()) == 2 })
	open()
	r.rouse("wait", "g")
	equal(t, "turns", r.sh("xargs <$T/started"), "core call-1 core call-2 call-3")
	r.contains(r.scratch("prompt.core.2"), "syntax error", `"call-2"`)
	r.landsAsOneCommit()
}

func TestAStepThatIsRedByDesignMayChangeNothingAtNoCost(t *testing.T) {
	r := newRename(t, 2, "")
	r.checkWith(`cmp -s lib/name.txt p1/call.txt && cmp -s lib/name.txt p2/call.txt || { echo "lib/name.txt:1: unused"; exit 1; }`, "repairs: 1")
	r.gate("asked")
	r.turns("core", "echo New >lib/name.txt", "echo >$T/asked")
	r.caller(2, "read _ <$T/asked", ":")
	r.rouse("run", r.plan(r.work))
	equal(t, "asked", r.status("g").sentBack(), "core")
	r.landsAsOneCommit()
}

func TestAStepThatMustMergeHasToPassByItself(t *testing.T) {
	r := newRename(t, 2, "")
	r.exits(1, "run", r.plan(strings.Replace(r.work, "id: core,", "id: core, merge: true,", 1)))
	s := r.status("g")
	r.expect(s, "core:failed call-1:blocked call-2:blocked")
	equal(t, "asked", s.sentBack(), "core core")
	equal(t, "result", s.Result.Commit, s.Base)
}

func TestARedStepStaysAsideWithTheItemsThatDoNotMerge(t *testing.T) {
	r := newRename(t, 2, "")
	r.rouse("run", r.plan(strings.Replace(r.work, "id: call,", "id: call, merge: false,", 1)))
	s := r.status("g")
	r.expect(s, "core:succeeded call-1:succeeded call-2:succeeded")
	equal(t, "result and repairs", s.Result.Commit+s.sentBack(), s.Base)
	r.contains(r.exits(1, "finish", "g", "call-1"), "the check fails", "p2/call.txt")
	r.rouse("finish", "g", "call-1", "call-2")
	r.landsAsOneCommit()
}

func TestRepairsThatChangeTheFailureOfAGroupAreFree(t *testing.T) {
	r := newRename(t, 3, "repairs: 1")
	for n, bug := range []string{"Alpha", "Beta", "Gamma"} {
		r.caller(n+1, "mkdir bugs; touch bugs/"+bug, mendsABug)
	}
	r.rouse("run", r.plan(r.work))
	equal(t, "asked", r.status("g").sentBack(), "core core core")
	r.landsAsOneCommit()
}

func TestAGroupThatNobodyMendsFailsOneItemAndBlocksTheRest(t *testing.T) {
	t.Parallel()
	const typo, bug = "echo Nwe >p2/call.txt", "mkdir bugs; touch bugs/Logic"
	for name, c := range map[string]struct{ settings, mistake, later, asked, failed, why string }{
		"agents change nothing": {"", bug, ":", "sweep core", "core", "TestLogic"},
		"agents try in vain":    {"repairs: 1", bug, "echo $N >>try.$ROUSE_WORK", "sweep core", "core", "TestLogic"},
		"a file is named":       {"", typo, ":", "call-2 sweep core", "call-2", "undefined: Nwe"},
		"no repairs":            {"repairs: 0", bug, ":", "", "core", "TestLogic"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRename(t, 2, c.settings)
			r.turns("core", "echo New >lib/name.txt", c.later)
			r.turns("sweep", "touch swept", c.later)
			r.caller(2, c.mistake, c.later)
			r.exits(1, "run", r.plan(r.work+sweep))
			s := r.status("g")
			equal(t, "tally", s.Tally, model.Tally{Total: 4, Failed: 1, Blocked: 3})
			r.expect(s, c.failed+":failed")
			equal(t, "asked", s.sentBack(), c.asked)
			r.contains(s.item(c.failed).Reason, c.why)
			equal(t, "result", s.Result.Commit, s.Base)
		})
	}
	t.Run("no agent", func(t *testing.T) {
		r := newRename(t, 2, "")
		r.exits(1, "run", r.plan(`work:
- {id: core, run: echo New >lib/name.txt}
- {id: call, each: [1, 2], needs: core, run: echo Nwe >p$ROUSE_ITEM/call.txt}`))
		r.expect(r.status("g"), "core:failed call-1:blocked call-2:blocked")
	})
}

func TestAFormatterThatFailsOnACallersTypoRunsAgainAfterTheRepair(t *testing.T) {
	r := newRename(t, 3, "")
	r.caller(2, "echo 'New(' >p2/call.txt", `grep -q 'unclosed bracket' $PROMPT && test "$(cat p3/call.txt)" = New && echo New >p2/call.txt`)
	r.write("../format", `echo format >>$T/started
for file in $(grep -lF '(' */call.txt); do echo "$file:1:4: unclosed bracket" >&2; exit 2; done
touch formatted`)
	r.rouse("run", r.plan(r.work+"- {id: format, needs: call, run: sh $T/format}"))
	equal(t, "asked", r.status("g").sentBack(), "call-2")
	equal(t, "runs of the formatter", r.timesStarted("format"), 2)
	r.landsGreen()
	r.sh("test -e formatted")
}

func TestAGroupThatLacksAStoppedMemberSpendsNothingUntilItIsWhole(t *testing.T) {
	r := newRename(t, 3, "")
	slow := r.gate("slow")
	r.turns("call-3", "read _ <$T/slow", "echo New >p3/call.txt")
	r.part("call-1-2", "touch p1/more")
	r.rouse("run", "-d", r.plan(r.work))
	slow.reached()
	r.rouse("stop", "g", "call-3")
	r.exits(1, "wait", "g")
	r.expect(r.status("g"), "core:blocked call-1:blocked call-2:blocked call-3:stopped")
	r.rouse("tell", "g", "call-1", "And more.")
	r.exits(1, "wait", "g")
	r.rouse("retry", "g", "call-3")
	r.rouse("wait", "g")
	equal(t, "asked", r.status("g").sentBack(), "")
	r.landsGreen()
	equal(t, "commits", r.commitsOf("main"), "lib/name.txt p1/call.txt p1/more p2/call.txt p3/call.txt")
}

func TestAGroupThatPassesWithoutAFailedMemberMerges(t *testing.T) {
	r := newRename(t, 2, "")
	r.part("docs", "exit 1")
	r.exits(1, "run", r.plan(r.work+"- {id: docs, needs: core, prompt: Describe it.}"))
	r.expect(r.status("g"), "core:succeeded call-1:succeeded call-2:succeeded docs:failed")
	r.rouse("finish", "g")
	r.landsAsOneCommit()
}

func TestTheDependentsOfAGreenStepAreJudgedApart(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.gate("slow")
	r.rouse("run", "-d", r.plan(`check: test ! -e bad
work:
- {id: step, run: touch step}
- {id: i, each: [bad, good], needs: step, run: touch $ROUSE_ITEM}
- {id: slow, needs: step, run: read _ <$T/slow}`))
	r.until("g", func(s status) bool { return s.item("i-bad").Status == model.Failed && s.item("i-good").Merged })
	equal(t, "commits", r.commitsOf("rouse/g/result"), "good, step")
}
