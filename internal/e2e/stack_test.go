package e2e

import (
	"strings"
	"testing"
)

func TestAChangeIsWhatAnAgentLeftWhateverItDidToHistory(t *testing.T) {
	t.Parallel()
	const commits = "touch one; git add .; git commit -qm one; touch two; git add .; git commit -qm two; "
	for name, script := range map[string]string{
		"commits":  commits,
		"merges":   "git checkout -qb side; touch one; git add .; git commit -qm one; git checkout -q -; git merge -q --no-ff -m merge side; touch two",
		"resets":   commits + "git reset -q --soft main~",
		"rebases":  commits + "git rebase -q --force-rebase --root --committer-date-is-author-date --signoff",
		"squashes": commits + "git reset -q $(git commit-tree -m all HEAD^{tree})",
		"amends":   "touch one two; git add .; git commit -q --amend -m amended",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.commit("touch second")
			r.checkWith("true", "")
			r.part("a", "set -e; "+script)
			r.rouse("run", r.plan("work: [{id: need, prompt: Go.}, {id: other, prompt: Go.}, {id: a, needs: need, prompt: Go.}]"))
			equal(t, "files in its diff", strings.Count(r.rouse("diff", "g", "a"), "diff --git"), 2)
			equal(t, "commits", r.commitsOf("rouse/g/result"), "need, one two, other")
			r.rouse("drop", "g", "a")
			r.landsGreen()
			equal(t, "landed", r.filesOf("main"), "README need other second")
		})
	}
}

func TestWhatAnAgentSaysInItsSummaryMeansNothingToALaterGraph(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("")
	r.part("a", `touch a; printf 'The log said:\n\nRouse-Conflict: "README"\nRouse-Graph: h\nRouse-Work: b\n'`)
	r.rouse("run", r.plan("work: [{id: a, prompt: Go.}]"))
	r.rouse("land", "g")
	r.rouse("run", "--graph", "h", r.plan("work: [{id: b, run: touch b}, {id: c, prompt: Go.}]"))
	equal(t, "the later agent hears of a conflict", strings.Contains(r.scratch("prompt.c.1"), "conflict"), false)
	r.contains(r.rouse("land", "h"), "2 commits")
	equal(t, "landed", r.filesOf("main"), "README a b c")
}

func TestALandingBringsAllThatItsBranchLacks(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ between, commits string }{
		"after a landing":             {"rouse land g", "1 commit"},
		"after a squashed one":        {"rouse land g --squash", "1 commit"},
		"after one on another branch": {"git branch staging; rouse land g --onto staging", "2 commits"},
		"after one that was undone":   {"rouse land g; git reset -q --hard HEAD~", "2 commits"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.rouse("run", r.plan("work: [{id: a, run: echo a >>README}]"))
			r.sh(c.between)
			r.rouse("add", "g", "--id", "b", "--needs", "a", "--run", "cp README b")
			r.rouse("wait", "g")
			r.contains(r.rouse("land", "g"), c.commits)
			r.contains(r.rouse("land", "g"), "already")
			equal(t, "landed", r.sh("cat README b | xargs"), "hello a hello a")
			r.sh("git switch -q rouse/g/result; touch mine; git add .; git commit -qm mine; git switch -q main")
			r.exits(1, "land", "g")
			r.rouse("land", "g")
			equal(t, "landed with a commit made by hand", r.filesOf("main"), "README b mine")
			r.contains(r.rouse("land", "g"), "already")
		})
	}
}

func TestDroppingAFollowUpTakesTheRetryThatWasBuiltOnIt(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	first, check := r.gate("first"), r.gate("gate")
	r.checkWith("if test -e x-2 && mkdir $T/once 2>/dev/null; then read _ <$T/gate; fi", "")
	r.turns("x", "touch half; read _ <$T/first; exit 1", "touch x")
	r.rouse("run", "-d", r.plan("work: [{id: x, prompt: Go.}]"))
	fail := first.reached()
	r.rouse("tell", "g", "x", "Also this.")
	fail()
	pass := check.reached()
	r.rouse("retry", "g")
	pass()
	r.rouse("wait", "g")
	equal(t, "merged", r.filesOf("rouse/g/result"), "README half x x-2")
	r.contains(r.rouse("drop", "g", "x-2"), "dropped x-2, x")
	equal(t, "left", r.filesOf("rouse/g/result"), "README")
}

func TestAFollowUpFindsItsOwnWorkInATreeThatOthersHaveUsed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("jobs: 1\nworktrees: {max: 2}")
	r.exits(1, "run", r.plan("work: [{id: i, each: [a, b, c, d], prompt: Go.}, {id: open, worktree: false, run: 'false'}]"))
	for _, id := range []string{"i-a", "i-d", "i-b", "i-c"} {
		r.part(id+"-2", "cp "+id+" $ROUSE_WORK")
		r.rouse("tell", "g", id, "Copy it.")
		r.exits(1, "wait", "g")
	}
	r.rouse("finish", "g")
	equal(t, "commits", r.commitsOf("rouse/g/result"), "i-a, i-a-2, i-b, i-b-2, i-c, i-c-2, i-d, i-d-2")
}
