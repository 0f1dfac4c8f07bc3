package programs_test

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"rouse/harness"
	"rouse/harness/claude"
	"rouse/harness/codex"
	"rouse/harness/dsh"
	"rouse/harness/programs"
	"rouse/harness/tail"
	"rouse/internal/sys"
	"rouse/internal/testkit/lab"
	"rouse/model"
)

var superviseArgs = map[string][]string{"claude": {"--permission-mode", "manual"}, "dsh": {"--no-open"}}

// supervisedDesk is a desk where `rouse supervise` has started the program.
func supervisedDesk(t *testing.T, program string) *desk {
	d := newDesk(t, program)
	d.supervise(superviseArgs[program]...)
	d.attach()
	return d
}

func eachSupervisor(t *testing.T, test func(t *testing.T, d *desk)) {
	for _, program := range programs.Supervisors() {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			d := supervisedDesk(t, program)
			test(t, d)
		})
	}
}

// sendNow skips the wait for idleness, as when the person starts a turn in the
// same instant.
func (d *desk) sendNow(wake model.Delivery) {
	d.t.Helper()
	queues := map[string]harness.Supervisor{"claude": claude.Sessions{}, "codex": codex.Sessions{}, "dsh": dsh.Sessions{}}
	must(d.t, queues[d.program].Send(d.t.Context(), d.session, wake, d.Env))
}

// personsTurns holds the ways in which the person's turn can go, from a closed gate.
var personsTurns = map[string]struct {
	reply func(d *desk) lab.Reply
	end   func(d *desk, gate *lab.Gate, wake model.Delivery)
}{
	"a tool call": {
		func(*desk) lab.Reply { return lab.Call("view", "{}") },
		func(_ *desk, gate *lab.Gate, _ model.Delivery) { gate.Open() },
	},
	"Esc": {
		func(*desk) lab.Reply { return lab.Say("Never said.") },
		func(d *desk, _ *lab.Gate, _ model.Delivery) { d.Escape() },
	},
	"an API error": {
		func(*desk) lab.Reply { return lab.Fail(400) },
		func(_ *desk, gate *lab.Gate, _ model.Delivery) { gate.Open() },
	},
	"a dialog": {
		(*desk).dialog,
		func(d *desk, gate *lab.Gate, wake model.Delivery) {
			gate.Open()
			d.reaches(model.SessionWaiting)
			d.wants(model.WakeWaitingPermission, d.settle(wake.AttemptID)())
			equal(d.t, "copies heard at the dialog", d.heard(wake), 0)
			d.Escape()
			d.Until("the dialog closes", func() bool { return d.seen().State != model.SessionWaiting })
		},
	},
}

func TestRealSessionsHearAMidTurnWakeOnceAfterTheTurn(t *testing.T) {
	eachSupervisor(t, func(t *testing.T, d *desk) {
		for name, turn := range personsTurns {
			for _, raced := range []bool{false, true} {
				t.Logf("the turn meets %s; the wake is queued during it: %t", name, raced)
				gate, wake := lab.NewGate(), d.wake()
				// The first call gives the turn some output, without which Esc takes the prompt back.
				d.Say(d.script(lab.Call("view", "{}"), turn.reply(d).After(gate), lab.Say("The turn is over.")))
				d.passes(gate)
				d.reaches(model.SessionBusy)
				var result func() model.DeliveryResult
				if raced {
					d.sendNow(wake)
				} else {
					result = d.deliver(wake)
				}
				asked := len(d.Requests())
				turn.end(d, gate, wake)
				if raced {
					settled := d.settle(wake.AttemptID)()
					if result = func() model.DeliveryResult { return settled }; settled.Lost {
						result = d.deliver(wake) // it was parked, and taken back
					}
				}
				d.wants(model.WakeDelivered, result())
				d.reaches(model.SessionIdle)
				if name == "a tool call" && strings.Contains(d.Requests()[asked].Body, wake.AttemptID) {
					t.Error("the wake entered the running turn")
				}
				d.wants(model.WakeDelivered, d.deliver(d.wake())()) // this would start a copy left in the queue
				equal(t, "copies heard", d.heard(wake), 1)
			}
		}
	})
}

func TestRealSessionsReportHowAWakesTurnEnded(t *testing.T) {
	eachSupervisor(t, func(t *testing.T, d *desk) {
		gate := lab.NewGate()
		result := d.deliver(d.wake(lab.Say("Never said.").After(gate)))
		d.passes(gate)
		d.Escape()
		d.wants(model.WakeDelivered, result())

		wake := d.wake(d.dialog())
		d.wants(model.WakeWaitingPermission, d.deliver(wake)())
		d.Escape()
		d.reaches(model.SessionIdle)
		d.wants(model.WakeDelivered, d.settle(wake.AttemptID)())

		failed := d.deliver(d.wake(lab.Fail(400)))()
		if d.wants(model.WakeRetryableFailed, failed); failed.Limited || failed.Overflow || failed.Lost || failed.FailureReason == "" {
			t.Errorf("an API error gave %+v", failed)
		}
		reset := time.Now().Add(3 * time.Hour)
		limited := d.deliver(d.wake(lab.Limit(reset)))()
		if d.program == "claude" { // which states a reset only with a subscription
			reset = time.Now().Add(5 * time.Minute)
		}
		if !limited.Limited || limited.NextAttemptAt.Sub(model.At(reset)).Abs() > time.Minute {
			t.Errorf("a limit until %v gave %+v", model.At(reset), limited)
		}
		if lost := d.settle("never-sent")(); !lost.Lost {
			t.Errorf("an attempt that was never sent gave %+v", lost)
		}
		d.wants(model.WakeDelivered, d.deliver(d.wake(lab.Say(strings.Repeat("Something to compact. ", 200))))())
		if equal(t, "can compact", programs.CanCompact(d.session), d.program != "claude"); d.program != "claude" {
			must(t, programs.Compact(t.Context(), d.session))
			equal(t, "compacted", lastRequest(d.Lab).Compaction, true)
		}
		d.On("Earlier work.", lab.Overflow()) // a summary can swallow the wake
		if overflowed := d.deliver(d.wake(lab.Overflow()))(); !overflowed.Overflow {
			t.Errorf("an overflow gave %+v", overflowed)
		}
	})
}

func TestRealSessionsKeepTheDraftAndLeaveNothingBehind(t *testing.T) {
	eachSupervisor(t, func(t *testing.T, d *desk) {
		if d.program != "dsh" { // whose draft is in a browser
			d.Tmux("send-keys", "-l", "half a thought")
			d.Sees("half a thought")
			d.wants(model.WakeDelivered, d.deliver(d.wake(lab.Say("Woken.")))())
			d.Sees("Woken.")
			d.Say(" and the rest")
			d.Until("the draft is sent whole", func() bool { return lastRequest(d.Lab).Mentions("half a thought and the rest") })
		}
		gate := lab.NewGate()
		result := d.deliver(d.wake(lab.Say("Never said.").After(gate)))
		d.passes(gate)
		queued := d.wake()
		d.sendNow(queued)
		d.terminate()
		d.reaches(model.SessionGone)
		result()
		if lost := d.settle(queued.AttemptID)(); !lost.Lost && d.heard(queued) == 0 {
			t.Errorf("a wake that was queued at the end gave %+v", lost)
		}
		if d.program == "codex" { // whose queue is kept on disk
			left, err := codex.Sessions{}.Withdraw(t.Context(), d.session, queued.AttemptID, d.Env)
			must(t, err)
			equal(t, "left in the queue", left, false)
		}
		if late := d.deliver(d.wake())(); !late.Lost {
			t.Errorf("a wake for a session that has ended gave %+v", late)
		}
		left, _ := filepath.Glob(d.file("../tmp/rouse-*"))
		equal(t, "temporary folders", len(left), 0)
		for _, name := range []string{".claude.json", ".codex/config.toml"} {
			if settings, _ := os.ReadFile(d.file(name)); strings.Contains(string(settings), "session-tools") {
				t.Errorf("the tools were saved in %s", name)
			}
		}
	})
}

// terminate sends SIGTERM to the command that open started, and waits for its end.
func (d *desk) terminate() { d.end(syscall.SIGTERM) }

func (d *desk) end(signal syscall.Signal) {
	d.t.Helper()
	pid := d.pid()
	must(d.t, syscall.Kill(pid, signal))
	d.Until("it ends", func() bool { return !sys.Lookup(pid).ID.Alive() })
}

func (d *desk) pid() (pid int) {
	d.t.Helper()
	var shell int
	_, _ = fmt.Sscan(d.Tmux("display-message", "-p", "#{pane_pid}"), &shell)
	children, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/children", shell, shell))
	must(d.t, err)
	_, err = fmt.Sscan(string(children), &pid)
	must(d.t, err)
	return pid
}

func TestRealSubagentsDoNotPassForTheirParents(t *testing.T) {
	for program, tool := range map[string]string{"claude": "Agent", "dsh": "subagent"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			d := supervisedDesk(t, program)
			task := fmt.Sprintf(`{"description":"Look","prompt":%q}`, d.script(lab.Call("view", `{"who":"child"}`)))
			if child := d.caller(lab.Own(tool, task)); !strings.HasPrefix(child.ID, d.session.ID+"-") || child.Link != "" {
				t.Errorf("a subagent of %s was taken for %+v", d.session.ID, child)
			}
		})
	}
}

func TestARealSessionIsWokenBeforeItsFirstPromptAndAfterClear(t *testing.T) {
	d := newDesk(t, "claude")
	d.supervise("--permission-mode", "manual")
	bound, err := os.ReadFile(d.file("sessions"))
	must(t, err)
	must(t, json.Unmarshal(bound, &d.session))
	d.wants(model.WakeDelivered, d.deliver(d.wake(lab.Say("Before.")))())

	d.attach()
	d.Say("/clear")
	d.Until("the screen clears", func() bool { return !strings.Contains(d.Screen(), "Before.") })
	d.wants(model.WakeDelivered, d.deliver(d.wake())())
	after := d.caller(lab.Call("view", "{}"))
	if after.ID != d.session.ID || after.Log == d.session.Log {
		t.Errorf("/clear turned %+v into %+v, want the same id and another log", d.session, after)
	}

	d.session = model.Session{Format: "claude", Log: after.Log} // as if added by hand
	d.wants(model.WakeDelivered, d.deliver(d.wake())())
}

func TestRealSessionsAreFoundWhenTheToolsAreRegisteredByHand(t *testing.T) {
	for name, argv := range map[string][]string{
		"claude":           {"claude", "--allowedTools", "mcp__rouse"},
		"codex":            {"codex"},
		"codex standalone": {"codex", "--no-daemon"},
		"dsh":              {"dsh", "web", "--no-open"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, argv[0])
			d.register()
			d.Open(argv...)
			d.attach()
			wake := d.wake()
			d.wants(model.WakeDelivered, d.deliver(wake)())
			equal(t, "copies heard", d.heard(wake), 1)
			if name != "codex standalone" {
				return
			}
			gate := lab.NewGate()
			d.Say(d.script(lab.Say("Never said.").After(gate)))
			d.passes(gate)
			d.Escape()
			d.reaches(model.SessionWaiting)
			result := d.deliver(d.wake())
			d.Say("go on")
			d.wants(model.WakeDelivered, result())
			d.terminate()
			d.reaches(model.SessionGone)
		})
	}
}

// register adds the tools to the program's settings, as the manual says to.
func (d *desk) register() {
	d.t.Helper()
	tools := []string{os.Args[0], "session-tools", d.file("sessions")}
	switch d.program {
	case "claude":
		cmd := exec.Command(d.Bin("claude"), append([]string{"mcp", "add", "--scope", "user", "rouse", "--"}, tools...)...)
		cmd.Env, cmd.Dir = d.Env, d.dir
		must(d.t, cmd.Run())
	case "codex":
		settings, err := os.ReadFile(d.file(".codex/config.toml"))
		must(d.t, err)
		d.WriteFile(".codex/config.toml", fmt.Sprintf("%s\n[mcp_servers.rouse]\ncommand = %q\nargs = [%q, %q]\ndefault_tools_approval_mode = \"approve\"\n",
			settings, tools[0], tools[1], tools[2]))
		d.t.Cleanup(func() {
			stop := exec.Command(d.Bin("codex"), "app-server", "daemon", "stop")
			stop.Env = d.Env
			_ = stop.Run() // a standalone Codex has none
		})
	case "dsh":
		d.WriteFile(".dsh/cordis.patch.yml", fmt.Sprintf("- insert:\n  - id: rouse\n    name: '@deepseek-ai/dsh-mcp-client'\n"+
			"    config: {serverName: rouse, transport: stdio, command: %q, args: [%q, %q],\n"+
			"      env: {DEEPSEEK_API_KEY: !!js process.env.DEEPSEEK_API_KEY }}\n", tools[0], tools[1], tools[2]))
	}
}

func TestARealCodexDaemonRunsNoWakeWhileTheWindowIsClosed(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "codex")
	d.register()
	d.Open("codex")
	d.attach()
	d.terminate()
	d.watch()
	d.reaches(model.SessionWaiting)
	contains(t, "reason", d.seen().Why, "window has closed")

	wake := d.wake(lab.Say("Woken in sight."))
	result := d.deliver(wake)
	d.Tmux("kill-server")
	equal(t, "copies heard with no window", d.heard(wake), 0)
	d.Open("codex", "resume", "--last")
	d.wants(model.WakeDelivered, result())
	d.Sees("Woken in sight.")
	equal(t, "copies heard", d.heard(wake), 1)
}

func TestARealDshHearsAWakeOnceThoughItWasKilledWithTheWakeQueued(t *testing.T) {
	for _, promptedFirst := range []bool{true, false} {
		t.Run(fmt.Sprint("prompted first: ", promptedFirst), func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, "dsh")
			d.register()
			d.Open("dsh", "web", "--no-open", "--port", freePort(t))
			d.attach()
			gate, first := lab.NewGate(), d.wake()
			d.Say(d.script(lab.Say("Never said.").After(gate)))
			d.passes(gate)
			d.sendNow(first)
			d.Until("the wake is in the log", func() bool {
				for record := range tail.Records(d.session.Log) {
					if strings.Contains(string(record), first.AttemptID) {
						return true
					}
				}
				return false
			})
			d.end(syscall.SIGKILL)
			equal(t, "lost", d.settle(first.AttemptID)().Lost, true)

			d.Tmux("kill-server")
			port := freePort(t)
			d.Open("dsh", "web", "--no-open", "--port", port)
			if promptedFirst {
				d.attach()
			} else { // as a tool call would find it
				process, _ := json.Marshal(sys.Lookup(d.pid()).ID)
				d.session.Link = fmt.Sprintf(`{"process":%s,"port":%s}`, process, port)
			}
			second := d.wake()
			second.WakeID = first.WakeID
			d.wants(model.WakeDelivered, d.deliver(second)())
			next := d.wake()
			d.wants(model.WakeDelivered, d.deliver(next)())
			equal(t, "copies heard", d.heard(first)+d.heard(second), 1)
			equal(t, "copies of the next wake", d.heard(next), 1)
		})
	}
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}
