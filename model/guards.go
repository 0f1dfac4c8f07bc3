package model

import "cmp"

// The guards say whether a command can act. They read only views, so that a
// console asks them before it offers a key, and the graph before it acts.

// Detour is a refusal whose message names another command to use first.
type Detour struct {
	error
	Before, After string
	Verb          Verb
}

func (d Detour) Unwrap() error { return d.error }

func (o Overview) detour(before string, verb Verb, after string) error {
	return Detour{Errorf(Refused, "%s%s%s", before, Typed(string(verb), o.GraphID), after), before, after, verb}
}

func refuseIf(condition bool, code Code, format string, args ...any) error {
	if condition {
		return Errorf(code, format, args...)
	}
	return nil
}

// CheckOpen guards a pause, a resume and a stop.
func (o Overview) CheckOpen() error {
	return refuseIf(o.Status.Closed(), GraphClosed, "graph %s is %s and takes no more changes", o.GraphID, o.Status)
}

// CheckReopen guards what the person may do to a finished graph too.
func (o Overview) CheckReopen() error {
	if o.Status == GraphFinished {
		return nil
	}
	return o.CheckOpen()
}

// CheckFinished guards a landing.
func (o Overview) CheckFinished() error {
	if !o.Status.Closed() {
		return o.detour("graph "+o.GraphID+" is still open; ", DoFinish, " comes first")
	}
	return refuseIf(o.Status == GraphStopped, Refused, "graph %s was stopped; what it had merged is on the branch %s", o.GraphID, o.Result.Branch)
}

// CheckRetryAll guards a retry that names no item.
func (o Overview) CheckRetryAll() error {
	if o.Tally.Failed+o.Tally.Interrupted > 0 {
		return o.CheckReopen()
	}
	return o.checkTrouble()
}

func (o Overview) checkTrouble() error {
	return refuseIf(o.Trouble.IsZero(), Refused, "no item of graph %s has failed or been interrupted; name any stopped item that is to run again", o.GraphID)
}

// CheckRetry guards an item's retry.
func (o Overview) CheckRetry(w WorkView) error {
	if blockedInQueue(w) {
		return o.checkTrouble()
	}
	return cmp.Or(o.CheckReopen(), checkRetryable(w.WorkID, w.Status))
}

func blockedInQueue(w WorkView) bool { return w.Queued && w.Status == Blocked }

func checkRetryable(id string, status WorkStatus) error {
	return refuseIf(!status.canRetry(), Refused, "%s is %s; only an item that failed, was interrupted or was stopped can be retried", id, status)
}

func (s WorkStatus) canRetry() bool { return s == Failed || s == Interrupted || s == Stopped }

// CheckStop guards an item's stop.
func (o Overview) CheckStop(w WorkView) error {
	if w.Status == Succeeded && !w.StandsIn() || w.Status == Superseded {
		return errNothingToStop(w.WorkID, w.Status)
	}
	return o.CheckOpen()
}

func errNothingToStop(id string, status WorkStatus) error {
	return Errorf(Refused, "%s is already %s, so there is nothing to stop", id, status)
}

// CheckTell guards words for an item's agent.
func (o Overview) CheckTell(w WorkView) error {
	if w.Agent == "" {
		return o.detour(w.WorkID+" is a command, and has no agent to tell; give the work to one with ", DoAdd, "")
	}
	return o.CheckReopen()
}

// CheckDrop guards an item's removal from the result.
func (o Overview) CheckDrop(w WorkView) error {
	return cmp.Or(o.CheckFinished(), refuseIf(!w.Merged && !w.StandsIn(), Refused, "%s is not on the result branch", w.WorkID))
}

// CheckChoose guards the choice of an attempt.
func (o Overview) CheckChoose(w WorkView) error {
	return cmp.Or(o.CheckReopen(),
		refuseIf(w.BestOf > 0, Refused, "name the attempt to take, from %[1]s-1 to %[1]s-%[2]d", w.WorkID, w.BestOf),
		refuseIf(w.AttemptAt == "", Refused, "%s is not one of the attempts of a best_of", w.WorkID),
		refuseIf(w.Winner == w.WorkID, Refused, "%s is already the winner", w.WorkID),
		refuseIf(!w.Choosable, Refused, "%s has no finished work to take", w.WorkID))
}

// CheckTellSupervisor guards words for the supervisor.
func (o Overview) CheckTellSupervisor() error {
	return cmp.Or(refuseIf(o.Root == "", Refused, "graph %s has no supervisor; name the item whose agent to tell", o.GraphID), o.CheckReopen())
}

func (o Overview) checkSupervised() error {
	return cmp.Or(o.CheckOpen(), refuseIf(o.Dismissed, GraphClosed, "graph %s has finished; what goes on in it now is the person's", o.GraphID))
}

// CheckAddWake guards a new wake.
func (o Overview) CheckAddWake() error {
	return cmp.Or(o.checkSupervised(), refuseIf(o.Root == "", Refused, "graph %s has no supervisor to wake; run its plan with --session", o.GraphID))
}

// CheckCancelWake guards a wake's cancelling.
func (o Overview) CheckCancelWake(w WakeView) error {
	return refuseIf(w.Status.Final(), Refused, "wake %s is already %s", w.Name(), w.Status)
}

// CheckRetryWake guards a wake's retry.
func (o Overview) CheckRetryWake(w WakeView) error {
	settled := w.Status == WakeRunning || w.Status.Final() && w.Status != WakeExhausted
	return cmp.Or(o.checkSupervised(), refuseIf(settled, Refused, "wake %s is %s; there is nothing to retry", w.Name(), w.Status))
}
