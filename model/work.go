package model

import (
	"slices"
	"strings"
	"time"
)

// Work is one item as it was scheduled. It has a Prompt or a Run, never both.
type Work struct {
	ID     string `json:"workId"`
	Prompt string `json:"prompt,omitempty"`
	// Agent takes the prompt, unless Operator names an existing operator whose
	// conversation and branch the item continues.
	Agent    string `json:"agent,omitempty"`
	Operator string `json:"operatorId,omitempty"`
	Run      string `json:"run,omitempty"`
	// Item is this item's value from a plan's each.
	Item string `json:"item,omitempty"`
	// Each makes Run a listing, and is the template of the items that it makes.
	Each *Work `json:"each,omitempty"`
	// BestOf has the agent of each attempt, and Agent is then the judge. An
	// attempt names that item in AttemptAt.
	BestOf    []string `json:"bestOf,omitempty"`
	AttemptAt string   `json:"attemptAt,omitempty"`
	// Review is the agent that must approve the work, in place of the graph's.
	// Unreviewed does without the graph's.
	Review     string `json:"review,omitempty"`
	Unreviewed bool   `json:"unreviewed,omitempty"`

	// Needs are the items whose code and summaries this one starts from.
	Needs []string `json:"needs,omitempty"`
	When  When     `json:"when,omitempty"`
	// Inputs are items that only hand on their summaries, however they ended.
	Inputs []string `json:"inputs,omitempty"`
	// Earlier are results of finished graphs.
	Earlier []Handoff `json:"earlier,omitempty"`
	// Replaces names the item that this one supersedes. Its own id makes it a
	// new version under the same name.
	Replaces string `json:"replaces,omitempty"`

	// RunsOn is where it runs, if not where the graph's work does.
	RunsOn  string        `json:"runsOn,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
	Retries int           `json:"retries,omitempty"`
	// Check must pass in the item's own tree.
	Check string `json:"check,omitempty"`
	Merge Merge  `json:"merge,omitempty"`
	// Message is that of the commit which holds its change.
	Message string `json:"message,omitempty"`
	// Scratch runs the item in an empty folder, with no commit.
	Scratch bool `json:"scratch,omitempty"`
}

// Subject is the message of a commit that saves the item's work on its own branch.
func (w Work) Subject() string {
	firstLine, _, _ := strings.Cut(strings.TrimSpace(w.Prompt+w.Run), "\n")
	return w.ID + ": " + OneLine(firstLine, 70-min(len(w.ID), 30))
}

// Agents names those that the item may call on, apart from the graph's reviewer.
func (w Work) Agents() []string {
	names := append([]string{w.Agent, w.Review}, w.BestOf...)
	if w.Each != nil {
		names = append(names, w.Each.Agents()...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// When says how an item's needs must end for it to start.
type When string

// The values of when.
const (
	WhenSucceeded When = ""
	WhenSettled   When = "settled"
)

// Merge says when an item reaches the result branch.
type Merge string

// The values of merge.
const (
	// MergeAuto lets a step that fails the check merge together with what needs it.
	MergeAuto   Merge = ""
	MergeAlways Merge = "always"
	MergeNever  Merge = "never"
)

// Handoff is one result handed to a later item, and an entry of $ROUSE_INPUTS.
type Handoff struct {
	GraphID   string     `json:"graphId"`
	WorkID    string     `json:"workId"`
	RecordID  string     `json:"recordId,omitempty"`
	Status    WorkStatus `json:"status"`
	Commit    string     `json:"commit,omitempty"`
	Summary   string     `json:"summary"`
	Truncated bool       `json:"truncated,omitempty"`
}

// Plan is a plan file, checked and with each expanded.
type Plan struct {
	GraphID string `json:"graphId"`
	// Base is a git revision; empty is HEAD.
	Base     string   `json:"base,omitempty"`
	Settings Settings `json:"settings"`
	// NoCheck means that `check: ""` was written out, which alone takes a
	// graph's check away.
	NoCheck bool `json:"noCheck,omitempty"`
	// Work is in the file's order.
	Work []Work `json:"work"`
}
