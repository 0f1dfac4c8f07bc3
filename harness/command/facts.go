package command

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"rouse/harness"
	"rouse/harness/proc"
	"rouse/harness/tail"
	"rouse/model"
)

// readFacts records what the program states for as long as it runs. A line that
// makes no sense fails the turn, since it may have been meant to.
func readFacts(running context.Context, file *os.File, turn model.Turn, record *harness.TurnRecord) (stated model.TurnReport, failure error) {
	stated = model.TurnReport{Conversation: turn.Conversation, NoChange: true}
	publish := func(report *model.TurnReport) {
		report.Conversation, report.Usage, report.NoChange = stated.Conversation, priced(stated.Usage, turn.Agent.Price), stated.NoChange
	}
	for line := range proc.Lines(growing{file, running, tail.Changes(running, file.Name())}) {
		next, err := amend(stated, line)
		if err != nil {
			failure = cmp.Or(failure, fmt.Errorf("bad line in $ROUSE_REPORT: %w", err))
			continue
		}
		stated = next
		record.Update(publish)
		for _, title := range stated.Denied {
			record.Denied(title)
		}
	}
	record.Update(publish)
	return stated, failure
}

// priced takes the dearest rate, since a command does not say which tokens were which.
func priced(usage model.Usage, price model.Price) model.Usage {
	usage.USD = cmp.Or(usage.USD, float64(usage.Tokens)*max(price.Input, price.Output)/1e6)
	return usage
}

func amend(report model.TurnReport, line []byte) (model.TurnReport, error) {
	report.Denied = nil // each line adds its own
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&report); err != nil {
		return report, err
	}
	switch {
	case decoder.InputOffset() < int64(len(line)):
		return report, errors.New("write one JSON object a line")
	case report.Usage.Tokens < 0 || report.Usage.USD < 0:
		return report, errors.New("usage is negative")
	case model.Chars(report.Conversation) > model.MaxIDChars:
		return report, fmt.Errorf("conversation is longer than %d characters", model.MaxIDChars)
	}
	switch report.End {
	case "", model.TurnCompleted, model.TurnFailed, model.TurnOverflowed, model.TurnLimited, model.TurnLoggedOut:
		return report, nil
	}
	return report, fmt.Errorf("end is %q; use completed, failed, overflow, limit or login", report.End)
}

// growing reads a file whose end is not final until its writer has gone.
type growing struct {
	file    *os.File
	writer  context.Context
	changed <-chan struct{}
}

func (g growing) Read(p []byte) (int, error) {
	for {
		gone := g.writer.Err() != nil
		if n, err := g.file.Read(p); gone || !errors.Is(err, io.EOF) {
			return n, err
		}
		select {
		case <-g.changed:
		case <-g.writer.Done():
		}
	}
}
