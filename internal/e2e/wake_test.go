package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"rouse/internal/sys/crashpoint"
	"rouse/model"
)

const (
	oneItem   = "work: [{id: a, run: 'echo the answer', worktree: false}]"
	untilIdle = "waits for the supervisor to be idle"
)

// newWokenRig has a finished item whose wake waits for the busy session s.
func newWokenRig(t *testing.T, settings string, turns ...string) *rig {
	t.Parallel()
	r := newSupervisedRig(newRig(t), settings, turns...)
	r.addSession(model.SessionBusy, "--compact", `echo >>"$T/compacted"; read _ <"$T/compact"`)
	r.rouse("run", "--detach", "--session", "s", r.plan(oneItem))
	r.until("g", func(s status) bool { return len(s.Wakes) == 1 && s.Wakes[0].Reason == untilIdle })
	return r
}

// serveUntil replaces the host with one that dies at a crash point.
func (r *rig) serveUntil(point string) (died func()) {
	r.Helper()
	r.rouse("shutdown")
	host := r.command("rouse", "serve")
	host.Env = append(slices.Clone(r.Env), crashpoint.Variable+"="+point)
	said, err := host.StdoutPipe()
	r.must(err)
	host.Stderr = host.Stdout
	r.must(host.Start())
	_, _ = said.Read(make([]byte, 1)) // it says so once it is the host
	return func() {
		r.Helper()
		equal(r, "the end of the host at "+point, fmt.Sprint(host.Wait()), "signal: killed")
	}
}

func TestAWakeRaisedWhileTheLogSaysBusyIsDeliveredOnceItSaysIdle(t *testing.T) {
	r := newWokenRig(t, "", "read _ <$T/turn; finish")
	turn := r.gate("turn")
	r.rouse("shutdown")
	r.contains(r.rouse("session", "list"), "busy")
	waiter := r.start("wait", "g")
	r.logs(model.SessionWaiting)
	r.until("g", func(s status) bool { return s.Supervisor == model.SessionWaiting })
	equal(t, "turns", r.turnsTaken(), 0)

	r.logs(model.SessionIdle)
	open := turn.reached()
	r.contains(r.rouse("session", "list"), "busy")
	open()
	equal(t, "exit", waiter.wait().Code, 0)
	s, delivery := r.status("g"), r.delivery(1)
	equal(t, "wakes", s.wakeStates(), "delivered/1")
	r.contains(delivery.Message, delivery.AttemptID, "the answer")
	equal(t, "delivery", fmt.Sprint(delivery), fmt.Sprint(model.Delivery{
		GraphID: "g", WakeID: s.Wakes[0].WakeID, RootSessionID: "s", SnapshotVersion: "1.1",
		AttemptID: s.Wakes[0].Attempts[0].ID, Message: delivery.Message,
	}))
}

func TestThreeWavesTakeThreeWakesWheneverTheHostIsKilled(t *testing.T) {
	t.Parallel()
	const becomeBusy = `echo '{"status":"busy"}' >>$T/log`
	r := newSupervisedRig(newRig(t), "", "read _ <$T/turn; wave two;"+becomeBusy, "wave three;"+becomeBusy, "finish")
	turn := r.gate("turn")
	r.addSession(model.SessionBusy)
	raised := func(wakes int) {
		r.until("g", func(s status) bool { return len(s.Wakes) == wakes && s.Wakes[wakes-1].Reason == untilIdle })
	}

	// The answer to an update is lost with its host, so it is sent again.
	const first = `{"graphId":"g","idempotencyKey":"one","addWork":[{"workId":"one","instruction":"do"}]}`
	died, c := r.serveUntil("scheduled"), r.caller("s")
	c.refused("update", first, "[agent-graph-unavailable] ")
	died()
	equal(t, "created twice", c.update(first).Update.Created, false)
	c.yield(`{}`)
	raised(1)

	r.killHost()
	waiter := r.start("wait", "g")
	r.logs(model.SessionIdle)
	open := turn.reached()
	r.must(waiter.Process.Kill())
	waiter.wait()
	r.killHost()
	open()
	raised(2)

	died = r.serveUntil("wake-delivered")
	r.logs(model.SessionIdle)
	died()
	r.rouse("session", "remove", "s")
	r.addSession(model.SessionBusy)
	raised(3)

	died = r.serveUntil("wake-begun")
	r.logs(model.SessionIdle)
	died()
	r.rouse("wait", "g")

	equal(t, "wakes", r.status("g").wakeStates(), "delivered/1 delivered/1 delivered/2")
	equal(t, "turns", r.turnsTaken(), 3)
	for i, items := range []int{1, 2, 2} {
		equal(t, "results in a wake", strings.Count(r.delivery(i+1).Message, `"workId"`), items)
	}
	equal(t, "runs", strings.Count(r.scratch("started"), "\n"), 5)
	equal(t, "result", r.filesOf("rouse/g/result"), "README one three three+ two two+")
}

func TestAnExhaustedWakeTellsThePersonAndCanBeRetried(t *testing.T) {
	const fail = `echo '{"kind":"retryable_failed","nextAttemptAt":1.5}'`
	r := newWokenRig(t, "notify: cat >>$T/notices", fail, fail, "echo out of order >&2; exit 7", "finish")
	r.logs(model.SessionIdle)
	r.untilStuck("could not be woken", "out of order", "rouse wake retry g")
	r.contains(r.rouse("wake", "list"), "exhausted")
	r.poll("the notice", func() bool { return strings.Contains(r.scratch("notices"), "could not be woken") })

	r.rouse("wake", "retry", "g", "1")
	r.rouse("wait", "g")
	equal(t, "wakes", r.status("g").wakeStates(), "exhausted/3 delivered/1")
	r.contains(r.delivery(4).Message, "the answer")
}

func TestAPartialDeliveryWaitsForTheOneCompactionAcrossACrash(t *testing.T) {
	r := newWokenRig(t, "", `yes chatter | head -n 9000; echo '{"kind":"retryable_failed","overflow":true}'`, "finish")
	compact := r.gate("compact")
	r.logs(model.SessionIdle)
	open := compact.reached()
	r.killHost()
	waiter := r.start("wait", "g")
	r.untilWakes("running/2")
	equal(t, "turns during the compaction", r.turnsTaken(), 1)
	open()
	equal(t, "exit", waiter.wait().Code, 0)
	equal(t, "compactions", r.scratch("compacted"), "\n")
	equal(t, "partial", r.delivery(2).Partial, true)
}

func TestAWakeThatWaitsForPermissionResumesWithTheAnswer(t *testing.T) {
	r := newWokenRig(t, "", `echo '{"status":"waiting"}' >>$T/log; echo '{"kind":"waiting_permission"}'`, "finish")
	r.logs(model.SessionIdle)
	s := r.until("g", func(s status) bool {
		return s.wakeStates() == "waiting_permission/1" && s.Supervisor == model.SessionWaiting
	})
	r.contains(s.Attention, "waits for your answer")
	r.logs(model.SessionIdle)
	r.rouse("wait", "g")
	equal(t, "turns", r.turnsTaken(), 2)
}

func TestThePersonSchedulesAndCancelsWakes(t *testing.T) {
	r := newWokenRig(t, "", "", `echo '{"status":"busy"}' >>$T/log`)
	r.rouse("wake", "cancel", "g", "1")
	r.rouse("wake", "add", "g", "--id", "tick", "--every", "20ms", "--note", "Is anything stuck?")
	r.contains(r.rouse("wake", "add", "g", "--id", "tick", "--in", "1h"), "already known")
	r.contains(r.exits(2, "wake", "add", "g", "--id", "late", "--in", "-1s"), "positive")
	r.contains(r.exits(2, "wake", "cancel", "g", "tock"), "rouse wake list g")
	r.logs(model.SessionIdle)
	r.untilWakes("superseded/0 delivered/1 delivered/1 pending/0")
	equal(t, "the second", r.delivery(2).WakeID, "tick#occurrence-1")
	r.contains(r.delivery(2).Message, "Is anything stuck?")
	r.contains(r.rouse("wake", "list", "g"), "tick#occurrence-2", untilIdle)

	r.rouse("session", "remove", "s")
	r.until("g", func(s status) bool { return strings.Contains(s.Wakes[3].Reason, "rouse session add") })
	r.rouse("wake", "cancel", "g", "tick")
	r.untilStuck("nothing to wait for")
	r.contains(r.exits(2, "run", "--session", "s", r.plan(oneItem)), `no session "s"`)
}

func TestASlowSessionDelaysNoOther(t *testing.T) {
	r := newWokenRig(t, "", "read _ <$T/turn")
	turn := r.gate("turn")
	r.logs(model.SessionIdle)
	defer turn.reached()()
	r.rouse("session", "add", "quick", "--log", r.T+"/log", "--deliver", "rouse finish other")
	r.rouse("run", "--graph", "other", "--session", "quick", r.plan(oneItem))
	equal(t, "wakes", r.status("g").wakeStates(), "running/1")
}

func TestATurnKeepsItsSessionBusyPastItsGraphAndItsHost(t *testing.T) {
	r := newWokenRig(t, "", "read _ <$T/turn", "finish")
	turn := r.gate("turn")
	r.logs(model.SessionIdle)
	open := turn.reached()
	r.rouse("stop", "g")
	r.exits(1, "wait", "g")
	r.rouse("shutdown")

	r.rouse("run", "--detach", "--graph", "next", "--session", "s", r.plan(oneItem))
	s := r.until("next", func(s status) bool { return len(s.Wakes) == 1 && s.Supervisor != model.SessionUnknown })
	equal(t, "wakes", s.wakeStates(), "pending/0")
	open()
	r.rouse("wait", "next")
}

func TestRemovingASessionInItsTurnDoesNotRepeatTheWake(t *testing.T) {
	r := newWokenRig(t, "", "read _ <$T/turn")
	turn := r.gate("turn")
	r.logs(model.SessionIdle)
	open := turn.reached()
	r.rouse("session", "remove", "s")
	r.until("g", func(s status) bool { return s.Supervisor == model.SessionUnknown })
	open()
	equal(t, "wakes", r.until("g", func(s status) bool { return s.wakeStates() != "running/1" }).wakeStates(), "delivered/1")
}

func TestTheToolServerReplacesAHostThatCrashesAfterAYield(t *testing.T) {
	r := newWokenRig(t, "", "finish")
	r.caller("s").yield(`{}`)
	r.killHost()
	r.logs(model.SessionIdle)
	r.untilWakes("delivered/1")
}
