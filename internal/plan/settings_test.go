package plan

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rouse/harness/programs"
	"rouse/model"
)

func mustSettings(t *testing.T, root, text string) model.Settings {
	t.Helper()
	write(t, root, SettingsFile, text)
	settings, err := Settings(root)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return settings
}

func defaults() model.Settings {
	settings := model.DefaultSettings()
	settings.Agents = programs.Builtin()
	return settings
}

func TestSettingsAreOptional(t *testing.T) {
	t.Parallel()
	absent, err := Settings(t.TempDir())
	equal(t, err, nil)
	equal(t, absent, defaults())
	equal(t, mustSettings(t, t.TempDir(), "# nothing yet\nbudget:\n"), defaults())
}

func TestEveryKeyReachesTheSettings(t *testing.T) {
	t.Parallel()
	got := mustSettings(t, t.TempDir(), `
jobs: 8
checks: 2
repairs: 5
setup_inputs: [./go.sum, "**/*.lock"]
setup: make deps
check: make test
check_timeout: 20m
stall: 5m
notify: bell
agent: second
budget: {usd: 20, tokens: 50_000_000, time: 8h, turns: 9}
worktrees: {max: 3, keep: [cache/, web/deps], lfs: false, min_free: 1.5 GiB}
agents:
  first: {harness: command, command: first, args: [./x, ""]}
  second: {harness: acp, command: [second, acp], ask_wait: 1m, price: {input: 1.25, cached: 0.125, output: 10}}
`)
	agents := programs.Builtin()
	agents["first"] = model.Agent{Harness: "command", Command: []string{"first"}, Args: []string{"./x", ""}}
	agents["second"] = model.Agent{Harness: "acp", Command: []string{"second", "acp"}, AskWait: time.Minute, Price: model.Price{Input: 1.25, Cached: 0.125, Output: 10}}
	equal(t, got, model.Settings{
		Jobs: 8, Checks: 2, Setup: "make deps", Check: "make test", Notify: "bell",
		Repairs: 5, SetupInputs: []string{"go.sum", "**/*.lock"},
		CheckTimeout: 20 * time.Minute, Stall: 5 * time.Minute, Agent: "second", Agents: agents,
		Budget:    model.Budget{USD: 20, Tokens: 50_000_000, Time: 8 * time.Hour, Turns: 9},
		Worktrees: model.Worktrees{Max: 3, Keep: []string{"cache", "web/deps"}, SkipLFS: true, MinFreeBytes: 3 << 29},
	})
}

func TestSizesHaveDecimalAndBinaryUnits(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]int64{"0": 0, "2GB": 2e9, "500m": 5e8, "200MiB": 200 << 20, "1.1 kb": 1100} {
		equal(t, mustSettings(t, t.TempDir(), "worktrees: {min_free: "+text+"}").Worktrees.MinFreeBytes, want)
	}
}

func TestTheOnlyConfiguredAgentIsTheDefault(t *testing.T) {
	t.Parallel()
	for name, builtin := range programs.Builtin() {
		only := "agents:\n  " + name + ": {model: large}\n"
		settings := mustSettings(t, t.TempDir(), only)
		builtin.Model = "large"
		equal(t, settings.Agents[name], builtin)
		equal(t, mustLoad(t, item+"  prompt: x", settings).Work[0].Agent, name)
		equal(t, mustSettings(t, t.TempDir(), only+"  other: {harness: command, command: x}").Agent, "")
	}
}

func TestAnAgentsScriptComesFromTheCheckout(t *testing.T) {
	root, home := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	script := write(t, root, "agent.py", "")
	t.Chdir(root)
	for command, want := range map[string][]string{
		"./my-agent":                {filepath.Join(root, "my-agent")},
		"[bin/agent, src/x]":        {filepath.Join(root, "bin/agent"), "src/x"},
		"[python3, ./agent.py, ./]": {"python3", script, "./"},
		"[/bin/agent, agent.py]":    {"/bin/agent", "agent.py"},
		"[~/bin/agent]":             {filepath.Join(home, "bin/agent")},
	} {
		equal(t, mustSettings(t, ".", "agents: {a: {harness: command, command: "+command+"}}").Agents["a"].Command, want)
	}
}

var settingsMistakes = map[string]struct{ text, want string }{
	"misspelt key":     {"jobs: 2\ncheck-timeout: 1h", `2: unknown key "check-timeout" in rouse.yaml; did you mean "check_timeout"?`},
	"nested key":       {"agents:\n  a:\n    mode: x", `3: unknown key "mode" in "a"; did you mean "model"?`},
	"number as budget": {"budget: 20", `1: budget must be "key: value" pairs`},
	"bare size":        {"worktrees:\n  min_free: 2", "2: min_free must be a size with a unit"},
	"comma in a size":  {"worktrees:\n  min_free: 1,5GB", "2: min_free must be"},
	"absurd size":      {"worktrees:\n  min_free: 99999999TB", "2: min_free must be at most"},
	"keep outside":     {"worktrees:\n  keep:\n  - a\n  - ../b", "4: keep takes paths inside the repository"},
	"keep everything":  {"worktrees: {keep: .}", "1: keep takes paths inside the repository"},
	"input outside":    {"setup_inputs:\n- a\n- /b", "3: setup_inputs takes globs inside the repository"},
	"broken glob":      {"setup_inputs: ['[a']", "1: setup_inputs takes globs inside the repository"},
	"glob with braces": {"setup_inputs: ['*.{json,lock}']", "1: the globs of setup_inputs know"},
	"too many repairs": {"repairs: 101", "1: repairs must be a whole number from 0 to 100"},
	"unknown default":  {"jobs: 2\nagent: nobody", `2: unknown agent "nobody"`},
	"no harness":       {"agents:\n  mine: {command: x}", `2: agent "mine": …harness`},
	"unknown harness":  {"agents:\n  mine:\n    model: x\n    harness: nope", `4: agent "mine": …nope`},
	"no command":       {"agents:\n  mine: {harness: command}", `2: agent "mine": …command`},
	"command line":     {"agents:\n  mine:\n    command: agent --yes", "3: command is a list; write [a, b]"},
	"repeated agent":   {"agents:\n  a: {}\n  a: {}", `3: key "a" is already set on line 2`},
	"nameless agent":   {"agents:\n  '': {}", "2: a name in agents is empty"},
}

func TestAMistakeInTheSettingsNamesItsLineAndFix(t *testing.T) {
	t.Parallel()
	for name, mistake := range settingsMistakes {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			path := write(t, root, SettingsFile, mistake.text)
			_, err := Settings(root)
			wantMistake(t, err, model.Configuration, path, mistake.want)
		})
	}
}

func TestMisnamedSettingsAreNotIgnored(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	path := write(t, root, "rouse.yml", "check: make test")
	_, err := Settings(root)
	wantMistake(t, err, model.Configuration, path, "…rename it to rouse.yaml")
}

func TestAPriceNeedsInputAndOutputForAMillionTokens(t *testing.T) {
	t.Parallel()
	read := func(price string) (model.Price, error) {
		root := t.TempDir()
		write(t, root, SettingsFile, "agents:\n  codex:\n    price: "+price+"\n")
		settings, err := Settings(root)
		return settings.Agents["codex"].Price, err
	}
	for text, want := range map[string]model.Price{
		"{input: 2, output: 8}":            {Input: 2, Cached: 2, Output: 8},
		"{input: 2, cached: 0, output: 8}": {Input: 2, Output: 8},
		"{input: 0, output: 0}":            {Free: true},
	} {
		got, err := read(text)
		equal(t, err, nil)
		equal(t, got, want)
	}
	for _, text := range []string{
		"3", "{}", "{input: 1}", "{input: -1, output: 1}", "{input: $1, output: 1}", "{input: 1,25, output: 10}",
		"{input: NaN, output: 1}", "{input: 1.25e-6, output: 1}", "{input: 1, output: 1, cache: 1}",
	} {
		if got, err := read(text); err == nil || !strings.Contains(err.Error(), "rouse.yaml:3") {
			t.Errorf("%s gave %+v, %v", text, got, err)
		}
	}
}
