package plan

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rouse/harness/programs"
	"rouse/model"
)

// agentFile is one entry of rouse.yaml's agents.
type agentFile struct {
	origin
	Harness string   `json:"harness,omitempty" jsonschema:"How rouse talks to the program. An agent named like a built-in one may leave it out."`
	Model   string   `json:"model,omitempty" jsonschema:"The model to ask for."`
	Args    []string `json:"args,omitempty" jsonschema:"More arguments for the program, passed as written."`
	Command []string `json:"command,omitempty" jsonschema:"The program to start, as a list of words. A relative path is taken from the repository's root."`
	AskWait duration `json:"ask_wait,omitempty" jsonschema:"How long a permission request waits for you before it is denied."`
}

// addAgents puts the configured agents among the built-in ones.
func addAgents(agents map[string]model.Agent, configured map[string]agentFile, root string) error {
	for _, name := range namesOf(configured) {
		entry := configured[name]
		agent := model.Agent{
			Harness: cmp.Or(entry.Harness, agents[name].Harness),
			Command: anchor(entry.Command, root),
			Model:   entry.Model,
			Args:    entry.Args,
			AskWait: time.Duration(entry.AskWait),
		}
		if err := programs.Check(agent); err != nil {
			return entry.at("harness").errorf("agent %s: %v", quote(name), err)
		}
		agents[name] = agent
	}
	return nil
}

// anchor ties a command's relative program, and a script named as ./FILE, to
// the user's checkout. An agent starts in its worktree, where the file may be
// missing or may have been rewritten by other work.
func anchor(command []string, root string) []string {
	for i, word := range command {
		path := filepath.Join(root, word)
		if inHome, ok := strings.CutPrefix(word, "~/"); ok {
			command[i] = filepath.Join(os.Getenv("HOME"), inHome)
		} else if i == 0 && strings.Contains(word, "/") && !filepath.IsAbs(word) || strings.HasPrefix(word, "./") && isFile(path) {
			command[i] = path
		}
	}
	return command
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func checkAgentName(name string, settings model.Settings) error {
	if _, known := settings.Agents[name]; known {
		return nil
	}
	advice := fmt.Sprintf("add it under agents: in %s, or choose another (%s)", SettingsFile, agentsOnOffer(settings))
	return fmt.Errorf("unknown agent %s; %s", quote(name), suggest(name, namesOf(settings.Agents), advice))
}

func agentsOnOffer(settings model.Settings) string {
	return "the agents are " + model.List(namesOf(settings.Agents))
}

func namesOf[Agent any](agents map[string]Agent) []string { return slices.Sorted(maps.Keys(agents)) }
