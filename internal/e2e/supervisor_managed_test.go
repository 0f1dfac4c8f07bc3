package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"rouse/internal/testkit/quick"

	"rouse/model"
)

func goalOf(more ...string) []string {
	return append([]string{"run", "--goal", "Tidy the house", "--graph", "g", "--supervisor", "supervisor"}, more...)
}

func newGoalRig(t *testing.T, settings string, turns ...string) *rig {
	t.Parallel()
	return newSupervisedRig(newRig(t), settings, turns...)
}

func TestApproveHoldsTheFirstPlanAndNoOther(t *testing.T) {
	r := newGoalRig(t, "", "echo scribble >README; wave one", `cat README one >$T/saw; wave two`, "finish")
	before := r.checkoutState()
	r.contains(r.exits(1, goalOf("--approve")...), "waits for your approval", "rouse resume g")
	r.expect(r.status("g"), "one:waiting one+:waiting")
	r.contains(r.exits(1, "session", "remove", r.status("g").Root), "rouse runs session")

	r.rouse("resume", "g")
	r.rouse("wait", "g")
	equal(t, "wakes", r.status("g").wakeStates(), "delivered/1 delivered/1 delivered/1")
	r.contains(r.turnInput(1), "Tidy the house", "yield_agent_graph")
	equal(t, "a later turn repeats the goal", strings.Contains(r.turnInput(2), "Tidy the house"), false)
	equal(t, "the supervisor's tree", r.scratch("saw"), "hello\none\n")
	equal(t, "result", r.filesOf("rouse/g/result"), "README one one+ two two+")
	equal(t, "checkout", r.checkoutState(), before)
	r.contains(r.rouse("session", "list"), "No sessions")
}

func TestASupervisorThatLeavesTheGraphOpenIsRemindedAndThenReplaced(t *testing.T) {
	quick.SkipSlow(t)
	r := newGoalRig(t, "", "wave one", "rouse __tool yield {} 2>$T/refusal; true", "", "echo I need a decision.", "finish")
	r.contains(r.exits(1, goalOf()...), "the supervisor says: I need a decision.", "nothing to wait for")
	r.contains(r.scratch("refusal"), "[nothing_to_yield] ")
	equal(t, "turns", r.turnsTaken(), 2+model.MaxReminders)
	old := r.status("g").Root

	r.contains(r.rouse("run", "--graph", "g", "--supervisor", "supervisor"), "takes over")
	r.contains(r.turnInput(5), "Tidy the house", "already has work", `"one+"`)
	equal(t, "runs", r.timesStarted("one"), 1)
	r.caller(old).refused("view", `{}`, "[not_root_session] ")
}

func TestTheCapOnTurnsPausesTheGraphUntilItIsRaised(t *testing.T) {
	r := newGoalRig(t, "budget: {turns: 1}", "wave one", "finish")
	r.rouse(goalOf("--detach")...)
	r.untilStuck("budget of 1 turn")
	r.contains(r.exits(1, "resume", "g"), "raise `budget`")
	equal(t, "turns", r.turnsTaken(), 1)
	r.sh("sed -i.old 's/turns: 1/turns: 2/' rouse.yaml")
	r.rouse("resume", "g")
	r.rouse("wait", "g")
}

func TestASupervisorWaitsOutALimitAndALoginWithNoAttemptSpent(t *testing.T) {
	reset := model.At(time.Now().Add(5 * time.Hour))
	r := newGoalRig(t, "", fmt.Sprintf(`report '{"end":"limit","resetAt":%d}'`, reset), `report '{"end":"login"}'`, "wave one", "finish")
	r.rouse(goalOf("--detach")...)
	r.untilWakes("retryable_failed/0")
	r.killHost()
	r.addSession(model.SessionIdle) // which starts a host
	s := r.until("g", func(s status) bool { return s.Supervisor == model.SessionIdle })
	r.contains(s.Wakes[0].Reason, "usage limit")
	equal(t, "stuck", s.Stuck, false)
	equal(t, "turns", r.turnsTaken(), 1)

	r.rouse("resume", "g")
	r.untilStuck("log in again")
	r.rouse("resume", "g")
	r.rouse("wait", "g")
	equal(t, "wakes", r.status("g").wakeStates(), "delivered/1 delivered/1")
}

func TestASupervisorThatOverflowsGoesOnFromTheStoreAlone(t *testing.T) {
	var work []string
	for i := range 20 {
		work = append(work, fmt.Sprintf(`{"workId":"big-%d","instruction":"do"}`, i))
	}
	r := newGoalRig(t, "", `tool update '{"addWork":[`+strings.Join(work, ",")+`]}'`, `report '{"end":"overflow"}'`, "tool view {}; finish")
	r.write("../operator", "#!/bin/sh\nyes a long result | head -c 1000000\n")
	r.rouse(goalOf()...)
	equal(t, "turns", r.turnsTaken(), 3)
	r.contains(r.turnInput(3), "Tidy the house", "20 succeeded", "12 more are left out")
	if wake, view := len(r.turnInput(2)), len(r.scratch("turns/answers")); wake > 12<<10 || view > 100<<10 {
		t.Errorf("the wake has %d bytes, and the tools' answers %d", wake, view)
	}
}

func TestASupervisorsTurnOutlivesItsHostAndKeepsTheKeys(t *testing.T) {
	r := newGoalRig(t, "", "read _ <$T/turn; wave one", `echo "$KEY" >>$T/keys; finish`)
	r.Env = append(r.Env, "KEY=secret")
	r.part("one", `echo "$KEY" >>$T/keys; echo >one`)
	turn := r.gate("turn")
	r.rouse(goalOf("--detach")...)
	open := turn.reached()
	r.killHost()
	waiter := r.start("wait", "g")
	r.until("g", func(s status) bool { return s.HostPID != 0 })
	open()
	equal(t, "exit", waiter.wait().Code, 0)
	equal(t, "turns", r.turnsTaken(), 2)
	equal(t, "keys", r.scratch("keys"), "secret\nsecret\n")
}

func TestCtrlCEndsTheSupervisorsTurnAndRunningTheGoalAgainResumesIt(t *testing.T) {
	r := newGoalRig(t, "", "echo $$ >$T/pid; read _ <$T/turn", `echo $ROUSE_CONVERSATION >$T/conversation; wave one`, "finish")
	turn := r.gate("turn")
	run := r.start(goalOf()...)
	turn.reached()
	r.must(run.Process.Signal(syscall.SIGINT))
	equal(t, "exit", run.wait().Code, 130)
	r.untilWakes("retryable_failed/0")
	equal(t, "the turn goes on", r.isRunning(r.pidIn("pid")), false)

	r.rouse("run", "--goal", "Tidy the house", "--supervisor", "supervisor")
	equal(t, "conversation", r.scratch("conversation"), "talk-1\n")
	equal(t, "wakes", r.status("g").wakeStates(), "delivered/1 delivered/1")
}

// asker is an ACP agent that asks to run a command, and saves the option it is given.
const asker = `#!/bin/sh
read -r _; echo '{"id":1,"result":{"protocolVersion":1}}'
read -r _; echo '{"id":2,"result":{"sessionId":"s"}}'
read -r _; echo '{"id":"a","method":"session/request_permission","params":{"sessionId":"s",'\
'"toolCall":{"title":"make clean","kind":"execute"},"options":[{"optionId":"yes","kind":"allow_once"},{"optionId":"no","kind":"reject_once"}]}}'
read -r reply; echo "$reply" | sed 's/.*"optionId":"\([a-z]*\)".*/\1/' >"$ROUSE_WORK"
echo '{"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"text":"Done."}}}}'
echo '{"id":3,"result":{"stopReason":"end_turn"}}'
`

func TestARequestForPermissionHoldsOnlyItsOwnItem(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("../asker", asker)
	r.write("rouse.yaml", fmt.Sprintf("notify: cat >>$T/notices\nagents:\n  asker: {harness: acp, command: [%q]}\n"+
		"  hasty: {harness: acp, command: [%[1]q], ask_wait: 1ms}\n", r.T+"/asker"))
	r.rouse("run", "--detach", r.plan(`work:
  - {id: allowed, agent: asker, prompt: clean}
  - {id: denied, agent: asker, prompt: clean}
  - {id: ignored, agent: hasty, prompt: clean}
  - {id: other, each: [a, b], run: "true"}`))
	s := r.until("g", func(s status) bool {
		return s.Tally.Running == 2 && s.Tally.Waiting == 0 && s.item("allowed").Ask != nil && s.item("denied").Ask != nil
	})
	r.expect(s, "ignored:succeeded other-a:succeeded other-b:succeeded")
	r.contains(s.Attention, "make clean", "rouse allow g")
	r.killHost()
	r.rouse("allow", "g", "allowed")
	r.rouse("deny", "g", "denied")
	r.rouse("wait", "g")
	equal(t, "answers", r.sh("for f in allowed denied ignored; do git show rouse/g/result:$f; done"), "yes\nno\nno")
	equal(t, "notices", strings.Count(r.scratch("notices"), `"workId":"allowed"`), 1)
}
