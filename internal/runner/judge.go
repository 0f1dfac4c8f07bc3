package runner

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"rouse/executor/shim"
	"rouse/internal/worker"
	"rouse/model"
)

// An outcome comes from how the process ended and from the agent's structured
// report. Words in the output only ever explain it.

type setupFailure struct{ output string }

func (f setupFailure) Error() string {
	return "setup failed: " + model.LastLine(f.output) + " (a change to `setup` counts once the plan is run again)"
}

// failed is the record of a run that could not start.
func failed(cause error) model.Record {
	record := model.Record{Outcome: model.RunFailed, Reason: fmt.Sprint(cause), Summary: failureSummary(fmt.Sprint(cause))}
	if setup, ok := errors.AsType[setupFailure](cause); ok {
		record.Evidence = setup.output
	}
	return record
}

func judgeCommand(ending worker.Ending) model.Record {
	record := judgeExit(ending.Exit)
	record.Summary = strings.TrimSpace(ending.Stdout)
	if record.Outcome == model.RunFailed && record.Summary == "" {
		record.Summary = failureSummary(cmp.Or(model.LastLine(ending.Stderr), record.Reason))
	}
	return record
}

func failureSummary(why string) string { return "[operator failed] " + why }

func judgeExit(exit shim.Exit) model.Record {
	record := model.Record{Outcome: model.RunFailed, Reason: exit.String(), EndedAt: exit.EndedAt}
	switch {
	case exit.OK():
		record.Outcome, record.Reason = model.RunSucceeded, ""
	case exit.Cause == shim.Lost || exit.Cause == shim.Stopped || exit.Cause == shim.Silent:
		record.Outcome = model.RunInterrupted
	case exit.Cause == shim.Exited && strings.TrimSpace(exit.Tail) != "":
		record.Reason += ": " + cmp.Or(model.LastLine(exit.Stderr), model.LastLine(exit.Tail))
	}
	if len(exit.Survivors) > 0 {
		record.Flags = []string{fmt.Sprintf("these processes outlived it and could not be ended: %v", exit.Survivors)}
	}
	return record
}

func judgeTurn(ending worker.Ending) model.Record {
	record, report := judgeExit(ending.Exit), ending.Report
	record.Summary, record.Usage, record.Conversation, record.Denied = report.Answer, report.Usage, report.Conversation, report.Denied
	switch report.End {
	case model.TurnCompleted:
		record.Outcome, record.Reason = model.RunSucceeded, ""
	case model.TurnLimited, model.TurnLoggedOut:
		record.Outcome, record.Reason = model.RunLimited, report.Error
	case model.TurnOverflowed:
		record.Outcome, record.Reason = model.RunFailed, "its context overflowed: "+report.Error
	case model.TurnFailed:
		record.Outcome, record.Reason = model.RunFailed, cmp.Or(report.Error, record.Reason)
	default:
		// The turn gave no verdict, so something ended it from outside.
		if ending.Cause == shim.Signalled || ending.Cause == shim.Exited {
			record.Outcome, record.Reason = model.RunInterrupted, "its turn was cut short: "+ending.String()
		}
	}
	if record.Outcome == model.RunFailed && record.Summary == "" {
		record.Summary = failureSummary(record.Reason)
	}
	return record
}
