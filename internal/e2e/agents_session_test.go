package e2e

import (
	"strings"
	"testing"

	"rouse/internal/testkit/lab"
	"rouse/model"
)

// desk is a person at an interactive agent, in a terminal of the test's own.
type desk struct {
	realRig
	terminal lab.Terminal
	program  string
}

func openDesk(r realRig, program string, argv ...string) desk {
	d := desk{r, r.lab.Terminal(program, r.Repo), program}
	d.terminal.Open(argv...)
	return d
}

// seesAWaveThrough has the result arrive while the supervisor is still in its turn.
func (d desk) seesAWaveThrough() {
	gate, plans := lab.NewGate(), d.wave("chair")
	plans[2] = plans[2].After(gate)
	d.On("Furnish the house", plans...)
	d.On("Made chair.", finishes...)
	d.terminal.Say("Furnish the house")
	d.waitsAt(gate)
	s := d.until("g", func(s status) bool {
		return s.Tally.Running+s.Tally.Waiting == 0 && s.Supervisor != model.SessionUnknown
	})
	d.expect(s, "chair:succeeded")
	equal(d, "operator", s.item("chair").Agent, d.program)
	equal(d, "the wake during the turn", s.Wakes[0].Reason, untilIdle)

	gate.Open()
	d.rouse("wait", "g")
	equal(d, "wakes", d.status("g").wakeStates(), "delivered/1")
	equal(d, "result", d.filesOf("rouse/g/result"), "README chair")
	requests := d.Requests()
	equal(d, "wakes heard", strings.Count(strings.Join(requests[len(requests)-1].Prompts, ""), "Made chair."), 1)
}

func TestRealSessionsUnderSuperviseAreWokenAfterTheirTurn(t *testing.T) {
	for program, args := range map[string][]string{"claude": {"--permission-mode", "manual"}, "codex": nil, "dsh": {"--no-open"}} {
		t.Run(program, func(t *testing.T) {
			r := newRealRig(t)
			r.sh("rm rouse.yaml")
			openDesk(r, program, append([]string{"rouse", "supervise", program, "--"}, args...)...).seesAWaveThrough()
		})
	}
}

func TestRealClaudeCodeIsWokenWithTheToolsRegisteredByHand(t *testing.T) {
	const start = "claude mcp add --scope user rouse -- rouse mcp && exec claude --allowedTools mcp__rouse"
	openDesk(newRealRig(t), "claude", "sh", "-c", start).seesAWaveThrough()
}
