package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"rouse/internal/fleet/fleettest"
	"rouse/model"
)

// withWorkers starts a hub and workers of two jobs, whose scripts can reach $T.
func (r *rig) withWorkers(names ...string) (workers []*fleettest.Worker) {
	r.Helper()
	_, workers = r.withHub(1, 2, names...)
	return workers
}

func (r *rig) withHub(nodes, jobs int, names ...string) (hub *fleettest.Hub, workers []*fleettest.Worker) {
	r.Helper()
	hub = fleettest.NewHub(r.TB, filepath.Join(binDir, "rouse"), r.Env, nodes)
	hub.Start()
	for _, name := range names {
		w := hub.Invite(name, jobs)
		w.Env = append(w.Env, "T="+r.T)
		w.Start()
		workers = append(workers, w)
	}
	r.Cleanup(r.leave) // while the hub is still there
	return hub, workers
}

func TestRunsOnNeedsAHubBeforeAnythingStarts(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.contains(r.try("run", r.plan("work: [{id: a, run: 'true', runs_on: any}]")).String(), "rouse hub init")
	equal(t, "graphs", strings.TrimSpace(r.rouse("status", "--json")), "[]")
}

func TestEachKindOfRunGoesWhereItsPlanSaysWithOnlyWhatIsPassed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.withWorkers("box1", "box2")
	r.Env = append(r.Env, "PASSED=yes", "KEPT=secret")
	const note = `echo "${ROUSE_ROLE:-$1} ${ROUSE_WORKER:-here} $PASSED$KEPT" >>$T/seen`
	r.write("../note", note)
	r.checkWith("sh $T/note check", "runs_on: box1\npass_env: [PASSED]\nreview: operator\nsetup: sh $T/note setup")
	r.parts("a", "sh $T/note agent; echo $N >a", "sh $T/note; echo APPROVED")
	r.rouse("run", r.plan(`work:
- {id: a, prompt: Do it., runs_on: box2, check: sh $T/note own}
- {id: b, needs: a, each: {run: sh $T/note; cat a}, run: sh $T/note command; echo out}
- {id: c, needs: b, runs_on: local, run: sh $T/note local}`))

	equal(t, "who ran where", r.sh("sort -u $T/seen | paste -sd,"),
		"agent box2 yes,check box1 yes,command box1 yes,list box1 yes,local here yessecret,own box2 yes,review box2 yes,setup box1 yes,setup box2 yes,setup here yessecret")
	equal(t, "the first claim's worker", r.status("g").Claims[0].Worker, "box2")
	equal(t, "logs", r.rouse("logs", "g", "b-1"), "out\n")
	r.landsGreen()
}

func TestAWorkerIsSentTheScriptsOfAnAgentAsTheyAreInTheCheckout(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.withWorkers("box1")
	r.commit("mkdir tools; echo 'echo committed >$ROUSE_WORK' >tools/agent; chmod +x tools/agent")
	// The workers of a test could read the checkout, so the script looks where it is.
	r.write("tools/agent", "#!/bin/sh\ncase $0 in $HOME/*) echo sent >$ROUSE_WORK; esac\n")
	r.sh("chmod +x tools/agent")
	r.write("rouse.yaml", "runs_on: any\nagent: direct\nagents:\n  direct: {harness: command, command: [tools/agent]}\n  shell: {harness: command, command: [sh, ./tools/agent]}\n")
	r.untilWorkers("box1 ready")
	r.contains(r.rouse("doctor"), "agent direct: ./tools/agent")
	r.rouse("run", r.plan("work: [{id: a, prompt: Go.}, {id: b, agent: shell, prompt: Go.}]"))
	equal(t, "result", r.sh("git show rouse/g/result:a rouse/g/result:b | xargs"), "sent sent")
	equal(t, "the worker was asked for a path of the host's", strings.Contains(r.rouse("workers", "--json"), r.Repo), false)
}

func TestAFollowUpGoesToItsConversationAndThePersonEditsHere(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.withWorkers("box1", "box2", "box3")
	r.checkWith("true", "runs_on: any")
	r.rouse("run", r.plan("work: [{id: a, prompt: Do it.}]"))
	r.write("../shell", "#!/bin/sh\necho mine >>a\n")
	r.sh("SHELL=$T/shell rouse attach g a; rouse wait g")
	tree := r.status("g").item("a").Worktree
	for _, id := range []string{"a-2", "a-3"} {
		r.rouse("tell", "g", "a", "More.")
		r.rouse("wait", "g")
		s := r.status("g")
		equal(t, "the worker of "+id, s.item(id).Worker, s.Claims[0].Worker)
	}
	r.sh("echo later >>" + model.Quote(tree) + "/a")
	r.contains(r.exits(1, "land", "g"), "+later")
	r.rouse("land", "g")
	equal(t, "what landed", r.filesOf("main")+": "+r.sh("cat a"), "README a a-2 a-3: a\nmine\nlater")
}

func TestWorkThatNoWorkerCanTakeSaysWhyAndCanBeBroughtHome(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.withWorkers("box1")
	r.rouse("run", "-d", r.plan("runs_on: box9\ncheck: 'true'\nwork: [{id: a, run: 'touch a'}]"))
	s := r.until("g", func(s status) bool { return s.Attention != "" && s.item("a").Why.Code == model.NoSuchWorker })
	r.contains(s.Attention, "box9, which has never joined")
	r.contains(r.rouse("run", r.plan("runs_on: local\ncheck: 'true'\nwork: [{id: a, run: 'touch a'}]")), "check passed")
}

func TestALostWorkersRunIsDoneElsewhereAndItsLateResultOnlyRescued(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	hub, workers := r.withHub(1, 2, "box1", "box2")
	r.checkWith("true", "worker_lost_after: 1s")
	slow, last := r.gate("slow"), r.gate("last")
	r.part("a", "echo run $N >a; [ $N != 1 ] || read _ <$T/slow")
	r.rouse("run", "-d", r.plan("work: [{id: a, prompt: Do it., runs_on: any}, {id: z, needs: a, run: read _ <$T/last}]"))
	slow.reached()
	r.contains(r.rouse("diff", "g", "a"), "+run 1")
	lost := workers[0]
	if r.status("g").Claims[0].Worker != lost.Name {
		lost = workers[1]
	}
	lost.Kill()

	open := last.reached()
	equal(t, "the first run", r.status("g").Claims[0].Reason, "its worker "+lost.Name+" was lost")
	lost.Start()
	late := r.until("g", func(s status) bool { return s.item("a").Flag.Code == model.CameLate }).item("a").Flag.Text
	open()
	r.rouse("wait", "g")
	r.landsGreen()
	equal(t, "landed, and rescued", r.sh("cat a; git show "+late+":a"), "run 2\nrun 1")

	lost.Kill()
	r.contains(r.rouse("gc"), lost.Name+", which is unreachable")
	hub.Rouse("hub", "revoke", lost.Name)
	r.poll("gc to pass it over", func() bool { return strings.Contains(r.rouse("gc"), "run files of g") })
}

func TestAStopSaysWhichRunsOnWorkersItCouldNotReach(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	box := r.withWorkers("box1")[0]
	r.write("rouse.yaml", "runs_on: any\nworker_lost_after: 1s")
	held := r.gate("held")
	r.rouse("run", "-d", r.plan("work: [{id: a, run: echo half >a; read _ <$T/held}]"))
	held.reached()
	box.Kill()
	r.contains(r.rouse("stop", "g"), "until the worker is back: a on box1")

	box.Start()
	r.poll("gc to reach the worker", func() bool { return strings.Contains(r.rouse("gc"), "run files of g") })
	equal(t, "rescued", r.sh("git show $(git for-each-ref --count=1 --format='%(refname)' refs/rouse/g/rescued):a"), "half")
}

func TestAWorkersTreesOfChecksGoWithTheLastGraphThatUsedIt(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	box := r.withWorkers("box1")[0]
	r.commit("echo .env | tee .gitignore >.worktreeinclude; echo KEY=included-secret >.env")
	held := r.gate("held")
	r.rouse("run", "-d", r.plan("work: [{id: a, run: read _ <$T/held}]"), "--graph", "here")
	defer held.reached()()
	r.rouse("run", r.plan("runs_on: any\ncheck: test -e .env\nwork: [{id: a, run: touch a}]"))
	r.rouse("gc", "g")
	equal(t, "what is left", r.sh("grep -rl included-secret "+box.Home+" || true"), "")
}
