package model

import (
	"cmp"
	"reflect"
	"strings"
	"time"
	"unicode"
)

// Settings are a graph's copy of rouse.yaml, with its plan's overrides.
type Settings struct {
	Jobs int `json:"jobs"`
	// MaxJobs caps the runs of all graphs together. Zero is no cap.
	MaxJobs int `json:"maxJobs,omitempty"`
	// Checks caps how many checks run at once.
	Checks int    `json:"checks"`
	Setup  string `json:"setup,omitempty"`
	Check  string `json:"check,omitempty"`
	Notify string `json:"notify,omitempty"`
	// NoCheck is [Plan.NoCheck] on its way from rouse.yaml to a plan.
	NoCheck bool `json:"-"`
	// SetupInputs are globs of the only files on which the outcome of Setup depends.
	SetupInputs []string `json:"setupInputs,omitempty"`
	// Protect are globs of what an agent may not alter unasked. Nil is the default, unlike an empty list.
	Protect []string `json:"protect"`
	// Repairs is how often one item may be sent back.
	Repairs int `json:"repairs"`
	// CheckTimeout bounds one run of a check or of setup.
	CheckTimeout time.Duration `json:"checkTimeout"`
	// Stall is how long an agent may be silent before it is saved and resumed.
	Stall     time.Duration `json:"stall"`
	Budget    Budget        `json:"budget"`
	Worktrees Worktrees     `json:"worktrees"`
	// Agent is the default for an item with a prompt, and for a supervisor.
	Agent string `json:"agent,omitempty"`
	// RunsOn is where work and checks run: here if empty. A run on another machine
	// gets only the variables that PassEnv names.
	RunsOn          string        `json:"runsOn,omitempty"`
	PassEnv         []string      `json:"passEnv,omitempty"`
	WorkerLostAfter time.Duration `json:"workerLostAfter,omitempty"`
	// Review is the agent that must approve the work of the others.
	Review string `json:"review,omitempty"`
	// Agents are all that work may name, the built-in ones included.
	Agents map[string]Agent `json:"agents,omitempty"`
}

// Budget caps what a graph may spend. Zero is no cap.
type Budget struct {
	USD    float64 `json:"usd,omitempty"`
	Tokens int64   `json:"tokens,omitempty"`
	// Time counts only while something runs and the machine is awake.
	Time time.Duration `json:"time,omitempty"`
	// Turns counts the wakes delivered to the supervisor.
	Turns int `json:"turns,omitempty"`
}

// Worktrees configures a graph's pool of trees.
type Worktrees struct {
	// Max is the count past which trees are recycled; zero derives it from Jobs.
	Max int `json:"max,omitempty"`
	// Keep lists ignored paths, such as caches, that survive recycling.
	Keep []string `json:"keep,omitempty"`
	// SkipLFS leaves LFS files as pointers.
	SkipLFS bool `json:"skipLfs,omitempty"`
	// MinFreeBytes is the free disk space below which no new work starts.
	MinFreeBytes int64 `json:"minFreeBytes,omitempty"`
}

// DefaultSettings apply where rouse.yaml is silent.
func DefaultSettings() Settings {
	return Settings{
		Jobs:         4,
		Checks:       1,
		Repairs:      DefaultRepairs,
		CheckTimeout: time.Hour,
		Stall:        30 * time.Minute,
		Budget:       Budget{Turns: 200},
		Worktrees:    Worktrees{MinFreeBytes: 200 << 20},
	}
}

// MaxTrees is the count past which trees are recycled.
func (s Settings) MaxTrees() int { return cmp.Or(s.Worktrees.Max, max(16, 2*s.Jobs)) }

// differences names, as rouse.yaml does, the settings that are not the same in other.
func (s Settings) differences(other Settings) (keys []string) {
	mine, theirs := reflect.ValueOf(s), reflect.ValueOf(other)
	for i := range mine.NumField() {
		if Fingerprint(mine.Field(i).Interface()) == Fingerprint(theirs.Field(i).Interface()) {
			continue
		}
		var key strings.Builder
		for at, letter := range mine.Type().Field(i).Name {
			if at > 0 && unicode.IsUpper(letter) {
				key.WriteByte('_')
			}
			key.WriteRune(unicode.ToLower(letter))
		}
		keys = append(keys, key.String())
	}
	return keys
}
