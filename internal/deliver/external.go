package deliver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"rouse/executor/shim"
	"rouse/harness/programs"
	"rouse/internal/worker"
	"rouse/model"
)

// external wakes a session that rouse does not run: by the user's own commands,
// or else through its program's queue. A command is a run named after its
// attempt, so its outcome is there for the next host to find.
type external struct {
	host    Config
	session model.Session
}

func (e external) launch(header model.Header, script string) worker.Launch {
	return worker.Launch{Script: script, Dir: cmp.Or(e.session.Dir, e.host.Repo.Checkout(header.Checkout)), Env: e.host.Envs.OfSession(header), Linger: true}
}

func (e external) Deliver(ctx context.Context, delivery model.Delivery) (model.DeliveryResult, error) {
	header, err := e.host.readyFor(ctx, delivery)
	if err != nil {
		return model.DeliveryResult{}, err
	}
	if e.session.Deliver == "" {
		return programs.Deliver(ctx, e.session, delivery, e.host.Envs.OfSession(header))
	}
	launch := e.launch(header, e.session.Deliver)
	input, _ := json.Marshal(delivery) // it is only text and a flag
	launch.Stdin = fmt.Appendf(nil, "%s\n", input)
	if err := e.host.Machine.Start(ctx, worker.Run{Dir: header.Dir, ID: delivery.AttemptID}, launch); err != nil {
		return model.DeliveryResult{}, err
	}
	return e.Settle(ctx, delivery.GraphID, model.Attempt{ID: delivery.AttemptID})
}

// Settle looks for a command's run first, since the session may have been
// changed or removed since the attempt began.
func (e external) Settle(ctx context.Context, graphID string, attempt model.Attempt) (model.DeliveryResult, error) {
	header, err := e.host.Store.Header(graphID)
	if err != nil {
		return model.DeliveryResult{}, err
	}
	byLog := func() (model.DeliveryResult, error) {
		return programs.Settle(ctx, e.session, attempt.ID, e.host.Envs.OfSession(header))
	}
	ending, err := e.host.Machine.Wait(ctx, worker.Run{Dir: header.Dir, ID: attempt.ID}, nil)
	switch neverRan := errors.Is(err, worker.ErrNeverStarted); {
	case neverRan && e.session.Deliver == "":
		return byLog()
	case neverRan:
		return lost("the host ended before it was sent"), nil
	case err != nil:
		return model.DeliveryResult{}, err
	case attempt.Status == model.WakeWaitingPermission:
		return lost("its turn was held up for permission"), nil
	case ending.Cause == shim.Lost:
		// The command left no outcome, but the session's log may have the token.
		if result, err := byLog(); err != nil || result.Kind == model.WakeDelivered {
			return result, err
		}
		return lost("the deliver command was cut short"), nil
	}
	return verdict(ending.Exit), nil
}

// verdict goes by what the command printed, as a whole or on its last line,
// and otherwise by its exit status.
func verdict(exit shim.Exit) model.DeliveryResult {
	// Stdout holds only the start of a long output, and Tail its end.
	result := printed(exit.Stdout, lastLine(exit.Stdout), lastLine(exit.Tail))
	switch result.Kind {
	case model.WakeDelivered, model.WakeSuperseded, model.WakeWaitingPermission, model.WakeRetryableFailed:
	case "stopped":
		result.Kind = model.WakeSuperseded
	case "":
		if exit.OK() && !result.Overflow && !result.Limited {
			result.Kind = model.WakeDelivered
		}
	default:
		result.FailureReason = fmt.Sprintf("the deliver command printed the kind %q; use delivered, superseded, waiting_permission or retryable_failed", result.Kind)
	}
	if !exit.OK() {
		result.FailureReason = cmp.Or(result.FailureReason, failure("deliver", exit))
	}
	return result
}

// printed reads the first of texts that is JSON.
func printed(texts ...string) model.DeliveryResult {
	var read struct {
		model.DeliveryResult
		// A script's arithmetic on times often leaves a fraction.
		NextAttemptAt float64 `json:"nextAttemptAt"`
	}
	if i := slices.IndexFunc(texts, func(text string) bool { return json.Valid([]byte(text)) }); i >= 0 {
		_ = json.Unmarshal([]byte(texts[i]), &read) // one field of the wrong type must not hide a failure
	}
	read.DeliveryResult.NextAttemptAt = model.Time(read.NextAttemptAt)
	return read.DeliveryResult
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

func failure(name string, exit shim.Exit) string {
	return strings.TrimSuffix("the "+name+" command failed ("+exit.String()+"): "+model.LastLine(exit.Stderr), ": ")
}

func (e external) Compact(ctx context.Context, graphID string) error {
	header, err := e.host.Store.Header(graphID)
	if err != nil {
		return err
	}
	if e.session.Compact == "" {
		return programs.Compact(ctx, e.session)
	}
	ending, err := e.host.compact(ctx, header, e.launch(header, e.session.Compact))
	if err == nil && !ending.OK() {
		return errors.New(failure("compact", ending.Exit))
	}
	return err
}
