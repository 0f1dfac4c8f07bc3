package plan

import (
	"regexp"
	"testing"

	"rouse/harness/programs"
	"rouse/model"
)

func TestTheStarterFitsTheProject(t *testing.T) {
	t.Parallel()
	type files map[string]string
	const tested, untested = `{"scripts": {"test": "eslint . && jest"}}`, `{"scripts": {"test": "echo \"no test\" && exit 1"}}`
	for name, c := range map[string]struct {
		files        files
		setup, check string
		keep, inputs []string
	}{
		"unknown":     {files: files{"Makefile": "all:\n"}},
		"Go":          {files: files{"go.mod": "", "Makefile": "test:\n"}, check: "go test ./..."},
		"Rust":        {files: files{"Cargo.toml": ""}, check: "cargo test", keep: []string{"target"}},
		"npm":         {files{"package.json": tested, "package-lock.json": ""}, "npm ci", "npm test", []string{"node_modules"}, []string{"package-lock.json", "**/package.json"}},
		"npm no test": {files{"package.json": untested}, "npm install --no-package-lock", "", []string{"node_modules"}, nil},
		"uv":          {files{"uv.lock": `name = "pytest"`}, "uv sync --locked", "uv run pytest", []string{".venv"}, []string{"uv.lock", "**/pyproject.toml"}},
		"Rust and pnpm": {
			files{"Cargo.toml": "", "pnpm-lock.yaml": "", "package.json": ""}, "pnpm install --frozen-lockfile", "cargo test",
			[]string{"target", "node_modules"}, []string{"pnpm-lock.yaml", "**/package.json"},
		},
		"make": {files: files{"Makefile": "all:\ntest: all\n"}, check: "make test"},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			for file, text := range c.files {
				write(t, root, file, text)
			}
			want := defaults()
			want.Setup, want.Check, want.Worktrees.Keep, want.SetupInputs = c.setup, c.check, c.keep, c.inputs
			equal(t, mustSettings(t, root, string(Starter(root, nil))), want)
		})
	}
}

func TestTheStarterChoosesAnInstalledAgent(t *testing.T) {
	t.Parallel()
	installed := programs.Builtin()
	installed["my: agent"] = model.Agent{Harness: "acp", Command: []string{"mine", "a, b"}}
	for name, agent := range installed {
		root := t.TempDir()
		settings := mustSettings(t, root, string(Starter(root, map[string]model.Agent{name: agent})))
		equal(t, settings.Agent, name)
		equal(t, settings.Agents[name], agent)
	}
}

func TestTheStartersCommentedKeysWork(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	text := regexp.MustCompile(`(?m)^# ([a-z]+: )`).ReplaceAll(Starter(root, programs.Builtin()), []byte("$1"))
	if s := mustSettings(t, root, string(text)); s.Budget.USD == 0 || s.Notify == "" || s.Setup == "" || s.Check == "" {
		t.Errorf("keys are missing from %+v", s)
	}
}
