package plan

import (
	"cmp"
	"errors"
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
	Harness string     `json:"harness,omitempty" jsonschema:"How rouse talks to the program. An agent named like a built-in one may leave it out."`
	Model   string     `json:"model,omitempty" jsonschema:"The model to ask for."`
	Args    []string   `json:"args,omitempty" jsonschema:"More arguments for the program, passed as written."`
	Command []string   `json:"command,omitempty" jsonschema:"The program to start, as a list of words. A relative path is taken from the repository's root."`
	AskWait duration   `json:"ask_wait,omitempty" jsonschema:"How long a permission request waits for you before it is denied."`
	Price   *priceFile `json:"price,omitempty" jsonschema:"What its tokens cost, for a program that reports no cost itself."`
}

// priceFile is in dollars for a million tokens.
type priceFile struct {
	origin
	Input  rate `json:"input" jsonschema:"US dollars for a million input tokens."`
	Cached rate `json:"cached,omitempty" jsonschema:"The same for input read from the provider's cache. The default is the price of input."`
	Output rate `json:"output" jsonschema:"US dollars for a million output tokens."`
}

func (p *priceFile) price() (model.Price, error) {
	if p == nil {
		return model.Price{}, nil
	}
	if !p.sets("input") || !p.sets("output") {
		return model.Price{}, errors.New("price needs both input and output, as in " + priceExample)
	}
	price := model.Price{Input: float64(p.Input), Cached: float64(p.Cached), Output: float64(p.Output)}
	if !p.sets("cached") {
		price.Cached = price.Input
	}
	price.Free = price == model.Price{}
	return price, nil
}

const priceExample = "`price: {input: 1.25, cached: 0.125, output: 10}`, in dollars for a million tokens"

// NeedsPrice reports whether an agent's cost is known to go uncounted.
func NeedsPrice(agent model.Agent) bool {
	return agent.Price == (model.Price{}) && programs.ReportsNoCost(agent)
}

// CheckPriced refuses an agent whose spending the money budget, if there is one, could not count.
func CheckPriced(settings model.Settings, name string) error {
	if settings.Budget.USD == 0 || !NeedsPrice(settings.Agents[name]) {
		return nil
	}
	return model.Errorf(model.Configuration, "%s reports no cost, so budget.usd could not hold it; under agents: %[1]s: in %s, add %s", name, SettingsFile, priceExample)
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
		var err error
		if agent.Price, err = entry.Price.price(); err != nil {
			return entry.at("price").errorf("agent %s: %v", quote(name), err)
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
