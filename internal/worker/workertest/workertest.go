// Package workertest is the suite that every kind of [worker.Worker] must pass.
// The worker's processes must be on this machine, where the suite meets them
// through files.
package workertest

import (
	"os"
	"testing"

	"rouse/executor"
	"rouse/harness/programs"
	"rouse/internal/worker"
)

// NewWorker returns a host's worker. A second call for the same repository
// stands for the next host, and reaches the same trees and runs.
type NewWorker func(t *testing.T, host *executor.Repo) worker.Worker

// PlayHelper acts as a turn, and exits, if the test binary was
// started as one. TestMain must call it first.
func PlayHelper() {
	if len(os.Args) > 1 && os.Args[1] == programs.TurnArg {
		os.Exit(programs.TurnMain(os.Args[2:]))
	}
}

// Run runs the suite. It repeats each call that gives [worker.ErrUnreachable], as a host does.
func Run(t *testing.T, newWorker NewWorker) {
	for _, test := range []struct {
		name string
		run  func(*host)
	}{
		{"a run starts once and is adopted", startsOnce},
		{"stop ends a run or prevents it", stops},
		{"output is read as it comes", output},
		{"a failure is explained from the whole output", explains},
		{"a request for permission is answered", answers},
		{"live runs have slots of their own", slots},
		{"a save is measured from its base", saves},
		{"conflicts must be resolved", conflicts},
		{"handouts reach no commit", handouts},
		{"a tree that another has used is renewed", recycles},
		{"edits by hand are carried over", handEdits},
		{"work that no ref can hold keeps its tree", keeps},
		{"no file is older than a build of other code", fileTimes},
		{"setup runs when the code moves", setupFollowsCode},
		{"setup is skipped while its inputs and output stand", setupInputs},
		{"what setup changes is nobody's work", setupEdits},
		{"setup fails, is stopped or is cut short", setupEnds},
		{"checks pass, fail or are cut short", verdicts},
		{"a check is adopted at any stage", adoptsChecks},
		{"checks wait their turn", checksTakeTurns},
		{"a check is stopped at any stage", stopsChecks},
		{"check trees outlast a graph", checkTrees},
		{"a check leaves nothing in an item's tree", ownCheck},
		{"a full disk blames nobody", fullDisk},
		{"release loses nothing and leaves nothing", releases},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(newHost(t, newWorker)) })
	}
}
