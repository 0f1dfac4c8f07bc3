package e2e

import (
	"strings"
	"testing"

	"rouse/model"
)

func TestAFinishKeepsOnlyItsSelectionOrIsRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.exits(1, "run", r.plan(`check: test ! -e red
work:
- {id: base, run: touch base}
- {id: try, each: [1, 2], needs: base, merge: false, run: 'echo $ROUSE_ITEM >answer'}
- {id: red, merge: false, run: touch red}
- {id: other, run: touch other}
- {id: open, run: 'false'}`))

	before := r.sh("git rev-parse rouse/g/result")
	r.contains(r.exits(1, "finish", "g", "try-1", "try-2"), "conflicts", "answer")
	r.contains(r.exits(1, "finish", "g", "red"), "the check fails")
	r.contains(r.exits(2, "finish", "g", "open"), "failed")
	r.contains(r.exits(1, "land", "g"), "rouse finish g")
	equal(t, "branch after refusals", r.sh("git rev-parse rouse/g/result"), before)

	r.rouse("finish", "g", "try-2")
	equal(t, "result", r.filesOf("rouse/g/result"), "README answer base")
	equal(t, "answer", r.sh("git show rouse/g/result:answer"), "2")
	s := r.status("g")
	equal(t, "merged", s.item("base").Merged && !s.item("other").Merged && !s.item("try-1").Merged, true)
}

func TestAPlanWhoseStepsEndRedStaysOpenUntilItIsMended(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const plan = `check: test ! -e step -o -e mend
work:
- {id: step, run: touch step}
- {id: note, needs: step, worktree: false, run: 'true'}`
	r.exits(1, "run", r.plan(plan))
	r.expect(r.status("g"), "step:failed")
	equal(t, "result", r.filesOf("rouse/g/result"), "README")
	r.exits(1, "run", r.plan(plan+"\n- {id: mend, needs: step, run: cp step mend}"))
	r.rouse("retry", "g")
	r.rouse("wait", "g")
	equal(t, "result", r.filesOf("rouse/g/result"), "README mend step")
}

func TestDropTakesDependentsAndChecksAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.rouse("run", r.plan(`check: test ! -e step -o -e vital
work:
- {id: step, run: touch step}
- {id: vital, needs: step, run: touch vital}
- {id: a, run: touch a}
- {id: b, needs: a, run: touch b}
- {id: c, needs: b, run: touch c}`))

	refusal := r.try("drop", "g", "vital")
	equal(t, "exit and output of a red drop", outcome{refusal.Code, refusal.Stdout, ""}, outcome{Code: 1})
	r.contains(refusal.Stderr, "the check fails")
	r.contains(r.rouse("drop", "g", "b"), "b, c", "check passed")
	r.contains(r.exits(1, "drop", "g", "c"), "not on the result branch")
	equal(t, "result", r.filesOf("rouse/g/result"), "README a step vital")
	equal(t, "diff", strings.Count(r.rouse("diff", "g"), "diff --git"), 3)
	r.contains(r.rouse("report", "g"), "dropped", r.sh("git rev-parse --short=7 rouse/g/result"))

	r.rouse("land", "g")
	equal(t, "commits", r.commitsOf("main"), "a, step vital")
	r.contains(r.exits(1, "drop", "g", "a"), "already landed")
}

func TestThePersonsOwnCommitsOnTheResultSurviveADropAndAReopening(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const plan = "work:\n- {id: i, each: [a, b, c], run: touch $ROUSE_ITEM}"
	touchUp := func(file string) {
		r.sh("git switch -q rouse/g/result; touch " + file + "; git add .; git commit -qm 'touch up'; git switch -q main")
	}
	r.rouse("run", r.plan(plan))
	touchUp("mine")
	r.rouse("drop", "g", "i-a")
	r.rouse("drop", "g", "i-b")
	touchUp("more")
	r.rouse("run", r.plan(plan+"\n- {id: d, run: touch d}"))
	r.rouse("land", "g", "--squash")
	equal(t, "subject", r.sh("git log -1 --format=%s"), "g: i-c, d")
	equal(t, "landed", r.filesOf("main"), "README c d mine more")
}

func TestLandRespectsEditsNewCommitsAndHooks(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.rouse("run", r.plan("check: test ! -e clash\nwork: [{id: a, run: echo a >>README}, {id: b, run: touch b}]"))
	r.sh("git switch -qc elsewhere; git worktree add -q $T/other main; echo mine >>$T/other/README")

	r.contains(r.exits(1, "land", "g"), "README", r.T+"/other")
	r.sh("cd $T/other; git restore README; touch clash; git add .; git commit -qm clash")
	r.contains(r.exits(1, "land", "g"), "the check fails")
	r.sh("cd $T/other; git mv clash newer; git commit -qm newer; touch unrelated")
	r.write(".git/hooks/commit-msg", "#!/bin/sh\ntest -e $T/allow && echo 'Hooked: yes' >>$1")
	r.contains(r.exits(1, "land", "g"), "nothing was landed")
	r.sh("touch $T/allow")
	r.contains(r.rouse("land", "g", "-m", "Do both"), "1 commit", "check passed again")

	equal(t, "commit", r.sh("git log -1 --format='%an %cn %B' main"), "user user Do both\nHooked: yes")
	equal(t, "the other checkout", r.sh("cd $T/other; git status -s; ls | xargs"), "?? unrelated\nREADME b newer unrelated")
	equal(t, "this checkout", r.sh("git status -sb; ls"), "## elsewhere\nREADME")
}

func TestAlternativesCanBeChosenOnceAPlanHasFinishedByItself(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.sh("git switch -q --detach")
	r.contains(r.rouse("run", r.plan("work: [{id: try, each: [1, 2], merge: false, run: 'echo $ROUSE_ITEM >answer'}]")), "rouse finish g")
	r.contains(r.rouse("finish", "g"), "0 items")
	r.rouse("finish", "g", "try-1")
	r.rouse("finish", "g", "try-2")
	r.contains(r.exits(1, "land", "g"), "--onto")
	r.exits(2, "land", "g", "--onto", "rouse/g/result")
	r.sh("git switch -q rouse/g/result; touch mine; git add mine; git commit -qm mine; git switch -q --detach")
	r.contains(r.rouse("diff", "g"), "b/mine")
	r.contains(r.exits(1, "land", "g", "--onto", "main"), "edits by hand", "b/mine")
	r.rouse("land", "g", "--onto", "main")
	equal(t, "landed", r.sh("git show main:answer; git log -1 --format=%s main"), "2\nmine")
}

func TestAFollowUpWaitsItsTurnInTheSameTree(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("")
	gate := r.gate("a")
	r.part("a", `read _ <$T/a; pwd >a`)
	r.part("a-2", `test "$(cat a)" = "$PWD" -a -n "$ROUSE_CONVERSATION" && touch more`)
	r.rouse("run", "-d", r.plan("work: [{id: a, prompt: Begin.}]"))
	open := gate.reached()
	r.rouse("tell", "g", "a", "And more.")
	equal(t, "follow-up", r.status("g").item("a-2").Status, model.Waiting)
	open()
	r.rouse("wait", "g")
	equal(t, "result", r.filesOf("rouse/g/result"), "README a more")
}
