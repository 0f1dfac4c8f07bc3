package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"syscall"
	"testing"

	"rouse/model"
)

func TestPauseStartsNothingNewAndStopIsFinal(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	first, second := r.gate("a"), r.gate("b")
	plan := r.plan("jobs: 1\nwork: [{id: i, each: [a, b, c], run: 'touch $ROUSE_ITEM; read _ <$T/$ROUSE_ITEM'}]")
	run := r.start("run", plan)
	open := first.reached()
	r.rouse("pause", "g")
	open()
	equal(t, "exit of a paused run", run.wait().Code, 1)
	s := r.status("g")
	r.expect(s, "i-a:succeeded i-b:waiting")
	r.contains(s.item("i-b").Reason, "rouse resume g")

	r.rouse("resume", "g")
	second.reached()
	r.rouse("stop", "g")
	r.expect(r.status("g"), "i-a:succeeded i-b:stopped i-c:stopped")
	equal(t, "saved", r.filesOf("rouse/g/work/i-b"), "README b")
	equal(t, "claims", len(r.status("g").Claims), 2)
	r.exits(1, "wait", "g")
	r.exits(1, "resume", "g")
	r.contains(r.exits(1, "run", plan), "--fresh", "--graph")
}

func TestCtrlCSavesTheRunsAndAnAgentResumesItsConversation(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("")
	agent, command := r.gate("agent"), r.gate("command")
	r.part("agent", `if [ $N = 1 ]; then touch half; read _ <$T/agent; else test -e half -a -n "$ROUSE_CONVERSATION" && touch whole; fi`)
	plan := r.plan("work: [{id: agent, prompt: Go.}, {id: command, run: 'touch command; test -e $T/again || read _ <$T/command'}]")
	run := r.start("run", plan)
	agent.reached()
	command.reached()
	r.must(run.Process.Signal(os.Interrupt))
	equal(t, "exit", run.wait().Code, 130)

	s := r.status("g")
	equal(t, "graph", s.Status, model.GraphPaused)
	r.expect(s, "agent:interrupted command:interrupted")
	equal(t, "saved", r.filesOf("rouse/g/work/agent"), "README half")

	r.sh("touch $T/again")
	r.exits(1, "run", plan)
	r.expect(r.status("g"), "agent:succeeded command:interrupted")
	r.rouse("retry", "g")
	r.rouse("wait", "g")
	equal(t, "result", r.filesOf("rouse/g/result"), "README command half whole")
}

func TestStopEndsTheWholeProcessTreeAndNoOtherProcess(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	bystander := r.command("sleep", "600")
	r.must(bystander.Start())
	t.Cleanup(func() { _, _ = bystander.Process.Kill(), bystander.Wait() })
	stubborn, detached := r.gate("stubborn"), r.gate("detached")
	r.write("../child", `echo $$ >$T/$1.pid; exec sleep 600 <$T/$1`)
	r.rouse("run", "-d", r.plan(`work:
- id: a
  run: |
    (trap '' TERM; exec sh $T/child stubborn) &
    (perl -MPOSIX -e 'setsid; exec @ARGV' sh $T/child detached &)
    wait`))
	stubborn.reached()
	detached.reached()
	r.rouse("stop", "g", "a")
	equal(t, "the child that ignores SIGTERM runs", r.isRunning(r.pidIn("stubborn.pid")), false)
	equal(t, "the child in its own session runs", r.isRunning(r.pidIn("detached.pid")), false)
	equal(t, "the bystander runs", r.isRunning(bystander.Process.Pid), true)
}

const gatedPair = `work:
- {id: a, run: 'echo a >>$T/started; read _ <$T/a; touch a'}
- {id: b, needs: a, run: 'echo b >>$T/started; echo "$FLAVOUR" >b'}`

func TestAClosedTerminalHandsTheGraphAndItsEnvironmentOn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	gate, plain := r.gate("a"), r.Env
	serve := r.start("serve")
	r.poll("the socket", func() bool { return r.sh("ls .git/rouse/host.sock 2>/dev/null || :") != "" })
	r.Env = append(r.Env, "FLAVOUR=mint", "GIT_DIR="+r.Repo+"/.git")
	run := r.start("run", r.plan(gatedPair))
	r.Env = plain
	open := gate.reached()
	for _, p := range []*process{run, serve} {
		r.must(p.Process.Signal(syscall.SIGHUP))
		p.wait()
	}
	open()
	r.until("g", func(s status) bool { return s.Status == model.GraphFinished })
	equal(t, "what the later item saw", r.sh("git show rouse/g/result:b"), "mint")
	equal(t, "starts", r.scratch("started"), "a\nb\n")
}

func TestAfterAShutdownRunsCarryOnAndNobodyTakesOver(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*rig, *process){
		"shutdown": func(r *rig, _ *process) { r.rouse("shutdown") },
		"SIGTERM":  func(r *rig, serve *process) { r.must(serve.Process.Signal(syscall.SIGTERM)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			gate, serve := r.gate("a"), r.start("serve")
			r.poll("the socket", func() bool { return r.sh("ls .git/rouse/host.sock 2>/dev/null || :") != "" })
			run := r.start("run", r.plan(gatedPair))
			open := gate.reached()
			end(r, serve)
			equal(t, "exit of serve", serve.wait().Code, 0)
			equal(t, "exit of run", run.wait().Code, 1)
			open()
			s := r.status("g")
			equal(t, "host", s.HostPID, 0)
			r.expect(s, "a:running b:waiting")
			if name == "shutdown" {
				// The host that a pause starts must not get ahead of it.
				r.rouse("pause", "g")
				r.expect(r.untilItem("g", "a", model.Succeeded), "a:succeeded b:waiting")
				r.rouse("resume", "g")
			}
			r.rouse("wait", "g")
			equal(t, "starts", r.scratch("started"), "a\nb\n")
		})
	}
}

func TestAnExpiredLoginPausesOnceAndDoingNothingIsNoSuccess(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("notify: cat >>$T/notices")
	const login = `test -e $T/logged-in || { report '{"end":"login"}'; exit 0; }; touch $ROUSE_WORK`
	r.part("i-1", login)
	r.part("i-2", login)
	r.part("idle", `report '{"noChange":false}'; echo All done.`)
	r.part("prose", `echo 401 Unauthorized, 429 rate limit; touch prose`)
	r.exits(1, "run", r.plan(`work:
- {id: i, each: [1, 2], prompt: Go.}
- {id: idle, needs: i, prompt: Go.}
- {id: prose, needs: i, prompt: Go.}`))
	r.contains(r.status("g").Attention, "log in again")

	r.sh("touch $T/logged-in")
	r.rouse("resume", "g")
	r.exits(1, "wait", "g")
	r.expect(r.status("g"), "i-1:succeeded i-2:succeeded idle:failed prose:succeeded")
	r.rouse("finish", "g")
	r.rouse("wait", "g")

	var kinds []string
	for line := range strings.Lines(r.scratch("notices")) {
		var event model.Event
		r.must(json.Unmarshal([]byte(line), &event))
		kinds = append(kinds, string(event.Kind))
	}
	equal(t, "notices", strings.Join(kinds, " "), "attention attention finished")
}

func TestABudgetHoldsAcrossACrashAndSavesLiveWork(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("jobs: 2\nbudget: {tokens: 1000}")
	first, second := r.gate("i-1"), r.gate("i-2")
	const spender = `touch $ROUSE_WORK; [ $N = 1 ] || exit 0
report '{"usage":{"tokens":400}}'; read _ <$T/$ROUSE_WORK; report '{"usage":{"tokens":700}}'; sleep 600`
	r.part("i-1", spender)
	r.part("i-2", spender)
	r.rouse("run", "-d", r.plan("work: [{id: i, each: [1, 2, 3], prompt: Go.}]"))
	open := first.reached()
	second.reached()
	r.until("g", func(s status) bool { return s.Usage.Tokens == 800 })
	r.killHost()
	open()

	r.contains(r.exits(1, "wait", "g"), "spent 1100 tokens of a budget of 1000")
	r.rouse("shutdown")
	s := r.status("g")
	equal(t, "tokens", s.Usage.Tokens, 1100)
	r.expect(s, "i-1:interrupted i-2:interrupted i-3:waiting")
	equal(t, "saved", r.filesOf("rouse/g/work/i-2"), "README i-2")
	r.contains(r.exits(1, "resume", "g"), "raise `budget`")

	r.configure("budget: {tokens: 2000}")
	r.rouse("resume", "g")
	r.rouse("wait", "g")
}

func TestTheResultBranchIsNeverMovedUnderThePerson(t *testing.T) {
	t.Parallel()
	for name, rest := range map[string]string{"an item": "", "a step": ", {id: b, needs: a, worktree: false, run: 'true'}"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			gate := r.gate("a")
			run := r.start("run", r.plan("work: [{id: a, run: 'read _ <$T/a; touch a'}"+rest+"]"))
			open := gate.reached()
			r.sh("git switch -q rouse/g/result")
			before := r.checkoutState()
			open()
			ended := run.wait()
			equal(t, "exit", ended.Code, 1)
			r.contains(ended.String(), "checked out in "+r.Repo)
			equal(t, "checkout", r.checkoutState(), before)

			r.sh("git switch -q main")
			r.until("g", func(s status) bool { return s.Status == model.GraphFinished })
			equal(t, "result", r.filesOf("rouse/g/result"), "README a")
		})
	}
}

func TestAnItemStoppedWhileItIsCheckedKeepsItsWorkWhenRetried(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("check: test ! -e first || test -e second || read _ <$T/check")
	check := r.gate("check")
	r.part("a", `if [ $N = 1 ]; then touch first; else touch second; fi`)
	r.rouse("run", "-d", r.plan("work: [{id: a, prompt: Go.}]"))
	check.reached()
	r.until("g", func(s status) bool { return s.item("a").Reason == "in check 2" })
	r.rouse("stop", "g", "a")
	equal(t, "after the stop", r.filesOf("rouse/g/result"), "README")
	r.rouse("retry", "g", "a")
	r.rouse("wait", "g")
	equal(t, "result", r.filesOf("rouse/g/result"), "README first second")
}

func TestRunningThePlanAgainReplacesACheckThatHangs(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	check := r.gate("check")
	const work = "\nwork: [{id: a, run: touch a}]"
	r.rouse("run", "-d", r.plan("check: read _ <$T/check"+work))
	check.reached()
	r.rouse("run", r.plan("check: echo ran >$T/checked"+work))
	equal(t, "the new check", r.scratch("checked"), "ran\n")
}
