package e2e

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"rouse/internal/testkit/lab"
	"rouse/model"
)

func cents(usage model.Usage) int { return int(math.Round(usage.USD * 100)) }

func (r *rig) untilSpent(want int) status {
	r.Helper()
	return r.until("g", func(s status) bool { return cents(s.Usage) >= want })
}

func TestABudgetCountsLiveRunsOnceAcrossAKillAndStopsThem(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("budget: {usd: 2}")
	gates := map[string]gate{}
	for _, id := range []string{"a", "b"} {
		gates[id] = r.gate(id)
		r.part(id, `touch $ROUSE_WORK.$N; [ $N = 1 ] || { report '{"usage":{"usd":0.1}}'; exit; }
report '{"usage":{"usd":0.6}}'; read _ <$T/$ROUSE_WORK; report '{"usage":{"usd":1.5}}'; sleep 600`)
	}
	r.rouse("run", "--detach", r.plan("work: [{id: a, prompt: do}, {id: b, prompt: do}]"))
	r.untilSpent(120)
	r.killHost()
	equal(t, "spent, with no host", cents(r.status("g").Usage), 120)

	gates["a"].open()
	r.contains(r.exits(1, "wait", "g"), "spent $2.10 of a budget of $2.00")
	r.expect(r.status("g"), "a:interrupted b:interrupted")
	equal(t, "spent at the pause", cents(r.status("g").Usage), 210)

	r.configure("budget: {usd: 5}")
	r.rouse("resume", "g")
	r.rouse("wait", "g")
	equal(t, "spent in all", cents(r.status("g").Usage), 230)
	equal(t, "result", r.filesOf("rouse/g/result"), "README a.1 a.2 b.1 b.2")
}

func TestABudgetInterruptsASupervisorInItsTurn(t *testing.T) {
	t.Parallel()
	r := newSupervisedRig(newRig(t), "budget: {usd: 1}", `report '{"usage":{"usd":1.25}}'; sleep 600`)
	r.contains(r.exits(1, "run", "--goal", "Tidy up", "--graph", "g", "--supervisor", "supervisor"), "spent $1.25")
	equal(t, "wakes", r.status("g").wakeStates(), "retryable_failed/0")
	equal(t, "spent", cents(r.status("g").Usage), 125)
}

func TestAProgramThatReportsNoCostNeedsAPriceUnderAMoneyBudget(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("../gemini", "#!/bin/sh\nexit 1\n")
	settings := fmt.Sprintf("budget: {usd: 1}\nagents:\n  tokens:\n    harness: acp\n    command: [%q]\n", r.T+"/gemini")
	r.write("rouse.yaml", settings)
	const cure = "price: {input: 1.25, cached: 0.125, output: 10}"
	r.contains(r.exits(2, "run", r.plan("work: [{id: a, prompt: do}]")), "tokens reports no cost", cure)
	r.contains(r.exits(2, "run", "--goal", "Tidy up"), cure)
	r.contains(r.exits(1, "doctor"), cure)
	supervisor := r.caller("s")
	supervisor.refused("update", `{"addWork":[{"instruction":"do"}]}`, "[configuration]", cure)
	equal(t, "graphs", strings.TrimSpace(r.rouse("status", "--json")), "[]")

	r.addSession(model.SessionBusy)
	r.rouse("run", "--detach", "--session", "s", r.plan("work: [{id: a, run: 'true'}]"))
	r.contains(r.exits(2, "add", "g", "--prompt", "do more"), cure)
	supervisor.refused("update", `{"addWork":[{"instruction":"do"}]}`, cure)
	equal(t, "items", len(r.status("g").Work), 1)
	r.write("rouse.yaml", settings+"    "+cure+"\n")
	r.rouse("add", "g", "--prompt", "do more")
}

func TestATurnWithNoCostPausesAMoneyBudget(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("jobs: 1\nbudget: {usd: 1}")
	r.part("b", `touch b; report '{"usage":{"tokens":50000}}'`)
	r.contains(r.exits(1, "run", r.plan("work: [{id: a, prompt: do}, {id: b, prompt: do}]")), "operator reported no cost", "`price`")
	r.expect(r.status("g"), "a:succeeded b:waiting")
	r.sh(`sed -i.old 's/harness:/price: {input: 1, output: 10}, harness:/' rouse.yaml`)
	r.rouse("resume", "g")
	r.rouse("wait", "g")
	equal(t, "spent", cents(r.status("g").Usage), 50)
}

func TestTheReportSaysWhatRepairsCost(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("check: test ! -e bad")
	r.part("a", `if [ $N = 1 ]; then touch a bad; report '{"usage":{"usd":1}}'; else rm bad; report '{"usage":{"usd":0.4}}'; fi`)
	r.rouse("run", r.plan("work: [{id: a, prompt: do}]"))
	r.contains(r.rouse("report", "g"), "$1.40", " 1, $0.40")
}

// The price makes a request cost the same in each program: $4 for a million tokens.
func (r realRig) capAt(usd int, agent string) {
	r.write("rouse.yaml", fmt.Sprintf("agent: %s\njobs: 8\nbudget: {usd: %d}\nagents: {codex: %[3]s, dsh: %[3]s}\n",
		agent, usd, "{price: {input: 4, output: 4}}"))
}

func eachCountedAgent(t *testing.T, test func(r realRig, agent string)) {
	for _, agent := range []string{"claude", "codex", "dsh"} {
		t.Run(agent, func(t *testing.T) { test(newRealRig(t), agent) })
	}
}

func TestRealOperatorsStopWithinARequestOfTheCapAcrossAKill(t *testing.T) {
	eachCountedAgent(t, func(r realRig, agent string) {
		const operators, tokens, centsEach = 8, 37_500, 15
		second, third := lab.NewGate(), lab.NewGate()
		for i := range operators {
			write := func(name string) lab.Reply { return lab.Write(fmt.Sprint(name, i), "x\n").Using(tokens) }
			r.On(fmt.Sprint("task number ", i), write("one"), write("two").After(second), write("three").After(third))
		}
		r.capAt(2, agent)
		r.rouse("run", "--detach", r.plan("work: [{id: a, each: [0, 1, 2, 3, 4, 5, 6, 7], prompt: 'Do task number {{item}}.'}]"))
		r.poll("every second request", func() bool { return len(r.Requests()) == 2*operators })
		before := r.untilSpent(operators * centsEach).Usage
		r.killHost()
		equal(r, "spent, with no host", r.status("g").Usage, before)
		r.rouse("resume", "g")
		second.Open()

		r.contains(r.exits(1, "wait", "g"), "of a budget of $2.00")
		s := r.status("g")
		equal(r, "interrupted", s.Tally.Interrupted, operators)
		if spent := cents(s.Usage); spent < 200 || spent > 2*operators*centsEach+1 {
			r.Errorf("counted %d cents of the 240 that the model answered for", spent)
		}
	})
}

func TestRealTurnThatCompletesAsItCrossesTheCapIsComplete(t *testing.T) {
	eachCountedAgent(t, func(r realRig, agent string) {
		r.On("make a file", lab.Write("file", "x\n"), lab.Say("Made it.").Using(300_000))
		r.capAt(1, agent)
		r.rouse("run", r.plan("work: [{id: a, prompt: Please make a file.}]"))
		equal(r, "spent", cents(r.status("g").Usage), 120)
	})
}
