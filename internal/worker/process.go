package worker

import (
	"context"
	"errors"
	"time"

	"rouse/executor/shim"
	"rouse/model"
)

// Engine starts each run at most once, whoever asks and however often.
type Engine interface {
	Start(Run, Launch) error
	// Wait returns how a run ended, whichever host started it, or
	// [ErrNeverStarted]. Meanwhile it reports progress, if that is not nil.
	Wait(ctx context.Context, run Run, progress func(model.Progress)) (Ending, error)
	// Stop asks for the run's whole process tree to end.
	Stop(Run) error
	// Discard ends a run and forgets it, so that its id can be used again.
	Discard(context.Context, Run) error
}

// ErrNeverStarted is the answer to waiting for a run that has not begun.
var ErrNeverStarted = shim.ErrNeverStarted

// Run names a run of the graph whose folder is Dir.
type Run struct{ Dir, ID string }

// Launch is what a run does: a shell script, or else an agent's turn.
type Launch struct {
	Script string
	Stdin  []byte
	Turn   *model.Turn

	// Tree is where it runs. One of the host's own commands has Dir instead,
	// a folder of the person's.
	Tree    Tree
	Dir     string
	Scratch bool
	Env     []string
	// Inputs, unless nil, are in the file named by $ROUSE_INPUTS.
	Inputs []model.Handoff
	// Timeout bounds the run, and Stall a time with no sign of life.
	Timeout, Stall time.Duration
	// Linger spares what the script leaves running, such as an agent that it woke.
	Linger bool
}

// Ending is how a run ended. Report is an agent's own account of its turn.
type Ending struct {
	shim.Exit
	Report model.TurnReport
}

// Finish starts a run if it has not begun, and waits for it. When halt ends,
// the run is stopped; when ctx ends, it is left to go on.
func Finish(ctx, halt context.Context, e Engine, run Run, launch Launch, progress func(model.Progress)) (Ending, error) {
	// A start that did not take, as when its shim was killed, costs nothing to repeat.
	for tries := 1; halt.Err() == nil; tries++ {
		if err := e.Start(run, launch); err == nil {
			break
		} else if tries == 3 || !errors.Is(err, ErrNeverStarted) {
			return Ending{}, err
		}
	}
	defer context.AfterFunc(halt, func() { _ = e.Stop(run) })() // Wait tells whether it ended
	return e.Wait(ctx, run, progress)
}
