package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"rouse/harness/programs"
	"rouse/model"
)

// A clue is a file that shows how a project is set up or tested.
type clue struct {
	file string
	// holding is a pattern that the file must match.
	holding            string
	setup, check, keep string
	// manifest is a glob of the files that, with this lock file, decide what setup does.
	manifest string
}

// clues are in order of preference.
var clues = []clue{
	{file: "go.mod", check: "go test ./..."},
	{file: "Cargo.toml", check: "cargo test", keep: "target"},
	{file: "pnpm-lock.yaml", setup: "pnpm install --frozen-lockfile", keep: "node_modules", manifest: "**/package.json"},
	{file: "yarn.lock", setup: "yarn install --frozen-lockfile", keep: "node_modules", manifest: "**/package.json"},
	{file: "package-lock.json", setup: "npm ci", keep: "node_modules", manifest: "**/package.json"},
	{file: "package.json", setup: "npm install --no-package-lock", keep: "node_modules"},
	// The test script that npm init writes is an echo that always fails.
	{file: "package.json", holding: `"test"\s*:\s*"([^e"]|e[^c])`, check: "npm test"},
	{file: "uv.lock", setup: "uv sync --locked", keep: ".venv", manifest: "**/pyproject.toml"},
	{file: "uv.lock", holding: `name = "pytest"`, check: "uv run pytest"},
	{file: "pyproject.toml", holding: "pytest", check: "python3 -m pytest"},
	{file: "pom.xml", check: "mvn --batch-mode test"},
	{file: "gradlew", check: "./gradlew test"},
	{file: "Makefile", holding: `(?m)^test:`, check: "make test"},
}

// Starter is the short, commented rouse.yaml that `rouse init` writes, for the
// agents found and the project at root.
func Starter(root string, installed map[string]model.Agent) []byte {
	project, agents := recognise(root), namesOf(installed)
	var text strings.Builder
	text.WriteString("# Settings for rouse. Every key is optional.\n")
	// A key with no value is written as a comment, with an example.
	key := func(about, key, value, example string) {
		if value == "" {
			key, value = "# "+key, example
		}
		fmt.Fprintf(&text, "\n# %s\n%s: %s\n", about, key, value)
	}
	if len(agents) == 0 {
		key("Takes the items that have a prompt. No agent program was found.", "agent", "", "NAME")
	} else {
		key("Takes the items that have a prompt. Found: "+model.OneLine(model.List(agents), 200)+".", "agent", word(agents[0]), "")
	}
	key("How many items run at once.", "jobs", fmt.Sprint(model.DefaultSettings().Jobs), "")
	key("Runs in each new worktree.", "setup", project.setup, "make deps")
	if project.manifest != "" {
		key("Setup runs again only when these differ. Add any other file that it reads.", "setup_inputs", fmt.Sprintf("[%s, %q]", project.file, project.manifest), "")
	}
	key("Must pass before work reaches the result branch.", "check", project.check, "make test")
	key("Reaching a cap pauses the graph and saves its work.", "budget", "", "{usd: 20, time: 8h}")
	key("Runs when a graph finishes or needs you, with the event on standard input.", "notify", "", "notify-send rouse")
	if project.keep != "" {
		key("Caches that survive when a worktree is recycled.", "worktrees", "{keep: ["+project.keep+"]}", "")
	}
	entries, heading := agentEntries(installed), "\nagents:\n"
	if entries == "" {
		heading = "\n# agents:\n"
	}
	if entries != "" {
		text.WriteString(heading + entries)
	}
	return []byte(text.String())
}

// recognise takes each command from the first clue that has one, and the caches from all.
func recognise(root string) (project clue) {
	var keep []string
	for _, c := range clues {
		path := filepath.Join(root, c.file)
		if !isFile(path) {
			continue
		}
		if content, err := os.ReadFile(path); err != nil || !regexp.MustCompile(c.holding).Match(content) {
			continue
		}
		if project.setup == "" {
			project.setup, project.file, project.manifest = c.setup, c.file, c.manifest
		}
		project.check = cmp.Or(project.check, c.check)
		if c.keep != "" && !slices.Contains(keep, c.keep) {
			keep = append(keep, c.keep)
		}
	}
	project.keep = strings.Join(keep, ", ")
	return project
}

// agentEntries spells out the agents that do not work by name alone.
func agentEntries(installed map[string]model.Agent) (entries string) {
	builtin := programs.Builtin()
	for _, name := range namesOf(installed) {
		if a := installed[name]; !reflect.DeepEqual(a, builtin[name]) {
			entry, _ := json.Marshal(agentFile{Harness: a.Harness, Model: a.Model, Args: a.Args, Command: a.Command}) // only text, so it cannot fail
			entries += fmt.Sprintf("  %s: %s\n", word(name), entry)
		}
	}
	return entries
}

// word writes a name so that YAML reads it back.
func word(name string) string {
	if model.Slug(name) == name {
		return name
	}
	return fmt.Sprintf("%q", name)
}
