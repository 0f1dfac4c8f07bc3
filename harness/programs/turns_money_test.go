package programs_test

import (
	"math"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"rouse/harness/programs"
	"rouse/internal/testkit/lab"
	"rouse/model"
)

// aDollarARequest prices each token of the scripted model alike.
var aDollarARequest = model.Price{Input: 1e6 / lab.ReplyTokens, Output: 1e6 / lab.ReplyTokens}

func costs(t *testing.T, usage model.Usage, requests int64, each float64) {
	t.Helper()
	if usage.Tokens != requests*lab.ReplyTokens || math.Abs(usage.USD-float64(requests)*each) > 1e-9 || usage.Unpriced != 0 {
		t.Errorf("usage = %+v, want %d requests at $%v", usage, requests, each)
	}
}

// spendInTwoTurns cuts a turn short after two requests, and follows it up with one.
func spendInTwoTurns(t *testing.T, l *lab.Lab, site turnSite, turn model.Turn, each float64) {
	gate := lab.NewGate()
	l.On("the task", lab.Write("one.txt", "1\n"), lab.Write("two.txt", "2\n"), lab.Say("Never said.").After(gate))
	run := site.start(turn)
	run.await(gate.Reached)
	costs(t, run.until(func(r model.TurnReport) bool { return r.Usage.Tokens >= 2*lab.ReplyTokens }).Usage, 2, each)
	run.signal(syscall.SIGTERM)
	report := run.end()
	costs(t, report.Usage, 2, each)

	gate = lab.NewGate()
	l.On("Carry on", lab.Write("three.txt", "3\n"), lab.Say("Over.").After(gate))
	turn.Conversation, turn.FollowUp = report.Conversation, "Carry on."
	run = site.start(turn)
	costs(t, run.until(func(r model.TurnReport) bool { return r.Usage.Tokens > 0 }).Usage, 1, each)
	gate.Open()
	costs(t, run.end().Usage, 2, each)
}

func editFile(l *lab.Lab, site turnSite, name, old, replacement string) {
	data, err := os.ReadFile(l.Home + "/" + name)
	must(site.t, err)
	l.WriteFile(name, strings.Replace(string(data), old, replacement, 1))
}

func TestRealProgramsStateTheirOwnCostAfterEachRequest(t *testing.T) {
	eachOfPrograms(t, []string{"claude", "opencode"}, func(t *testing.T, program string, l *lab.Lab, site turnSite) {
		editFile(l, site, ".config/opencode/opencode.json", `"limit"`, `"cost": {"input": 4, "output": 20}, "limit"`)
		turn := unattended(program)
		turn.Agent.Price = aDollarARequest
		equal(t, "reports no cost", programs.ReportsNoCost(turn.Agent), false)
		spendInTwoTurns(t, l, site, turn, 0.0006)
	})
}

func TestRealProgramsThatKnowNoPriceUseTheAgentsAfterEachRequest(t *testing.T) {
	eachOfPrograms(t, askingPrograms, func(t *testing.T, program string, l *lab.Lab, site turnSite) {
		turn := unattended(program)
		if turn.Agent.Price = aDollarARequest; program == "claude" {
			turn.Agent.Model = "unlisted"
		}
		spendInTwoTurns(t, l, site, turn, 1)
	})
}

func TestRealProgramsTellAProvidersFaultsApart(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		reply lab.Reply
		end   model.TurnEnd
		fault string
	}{
		"spend cap":   {lab.SpendCap(), model.TurnLimited, ""},
		"bad request": {lab.Fail(http.StatusBadRequest), model.TurnFailed, ""},
		"500":         {lab.Fail(http.StatusInternalServerError), model.TurnFailed, "HTTP 500"},
		"cut":         {lab.Cut(), model.TurnFailed, "dropped stream"},
	} {
		t.Run(name, func(t *testing.T) {
			eachOfPrograms(t, askingPrograms, func(t *testing.T, program string, l *lab.Lab, site turnSite) {
				l.On("the task", slices.Repeat([]lab.Reply{c.reply}, 20)...)
				if name == "cut" { // Gemini CLI shows it only by trying again
					editFile(l, site, ".gemini/settings.json", `"maxAttempts": 1`, `"maxAttempts": 2`)
				}
				report := site.run(unattended(program))
				equal(t, "end", report.End, c.end)
				equal(t, "fault", report.Fault, c.fault)
			})
		})
	}
}

func TestAProgramOfAProtocolIsKnownByItsCommand(t *testing.T) {
	for command, want := range map[string]struct {
		noCost, steers bool
		attach         string
	}{
		"env A=1 /opt/gemini --acp": {noCost: true, attach: "env A=1 /opt/gemini --resume=c1 --model=m"},
		"opencode acp --pure":       {steers: true, attach: "opencode --pure --session=c1 --model=m"},
		"other --like claude":       {},
	} {
		agent := model.Agent{Harness: "acp", Command: strings.Fields(command), Model: "m"}
		equal(t, command+" reports no cost", programs.ReportsNoCost(agent), want.noCost)
		equal(t, command+" steers", programs.Steers(agent), want.steers)
		argv, err := programs.Attach(model.Turn{Agent: agent, Conversation: "c1"})
		equal(t, command+" attaches with", strings.Join(argv, " "), want.attach)
		equal(t, command+" refuses to attach", err != nil, want.attach == "")
	}
}
