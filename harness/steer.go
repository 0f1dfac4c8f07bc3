package harness

import (
	"context"
	"os"
	"path/filepath"

	"rouse/harness/tail"
	"rouse/model"
)

// steerFile holds all that the person has said to a running turn, in order.
const steerFile = "steer.json"

// Steer gives a running turn all that the person has said to it so far.
func Steer(dir string, words []string) error {
	return ReplaceJSON(filepath.Join(dir, steerFile), words)
}

// Steering yields each thing that the person says to the turn, until ctx ends.
// The driver calls [TurnRecord.Heard] once the model is sure to get it.
func (r *TurnRecord) Steering(ctx context.Context) <-chan string {
	path, words := filepath.Join(r.Dir, steerFile), make(chan string)
	changed := tail.Changes(ctx, path)
	go func() {
		for given := 0; ctx.Err() == nil; {
			data, _ := os.ReadFile(path) // nothing may have been said yet
			if all := Parse[[]string](data); given < len(all) {
				select {
				case words <- all[given]:
					r.Note("you say: " + all[given])
					given++
				case <-ctx.Done():
				}
				continue
			}
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
	}()
	return words
}

// Heard counts one more of the person's words as given to the model. Those that
// a turn ends without become a follow-up.
func (r *TurnRecord) Heard() { r.Update(func(report *model.TurnReport) { report.Heard++ }) }
