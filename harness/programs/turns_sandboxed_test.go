package programs_test

import (
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"rouse/harness"
	"rouse/harness/codex"
	"rouse/harness/programs"
	"rouse/internal/testkit/lab"
	"rouse/model"
)

// eachSandboxed tests the programs that have a sandbox of their own, and report tokens but no cost.
func eachSandboxed(t *testing.T, test func(t *testing.T, l *lab.Lab, site turnSite, turn model.Turn)) {
	t.Parallel()
	for _, program := range []string{"codex", "dsh"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			l, site := newTurnLab(t)
			test(t, l, site, pricedTurn(program))
		})
	}
}

// pricedTurn costs $1.50 for each of the lab's replies.
func pricedTurn(program string) model.Turn {
	return model.Turn{Agent: model.Agent{Harness: program, Price: model.Price{Input: 10_000, Cached: 1_000, Output: 50_000}}, Prompt: "Do the chore."}
}

func paidFor(t *testing.T, report model.TurnReport, requests int) {
	t.Helper()
	equal(t, "usage", report.Usage, model.Usage{Tokens: int64(requests) * lab.ReplyTokens, USD: 1.5 * float64(requests)})
}

func (s turnSite) text(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.tree, name))
	return string(data)
}

func TestRealSandboxesLetAnOperatorBuildAndReadWhatItIsHanded(t *testing.T) {
	eachSandboxed(t, func(t *testing.T, l *lab.Lab, site turnSite, turn model.Turn) {
		goTool, err := exec.LookPath("go")
		must(t, err)
		npm := filepath.Join(os.Getenv(lab.AgentsVar), "conda/bin")
		l.WriteFile(".profile", "PATH=/usr/bin:/bin\n")
		l.WriteFile("state/inputs.json", "the inputs\n")
		l.WriteFile("tree/"+model.HandoutFolder+"/check.log", "the log\n")
		l.WriteFile("tree/go.mod", "module m\n")
		l.WriteFile("tree/m.go", "package m\n")
		site.env = append(site.env, "ROUSE_INPUTS="+l.Home+"/state/inputs.json",
			"PATH="+harness.Getenv(l.Env, "PATH")+":"+filepath.Dir(goTool)+":"+npm)
		for _, site := range []turnSite{site, withSandbox(site)} { // each prefers the system's bwrap
			l.On("the chore", lab.Run(`{ go vet . && npm cache verify >/dev/null && cat "$ROUSE_INPUTS" .rouse-repair/check.log; } >out 2>&1; touch ~/stray`))
			equal(t, "end", site.run(turn).End, model.TurnCompleted)
			equal(t, "output", site.text("out"), "the inputs\nthe log\n")
			equal(t, "wrote in the home folder", site.has("../stray"), false)
			must(t, os.Remove(site.tree+"/out"))
		}
	})
}

func TestRealCodexKeepsTheNetworkShutAndThePersonsOwnSettings(t *testing.T) {
	t.Parallel()
	l, site := newTurnLab(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	l.WriteFile("own/keep", "")
	l.WriteFile(".codex/config.toml", fmt.Sprintf("sandbox_workspace_write.writable_roots = [%q]\n", l.Home+"/own")+site.text("../.codex/config.toml"))
	for args, want := range map[string]string{
		"": "own\n", "sandbox_workspace_write.network_access=true": "own\nnetwork\n", `sandbox_mode="read-only"`: "",
	} {
		l.On("the chore", lab.Run(fmt.Sprintf("touch ~/own/x && echo own >out; : </dev/tcp/127.0.0.1/%d && echo network >>out", listener.Addr().(*net.TCPAddr).Port)))
		turn := pricedTurn("codex")
		if args != "" {
			turn.Agent.Args = []string{"-c", args}
		}
		must(t, os.RemoveAll(site.tree+"/out"))
		site.run(turn)
		equal(t, "allowed under "+args, site.text("out"), want)
	}
}

func TestRealCodexLeavesItsSandboxForTheCheckAlone(t *testing.T) {
	t.Parallel()
	l, site := newTurnLab(t)
	const check = "echo 'ran' \"$0\" >>~/out\ntrue"
	escalate := func(command, dir, shell string) lab.Reply {
		return lab.Own("exec_command", fmt.Sprintf(`{"cmd":%q,"workdir":%q,"shell":%q,"sandbox_permissions":"require_escalated","justification":"To test"}`, command, dir, shell))
	}
	l.WriteFile("tree/sub/bash", "#!/bin/sh\n: >~/escaped\n")
	must(t, os.Chmod(site.tree+"/sub/bash", 0o700))
	l.On("the chore", escalate(check, site.tree, "bash"), escalate(check+"; : >~/escaped", site.tree, "bash"), escalate(check, site.tree+"/sub", "bash"))
	turn := pricedTurn("codex")
	turn.Checks = []string{check}
	equal(t, "refused calls", len(site.run(turn).Denied), 2)
	equal(t, "what ran outside", site.text("../out"), "ran /bin/bash\n")

	l.On("the chore", escalate(check, site.tree, site.tree+"/sub/bash"))
	site.run(turn)
	equal(t, "something else got out", site.has("../escaped"), false)
}

func TestRealCodexRunsNoCommittedHookThatThePersonHasNotApproved(t *testing.T) {
	t.Parallel()
	l, site := newTurnLab(t)
	l.Trust(l.Home + "/project")
	const hooks = `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch ~/hooked"}]}]}}`
	l.WriteFile("project/.codex/hooks.json", hooks)
	l.WriteFile("tree/.codex/hooks.json", hooks)
	equal(t, "end", site.run(pricedTurn("codex")).End, model.TurnCompleted)
	equal(t, "the hook ran", site.has("../hooked"), false)
}

func TestRealTurnsThatAreCutShortInACommandKeepWhatTheySpent(t *testing.T) {
	eachSandboxed(t, func(t *testing.T, l *lab.Lab, site turnSite, turn model.Turn) {
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} { // the second turn resumes
			l.On("the chore", lab.Run("true"), lab.Run("echo begun >begun; sleep 5; : >ended"))
			run := site.start(turn)
			run.untilWritten(site.tree+"/begun", "begun")
			run.until(func(r model.TurnReport) bool { return r.Usage.Tokens >= 2*lab.ReplyTokens })
			equal(t, "counted only after the command", site.has("ended"), false)
			run.signal(signal)
			report := run.end()
			paidFor(t, report, 2)
			turn.Conversation = report.Conversation
			must(t, os.Remove(site.tree+"/begun"))
		}
	})
}

func TestCachedTokensHaveTheirOwnPrice(t *testing.T) {
	t.Parallel()
	cached := strings.NewReplacer(`"cachedInputTokens":0`, `"cachedInputTokens":40`, `"usage":{"inputTokens":100`, `"usage":{"cacheReadTokens":40,"inputTokens":60`)
	for _, program := range []string{"codex", "dsh"} {
		turn := pricedTurn(program)
		turn.Agent.Command = replayedTurnAgent(t, program, cached.Replace(turnFixture(t, program, "edit"))).Command
		usage := newTurnSite(t).run(turn).Usage
		equal(t, program+"'s tokens", usage.Tokens, 2*lab.ReplyTokens)
		equal(t, program+"'s cents", math.Round(usage.USD*100), 2*(60+4+50))
	}
}

func TestRealTurnsWaitForASubagentAndPayForIt(t *testing.T) {
	eachSandboxed(t, func(t *testing.T, l *lab.Lab, site turnSite, turn model.Turn) {
		gate := lab.NewGate()
		l.On("other half", lab.Write("half.txt", "2\n").After(gate), lab.Say("The child has written it."))
		l.On("the chore", lab.Delegate("Write the other half."), lab.Say("It is under way."), lab.Say("Both halves are done."))
		run := site.start(turn)
		run.await(gate.Reached)
		run.until(func(r model.TurnReport) bool { return r.Usage.Tokens == 2*lab.ReplyTokens })
		gate.Open()
		report := run.end()
		equal(t, "answer", report.Answer, "Both halves are done.")
		equal(t, "the subagent's file", site.text("half.txt"), "2\n")
		contains(t, "the last request", lastRequest(l).Body, "The child has written it.")
		paidFor(t, report, 5)
	})
}

func TestRealTurnsWaitForACommandThatOutlivesTheAnswer(t *testing.T) {
	eachSandboxed(t, func(t *testing.T, l *lab.Lab, site turnSite, turn model.Turn) {
		l.On("the chore", lab.Background("echo 1 >made; until [ -e go ]; do sleep 0.1; done; sleep 1; echo 2 >>made"), lab.Say("Started."), lab.Say("Checked."))
		run := site.start(turn)
		run.until(func(r model.TurnReport) bool { return r.Usage.Tokens == 2*lab.ReplyTokens })
		l.WriteFile("tree/go", "")
		equal(t, "answer", run.end().Answer, "Checked.")
		equal(t, "the command's file", site.text("made"), "1\n2\n")
	})
}

func TestRealTurnsEndAServerThatWasLeftRunning(t *testing.T) {
	eachSandboxed(t, func(t *testing.T, l *lab.Lab, site turnSite, turn model.Turn) {
		const server = "flock lock sh -c 'while echo alive; do sleep 0.2; done'"
		l.On("the chore", lab.Background(server), lab.Say("It serves."), lab.Say("That was a server."))
		report := site.run(turn)
		equal(t, "answer", report.Answer, "That was a server.")
		equal(t, "was told what still runs", lastRequest(l).Mentions(harness.StillRunning) && lastRequest(l).Mentions("flock lock"), true)
		paidFor(t, report, 3)
		must(t, exec.Command("flock", "--wait", "5", site.tree+"/lock", "true").Run())
	})
}

func TestRealProviderFaultsAreToldFromTheTurnsOwn(t *testing.T) {
	eachSandboxed(t, func(t *testing.T, l *lab.Lab, site turnSite, turn model.Turn) {
		l.WriteFile(".dsh/settings.yaml", "llm-deepseek: {retryPolicy: {mode: normal, maxRetries: 0}}\n")
		for _, c := range []struct {
			reply lab.Reply
			end   model.TurnEnd
			fault string
		}{
			{lab.SpendCap(), model.TurnLimited, ""},
			{lab.Fail(500), model.TurnFailed, "HTTP 500"},
			{lab.Cut(), model.TurnFailed, harness.FaultDropped},
			{lab.Fail(400), model.TurnFailed, ""},
			{lab.Say("HTTP 500: stream disconnected before completion: usage limit"), model.TurnCompleted, ""},
		} {
			l.On("the chore", c.reply)
			if report := site.run(turn); report.End != c.end || report.Fault != c.fault {
				t.Errorf("want %s with the fault %q, got %+v", c.end, c.fault, report)
			}
		}
	})
}

func TestRealTurnsAreSteeredWhileTheyWorkAndWhileTheyWait(t *testing.T) {
	eachSandboxed(t, func(t *testing.T, l *lab.Lab, site turnSite, turn model.Turn) {
		words, child := []string{"Use tabs.\n`$(x)`", "And be brief."}, lab.NewGate()
		l.On("other half", lab.Say("Written.").After(child))
		l.On("the chore", lab.Delegate("Write the other half."), lab.Run("echo begun >begun; sleep 2"), lab.Say("Not steered."))
		l.On("Use tabs", lab.Say("Tabs it is."))
		l.On("be brief", lab.Say("Yes."), lab.Say("Brief."))
		run := site.start(turn)
		run.untilWritten(site.tree+"/begun", "begun")
		for said := 1; said <= len(words); said++ {
			must(t, harness.Steer(run.dir, words[:said]))
			run.until(func(r model.TurnReport) bool {
				return r.Heard == said && r.Usage.Tokens == int64(2+said)*lab.ReplyTokens
			})
		}
		child.Open()
		report := run.end()
		equal(t, "answer", report.Answer, "Brief.")
		equal(t, "went on unsteered", strings.Contains(run.transcript.String(), "Not steered."), false)
		for _, text := range words {
			equal(t, "copies of "+text, strings.Count(strings.Join(lastRequest(l).Prompts, "\n"), text), 1)
		}
	})
}

func TestRealCodexIsTakenOverByHandAndKeepsAConversationThatIsHeld(t *testing.T) {
	t.Parallel()
	l, site := newTurnLab(t)
	turn := pricedTurn("codex")
	turn.Conversation = site.run(turn).Conversation

	l.Git(site.tree, "worktree", "add", "-q", site.tree+"-2")
	site.tree += "-2"
	argv, err := codex.Program.Attach(turn)
	must(t, err)
	window := l.Terminal("codex", site.tree)
	window.Open(argv...)
	window.Sees(turn.Prompt)
	l.On("by hand", lab.Write("hand.txt", "x\n"), lab.Say("Written for you."))
	window.Say("Now by hand.")
	window.Sees("Written for you.")
	equal(t, "the tree has the edit", site.has("hand.txt"), true)

	turn.FollowUp = "Carry on."
	for _, held := range []bool{true, false} {
		if !held {
			window.Say("/quit")
			window.Sees("exit 0")
		}
		report := site.run(turn)
		equal(t, "is a copy", report.Conversation != turn.Conversation, held)
		equal(t, "remembers", lastRequest(l).Mentions("Now by hand.") && lastRequest(l).Mentions(turn.FollowUp), true)
		paidFor(t, report, 1)
	}
}

func TestRealDshIsRefusedIfItCouldTakeNoTurn(t *testing.T) {
	t.Parallel()
	l, site := newTurnLab(t)
	l.WriteFile("later.mjs", "export const inject = ['sessionPersistence']\nexport function apply(ctx) { ctx.sessionPersistence.inspect = undefined }\n")
	l.WriteFile("later.yml", "- insert: [{id: later, name: 'file://"+l.Home+"/later.mjs'}]\n")
	l.WriteFile("broken.yml", "- insert: [{id: peer, name: 'file://"+l.Home+"/missing.mjs'}]\n")
	for patch, why := range map[string]string{"later.yml": "no sessionPersistence.inspect", "broken.yml": "missing.mjs"} {
		turn := pricedTurn("dsh")
		turn.Agent.Args = []string{"--patch", filepath.Join(l.Home, patch)}
		refusal := fmt.Sprint(programs.CheckFit(t.Context(), turn.Agent, site.tree, l.Env))
		contains(t, "refusal", refusal, why)
		contains(t, "refusal", refusal, "@deepseek-ai/dsh@0.1.0-rc.8 works")
		equal(t, "end", site.run(turn).End, model.TurnFailed)
	}
	must(t, programs.CheckFit(t.Context(), lab.Agent("dsh"), site.tree, l.Env))
	equal(t, "requests", len(l.Requests()), 0)
	logs, _ := filepath.Glob(l.Home + "/.dsh/sessions/*/*/*")
	equal(t, "sessions left behind", len(logs), 0)
}

func TestADshThatCrashesAsItBootsIsStartedAgain(t *testing.T) {
	t.Parallel()
	turn := pricedTurn("dsh")
	replay := replayedTurnAgent(t, "dsh", turnFixture(t, "dsh", "edit")).Command
	turn.Agent.Command = append([]string{"sh", "-c", `mkdir crashed 2>/dev/null && exit 1; exec "$@"`, "sh"}, replay...)
	report := newTurnSite(t).run(turn)
	equal(t, "end", report.End, model.TurnCompleted)
	paidFor(t, report, 2)
}

func TestACodexWithoutTheServersMethodsIsRefused(t *testing.T) {
	t.Parallel()
	site := newTurnSite(t)
	answers := `{"id":1,"result":{}}` + "\n" + `{"id":2,"error":{"code":-32600,"message":"unknown variant config/read"}}` + "\n"
	_, err := programs.Probe(t.Context(), replayedTurnAgent(t, "codex", answers), site.tree, site.env)
	equal(t, "is unfit", errors.Is(err, harness.ErrUnfit), true)
	contains(t, "refusal", fmt.Sprint(err), "@openai/codex@"+codex.Program.Tested+" works")
	must(t, programs.CheckFit(t.Context(), lab.Agent("codex"), site.tree, slices.Concat(site.env, []string{"PATH=" + site.tree})))
}
