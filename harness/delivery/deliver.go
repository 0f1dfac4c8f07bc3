// Package delivery sees a wake through an interactive session's own queue: it
// sends it at idle, confirms it by its token and takes it back if it is parked.
package delivery

import (
	"context"
	"errors"
	"sync"
	"time"

	"rouse/harness"
	"rouse/model"
)

const (
	// settleTime is how long a state must last before it is acted on: logs lag,
	// and some dialogs answer themselves.
	settleTime = 2 * time.Second
	// arrivalTime is how long an idle session is given to take up a wake that
	// cannot be withdrawn.
	arrivalTime = 30 * time.Second
	// limitWait is the pause after a provider's limit that names no end.
	limitWait = 5 * time.Minute
	// maxSends bounds how often one attempt is put back in a queue that parks it.
	maxSends = 3
)

// ErrHeard is what [harness.Supervisor.Send] returns in place of sending, if the
// session has since answered an attempt at the same wake that was given up.
var ErrHeard = errors.New("the session has already answered this wake")

// Deliver sends d once the session is idle, and waits for the turn that it starts.
func Deliver(ctx context.Context, program harness.Supervisor, s model.Session, d model.Delivery, env []string) (model.DeliveryResult, error) {
	c := courier{program: program, session: s, env: env, wake: harness.Sought{Token: d.AttemptID}, delivery: &d}
	return c.run(ctx)
}

// Settle waits for the end of an attempt that was begun earlier, and sends nothing.
func Settle(ctx context.Context, program harness.Supervisor, s model.Session, attemptID string, env []string) (model.DeliveryResult, error) {
	c := courier{program: program, session: s, env: env, wake: harness.Sought{Token: attemptID, Sent: true}, out: true}
	return c.run(ctx)
}

// courier sees one attempt at a wake to its end.
type courier struct {
	program  harness.Supervisor
	session  model.Session
	env      []string
	wake     harness.Sought
	delivery *model.Delivery // nil if nothing may be sent

	observation harness.Observation
	sends       int
	// out is set while the message may be with the session.
	out bool
	// stalled is how long the session has been in its state, other than busy.
	stalled time.Duration
}

func (c *courier) run(ctx context.Context) (model.DeliveryResult, error) {
	var observing sync.WaitGroup
	defer observing.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	observations := make(chan harness.Observation)
	observing.Go(func() {
		c.program.Observe(ctx, c.session, c.wake, func(observation harness.Observation) {
			select {
			case observations <- observation:
			case <-ctx.Done():
			}
		})
	})

	var stall <-chan time.Time
	for {
		var result *model.DeliveryResult
		select {
		case <-ctx.Done():
		case observation := <-observations:
			// A log that is replaced forgets the wake; the wake still happened.
			observation.Wake = max(observation.Wake, c.observation.Wake)
			if observation.State != c.observation.State {
				stall, c.stalled = nil, 0
			}
			c.observation = observation
			result = c.judge(ctx)
		case <-stall:
			stall, c.stalled = nil, c.stalled+settleTime
			result = c.unstall(ctx)
		}
		switch {
		case ctx.Err() != nil:
			return model.DeliveryResult{}, ctx.Err()
		case result != nil:
			return *result, nil
		case stall == nil && c.observation.State != model.SessionBusy:
			stall = time.After(settleTime)
		}
	}
}

// judge returns the attempt's result, if the latest observation decides it.
func (c *courier) judge(ctx context.Context) *model.DeliveryResult {
	switch state := c.observation.State; {
	case c.observation.Wake == harness.WakeAnswered:
		return resultOfEnding(c.observation.Ending)
	case state == model.SessionGone && c.observation.Wake == harness.WakeBegun:
		return failedAttempt("the session ended before it had answered the wake")
	case state == model.SessionGone:
		c.withdraw(ctx) // a queue can outlive its program
		return lostAttempt("the session ended before the wake reached it")
	case state == model.SessionIdle && !c.out:
		return c.send(ctx)
	}
	return nil
}

func (c *courier) send(ctx context.Context) *model.DeliveryResult {
	if c.sends++; c.sends > maxSends {
		return failedAttempt("the session's queue does not start the wake")
	}
	c.out = true
	if err := c.program.Send(ctx, c.session, *c.delivery, c.env); errors.Is(err, ErrHeard) {
		return resultOfEnding(nil)
	} else if err != nil {
		c.withdraw(ctx) // it may have gone in all the same
		return failedAttempt("cannot reach the session: " + err.Error())
	}
	return nil
}

// withdraw takes the message back if it can, so that it cannot run beside a retry.
func (c *courier) withdraw(ctx context.Context) (withdrawn bool) {
	if c.out {
		withdrawn, _ = c.program.Withdraw(ctx, c.session, c.wake.Token, c.env)
	}
	return withdrawn
}

// unstall deals with a session that is doing nothing about the wake.
func (c *courier) unstall(ctx context.Context) *model.DeliveryResult {
	switch state := c.observation.State; {
	case state == model.SessionWaiting && c.out:
		return &model.DeliveryResult{Kind: model.WakeWaitingPermission, FailureReason: c.observation.Why}
	case state == model.SessionUnknown && (!c.out || c.stalled >= arrivalTime):
		return failedAttempt("the session's state is unknown: " + c.observation.Why)
	case state != model.SessionIdle:
		return nil
	case c.observation.Wake == harness.WakeBegun:
		return resultOfEnding(nil) // an interruption can end a turn without a record
	case c.stalled <= c.observation.Lag:
		return nil
	}
	return c.takeBack(ctx)
}

// takeBack deals with a wake that an idle session has not begun.
func (c *courier) takeBack(ctx context.Context) *model.DeliveryResult {
	switch withdrawn := c.withdraw(ctx); {
	case withdrawn && c.delivery != nil:
		c.stalled = 0
		return c.send(ctx)
	case withdrawn:
		return lostAttempt("the wake was parked in the session's queue, and was taken back")
	case c.delivery == nil && c.observation.Wake == harness.WakeUnseen:
		return lostAttempt("the wake never reached the session")
	case c.stalled >= arrivalTime:
		return failedAttempt("the session did not take up the wake; see whether its settings refuse messages from outside")
	}
	return nil
}

func resultOfEnding(ending *harness.TurnError) *model.DeliveryResult {
	if ending == nil {
		return &model.DeliveryResult{Kind: model.WakeDelivered}
	}
	result := failedAttempt(ending.Message)
	switch ending.End {
	case model.TurnOverflowed:
		result.Overflow = true
	case model.TurnLimited, model.TurnLoggedOut:
		result.Limited, result.NextAttemptAt = true, ending.ResetAt
		if now := model.At(time.Now()); ending.ResetAt <= now {
			result.NextAttemptAt = now.Add(limitWait)
		}
	}
	return result
}

func failedAttempt(reason string) *model.DeliveryResult {
	return &model.DeliveryResult{Kind: model.WakeRetryableFailed, FailureReason: model.OneLine(reason, 400)}
}

func lostAttempt(reason string) *model.DeliveryResult {
	result := failedAttempt(reason)
	result.Lost = true
	return result
}
