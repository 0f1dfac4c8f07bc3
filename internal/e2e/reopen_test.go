package e2e

import (
	"strings"
	"testing"

	"rouse/model"
)

func TestAFinishedGraphReopensUnderItsOwnName(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.checkWith("true", "")
	r.part("a", `echo first >a`)
	r.part("a-2", `echo "second ${ROUSE_CONVERSATION:+in the same talk}" >>a`)
	const plan = "work:\n- {id: a, prompt: Begin.}"
	r.rouse("run", r.plan(plan))
	r.contains(r.rouse("tell", "g", "a", "Add a line."), "reopened graph g")
	r.rouse("wait", "g")
	r.contains(r.scratch("prompt.a-2.1"), "Add a line.")
	grown := r.plan(plan + "\n- {id: b, needs: a, run: cp a b}")
	r.rouse("run", grown)
	r.contains(r.rouse("run", grown), "nothing new")
	r.contains(r.rouse("diff", "g"), "--- /dev/null\n+++ b/a", "+++ b/b")

	r.landsGreen()
	equal(t, "landed", r.sh("cat b"), "first\nsecond in the same talk")
	r.rouse("gc")
	r.rouse("tell", "g", "a", "Once more.")
	r.rouse("wait", "g")
	r.contains(r.rouse("land", "g"), "1 commit")
	equal(t, "graphs", strings.Count(r.rouse("status", "--json"), `"graphId"`), 1)
}

func TestDropsAndChoicesStandHoweverAGraphIsReopened(t *testing.T) {
	t.Parallel()
	const plan = "work:\n- {id: i, each: [dropped, kept, unchosen], run: touch $ROUSE_ITEM}\n- {id: x, prompt: Go.}\n"
	for name, c := range map[string]struct{ command, files string }{
		"tell":         {"rouse tell g x Mend.", "README kept x"},
		"retry":        {"rouse retry g x", "README kept x"},
		"add":          {"rouse add g --id new --run 'touch new'", "README kept new"},
		"a grown plan": {"echo '- {id: new, run: touch new}' >>$T/g.yaml; rouse run $T/g.yaml", "README kept new"},
		"sync":         {"touch new; git add .; git commit -qm new; rouse sync g", "README kept new"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.checkWith("test ! -e red", "repairs: 1")
			// Its repair is made on top of all the others, so its tree has their files.
			r.part("x", "touch x red; if [ $N = 3 ]; then rm red; fi")
			r.part("x-2", "rm -f red; touch x")
			r.runAsOneBatch(plan)
			r.exits(1, "wait", "g")
			r.rouse("finish", "g", "i-dropped", "i-kept")
			r.rouse("drop", "g", "i-dropped")

			r.sh(c.command)
			r.rouse("wait", "g")
			r.landsGreen()
			equal(t, "landed", r.filesOf("main"), c.files)
		})
	}
}

func TestADropReachesWorkFromBeforeAndAfterAReopening(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.checkWith("test ! -e e -o -e i-v", "")
	const plan = "work:\n- {id: i, each: [v, w], run: touch $ROUSE_WORK}"
	r.rouse("run", r.plan(plan))
	r.rouse("run", r.plan(plan+"\n- {id: c, needs: i-w, run: touch c}\n- {id: j, each: [d, e], run: touch $ROUSE_ITEM}"))

	before := r.sh("git branch -v")
	r.contains(r.exits(1, "drop", "g", "i-v"), "the check fails")
	equal(t, "branches after a refusal", r.sh("git branch -v"), before)
	r.contains(r.rouse("drop", "g", "i-w"), "dropped i-w, c;")
	r.rouse("drop", "g", "j-d")
	r.landsGreen()
	equal(t, "commits", r.commitsOf("main"), "e, i-v")
}

func TestAFreshRunStartsFromTodaysCodeAndThePlanFollowsIt(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const plan = "work:\n- {id: a, run: ls >>seen}"
	r.rouse("run", r.plan(plan))
	r.rouse("land", "g")
	r.contains(r.rouse("run", r.plan(plan)), "already landed", "--fresh")
	r.commit("touch today")
	r.contains(r.rouse("run", "--fresh", r.plan(plan)), "g-2")
	r.contains(r.rouse("run", r.plan(plan+"\n- {id: b, run: touch b}")), "graph g-2")
	equal(t, "items of the first", len(r.status("g").Work), 1)
	r.contains(r.rouse("land", "g-2"), "2 commits")
	r.contains(r.sh("cat seen"), "today")
}

func TestANewJobInAnOldPlanFileStartsFreshOnItsOwnBase(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.rouse("run", r.plan("work: [{id: a, run: touch a}]"))
	r.rouse("land", "g")
	r.commit("git switch -qc feature; touch later")
	r.contains(r.rouse("run", r.plan("base: feature\nwork: [{id: b, run: cp later b}]")), "g-2")
	r.rouse("land", "g-2")
	equal(t, "feature and main", r.filesOf("feature")+", "+r.filesOf("main"), "README a b later, README a")
}

func TestAChangedBaseIsRefusedUntilTheGraphIsMovedThere(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const work = "work:\n- {id: a, run: touch a}\n"
	r.rouse("run", r.plan(work))
	r.commit("git switch -qc feature; touch later")
	moved := r.plan("base: feature\n" + work + "- {id: b, run: cp later b}")
	r.contains(r.exits(2, "run", moved), "rouse sync", "--fresh")
	equal(t, "items", len(r.status("g").Work), 1)
	r.rouse("sync", "g", "--onto", "feature")
	r.rouse("run", moved)
	r.rouse("land", "g")
	equal(t, "feature and main", r.filesOf("feature")+", "+r.filesOf("main"), "README a b later, README")
}

func TestOnlyAnEmptyCheckTakesAGraphsCheckAway(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("rouse.yaml", "check: test ! -e bad\n")
	r.exits(1, "run", r.plan("work: [{id: a, run: touch bad}]"))
	r.sh("rm rouse.yaml")
	r.exits(1, "run", r.plan("work: [{id: a, run: touch bad worse}]"))
	equal(t, "result", r.filesOf("rouse/g/result"), "README")
	r.contains(r.rouse("run", r.plan("check: ''\nwork: [{id: a, run: touch bad worst}]")), "settings changed: check")
	equal(t, "check of the result", r.status("g").Result.Check, model.CheckNone)
}
