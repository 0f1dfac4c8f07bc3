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

// A pause holds back the review and the judge, so that the crash meets them and not an earlier run.
func TestAHostKilledAtAnyStepReviewsJudgesAndListsOnce(t *testing.T) {
	t.Parallel()
	for purpose, c := range map[string]struct{ work, waits, result string }{
		"review": {"{id: p, needs: go, prompt: Do it., review: operator}", "p", "README go p"},
		"judge":  {"{id: p, needs: go, prompt: Do it., best_of: 2}", "p-2", "README go p-2"},
		"list":   {"{id: p, needs: go, each: {run: 'echo >>$T/advised; echo x'}, prompt: Do it.}", "go", "README go p-x"},
	} {
		for point := range strings.FieldsSeq("claimed tree-written prepared begun ended save-committed saved recorded") {
			t.Run(purpose+" "+point, func(t *testing.T) {
				t.Parallel()
				r := newRig(t)
				r.configure("")
				r.parts("p", "touch p", `echo >>$T/advised; [ $ROUSE_ROLE = judge ] && echo WINNER: p-2 || echo APPROVED`)
				r.part(c.waits, `if [ -z "$ROUSE_ROLE" ]; then read _ <$T/last; touch $ROUSE_WORK; else echo >>$T/advised; echo APPROVED; fi`)
				last := r.gate("last")
				r.rouse("run", "-d", r.plan("work: [{id: go, prompt: Go., merge: true}, "+c.work+"]"))
				open := last.reached()
				r.rouse("pause", "g")
				open()
				r.until("g", func(s status) bool { return !s.Live })
				r.rouse("shutdown")

				host := r.startCrashing(point, "serve")
				r.poll("the socket", func() bool { return r.sh("ls .git/rouse/host.sock 2>/dev/null || :") != "" })
				r.try("resume", "g") // it may or may not outlive the host
				equal(t, "exit of the killed host", host.wait().Code, -1)
				r.rouse("wait", "g")
				equal(t, "runs of the "+purpose, fmt.Sprint(r.lines("advised"), strings.Count(r.status("g").purposes(), purpose)), "1 1")
				equal(t, "result", r.filesOf("rouse/g/result"), c.result)
				r.rouse("store", "check")
			})
		}
	}
}

func TestStatusAndReportsShowReviewsAttemptsAndLists(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("repairs: 1")
	r.part("p", `printf 'The second is plainest.\nWINNER: p-2\n'`)
	r.parts("a", "echo $N >a", `printf 'A password.\n\nSee line 3.\nREJECTED\n'`)
	r.parts("c-x", "touch x", `printf 'Reads well.\nAPPROVED\n'`)
	r.contains(r.exits(1, "run", r.plan(`work:
- {id: a, prompt: Do a., review: operator}
- {id: p, prompt: Do p., best_of: 2}
- {id: c, each: {run: echo x}, prompt: Do c., review: operator}`)), "rouse tell g a TEXT", "`rouse allow g a` overrules", "rouse report g")
	words := func(args ...string) string { return strings.Join(strings.Fields(r.rouse(args...)), " ") }
	r.contains(words("status", "g"), "the judge chose p-2: The second is plainest. p-1 lost", "rouse choose g p-1")
	r.contains(words("status", "g", "a"), "Review 2, rejected by operator A password. See line 3.", "2 review by operator")
	equal(t, "completion", strings.Split(r.rouse("__complete", "choose", "g", ""), ":")[0], "p-1\tlost\n")

	r.sh("rouse allow g a; rouse wait g")
	report, text := words("report", "g"), words("report", "g", "--format", "pr")
	r.contains(report, "Best of N", "lost to p-2", "listed 1 item", "a rejected by operator A password.", "c-x approved by operator Reads well.")
	r.contains(text, "An agent (operator) chose this from 2 attempts.", "A reviewing agent (operator) approved it.",
		"the author took it though it was rejected by operator: A password.")
	equal(t, "work that is said to be left out", strings.Contains(report, "not on the result branch") || strings.Contains(text, "left out"), false)
}

func TestASupervisorAsksForAttemptsAndReviewsAndReadsWhatCameOfThem(t *testing.T) {
	t.Parallel()
	r := newSupervisedRig(newRig(t), "repairs: 0")
	c := r.caller("s")
	r.part("p", "echo WINNER: p-2")
	r.parts("p-2", "touch p-2", "echo APPROVED")
	r.parts("a", "touch a", `printf 'A password.\nREJECTED\n'`)
	r.parts("p-more", "ls p-* >more", "echo APPROVED")
	c.refused("update", `{"addWork":[{"instruction":"do","review":"nobody"}]}`, `there is no agent "nobody"`)
	c.update(`{"graphId":"g","addWork":[{"workId":"p","instruction":"do","bestOf":2,"review":"operator"},{"workId":"a","instruction":"do","review":"operator"}]}`)
	r.until("g", func(s status) bool { return s.item("p-2").Merged && s.item("a").Status == model.Failed })

	work := c.view(`{}`).Work
	equal(t, "the contest", fmt.Sprintln(work[0].BestOf, work[0].Winner, work[2].AttemptAt, work[2].Verdict), "2 p-2 p APPROVED\n")
	equal(t, "the review", c.view(`{"workId":"a"}`).Detail.Review, "A password.\nREJECTED")
	c.refused("update", `{"finish":{"resultIds":["a"]}}`, "a is failed")
	c.refused("update", `{"addWork":[{"instruction":"do","operatorId":"p","bestOf":2}]}`, "a new agent's work")
	c.update(`{"addWork":[{"workId":"p-more","instruction":"do","operatorId":"p"}]}`)
	equal(t, "the follow-up's verdict", r.untilItem("g", "p-more", model.Succeeded).item("p-more").Verdict, model.Approved)
	c.update(`{"finish":{"resultIds":["p","p-more"]}}`)
	equal(t, "result", r.filesOf("rouse/g/result")+": "+r.sh("git show rouse/g/result:more"), "README more p-2: p-2")
}

func TestAReviewerThatLeavesAFileIsToldWhich(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("setup: echo set up >>README; touch made")
	r.parts("a", "touch a", "[ $N = 3 ] || touch coverage.out; echo APPROVED")
	r.rouse("run", r.plan("work: [{id: a, prompt: Do it., review: operator}]"))
	r.contains(r.scratch("prompt.a.3"), "the reviewer changed coverage.out, so")
}

func TestAnAgentThatChangesNothingBecauseItWasRefusedSaysSo(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("repairs: 0")
	r.part("a", `report '{"denied":["Bash sed -i x"],"noChange":false}'`)
	output := r.exits(1, "run", r.plan("work: [{id: a, prompt: Do it.}]"))
	r.contains(output, "it was refused Bash sed -i x", "`rouse tell g a TEXT` sends it back")
	equal(t, "a finish is offered", strings.Contains(output, "rouse finish"), false)
}
