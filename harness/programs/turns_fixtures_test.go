package programs_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rouse/harness"
	"rouse/harness/proc"
	"rouse/internal/testkit/lab"
	"rouse/model"
)

var recordTurns = flag.Bool("record-turns", false, "rewrite testdata/turns from the real programs")

func turnFixturePath(program, story string) string {
	return filepath.Join("..", lab.Agent(program).Harness, "testdata", "turns", program+"-"+story+".jsonl")
}

func turnFixture(t *testing.T, program, story string) string {
	data, err := os.ReadFile(turnFixturePath(program, story))
	must(t, err)
	return string(data)
}

// replayedTurnAgent prints the stream, as if it had been recorded in its own
// directory. That serves a JSON-RPC peer too, as rouse numbers its calls in order.
func replayedTurnAgent(t *testing.T, program, stream string) model.Agent {
	path := filepath.Join(t.TempDir(), "stream")
	must(t, os.WriteFile(path, []byte(stream), 0o600))
	const replay = `if [ "$1" = --version ]; then echo 9.9.9; else sed "s|/home/user/tree|$PWD|g" "$0"; fi`
	return model.Agent{Harness: lab.Agent(program).Harness, Command: []string{"sh", "-c", replay, path}}
}

// recordedTurnAgent is the real program, whose output -record-turns keeps.
func recordedTurnAgent(t *testing.T, l *lab.Lab, program, story string) model.Agent {
	agent := lab.Agent(program)
	if !*recordTurns {
		return agent
	}
	raw, fixture := filepath.Join(t.TempDir(), "raw"), turnFixturePath(program, story)
	agent.Command = append([]string{"bash", "-c", `exec "$@" > >(exec tee "$0")`, raw}, harness.TurnCommand(agent, program)...)
	t.Cleanup(func() {
		data, err := os.ReadFile(raw)
		must(t, err)
		text := strings.NewReplacer(l.Home, "/home/user", l.URL, "http://model.test").Replace(string(data))
		var kept []byte
		for event := range proc.Events[any](strings.NewReader(text)) {
			if line, _ := json.Marshal(trimTurnEvent(event)); !turnChatter.Match(line) {
				kept = append(append(kept, line...), '\n')
			}
		}
		must(t, os.MkdirAll(filepath.Dir(fixture), 0o750))
		must(t, os.WriteFile(fixture, kept, 0o600))
	})
	return agent
}

// Fixtures leave out what describes the program or the machine, not the turn.
var (
	turnChatter = regexp.MustCompile(`"(configWarning|remoteControl/status/changed|thread/started|available_commands_update|request/header|content_block_\w+)"`)
	turnBulk    = []string{
		"tools", "slash_commands", "skills", "plugins", "agents", "memory_paths", "messaging_socket_path", "scratchpad_path",
		"capabilities", "subagent_stats", "userAgent", "authMethods", "availableModels", "sections", "sandbox", "commands",
	}
)

func trimTurnEvent(value any) any {
	switch value := value.(type) {
	case string:
		return model.Head(value, 200)
	case []any:
		for i := range value {
			value[i] = trimTurnEvent(value[i])
		}
	case map[string]any:
		for key, member := range value {
			if value[key] = trimTurnEvent(member); member == nil || slices.Contains(turnBulk, key) {
				delete(value, key)
			}
		}
	}
	return value
}
