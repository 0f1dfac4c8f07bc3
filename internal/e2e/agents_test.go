package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"rouse/harness"
	"rouse/internal/testkit/lab"
	"rouse/model"
)

// realRig is a user whose agent programs talk to a scripted model. Its
// repository and worktrees are outside the system's temporary folder.
type realRig struct {
	*rig
	*lab.Model
	lab *lab.Lab
}

func newRealRig(t *testing.T) realRig {
	t.Parallel()
	l := lab.New(t)
	l.Env = append(l.Env, "PATH="+binDir+":"+harness.Getenv(l.Env, "PATH"), "GORACE=atexit_sleep_ms=0")
	r := &rig{TB: t, T: l.Home, Repo: l.Repo("project"), Env: slices.Clone(l.Env)}
	r.write("rouse.yaml", lab.Settings())
	t.Cleanup(r.leave)
	return realRig{r, l.Model, l}
}

func eachAgent(t *testing.T, test func(r realRig, agent string)) {
	for _, agent := range []string{"claude", "codex", "dsh", "opencode"} {
		t.Run(agent, func(t *testing.T) { test(newRealRig(t), agent) })
	}
}

// wave scripts a supervisor that adds one item and yields, and its operator.
func (r realRig) wave(id string) []lab.Reply {
	r.On("make the file "+id, lab.Write(id, id+"\n"), lab.Say("Made "+id+"."))
	return []lab.Reply{
		lab.Call("update_agent_graph", fmt.Sprintf(`{"graphId":"g","addWork":[{"workId":%q,"instruction":"Please make the file %[1]s."}]}`, id)),
		lab.Call("yield_agent_graph", `{}`), lab.Say("Waiting for " + id + "."),
	}
}

var finishes = []lab.Reply{lab.Call("update_agent_graph", `{"finish":{}}`), lab.Say("All finished.")}

func (r realRig) waitsAt(gate *lab.Gate) {
	r.Helper()
	r.poll("a request to the model", gate.IsReached)
}

func TestRealInspectorListsAndCallsTheTools(t *testing.T) {
	r := newRealRig(t)
	r.configure("")
	r.Env = append(r.Env, "T="+r.T)
	r.rouse("session", "add", "mcp", "--log", "none", "--deliver", "true")
	inspect := func(args ...string) string {
		cmd := r.command(r.lab.Bin("mcp-inspector"), append([]string{"--cli", "rouse", "mcp", "--method"}, args...)...)
		var complaints strings.Builder
		cmd.Stderr = &complaints
		output, err := cmd.Output()
		if err != nil || !json.Valid(output) || strings.Contains(string(output), `"isError": true`) {
			t.Fatalf("%v: %v\n%s%s", args, err, output, &complaints)
		}
		return string(output)
	}
	r.contains(inspect("tools/list"), "view_agent_graph", "update_agent_graph", "yield_agent_graph")
	r.contains(inspect("tools/call", "--tool-name", "update_agent_graph", "--tool-arg", "graphId=g", `addWork=[{"workId":"a","instruction":"do"}]`), `"created": true`)
	r.contains(inspect("tools/call", "--tool-name", "yield_agent_graph"), `"deliveredOnIdle": true`)
	r.untilItem("g", "a", model.Succeeded)
	r.contains(inspect("tools/call", "--tool-name", "view_agent_graph", "--tool-arg", "workId=a"), `"status": "succeeded"`)
}

func TestRealAgentsTakeAGoalThroughTwoWavesAsSupervisorAndOperators(t *testing.T) {
	eachAgent(t, func(r realRig, agent string) {
		r.On("Furnish the house", r.wave("chair")...)
		r.On("Made chair.", r.wave("table")...)
		r.On("Made table.", finishes...)
		before := r.checkoutState()
		r.rouse("run", "--goal", "Furnish the house", "--graph", "g", "--supervisor", agent)

		s := r.status("g")
		equal(r, "wakes", s.wakeStates(), "delivered/1 delivered/1 delivered/1")
		equal(r, "result", r.sh("git show rouse/g/result:chair rouse/g/result:table"), "chair\ntable")
		equal(r, "operator", s.item("table").Agent, agent)
		equal(r, "checkout", r.checkoutState(), before)
		requests := r.Requests()
		equal(r, "requests", len(requests), 3+2+3+2+2)
		equal(r, "the last turn is in the first one's conversation", strings.Contains(requests[len(requests)-1].Body, "Waiting for chair."), true)
	})
}

// killRunOf sends SIGKILL to an item's shim and all below it, as a power cut would end them.
func (r realRig) killRunOf(runID string) {
	children := map[int][]int{}
	var doomed []int
	for line := range strings.Lines(r.sh("ps -eww -o pid=,ppid=,args=")) {
		var pid, parent int
		_, _ = fmt.Sscan(line, &pid, &parent)
		if children[parent] = append(children[parent], pid); strings.Contains(line, "__shim "+r.T) && strings.Contains(line, runID) {
			doomed = append(doomed, pid)
		}
	}
	equal(r, "shims", len(doomed), 1)
	for i := 0; i < len(doomed); i++ {
		doomed = append(doomed, children[doomed[i]]...)
		_ = syscall.Kill(doomed[i], syscall.SIGKILL) // a short-lived one may have ended
	}
}

func TestRealAgentsOutliveTheirHostAndResumeAfterAPowerCut(t *testing.T) {
	eachAgent(t, func(r realRig, agent string) {
		first, second := lab.NewGate(), lab.NewGate()
		r.On("make three files", lab.Write("one", "1\n"), lab.Write("two", "2\n").After(first), lab.Say("Never said.").After(second),
			lab.Write("three", "3\n"), lab.Say("Made them."))
		r.rouse("run", "--detach", r.plan("work: [{id: a, prompt: Please make three files., agent: "+agent+"}]"))
		r.waitsAt(first)
		r.killHost()
		r.rouse("resume", "g")
		before := r.until("g", func(s status) bool { return s.item("a").Activity != "" })
		first.Open()
		r.waitsAt(second)
		equal(r, "requests after the host was killed", len(r.Requests()), 3)
		if agent == "claude" { // it saves a moment after it acts
			r.poll("its log", func() bool { return r.sh(`grep -rlF '"type":"tool_result"' ~/.claude/projects || true`) != "" })
		}

		r.killHost()
		r.killRunOf(before.Claims[0].RunID)
		r.rouse("wait", "g")
		after := r.status("g")
		equal(r, "claims", fmt.Sprint(len(after.Claims), after.Claims[len(after.Claims)-1].Purpose), fmt.Sprint(2, model.ResumeRun))
		equal(r, "tree", after.item("a").Worktree, before.item("a").Worktree)
		equal(r, "the resumed conversation has its earlier calls", len(r.Requests()[3].Results) > 0, true)
		equal(r, "result", r.filesOf("rouse/g/result"), "README one three two")
		_, err := os.Stat(r.Repo + "/one")
		equal(r, "the checkout was left alone", os.IsNotExist(err), true)
	})
}

func TestRealSupervisorsRestartACrashedHostWithTheKeys(t *testing.T) {
	eachAgent(t, func(r realRig, agent string) {
		gate := lab.NewGate()
		r.On("Furnish the house", append([]lab.Reply{lab.Call("view_agent_graph", `{}`).After(gate)}, r.wave("chair")...)...)
		r.On("Made chair.", finishes...)
		r.rouse("run", "--detach", "--goal", "Furnish the house", "--graph", "g", "--supervisor", agent)
		r.waitsAt(gate)
		r.killHost()
		gate.Open()
		// Any command of the person's would bring its own environment.
		r.poll("the supervisor to hear of the result", func() bool {
			return slices.ContainsFunc(r.Requests(), func(request lab.Request) bool { return request.Mentions("Made chair.") })
		})
		r.rouse("wait", "g")
		equal(r, "result", r.filesOf("rouse/g/result"), "README chair")
		equal(r, "files with the key", r.sh(`grep -rlF "$LAB_API_KEY" ~ || true`), "")
	})
}

func TestRealClaudeCodeRepairsARenameFromTheWholeLogInItsOwnConversation(t *testing.T) {
	r := newRealRig(t)
	r.Env = append(r.Env, "T="+r.T)
	r.sh("mkdir lib p1 p2; echo Old | tee p1/call.txt p2/call.txt >lib/name.txt; git add lib p1 p2; git commit -qm old")
	const remote = "ok example.com/package600"
	r.must(os.WriteFile(r.T+"/check", []byte("seq -f 'ok example.com/package%g' 1200\n"+renameCheck), 0o600))
	read := func(file string) lab.Reply { return lab.Own("Read", fmt.Sprintf(`{"file_path":%q}`, file)) }
	r.On("Rename it in lib", read("lib/name.txt"), lab.Write("lib/name.txt", "New\n"), lab.Say("Renamed."))
	r.On("Follow in p1", read("p1/call.txt"), lab.Write("p1/call.txt", "New\n"), lab.Say("Followed in the first."))
	r.On("Follow in p2", read("p2/call.txt"), lab.Write("p2/call.txt", "Nwe\n"), lab.Say("Followed in the second."))
	r.On("undefined: Nwe", read(".rouse-repair/check.log"), read("p2/call.txt"), lab.Write("p2/call.txt", "New\n"), lab.Say("Mended."))
	r.rouse("run", r.plan(`agent: claude
check: sh $T/check
work:
- {id: core, prompt: Rename it in lib.}
- {id: call, each: [p1, p2], needs: core, prompt: "Follow in {{item}}."}`))

	s, requests := r.status("g"), r.Requests()
	equal(r, "asked", s.sentBack(), "call-p2")
	equal(r, "requests", len(requests), 3*3+4)
	repair := requests[len(requests)-1]
	r.contains(repair.Body, "Follow in p2", "Followed in the second.")
	equal(r, "the prompt has the whole log", repair.Mentions(remote), false)
	r.contains(strings.Join(repair.Results, "\n"), remote, "p2/call.txt:1: undefined: Nwe")
	equal(r, "summary", s.item("call-p2").Summary, "Followed in the second.")
	r.landsGreen()
	equal(r, "landed", r.commitsOf("main")+" "+r.sh("cat lib/name.txt */call.txt | uniq"), "lib/name.txt p1/call.txt p2/call.txt New")
}

func TestAnOperatorThatWaitsForPermissionHasNotStalled(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("../asker", asker)
	r.write("rouse.yaml", fmt.Sprintf("stall: 2s\nagents:\n  asker: {harness: acp, command: [%q], ask_wait: 3s}\n", r.T+"/asker"))
	r.rouse("run", r.plan("work: [{id: a, agent: asker, prompt: clean}]"))
	equal(t, "claims", len(r.status("g").Claims), 1)
	equal(t, "answer", r.sh("git show rouse/g/result:a"), "no")
}
