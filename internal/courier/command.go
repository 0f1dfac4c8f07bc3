package courier

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"rouse/executor/shim"
	"rouse/internal/engine"
	"rouse/internal/site"
	"rouse/model"
)

// command wakes a session by the user's own commands. Each attempt is a run
// named after it, so its outcome is there for the next host to find.
type command struct {
	*site.Site
	session model.Session
}

func (c command) launch(header model.Header, script string) engine.Launch {
	return engine.Launch{Script: script, Dir: cmp.Or(c.session.Dir, header.Checkout), Env: c.SessionEnv(header), Linger: true}
}

func (c command) Deliver(ctx context.Context, delivery model.Delivery) (model.DeliveryResult, error) {
	header, err := readyFor(ctx, c.Site, delivery)
	if err != nil {
		return model.DeliveryResult{}, err
	}
	launch := c.launch(header, c.session.Deliver)
	input, err := json.Marshal(delivery)
	launch.Stdin = fmt.Appendf(nil, "%s\n", input)
	if err = errors.Join(err, c.Engine.Start(engine.Run{Dir: header.Dir, ID: delivery.AttemptID}, launch)); err != nil {
		return model.DeliveryResult{}, err
	}
	return c.Settle(ctx, delivery.GraphID, model.Attempt{ID: delivery.AttemptID})
}

func (c command) Settle(ctx context.Context, graphID string, attempt model.Attempt) (model.DeliveryResult, error) {
	if attempt.Status == model.WakeWaitingPermission {
		return lost("its turn was held up for permission"), nil
	}
	header, err := c.Header(graphID)
	if err != nil {
		return model.DeliveryResult{}, err
	}
	ending, err := c.Engine.Wait(ctx, engine.Run{Dir: header.Dir, ID: attempt.ID}, nil)
	switch {
	case errors.Is(err, engine.ErrNeverStarted):
		return lost("the host ended before it was sent"), nil
	case err != nil:
		return model.DeliveryResult{}, err
	case ending.Cause == shim.Lost:
		// The command left no outcome, but the session's log may have the token.
		if result, err := queue(c).Settle(ctx, graphID, attempt); err != nil || result.Kind == model.WakeDelivered {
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

func (c command) Compact(ctx context.Context, graphID string) error {
	header, err := c.Header(graphID)
	if err != nil {
		return err
	}
	ending, err := compact(ctx, c.Site, header, c.launch(header, c.session.Compact))
	if err == nil && !ending.OK() {
		return errors.New(failure("compact", ending.Exit))
	}
	return err
}
