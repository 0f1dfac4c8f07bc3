package programs_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"go.uber.org/goleak"

	"rouse/harness/programs"
	"rouse/internal/sys"
	"rouse/model"
)

// recordedLog is a trimmed log of TestRealSessionsReportHowAWakesTurnEnded.
func recordedLog(t *testing.T, format string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", format, "testdata", "logs", "wakes.jsonl"))
	must(t, err)
	return data
}

// addedSession is a session as `rouse session add` makes it, in a home of its own.
func addedSession(t *testing.T, format string, log []byte) model.Session {
	t.Helper()
	path := filepath.Join(t.TempDir(), "projects", "project", "id.jsonl")
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, log, 0o600))
	return model.Session{Format: format, Log: path, Deliver: "true"}
}

func firstStatus(s model.Session) (first programs.SessionStatus) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	programs.WatchSession(ctx, s, func(status programs.SessionStatus) {
		first = status
		stop()
	})
	return first
}

// watching returns a way to wait until a watch of s reports a state.
func watching(t *testing.T, s model.Session) func(model.SessionState) {
	reports, ended := make(chan programs.SessionStatus), make(chan struct{})
	go func() {
		defer close(ended)
		programs.WatchSession(t.Context(), s, func(status programs.SessionStatus) {
			select {
			case reports <- status:
			case <-t.Context().Done():
			}
		})
	}()
	t.Cleanup(func() { <-ended })
	last := <-reports
	return func(want model.SessionState) {
		t.Helper()
		for last.State != want {
			select {
			case last = <-reports:
			case <-time.After(patience):
				t.Fatalf("the session stays %+v, want %s", last, want)
			}
		}
	}
}

// turnMarks picks out, by plain text, where the recorded turns start and end.
var turnMarks = map[string]struct{ start, end *regexp.Regexp }{
	"claude": {regexp.MustCompile(`"turnOrigin"`), regexp.MustCompile(`turn_duration|Request interrupted|isApiErrorMessage`)},
	"codex":  {regexp.MustCompile(`task_started`), regexp.MustCompile(`task_complete|turn_aborted`)},
	"dsh":    {regexp.MustCompile(`turn/start|compaction/start`), regexp.MustCompile(`turn/end|compaction/end.*"turn":null`)},
}

func TestRecordedLogsAreIdleAtEachTurnsEndAndNeverInside(t *testing.T) {
	t.Parallel()
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	for _, kind := range []string{"claude", "codex", "dsh", "dsh.zstd"} {
		t.Run(kind, func(t *testing.T) {
			format, _, compressed := strings.Cut(kind, ".")
			s, marks, random := addedSession(t, format, nil), turnMarks[format], rand.New(rand.NewPCG(1, 2))
			s.Log += filepath.Ext(kind)
			reaches := watching(t, s)
			file, err := os.Create(s.Log)
			must(t, err)
			defer file.Close()
			inTurn, ends := false, 0
			for line := range bytes.Lines(recordedLog(t, format)) {
				rest := line
				if compressed {
					rest = encoder.EncodeAll(line, nil)
				}
				for piece := range slices.Chunk(rest, 1+len(rest)/4+random.IntN(len(rest))) {
					if inTurn && firstStatus(s).State == model.SessionIdle {
						t.Fatalf("idle inside a turn, before or in %s", line)
					}
					_, err := file.Write(piece)
					must(t, err)
				}
				if marks.end.Match(line) {
					inTurn, ends = false, ends+1
					reaches(model.SessionIdle)
				} else if !inTurn && marks.start.Match(line) {
					inTurn = true
					reaches(model.SessionBusy)
				}
			}
			if ends < 7 {
				t.Errorf("the log has only %d turns", ends)
			}
		})
	}
}

func TestRecordedWakesAreSettledByTheirTokens(t *testing.T) {
	t.Parallel()
	for _, format := range programs.Supervisors() {
		s := addedSession(t, format, recordedLog(t, format))
		var got []string
		for cue := 2; cue <= 7; cue++ {
			result, err := programs.Settle(t.Context(), s, fmt.Sprintf("cue%03d", cue), nil)
			must(t, err)
			got = append(got, fmt.Sprint(result.Kind, map[bool]string{true: " limit"}[result.Limited], map[bool]string{true: " overflow"}[result.Overflow]))
		}
		equal(t, format, strings.Join(got, ", "), "delivered, delivered, retryable_failed, retryable_failed limit, delivered, retryable_failed overflow")
	}
}

func TestTheStatusFileOverrulesTheLogUntilItsProcessEnds(t *testing.T) {
	t.Parallel()
	process := exec.CommandContext(t.Context(), "sleep", "600")
	must(t, process.Start())
	s := addedSession(t, "claude", []byte(`{"type":"user","turnOrigin":"human"}`+"\n"))
	reaches := watching(t, s)
	reaches(model.SessionBusy)
	dir, pid := filepath.Join(filepath.Dir(s.Log), "..", "..", "sessions"), process.Process.Pid
	must(t, os.Mkdir(dir, 0o700))
	for _, step := range []struct {
		status string
		want   model.SessionState
	}{{"idle", model.SessionIdle}, {"waiting", model.SessionWaiting}, {"shell", model.SessionIdle}, {"dreaming", model.SessionUnknown}, {"busy", model.SessionBusy}} {
		status := fmt.Sprintf(`{"pid":%d,"procStart":"%d","sessionId":"id","status":%q}`, pid, sys.Lookup(pid).ID.Start, step.status)
		must(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(pid, ".json")), []byte(status), 0o600))
		reaches(step.want)
	}
	must(t, process.Process.Kill())
	_ = process.Wait()
	reaches(model.SessionGone)
}

func TestAnUnknownVersionOrFormatIsNamedAndNeverIdle(t *testing.T) {
	t.Parallel()
	changed := func(format, from, to string) model.Session {
		return addedSession(t, format, bytes.ReplaceAll(recordedLog(t, format), []byte(from), []byte(to)))
	}
	for want, s := range map[string]model.Session{
		"Claude Code 7.1":    changed("claude", `"version":"2.`, `"version":"7.`),
		"Codex 7.177":        changed("codex", `"cli_version":"0.`, `"cli_version":"7.`),
		"format version 3":   changed("dsh", `"version":0`, `"version":3`),
		"other than Codex":   addedSession(t, "codex", recordedLog(t, "dsh")),
		`"aider" is not one`: {Format: "aider"},
	} {
		status := firstStatus(s)
		equal(t, want, status.State, model.SessionUnknown)
		contains(t, "why", status.Why, want)
	}
}

func TestAWatchLeavesNoGoroutine(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for _, format := range programs.Supervisors() {
		equal(t, format, firstStatus(addedSession(t, format, recordedLog(t, format))).State, model.SessionIdle)
	}
}

func TestTheSessionFlagDoesNotMakeASubagentItsParent(t *testing.T) {
	t.Parallel()
	call := programs.Call{Session: "mine", Client: "codex-mcp-client", Env: []string{"HOME=" + t.TempDir()}}
	for thread, want := range map[string]string{"root": "mine", "child": "mine-child"} {
		call.Meta = json.RawMessage(`{"sessionId":"root","threadId":"` + thread + `"}`)
		if s, ok := programs.Identify(t.Context(), call); !ok || s.ID != want || (s.Link == "") != (thread == "child") {
			t.Errorf("the thread %s was taken for %+v, %t", thread, s, ok)
		}
	}
	if s, ok := programs.Identify(t.Context(), programs.Call{Client: "inspector"}); ok {
		t.Errorf("an unknown client was taken for %+v", s)
	}
}

func TestSuperviseEndsAsItsProgramDoes(t *testing.T) {
	t.Parallel()
	refusal := errors.New("no host")
	for script, want := range map[string]struct {
		code int
		err  error
	}{"exit 7": {7, nil}, "kill -KILL $$": {128 + int(syscall.SIGKILL), nil}, "exec sleep 600": {128 + int(syscall.SIGTERM), refusal}} {
		code, err := programs.Supervise(t.Context(), programs.Interactive{
			Program: "claude", Agent: model.Agent{Command: []string{"/bin/sh", "-c", script}}, Tools: []string{"rouse", "mcp"},
			Env: []string{"PATH=/usr/bin:/bin"}, Bind: func(model.Session) error { return want.err },
		})
		if code != want.code || !errors.Is(err, want.err) {
			t.Errorf("%s: exit %d, %v; want %+v", script, code, err, want)
		}
	}
}
