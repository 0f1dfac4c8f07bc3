package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"rouse/internal/sys/crashpoint"
	"rouse/model"
)

const crashPlan = `check: echo >>$T/checks; test ! -e a -o -e b
work:
- {id: a, run: 'echo a >>$T/started; touch a'}
- {id: b, needs: a, run: 'echo b >>$T/started; cp a b'}
- {id: c, run: 'echo c >>$T/started; touch c'}`

// crashing runs a command whose host, and its shims, die at a point.
func (r *rig) crashing(point string, args ...string) outcome {
	r.Helper()
	return r.startCrashing(point, args...).wait()
}

func (r *rig) startCrashing(point string, args ...string) *process {
	r.Helper()
	plain := r.Env
	defer func() { r.Env = plain }()
	r.Env = append(slices.Clip(plain), crashpoint.Variable+"="+point)
	return r.start(args...)
}

// ownProcess is a process that this rig's commands started.
type ownProcess struct {
	pid, parent int
	args        string
}

// shimsAndChildren finds the shims by the rig's folder, which is in their arguments.
func (r *rig) shimsAndChildren() (shims, children []int) { return r.shimsUnder(r.T) }

func (r *rig) shimsUnder(dir string) (shims, children []int) {
	var all []ownProcess
	for line := range strings.Lines(r.sh("ps -Aww -o pid=,ppid=,args=")) {
		p := ownProcess{args: line}
		_, _ = fmt.Sscan(line, &p.pid, &p.parent) // a line of another form is no shim
		if all = append(all, p); strings.Contains(p.args, "rouse __shim "+dir+"/") {
			shims = append(shims, p.pid)
		}
	}
	for _, p := range all {
		if slices.Contains(shims, p.parent) {
			children = append(children, p.pid)
		}
	}
	return shims, children
}

func killAll(pids ...int) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, syscall.SIGKILL) // it may have just ended
	}
}

// isSound holds a finished graph to what no crash may change.
func (r *rig) isSound(graphID string) status {
	r.Helper()
	s := r.status(graphID)
	equal(r, "recorded result", s.Result.Commit, r.sh("git rev-parse "+s.Result.Branch))
	equal(r, "successes in the timeline", strings.Count(r.rouse("events", graphID, "--json"), `"kind":"succeeded"`), len(s.Work))
	r.rouse("store", "check")
	r.sh("git fsck --no-dangling")
	r.poll("the shims to end", func() bool { shims, _ := r.shimsAndChildren(); return len(shims) == 0 })
	return s
}

func TestAHostKilledAtAnyStepRepeatsAndLosesNothing(t *testing.T) {
	t.Parallel()
	for point := range strings.FieldsSeq(`scheduled claimed tree-drafted tree-written tree-ref-moved prepared begun
		ended save-committed saved recorded stacked check-queued check-begun check-started check-ended result-moved merged`) {
		t.Run(point, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			before, plan := r.checkoutState(), r.plan(crashPlan)
			equal(t, "exit of the killed host", r.crashing(point, "run", plan).Code, -1)
			r.rouse("run", plan)
			s := r.isSound("g")
			equal(t, "claims", len(s.Claims), 3)
			atMost(t, "starts of the check", r.lines("checks"), len(s.Checks))
			equal(t, "starts", r.sh("sort $T/started | xargs"), "a b c")
			equal(t, "result", r.filesOf("rouse/g/result"), "README a b c")
			equal(t, "checkout", r.checkoutState(), before)
		})
	}
}

func TestAHostKilledWhileASyncIsRepairedAsksNoAgentTwice(t *testing.T) {
	t.Parallel()
	for point := range strings.FieldsSeq("stacked claimed begun save-committed recorded check-started check-ended result-moved merged") {
		t.Run(point, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.commit("echo news >NEWS")
			r.checkWith(noMarkers, "")
			r.turns("a", "echo a >>NEWS", keepsBothSides)
			r.rouse("run", r.plan("work: [{id: a, prompt: Go.}]"))
			r.commit("echo main >>NEWS")
			r.rouse("shutdown")
			host := r.startCrashing(point, "serve")
			r.poll("the socket", func() bool { return r.sh("ls .git/rouse/host.sock 2>/dev/null || :") != "" })
			r.try("sync", "g") // it may or may not outlive the host
			equal(t, "exit of the killed host", host.wait().Code, -1)
			r.rouse("wait", "g")
			equal(t, "turns", r.lines("started"), 2)
			atMost(t, "starts of the check", r.lines("checks"), len(r.status("g").Checks))
			r.landsGreen()
			equal(t, "landed", r.sh("xargs <NEWS"), "news main a")
		})
	}
}

func TestAShimKilledAtAnyStepNeverStartsItsCommandAgain(t *testing.T) {
	t.Parallel()
	const plan = "work: [{id: a, run: 'touch a; echo a >>$T/started'}]"
	for _, point := range []string{"shim-marked", "shim-spawned", "shim-exited"} {
		t.Run(point, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			equal(t, "exit", r.crashing(point, "run", r.plan(plan)).Code, 1)
			starts := r.timesStarted("a")
			r.exits(1, "wait", "g")
			r.expect(r.status("g"), "a:interrupted")
			equal(t, "starts", r.timesStarted("a"), min(starts, 1))
			if starts > 0 {
				equal(t, "saved", r.filesOf("rouse/g/work/a"), "README a")
			}
		})
	}
	t.Run("shim-locked", func(t *testing.T) {
		t.Parallel()
		r := newRig(t)
		r.crashing("shim-locked", "run", "-d", r.plan(plan))
		r.until("g", func(s status) bool { return strings.Contains(s.item("a").Reason, "will be tried again") })
		r.rouse("shutdown")
		r.rouse("wait", "g")
		equal(t, "starts", r.timesStarted("a"), 1)
	})
}

func TestAReviewCutShortIsFinishedByAskingAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.rouse("run", r.plan(crashPlan))
	cutShort := func(point string, args ...string) {
		t.Helper()
		r.rouse("shutdown")
		equal(t, "exit at "+point, r.crashing(point, args...).Code, 1)
	}
	cutShort("rebuilt", "drop", "g", "c")
	r.rouse("drop", "g", "c")
	before := r.checkoutState()
	cutShort("land-committed", "land", "g")
	equal(t, "checkout", r.checkoutState(), before)
	cutShort("land-moved", "land", "g")
	cutShort("landed", "land", "g")
	r.contains(r.rouse("land", "g"), "already")
	r.rouse("shutdown")
	equal(t, "exit of gc, which needs no host", r.crashing("tree-emptied", "gc").Code, -1)
	r.rouse("gc")

	equal(t, "history", r.commitsOf("main")+r.sh("git status -s"), "a b")
	equal(t, "landed", r.isSound("g").Landed, r.sh("git rev-parse HEAD"))
	equal(t, "worktrees with the checkout", r.sh("git worktree list | grep -c ."), "1")
}

func TestAgentsThatDiedWithTheMachineGoOnInTheirTrees(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("")
	var gates []gate
	for _, id := range []string{"busy-1", "busy-2"} {
		gates = append(gates, r.gate(id))
		r.part(id, `if [ $N = 1 ]; then pwd >$ROUSE_WORK; read _ <$T/$ROUSE_WORK; fi
test "$(cat $ROUSE_WORK)" = "$PWD" -a $N = 2`)
	}
	r.rouse("run", "-d", r.plan("work: [{id: early, prompt: Go.}, {id: busy, each: [1, 2], prompt: Go.}]"))
	for _, gate := range gates {
		gate.reached()
	}
	r.expect(r.untilItem("g", "early", model.Succeeded), "busy-1:running busy-2:running")
	r.killHost()
	shims, children := r.shimsAndChildren()
	killAll(append(shims, children...)...)

	r.rouse("wait", "g")
	equal(t, "claims", len(r.isSound("g").Claims), 5)
	equal(t, "result", r.filesOf("rouse/g/result"), "README busy-1 busy-2 early")
}

func TestStoppingAGraphEndsTheCheckOfAKilledHost(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	check := r.gate("check")
	r.rouse("run", "-d", r.plan("check: echo $$ >$T/pid; read _ <$T/check\nwork: [{id: a, run: touch a}]"))
	check.reached()
	pid := r.pidIn("pid")
	r.killHost()
	r.rouse("stop", "g")
	r.poll("the check to end", func() bool { return !r.isRunning(pid) })
	equal(t, "result", r.filesOf("rouse/g/result"), "README")
}
