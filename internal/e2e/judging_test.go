package e2e

import (
	"fmt"
	"strings"
	"testing"

	"rouse/model"
)

// parts has the scripted operator do author when it works on an item, and adviser when it reviews it.
func (r *rig) parts(workID, author, adviser string) {
	r.part(workID, fmt.Sprintf(`if [ -z "$ROUSE_ROLE" ]; then
		%s
	else
		%s
	fi`, author, adviser))
}

func (s status) purposes() string {
	var purposes []string
	for _, claim := range s.Claims {
		purposes = append(purposes, string(claim.Purpose))
	}
	return strings.Join(purposes, " ")
}

func TestARejectedChangeIsMendedInItsConversationAndThenMerges(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.checkWith("true", "review: operator")
	r.parts("login", `echo "$ROUSE_CONVERSATION" >>$T/talks; if [ $N = 1 ]; then echo hunter2; else echo env; fi >password`,
		`grep -q '^+' .rouse-repair/change-1.diff; if grep -q hunter2 password; then printf 'A hard-coded password.\n\nREJECTED\n'; else seq 9000; echo APPROVED; fi`)

	r.contains(r.rouse("run", r.plan("work: [{id: login, prompt: Add a login.}]")), "rejected by operator: A hard-coded password.", "approved by operator")
	equal(t, "runs", r.status("g").purposes(), "first review repair review")
	r.contains(r.scratch("prompt.login.2"), "Add a login.", "+hunter2")
	r.contains(r.scratch("prompt.login.3"), "A hard-coded password.")
	equal(t, "the author went on in", strings.HasPrefix(r.scratch("talks"), "\ntalk-"), true)
	r.landsGreen()
	equal(t, "what landed", r.sh("cat password")+" in "+r.filesOf("main"), "env in README password")
}

func TestNothingButAReviewersOwnLastLineApproves(t *testing.T) {
	t.Parallel()
	for name, reviewer := range map[string]string{
		"it edits a file":       "echo mine >>notes; echo APPROVED",
		"it crashes":            "echo APPROVED; exit 1",
		"it is killed":          "echo APPROVED; kill -9 $$",
		"it commits":            "echo mine >>notes; git commit -qam mine; echo APPROVED",
		"it quotes the diff":    "cat .rouse-repair/change-1.diff",
		"it quotes the prompt":  `cat "$PROMPT"`,
		"it goes on afterwards": "echo APPROVED; echo but no",
		"it says nothing":       "true",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.configure("")
			r.parts("a", "echo APPROVED | tee notes", reviewer)
			r.contains(r.exits(1, "run", r.plan("work: [{id: a, prompt: Do it., review: operator}]")), "3 reviews by operator came to nothing", "rouse allow g a")
			equal(t, "runs", r.status("g").purposes(), "first review review review")
			equal(t, "result", r.filesOf("rouse/g/result"), "README")

			r.rouse("allow", "g", "a")
			r.rouse("wait", "g")
			equal(t, "what the person let through", r.sh("git show rouse/g/result:notes"), "APPROVED")
		})
	}
}

func TestBestOfThreeNeedsNoJudgeIfOneFailsTheCheckAndOneCrashes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.checkWith("test ! -e p-1", "")
	r.part("p-3", "touch half; exit 1")

	r.contains(r.rouse("run", r.plan("work: [{id: p, prompt: Do it., best_of: 3}]")), "p-2 was the only attempt left")
	equal(t, "runs", r.status("g").purposes(), "first first first")
	equal(t, "checks: the base, the red attempt twice, and the winner once", r.lines("checks"), 4)
	r.landsGreen()
	equal(t, "files", r.filesOf("main")+", "+r.filesOf("rouse/g/work/p-1")+", "+r.filesOf("rouse/g/work/p-3"), "README p-2, README p-1, README half")
}

func TestTheJudgesChoiceMergesUntilThePersonChoosesAnother(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.checkWith("true", "")
	r.part("p", `cat .rouse-repair/change-3.diff | git apply; printf 'The second is plainest.\nWINNER: p-2\n'`)
	r.rouse("run", r.plan(`work: [{id: p, prompt: Do it., best_of: 3}, {id: after, needs: p, run: 'ls p-* >saw; grep -c workId $ROUSE_INPUTS >>saw'}]`))
	r.contains(r.scratch("prompt.p.1"), "+p-1", "+p-2", "+p-3")
	equal(t, "what the dependent saw", r.sh("git show rouse/g/result:saw"), "p-2\n1")
	r.contains(r.rouse("diff", "g", "p"), "+p-2")

	r.contains(r.rouse("choose", "g", "p-1"), "after")
	r.rouse("wait", "g")
	r.landsGreen()
	equal(t, "what landed", r.filesOf("main")+": "+r.sh("cat saw"), "README p-1 saw: p-1\n1")
	r.contains(r.exits(1, "choose", "g", "p-3"), "p-1 has already landed")
}

func TestAListIsMadeOnceFromTheCodeOfItsNeeds(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.checkWith("true", "")
	listed := r.gate("listed")
	r.rouse("run", "-d", r.plan(`work:
- {id: core, run: 'printf "api\r\n\nmy \$(web)\n日本語\napi\n" >callers'}
- id: c
  needs: core
  each: {run: 'echo >>$T/listings; cat callers; echo noise >&2; touch litter; read _ <$T/listed'}
  run: echo "$ROUSE_ITEM" >"$ROUSE_ITEM"
  message: "Update {{item}}"
- {id: last, needs: c, run: 'cat api my* 日本語 >all'}`))
	open := listed.reached()
	r.killHost()
	open()
	r.rouse("wait", "g")

	equal(t, "listings", r.lines("listings"), 1)
	r.landsGreen()
	equal(t, "all", r.sh("cat all; test ! -e litter"), "api\nmy $(web)\n日本語")
	r.contains(r.sh("git log --format=%s"), "Update my $(web)")
}

func TestAListingThatCannotBeUsedSaysWhy(t *testing.T) {
	t.Parallel()
	for command, cause := range map[string]string{
		"echo a; echo no such ref >&2; exit 3": "no such ref",
		"seq 100001":                           "at most 100000 items",
		"yes | head -c 17000000":               "over the limit of 16 MiB",
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.contains(r.exits(1, "run", r.plan(fmt.Sprintf("work: [{id: c, each: {run: %q}, run: 'true'}]", command))), cause)
			equal(t, "items", r.status("g").Tally.Total, 1)
		})
	}
}

func TestMaxJobsCapsAllGraphsTogetherAndEachGetsItsTurn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("max_jobs: 2")
	first, second := r.gate("first"), r.gate("second")
	r.rouse("run", "-d", r.plan(`work: [{id: a, each: [first, second, third], run: 'read _ <$T/$ROUSE_ITEM'}]`))
	r.gate("third")
	open := first.reached()
	second.reached()
	r.write("../h.yaml", "work: [{id: b, run: 'read _ <$T/other'}]")
	other := r.gate("other")
	r.rouse("run", "-d", r.T+"/h.yaml")
	r.until("h", func(s status) bool { return strings.Contains(s.item("b").Reason, "max_jobs: 2") })

	open()
	other.reached()
	equal(t, "the first graph's next item", r.status("g").item("a-third").Status, model.Waiting)
}
