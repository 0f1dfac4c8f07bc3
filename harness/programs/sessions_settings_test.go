package programs_test

import (
	"os"
	"testing"
	"time"

	"rouse/harness/programs"
	"rouse/internal/testkit/lab"
	"rouse/model"
)

func TestRealSuperviseWorksBesideToolsRegisteredByHand(t *testing.T) {
	for _, program := range programs.Supervisors() {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, program)
			d.register()
			d.supervise(superviseArgs[program]...)
			d.attach()
			d.wants(model.WakeDelivered, d.deliver(d.wake())())
		})
	}
}

func TestRealSessionsAreFoundInAMovedHome(t *testing.T) {
	for program, variable := range map[string]string{"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME", "dsh": "DSH_HOME"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, program)
			must(t, os.MkdirAll(d.file("."+program), 0o700))
			must(t, os.Rename(d.file("."+program), d.file("moved")))
			must(t, os.Rename(d.file(".claude.json"), d.file("moved/.claude.json")))
			d.Env = append(d.Env, variable+"="+d.file("moved"))
			d.supervise(superviseArgs[program]...)
			d.attach()
			contains(t, "log", d.session.Log, d.file("moved"))
			d.wants(model.WakeDelivered, d.deliver(d.wake())())
		})
	}
}

func TestRealClaudeCodeWithASubscriptionIsWokenAgainWhenItsLimitLifts(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "claude")
	d.Env = append(d.Env, "ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN=dummy")
	d.supervise(superviseArgs["claude"]...)
	d.attach()
	reset := time.Now().Add(3 * time.Hour).Truncate(time.Second)
	limited := d.deliver(d.wake(lab.Limit(reset)))()
	equal(t, "limited", limited.Limited, true)
	equal(t, "next attempt", limited.NextAttemptAt, model.At(reset))
	d.wants(model.WakeDelivered, d.deliver(d.wake())())
}
