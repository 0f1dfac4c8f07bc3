package runner

import (
	"cmp"
	"fmt"
	"strings"

	"rouse/executor/shim"
	"rouse/internal/worker"
	"rouse/model"
)

// An outcome comes from how the process ended and from the agent's structured
// report. Words in the output only ever explain it.

func judgeCommand(ending worker.Ending) model.Record {
	record := judgeExit(ending.Exit)
	// A command ends with its outcome, so a summary that is cut keeps its end.
	if record.Summary = strings.TrimSpace(ending.Stdout); len(ending.Stdout) > model.MaxSummaryBytes {
		end := "\n" + model.Tail(strings.TrimSpace(ending.Tail), model.MaxSummaryBytes/8)
		record.Summary = model.Head(record.Summary, model.MaxSummaryBytes-len(end)) + end
	}
	if record.Outcome == model.RunFailed && record.Summary == "" {
		record.Summary = failureSummary(cmp.Or(model.LastLine(ending.Stderr), record.Reason.Text))
	}
	return record
}

func failureSummary(why string) string { return "[operator failed] " + why }

func judgeExit(exit shim.Exit) model.Record {
	record := model.Record{Outcome: model.RunFailed, Reason: model.Said(exit.String()), EndedAt: exit.EndedAt}
	switch {
	case exit.OK():
		record.Outcome, record.Reason = model.RunSucceeded, model.Reason{}
	case exit.Cause == shim.Lost || exit.Cause == shim.Stopped || exit.Cause == shim.Silent:
		record.Outcome = model.RunInterrupted
	case exit.Cause == shim.Exited && strings.TrimSpace(exit.Tail) != "":
		record.Reason.Text += ": " + cmp.Or(model.LastLine(exit.Stderr), model.LastLine(exit.Tail))
	}
	if len(exit.Survivors) > 0 {
		record.Flags = []string{fmt.Sprintf("these processes outlived it and could not be ended: %v", exit.Survivors)}
	}
	return record
}

func judgeTurn(ending worker.Ending) model.Record {
	record, report := judgeExit(ending.Exit), ending.Report
	record.Message, record.Summary = model.CutSubject(report.Answer)
	record.Usage, record.Conversation, record.Denied = report.Usage, report.Conversation, report.Denied
	switch report.End {
	case model.TurnCompleted:
		record.Outcome, record.Reason = model.RunSucceeded, model.Reason{}
	case model.TurnLimited, model.TurnLoggedOut:
		record.Outcome, record.Reason = model.RunLimited, model.Said(report.Error)
	case model.TurnOverflowed:
		record.Outcome, record.Reason = model.RunFailed, model.Said("its context overflowed: "+report.Error)
	case model.TurnFailed:
		record.Outcome, record.Reason, record.Fault = model.RunFailed, model.Said(cmp.Or(report.Error, record.Reason.Text)), report.Fault
	default:
		// The turn gave no verdict, so something ended it from outside.
		if ending.Cause == shim.Signalled || ending.Cause == shim.Exited {
			record.Outcome, record.Reason = model.RunInterrupted, model.Said("its turn was cut short: "+ending.String())
		}
	}
	if record.Outcome == model.RunFailed && record.Summary == "" {
		record.Summary = failureSummary(record.Reason.Text)
	}
	return record
}
