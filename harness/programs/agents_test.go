package programs_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"rouse/harness/programs"
	"rouse/model"
)

func TestCheckNamesWhatIsWrongWithAnAgent(t *testing.T) {
	t.Parallel()
	for _, agent := range programs.Builtin() {
		must(t, programs.Check(agent))
	}
	for want, agent := range map[string]model.Agent{
		`unknown harness "cloud"; use one of acp, claude, codex, command, dsh`: {Harness: "cloud"},
		"harness acp needs a program":                                          {Harness: "acp"},
		"harness command needs a program":                                      {Harness: "command"},
		"harness claude needs a program":                                       {Harness: "claude", Command: []string{""}},
	} {
		contains(t, "error", fmt.Sprint(programs.Check(agent)), want)
		contains(t, "the turn's error", newTurnSite(t).run(model.Turn{Agent: agent}).Error, want)
	}
}

func TestAgentsAreFoundOnTheGivenPathAndOnlyProbeRunsThem(t *testing.T) {
	t.Parallel()
	site := newTurnSite(t)
	for name, program := range map[string]string{"codex": "/bin/sh", "gemini": "/bin/sh", "dsh": os.DevNull} {
		must(t, os.Symlink(program, filepath.Join(site.tree, name)))
	}
	env := []string{"PATH=" + site.tree}
	equal(t, "installed", fmt.Sprint(slices.Sorted(maps.Keys(programs.Installed(env)))), "[codex gemini]")

	for want, agent := range map[string]model.Agent{
		"claude is not on PATH":    {Harness: "claude"},
		"3.0.1 (not tested":        {Harness: "claude", Command: []string{"codex", "-c", "echo v3.0.1"}},
		"printed no version":       {Harness: "claude", Command: []string{"codex", "-c", "echo hello"}},
		"failed: Too old.":         {Harness: "dsh", Command: []string{"codex", "-c", "echo Too old. >&2; exit 1"}},
		"does not answer as an":    {Harness: "acp", Command: []string{"gemini", "-c", "echo hello"}},
		"cannot run":               {Harness: "command", Command: []string{"./missing"}},
		site.tree + "/codex <nil>": {Harness: "command", Command: []string{"./codex", "-c", ": > ran"}},
	} {
		version, err := programs.Probe(t.Context(), agent, site.tree, env)
		contains(t, "probe", fmt.Sprintf("%s %v", version, err), want)
	}
	equal(t, "a plain command was run", site.has("ran"), false)
}

func TestUnbindKeepsKeysAndSettings(t *testing.T) {
	t.Parallel()
	kept := []string{"ANTHROPIC_API_KEY=k", "CLAUDE_CODE_OAUTH_TOKEN=k", "CLAUDE_CONFIG_DIR=d", "CODEX_HOME=d", "DSH_HOME=d", "OPENCODE_CONFIG=f"}
	bound := []string{"CLAUDECODE=1", "CLAUDE_CODE_MESSAGING_TOKEN=t", "CODEX_THREAD_ID=i", "DSH_SESSION_ID=i", "ROUSE_CONVERSATION=c"}
	equal(t, "environment", fmt.Sprint(programs.Unbind(slices.Concat(bound, kept))), fmt.Sprint(kept))
}
