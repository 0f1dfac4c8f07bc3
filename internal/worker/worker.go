// Package worker is where trees and processes are. Only ids, commits and text
// cross [Worker], so that another machine can stand behind it.
package worker

import (
	"context"
	"errors"
	"time"

	"rouse/model"
)

// Worker keeps trees, and starts each run at most once. Every call may be
// repeated after a crash. Any may return [ErrUnreachable].
type Worker interface {
	// Prepare saves whatever a tree holds, puts it at a commit and sets it up.
	Prepare(context.Context, PrepareRequest) (Prepared, error)
	// Start does nothing if the run has been started before. A run in a tree
	// must have been prepared, or it gives [ErrForgotten].
	Start(context.Context, Run, Launch) error
	// Wait returns how a run ended, whichever host started it, or
	// [ErrNeverStarted]. Meanwhile it reports progress, if that is not nil.
	Wait(ctx context.Context, run Run, progress func(model.Progress)) (Ending, error)
	// Stop asks for the whole process tree of a run or a check to end.
	Stop(context.Context, Run) error
	// Read returns output of a run or a check from an offset, which counts from
	// the end if it is negative. With wait, it waits until there is some.
	Read(ctx context.Context, run Run, offset int64, wait bool) (Chunk, error)
	// Explain reads the output of a run that failed, which began at commit.
	Explain(ctx context.Context, run Run, commit string) (model.Failure, error)
	// Answer grants or refuses a run's request for permission: the one named
	// askID, or with "" whichever waits. It returns nil if that one does not.
	Answer(ctx context.Context, run Run, askID string, allow bool) (*model.Ask, error)
	// Steer gives a running turn all that the person has said to it so far.
	Steer(ctx context.Context, run Run, words []string) error
	// Save commits what a run left in its tree.
	Save(context.Context, SaveRequest) (Saved, error)
	// Check starts a check or adopts it, and waits for its end. It calls began
	// once the check waits for no other. If ctx ends, the check goes on.
	Check(ctx context.Context, request CheckRequest, began func()) (Checked, error)
	// Diff returns the patch from a commit to the files of a tree in use.
	Diff(ctx context.Context, tree Tree, from string) (string, error)
	// Release saves and removes a graph's trees, and removes its run files.
	Release(context.Context, ReleaseRequest) (Released, error)
}

// ErrUnreachable means that the worker gave no answer. Its runs may well go on.
var ErrUnreachable = errors.New("the worker cannot be reached")

// PassingError is a failure that is nobody's fault and is worth waiting out, such
// as one that came with the disk nearly full.
type PassingError string

func (e PassingError) Error() string { return string(e) }

// Tree names a folder in which runs take place.
type Tree struct {
	// Graph is the graph's [model.Header.Dir], and Name the tree's within it.
	Graph, Name string
	// Scratch marks an empty folder that is no worktree.
	Scratch bool
	// Branch is where its work is saved.
	Branch string
	// Checkout is where the graph was made, and by default the worker's own. The
	// tree gets its included files, its sparseness and its submodules.
	Checkout string
}

// Setup readies a tree for the code in it.
type Setup struct {
	Settings model.Settings
	Env      []string
}

// PrepareRequest asks for a tree in which a run can start.
type PrepareRequest struct {
	Tree
	Setup
	Run    Run
	Commit string
	// Continue keeps ignored files and edits made by hand, provided that the
	// tree was last used for the same branch. Otherwise it is as good as new.
	Continue bool
	// RescueRef keeps whatever was changed in the tree since it was last saved.
	RescueRef string
	// Handouts are put in [model.HandoutFolder], which no save takes.
	Handouts []Handout
}

// Handout is a file for a run to read: Text, the whole output of Log, or else Path
// as it is in Commit. It is left out if there is no such file.
type Handout struct {
	Name, Text   string
	Log          Run
	Commit, Path string
}

// Prepared is a tree that is ready.
type Prepared struct {
	// Where tells a person, and the run, where the tree is.
	Where string
	// Flags are what the person should know, such as files that setup changed.
	Flags []string
}

// SetupError is a setup command that failed.
type SetupError struct{ model.Failure }

func (e *SetupError) Error() string { return "setup failed: " + e.Headline }

// KeptError means that a tree holds work that cannot be saved, and stays as it is.
type KeptError struct{ Why string }

func (e *KeptError) Error() string { return e.Why }

// SaveRequest asks for a run's tree to be committed.
type SaveRequest struct {
	Tree
	// Ref is unique to the run. Start is the commit that the run began at, and
	// Base the one that its change is measured from.
	Ref, Start, Base string
	Message          string
	// Conflicts are those that the run was given to resolve.
	Conflicts []model.ConflictFile
	// Take has files that are first made as they are in a commit, which may lack them.
	Take []Side
	// Reserve is worktrees.min_free, or zero for its default. A save that fails
	// with more disk than that gives a [*KeptError].
	Reserve int64
	// Late marks a run that the host has given up. Of what a worker on another
	// machine saves, the host then takes Ref, and leaves its branch alone.
	Late bool
}

// Side is one side of a conflict.
type Side struct{ Path, Commit string }

// Saved is what a run left.
type Saved struct {
	Commit string
	// Files differ between Base and Commit. Changed means that the run changed
	// any, and Committed that it may have made commits.
	Files              []string
	Changed, Committed bool
	// Markers are the files that gained conflict markers, or still have them.
	Markers []string
	// Untouched are the conflicts with no markers that were neither edited nor taken.
	Untouched []string
	// Deleted means that the tree was gone, so only the run's commits were saved.
	Deleted bool
	// Flags are what a reviewer should know about the run.
	Flags []string
}

// CheckRequest asks for a script to be run on a commit.
type CheckRequest struct {
	Setup
	Run            Run
	Script, Commit string
	// Tree, if it has a name, is an item's own and is already at Commit.
	// Otherwise the check gets one that only checks use, and only Checkout counts.
	Tree Tree
	// RescueRef keeps what the check leaves in an item's tree, which is then removed.
	RescueRef string
}

// Checked is how a check ended. One that neither passed nor failed was cut short.
type Checked struct {
	Passed  bool
	Failure *model.Failure
	Took    time.Duration
}

// Chunk is a part of a run's output.
type Chunk struct {
	Text []byte
	// From is the offset at which it begins.
	From int64
}

// ReleaseRequest names a graph whose trees are to go. With no Graph, it means
// the trees that checks use.
type ReleaseRequest struct {
	Graph string
	// RescueRefs begins the name of each ref that keeps what a tree held.
	RescueRefs string
	DryRun     bool
}

// Released counts the trees that went. Kept says why each of the others stays.
type Released struct {
	Trees int
	Kept  []string
}
