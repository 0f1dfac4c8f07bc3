package dsh

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"rouse/harness"
	"rouse/harness/caches"
	"rouse/harness/proc"
	"rouse/model"
)

// steeringMark starts the id of a message that is the person's words.
const steeringMark = "steering-"

// maxBoots allows for dsh's rewriting a shared file in place at each boot, which
// can crash another that boots in the same instant.
const maxBoots = 3

// errNoBoot means that dsh ended before its first event, and so called no model.
var errNoBoot = errors.New("it did not boot")

func runTurn(ctx context.Context, turn model.Turn, record *harness.TurnRecord) (answer string, err error) {
	for range maxBoots {
		if answer, err = bootAndRun(ctx, turn, record); !errors.Is(err, errNoBoot) {
			break
		}
	}
	return answer, err
}

func bootAndRun(ctx context.Context, turn model.Turn, record *harness.TurnRecord) (string, error) {
	patch, err := writeTurnPatch(record.Dir, turn.Tools)
	if err != nil {
		return "", err
	}
	env, err := sandboxEnv()
	if err != nil {
		return "", err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	process, err := startPlugin(ctx, proc.Spec{Argv: pluginCommand(turn.Agent, patch), Set: env, Record: record}, pluginTurn{
		Prompt: harness.TurnPrompt(turn), Conversation: turn.Conversation, Model: turn.Agent.Model,
		ReadOnly: len(turn.Tools) > 0, Compact: turn.Compact, SteeringMark: steeringMark,
		GraceMs: harness.BackgroundGrace.Milliseconds(), StillRunning: harness.StillRunning, WorkEnded: harness.WorkEnded,
	}, record.Steering(ctx))
	if err != nil {
		return "", err
	}
	defer process.Stop()
	defer record.Conclude(ctx)
	stream := turnStream{record: record, price: turn.Agent.Price, calls: map[string]string{}}
	booted := false
	for event := range proc.Events[turnEvent](process.Stdout) {
		booted = true
		switch {
		case event.Type == "rouse/gone":
			return "", harness.ErrCannotResume
		case event.Type == "rouse/failed" && turn.Compact:
			return "", errors.New(event.Data.Failure.Message)
		case event.Type == "rouse/failed":
			return "", fmt.Errorf("%w: %s", harness.ErrNoOutcome, event.Data.Failure.Message)
		case event.Type == "rouse/done" && turn.Compact:
			return "", nil
		case event.Type == "rouse/done":
			return stream.answer, stream.failure()
		}
		stream.read(event)
	}
	if !booted {
		return "", fmt.Errorf("%w: %w", errNoBoot, process.NoOutcome())
	}
	return "", process.NoOutcome()
}

// sandboxEnv lets builds work in dsh's sandbox, which opens the tree and /tmp
// and can be given no other folder. Only the agent's own command can widen it.
func sandboxEnv() ([]string, error) {
	env, err := caches.MovedTo("/tmp")
	if runtime.GOOS == "linux" { // on macOS it opens TMPDIR too
		env = append(env, "TMPDIR=/tmp")
	}
	return append(env, "DSH_PERMISSION_MODE=workspace-write"), err
}
