package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"rouse/harness/lab"
	"rouse/model"
)

// desk is a person at an interactive agent, in a terminal of the test's own.
type desk struct {
	realRig
	program string
}

func (d desk) tmux(args ...string) string {
	output, _ := d.command("tmux", append([]string{"-S", d.T + "/tmux"}, args...)...).CombinedOutput() // the screen shows what went wrong
	return string(output)
}

func (d desk) screen() string { return d.tmux("capture-pane", "-p") }

func (d desk) sees(text string) {
	d.Helper()
	d.poll("the screen to show "+text, func() bool { return strings.Contains(d.screen(), text) })
}

func (d desk) open(argv ...string) {
	d.lab.Trust(d.Repo)
	d.tmux(append([]string{"new-session", "-d", "-x", "150", "-y", "50", "sh", "-c", `"$@"; echo "exit $?"; exec cat`, "sh"}, argv...)...)
	d.Cleanup(func() {
		if d.Failed() {
			d.Log(strings.TrimSpace(d.screen()), d.try("events"))
		}
		d.tmux("kill-server")
	})
	d.sees(map[string]string{"claude": "❯", "codex": "~/project", "dsh": "dsh web: http"}[d.program])
}

func (d desk) say(text string) {
	if d.program != "dsh" {
		d.tmux("set-buffer", text, ";", "paste-buffer", "-p")
		d.sees(text)
		d.tmux("send-keys", "Enter")
		return
	}
	_, address, _ := strings.Cut(d.screen(), "dsh web: ")
	for _, call := range [][2]string{
		{"session.create", fmt.Sprintf(`{"sessionId":"desk","cwd":%q}`, d.Repo)},
		{"session.prompt", fmt.Sprintf(`{"sessionId":"desk","mode":"queue","content":[{"type":"text","text":%q}]}`, text)},
	} {
		body := fmt.Sprintf(`{"type":"client-request","rpcId":"person","method":%q,"payload":%s}`, call[0], call[1])
		response, err := http.Post(strings.Fields(address)[0]+"/api/"+call[0], "application/json", strings.NewReader(body))
		d.must(err)
		d.must(response.Body.Close())
	}
}

// seesAWaveThrough has the result arrive while the supervisor is still in its turn.
func (d desk) seesAWaveThrough() {
	gate, plans := lab.NewGate(), d.wave("chair")
	plans[2] = plans[2].After(gate)
	d.On("Furnish the house", plans...)
	d.On("Made chair.", finishes...)
	d.say("Furnish the house")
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
			d := desk{newRealRig(t), program}
			d.sh("rm rouse.yaml")
			d.open(append([]string{"rouse", "supervise", program, "--"}, args...)...)
			d.seesAWaveThrough()
		})
	}
}

func TestRealClaudeCodeIsWokenWithTheToolsRegisteredByHand(t *testing.T) {
	d := desk{newRealRig(t), "claude"}
	d.open("sh", "-c", "claude mcp add --scope user rouse -- rouse mcp && exec claude --allowedTools mcp__rouse")
	d.seesAWaveThrough()
}
