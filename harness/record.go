package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"rouse/internal/sys"
	"rouse/model"
)

// ReportFile holds a [model.TurnReport] in the run's folder. Its modification
// time is the program's last sign of life.
const ReportFile = "report.json"

const (
	heartbeatEvery = 250 * time.Millisecond
	maxTitleBytes  = 300
	maxErrorBytes  = 1000
	maxDenied      = 50
)

// TurnRecord keeps the report and the transcript of one turn.
type TurnRecord struct {
	// Dir is the run's folder.
	Dir string
	// Transcript is for people to read. Stderr takes the program's own.
	Transcript, Stderr io.Writer

	mu        sync.Mutex
	report    model.TurnReport
	beatAt    time.Time
	concluded bool
}

// ReadReport returns the report in a run's folder: a zero one if there is none yet.
func ReadReport(dir string) (report model.TurnReport, err error) {
	path := filepath.Join(dir, ReportFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return report, nil
	} else if err != nil {
		return report, err
	}
	if err := json.Unmarshal(data, &report); err != nil {
		return model.TurnReport{}, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return report, nil
}

// Update changes the report. A turn goes on if progress cannot be saved; only
// [TurnRecord.Finish] must succeed.
func (r *TurnRecord) Update(change func(*model.TurnReport)) {
	if err := r.save(change); err != nil {
		fmt.Fprintln(r.Stderr, "rouse: cannot save the turn's progress:", err)
	}
}

func (r *TurnRecord) save(change func(*model.TurnReport)) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.report)
	return ReplaceJSON(filepath.Join(r.Dir, ReportFile), r.report)
}

// Began records the conversation, from when it can be resumed.
func (r *TurnRecord) Began(conversation string) {
	r.Update(func(report *model.TurnReport) { report.Conversation = conversation })
}

// Spent records all that the turn has used so far.
func (r *TurnRecord) Spent(usage model.Usage) {
	r.Update(func(report *model.TurnReport) { report.Usage = usage })
}

// Denied records a tool call that was refused.
func (r *TurnRecord) Denied(title string) {
	title = model.OneLine(title, maxTitleBytes)
	r.Say("✗ denied: " + title)
	r.Update(func(report *model.TurnReport) {
		if len(report.Denied) < maxDenied && !slices.Contains(report.Denied, title) {
			report.Denied = append(report.Denied, title)
		}
	})
}

// Say adds a message to the transcript.
func (r *TurnRecord) Say(text string) {
	if text = strings.TrimSpace(model.Printable(text)); text != "" {
		fmt.Fprintln(r.Transcript, text)
	}
}

// Called adds the line of a tool call to the transcript.
func (r *TurnRecord) Called(title string) { r.Say("→ " + model.OneLine(title, maxTitleBytes)) }

// Note adds a line that is not the agent's to the transcript.
func (r *TurnRecord) Note(text string) { r.Say("· " + model.OneLine(text, maxErrorBytes)) }

// Write takes anything that the program prints as a sign of life.
func (r *TurnRecord) Write(printed []byte) (int, error) {
	r.alive()
	return len(printed), nil
}

func (r *TurnRecord) alive() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now := time.Now(); now.Sub(r.beatAt) >= heartbeatEvery {
		r.beatAt = now
		_ = os.Chtimes(filepath.Join(r.Dir, ReportFile), now, now) // Update has said why there is no file
	}
}

// Conclude notes that the program has given its verdict, unless the turn had
// been stopped by then. A stop while the program shuts down takes nothing away.
func (r *TurnRecord) Conclude(turn context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.concluded = turn.Err() == nil
}

// Concluded reports whether the program gave its verdict before any stop.
func (r *TurnRecord) Concluded() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.concluded
}

// Finish records what [Program.RunTurn] returned.
func (r *TurnRecord) Finish(answer string, failure error) error {
	answer = strings.TrimSpace(answer)
	lastLine := strings.LastIndexByte(answer, '\n') + 1
	noChange := answer[lastLine:] == model.NoChangeLine
	if noChange {
		answer = strings.TrimSpace(answer[:lastLine])
	}
	return r.save(func(report *model.TurnReport) {
		report.End, report.Answer = model.TurnCompleted, model.Ends(answer, model.MaxSummaryBytes)
		report.NoChange = failure == nil && (noChange || report.NoChange)
		if failure == nil {
			return
		}
		report.End, report.Error = model.TurnFailed, model.OneLine(failure.Error(), maxErrorBytes)
		if known, ok := errors.AsType[*TurnError](failure); ok {
			report.End, report.Fault = cmp.Or(known.End, model.TurnFailed), known.Fault
			report.Error = cmp.Or(report.Error, "the agent reported: "+string(report.End))
			if known.End == model.TurnLimited {
				report.ResetAt = known.ResetAt
			}
		}
	})
}

// ToolTitle names a call by its tool and, from the input, what it acts on.
func ToolTitle(name string, input []byte) string {
	var fields struct {
		Command, Pattern, Path, URL, Query, Description string
		File                                            string `json:"file_path"`
	}
	_ = json.Unmarshal(input, &fields) // the name alone will do
	subject := cmp.Or(fields.Command, LocalPath(fields.File), fields.Pattern, LocalPath(fields.Path), fields.URL, fields.Query, fields.Description)
	return strings.TrimSpace(strings.TrimPrefix(name, "mcp__"+ToolServer+"__") + " " + subject)
}

// LocalPath shortens a path that is in the working directory.
func LocalPath(path string) string {
	if dir, err := os.Getwd(); err == nil {
		return strings.TrimPrefix(path, dir+"/")
	}
	return path
}

// ReplaceJSON replaces a private file, atomically and durably.
func ReplaceJSON(path string, value any) error {
	return sys.ReplaceFileDurably(path, func(draft *os.File) error { return json.NewEncoder(draft).Encode(value) })
}
