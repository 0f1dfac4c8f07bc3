package harness

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"time"

	"rouse/harness/tail"
	"rouse/model"
)

// DefaultAskWait is how long a permission request waits for the person.
const DefaultAskWait = 10 * time.Minute

const (
	verdictFile = "answer.json"
	// maxAskBytes is generous because the person approves what they can see.
	maxAskBytes = 4000
)

type askVerdict struct {
	ID    string `json:"id"`
	Allow bool   `json:"allow"`
}

// AnswerAsk gives the person's answer to the request in a run's report.
func AnswerAsk(dir, askID string, allow bool) error {
	report, err := ReadReport(dir)
	if err != nil {
		return err
	}
	if report.Ask == nil || report.Ask.ID != askID {
		return model.Errorf(model.Refused, "that request no longer waits for an answer")
	}
	return ReplaceJSON(filepath.Join(dir, verdictFile), askVerdict{askID, allow})
}

// Ask puts a permission request in the report, and says whether the person
// allowed it in time. A wait of zero is [DefaultAskWait].
func (r *TurnRecord) Ask(ctx context.Context, title string, wait time.Duration) bool {
	wait = cmp.Or(wait, DefaultAskWait)
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	path := filepath.Join(r.Dir, verdictFile)
	changed := tail.Changes(ctx, path)

	ask := model.Ask{ID: rand.Text(), Title: model.OneLine(title, maxAskBytes), Until: model.At(time.Now().Add(wait))}
	r.Say("? asks permission: " + ask.Title)
	r.Update(func(report *model.TurnReport) { report.Ask = &ask })
	defer r.Update(func(report *model.TurnReport) { report.Ask = nil })
	for {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(heartbeatEvery):
			r.alive() // waiting for the person is not a stall
		case <-changed:
			data, _ := os.ReadFile(path) // there may be no answer yet
			if verdict := Parse[askVerdict](data); verdict.ID == ask.ID {
				return verdict.Allow
			}
		}
	}
}
