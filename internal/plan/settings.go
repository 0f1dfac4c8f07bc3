package plan

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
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
	MaxJobs         jobCount             `json:"max_jobs,omitempty" jsonschema:"How many items of all graphs together may run at once."`
	CheckTimeout    duration             `json:"check_timeout,omitempty" jsonschema:"How long one run of a check or of setup may take."`
	Stall           duration             `json:"stall,omitempty" jsonschema:"How long an agent may be silent before it is saved and resumed."`
	WorkerLostAfter duration             `json:"worker_lost_after,omitempty" jsonschema:"How long a worker may be unreachable before its runs are given up."`
	Notify          shell                `json:"notify,omitempty" jsonschema:"A command that runs when a graph finishes or needs you, with the event as JSON on standard input."`
	Worktrees       worktreesFile        `json:"worktrees,omitzero" jsonschema:"The pool of worktrees."`
	Agents          map[string]agentFile `json:"agents,omitempty" jsonschema:"Agents by name, added to the built-in ones."`
}

// overridable holds the keys of rouse.yaml that a plan may set too.
type overridable struct {
	Agent       string      `json:"agent,omitempty" jsonschema:"The default agent."`
	Review      string      `json:"review,omitempty" jsonschema:"An agent that must approve each change that an agent makes."`
	Jobs        jobCount    `json:"jobs,omitempty" jsonschema:"How many items of a graph may run at once."`
	Setup       shell       `json:"setup,omitempty" jsonschema:"A command that runs in each new worktree, and again when the tree moves to other code."`
	SetupInputs []string    `json:"setup_inputs,omitempty" jsonschema:"Globs of the only files on which setup depends. It runs again only when they differ, if its output is in worktrees.keep."`
	Check       shell       `json:"check,omitempty" jsonschema:"A command that must pass before the result branch advances."`
	Protect     []string    `json:"protect,omitempty" jsonschema:"Globs of files that an agent may not alter unless its prompt names them. The default is rouse.yaml, the plan and the scripts that check executes."`
	Checks      jobCount    `json:"checks,omitempty" jsonschema:"How many checks may run at once."`
	Repairs     repairCount `json:"repairs,omitempty" jsonschema:"How often one item may be sent back to its agent over a failed check or a conflict."`
	RunsOn      runsOn      `json:"runs_on,omitempty" jsonschema:"Where items and checks run: local, any worker, or the one named."`
	PassEnv     []string    `json:"pass_env,omitempty" jsonschema:"The names of the only variables of yours that a run on a worker gets."`
	Budget      budgetFile  `json:"budget,omitzero" jsonschema:"Caps on what a graph may spend. Reaching one pauses it."`
}

type budgetFile struct {
	origin
	USD    dollars    `json:"usd,omitempty" jsonschema:"US dollars, as the agents report them or as their price makes them."`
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

// CheckStart refuses to start in a subfolder of root that has settings of its
// own, or lies below some. Only the root's are read, so that check would not run.
func CheckStart(root, dir string) error {
	dir, _ = filepath.Abs(dir)
	dir, _ = filepath.EvalSymlinks(dir) // a folder that is gone has no settings
	for ; strings.HasPrefix(dir, root+"/"); dir = filepath.Dir(dir) {
		for _, name := range []string{SettingsFile, "rouse.yml"} {
			if path := filepath.Join(dir, name); isFile(path) {
				return report(model.Configuration, path, fmt.Errorf("rouse reads only the %s at the repository's root, where all commands run; "+
					"move these settings there and begin each command with `cd %s;`, or leave them out by starting with `rouse -C %s`",
					SettingsFile, model.Quote(dir[len(root)+1:]), model.Quote(root)))
			}
		}
	}
	return nil
}

func readSettings(source io.Reader, root string, s *model.Settings) error {
	file := settingsFile{
		overridable:  overridableOf(*s),
		CheckTimeout: duration(s.CheckTimeout),
		Stall:        duration(s.Stall),
		Worktrees:    worktreesFile{LFS: toggle(!s.Worktrees.SkipLFS), MinFree: size(s.Worktrees.MinFreeBytes)},
	}
	if err := read(source, SettingsFile, &file); err != nil {
		return err
	}
	s.Notify, s.MaxJobs = string(file.Notify), int(file.MaxJobs)
	s.CheckTimeout, s.Stall, s.WorkerLostAfter = time.Duration(file.CheckTimeout), time.Duration(file.Stall), time.Duration(file.WorkerLostAfter)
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
		if !isInside(path) {
			return w.atEntry("keep", i).errorf("keep takes paths inside the repository, such as node_modules, not %s", quote(path))
		}
		pool.Keep = append(pool.Keep, filepath.Clean(path))
	}
	return nil
}

func overridableOf(s model.Settings) overridable {
	b := s.Budget
	return overridable{
		Agent: s.Agent, Review: s.Review, RunsOn: runsOn(s.RunsOn), PassEnv: s.PassEnv, Jobs: jobCount(s.Jobs), Setup: shell(s.Setup),
		Checks: jobCount(s.Checks), Repairs: repairCount(s.Repairs),
		Budget: budgetFile{USD: dollars(b.USD), Tokens: tokenCount(b.Tokens), Time: duration(b.Time), Turns: turnCount(b.Turns)},
	}
}

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func (o overridable) applyTo(s *model.Settings, from origin) error {
	if err := o.applySetup(s, from); err != nil {
		return err
	}
	if from.sets("protect") {
		var err error
		if s.Protect, err = readGlobs(o.Protect, "protect", "ci/*", from); err != nil {
			return err
		}
	}
	for i, name := range o.PassEnv {
		if !variableName.MatchString(name) {
			return from.atEntry("pass_env", i).errorf("pass_env takes the names of variables, such as NPM_TOKEN, with no value, $ or *")
		}
	}
	s.RunsOn, s.PassEnv = string(o.RunsOn), o.PassEnv
	b := o.Budget
	s.Agent, s.Jobs, s.Checks, s.Repairs = o.Agent, int(o.Jobs), int(o.Checks), int(o.Repairs)
	if from.sets("check") {
		s.Check, s.NoCheck = string(o.Check), o.Check == ""
	}
	s.Budget = model.Budget{USD: float64(b.USD), Tokens: int64(b.Tokens), Time: time.Duration(b.Time), Turns: int(b.Turns)}
	if s.Review = o.Review; s.Review != "" {
		if err := checkReviewer(s.Review, *s); err != nil {
			return from.at("review").blame(err)
		}
	}
	if s.Agent == "" {
		return nil
	}
	return from.at("agent").blame(checkAgentName(s.Agent, *s))
}

func (o overridable) applySetup(s *model.Settings, from origin) error {
	// The inputs of one command say nothing about another's.
	if string(o.Setup) != s.Setup || from.sets("setup_inputs") {
		s.Setup, s.SetupInputs = string(o.Setup), nil
	}
	inputs, err := readGlobs(o.SetupInputs, "setup_inputs", "package-lock.json", from)
	s.SetupInputs = append(s.SetupInputs, inputs...)
	return err
}

// readGlobs refuses one that could match nothing, which would go unnoticed.
func readGlobs(written []string, key, example string, from origin) ([]string, error) {
	globs := []string{}
	for i, glob := range written {
		at := from.atEntry(key, i)
		if _, err := filepath.Match(glob, ""); err != nil || !isInside(glob) || strings.HasPrefix(glob, "~/") {
			return nil, at.errorf("%s takes globs inside the repository, such as %s, not %s", key, example, quote(glob))
		}
		if strings.HasPrefix(glob, "!") || strings.ContainsAny(glob, `{\`) {
			return nil, at.errorf(`the globs of %s know *, ** and [ ], and no !, { } or \; list each path of %s, with / between folders`, key, quote(glob))
		}
		globs = append(globs, filepath.Clean(glob))
	}
	return globs, nil
}

func isInside(path string) bool {
	return model.CheckID("a path", path) == nil && filepath.IsLocal(path) && filepath.Clean(path) != "."
}

// LeavesOut reports whether a graph would lack some of a checkout with these
// uncommitted files. Its plan and settings count whether or not they are committed.
func LeavesOut(uncommitted []string, planFiles ...string) bool {
	return slices.ContainsFunc(uncommitted, func(file string) bool { return file != SettingsFile && !slices.Contains(planFiles, file) })
}
