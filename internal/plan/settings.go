package plan

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"rouse/harness/programs"
	"rouse/model"
)

// SettingsFile is the name of the settings file at a repository's root.
const SettingsFile = "rouse.yaml"

// settingsFile is rouse.yaml as it is written. Its tags also make the JSON Schema.
type settingsFile struct {
	origin
	overridable
	Checks       jobCount             `json:"checks,omitempty" jsonschema:"How many checks may run at once."`
	CheckTimeout duration             `json:"check_timeout,omitempty" jsonschema:"How long one run of a check or of setup may take."`
	Stall        duration             `json:"stall,omitempty" jsonschema:"How long an agent may be silent before it is saved and resumed."`
	Notify       shell                `json:"notify,omitempty" jsonschema:"A command that runs when a graph finishes or needs you, with the event as JSON on standard input."`
	Worktrees    worktreesFile        `json:"worktrees,omitzero" jsonschema:"The pool of worktrees."`
	Agents       map[string]agentFile `json:"agents,omitempty" jsonschema:"Agents by name, added to the built-in ones."`
}

// overridable holds the keys of rouse.yaml that a plan may set too.
type overridable struct {
	Agent  string     `json:"agent,omitempty" jsonschema:"The default agent."`
	Jobs   jobCount   `json:"jobs,omitempty" jsonschema:"How many items of a graph may run at once."`
	Setup  shell      `json:"setup,omitempty" jsonschema:"A command that runs in each new worktree."`
	Check  shell      `json:"check,omitempty" jsonschema:"A command that must pass before the result branch advances."`
	Budget budgetFile `json:"budget,omitzero" jsonschema:"Caps on what a graph may spend. Reaching one pauses it."`
}

type budgetFile struct {
	origin
	USD    dollars    `json:"usd,omitempty" jsonschema:"US dollars, as the agents report them."`
	Tokens tokenCount `json:"tokens,omitempty" jsonschema:"Tokens, as the agents report them."`
	Time   duration   `json:"time,omitempty" jsonschema:"Time during which something runs."`
	Turns  turnCount  `json:"turns,omitempty" jsonschema:"Wakes delivered to the supervisor."`
}

type worktreesFile struct {
	origin
	Max     treeCount `json:"max,omitempty" jsonschema:"The count of trees in one graph past which finished ones are recycled."`
	Keep    []string  `json:"keep,omitempty" jsonschema:"Git-ignored paths, such as caches, that survive recycling."`
	LFS     toggle    `json:"lfs,omitempty" jsonschema:"false leaves Git LFS files as pointers."`
	MinFree size      `json:"min_free,omitempty" jsonschema:"The free disk space below which no new work starts."`
}

// Settings reads root/rouse.yaml, if there is one, over model.DefaultSettings()
// and the built-in agents. It runs nothing.
func Settings(root string) (model.Settings, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return model.Settings{}, err
	}
	settings := model.DefaultSettings()
	settings.Agents = programs.Builtin()

	path := filepath.Join(root, SettingsFile)
	source, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return settings, checkNotMisnamed(root)
	}
	if err == nil {
		defer source.Close()
		err = readSettings(source, root, &settings)
	}
	if err != nil {
		return model.Settings{}, report(model.Configuration, path, err)
	}
	return settings, nil
}

// checkNotMisnamed keeps a check and a budget from being ignored in silence.
func checkNotMisnamed(root string) error {
	path := filepath.Join(root, "rouse.yml")
	if _, err := os.Stat(path); err == nil {
		return report(model.Configuration, path, errors.New("rouse does not read this file; rename it to "+SettingsFile))
	}
	return nil
}

func readSettings(source io.Reader, root string, s *model.Settings) error {
	file := settingsFile{
		overridable:  overridableOf(*s),
		Checks:       jobCount(s.Checks),
		CheckTimeout: duration(s.CheckTimeout),
		Stall:        duration(s.Stall),
		Worktrees:    worktreesFile{LFS: toggle(!s.Worktrees.SkipLFS), MinFree: size(s.Worktrees.MinFreeBytes)},
	}
	if err := read(source, SettingsFile, &file); err != nil {
		return err
	}
	s.Checks, s.Notify = int(file.Checks), string(file.Notify)
	s.CheckTimeout, s.Stall = time.Duration(file.CheckTimeout), time.Duration(file.Stall)
	if err := file.Worktrees.applyTo(&s.Worktrees); err != nil {
		return err
	}
	if err := addAgents(s.Agents, file.Agents, root); err != nil {
		return err
	}
	if file.Agent == "" && len(file.Agents) == 1 {
		file.Agent = namesOf(file.Agents)[0]
	}
	return file.applyTo(s, file.origin)
}

func (w worktreesFile) applyTo(pool *model.Worktrees) error {
	*pool = model.Worktrees{Max: int(w.Max), SkipLFS: !bool(w.LFS), MinFreeBytes: int64(w.MinFree)}
	for i, path := range w.Keep {
		if model.CheckID("keep", path) != nil || !filepath.IsLocal(path) || filepath.Clean(path) == "." {
			return w.atEntry("keep", i).errorf("keep takes paths inside the repository, such as node_modules, not %s", quote(path))
		}
		pool.Keep = append(pool.Keep, filepath.Clean(path))
	}
	return nil
}

func overridableOf(s model.Settings) overridable {
	b := s.Budget
	return overridable{
		Agent: s.Agent, Jobs: jobCount(s.Jobs), Setup: shell(s.Setup), Check: shell(s.Check),
		Budget: budgetFile{USD: dollars(b.USD), Tokens: tokenCount(b.Tokens), Time: duration(b.Time), Turns: turnCount(b.Turns)},
	}
}

func (o overridable) applyTo(s *model.Settings, from origin) error {
	b := o.Budget
	s.Agent, s.Jobs, s.Setup, s.Check = o.Agent, int(o.Jobs), string(o.Setup), string(o.Check)
	s.Budget = model.Budget{USD: float64(b.USD), Tokens: int64(b.Tokens), Time: time.Duration(b.Time), Turns: int(b.Turns)}
	if s.Agent == "" {
		return nil
	}
	return from.at("agent").blame(checkAgentName(s.Agent, *s))
}
