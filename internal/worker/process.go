package worker

import (
	"context"
	"errors"
	"time"

	"rouse/executor/shim"
	"rouse/model"
)

// ErrNeverStarted is the answer to waiting for a run that has not begun.
var ErrNeverStarted = shim.ErrNeverStarted

// ErrForgotten refuses to start a run whose files are gone, since it may have been started before.
var ErrForgotten = errors.New("its run files were lost")

// Run names a run of the graph whose folder is Dir.
type Run struct{ Dir, ID string }

// Launch is what a run does: a shell script, or else an agent's turn.
type Launch struct {
	Script string
	Stdin  []byte
	Turn   *model.Turn

	// Tree is where it runs. One of the host's own commands has Dir instead,
	// a folder of the person's.
	Tree Tree
	Dir  string
	Env  []string
	// Inputs, unless nil, are in the file named by $ROUSE_INPUTS.
	Inputs []model.Handoff
	// Timeout bounds the run, and Stall a time with no sign of life.
	Timeout, Stall time.Duration
	// Linger spares what the script leaves running, such as an agent that it woke.
	Linger bool
	// Joined keeps the order of its two outputs, at the cost of telling them apart.
	Joined bool
	// MoreStdout is as in [shim.Spec].
	MoreStdout int

	// strict ends the script at its first line that fails, as in any tree.
	strict bool
}

// Ending is how a run ended. Report is an agent's own account of its turn.
type Ending struct {
	shim.Exit
	Report model.TurnReport
	// Flags name the hooks and git settings that changed during a turn.
	Flags []string
}

// Finish starts a run if it has not begun, and waits for it. When halt ends,
// the run is stopped; when ctx ends, it is left to go on.
func Finish(ctx, halt context.Context, w Worker, run Run, launch Launch, progress func(model.Progress)) (Ending, error) {
	if halt.Err() == nil {
		if err := w.Start(ctx, run, launch); err != nil {
			return Ending{}, err
		}
	}
	defer context.AfterFunc(halt, func() { _ = w.Stop(ctx, run) })() // Wait tells whether it ended
	return w.Wait(ctx, run, progress)
}
