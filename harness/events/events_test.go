package events

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rouse/harness"
	"rouse/harness/sessionlog"
	"rouse/model"
)

const (
	busy = `{"status":"busy"}` + "\n"
	idle = `{"status":"idle"}` + "\n"
)

func appendTo(t testing.TB, path, text string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.WriteString(text); err != nil {
		t.Fatal(err)
	}
}

func TestOnlyAWholeStatusRecordChangesTheState(t *testing.T) {
	t.Parallel()
	huge := strings.Repeat("x", 3<<20)
	for name, test := range map[string]struct {
		log  string
		want model.SessionState
	}{
		"empty":                   {"", model.SessionUnknown},
		"an old idle":             {idle + busy, model.SessionBusy},
		"waiting":                 {busy + `{"status":"waiting"}` + "\n", model.SessionWaiting},
		"BOM and CRLF":            {"\ufeff" + `{"status": "idle"}` + "\r\n", model.SessionIdle},
		"half an idle":            {busy + strings.TrimSpace(idle), model.SessionBusy},
		"half of what may start":  {idle + `{"status":"bu`, model.SessionBusy},
		"a prompt glyph mid-turn": {busy + "idle\n> ", model.SessionBusy},
		"noise after the turn":    {idle + `{"status":"thinking"}` + "\n" + `{"x":{"status":"busy"}}` + "\n{oops\n> ", model.SessionIdle},
		"a status far back":       {idle + strings.Repeat(`{"note":"nothing"}`+"\n", 50_000), model.SessionIdle},
		"a huge start":            {idle + `{"text":"` + huge + `","status":"busy"}` + "\n", model.SessionBusy},
		"a huge end":              {busy + `{"text":"` + huge + `","status":"idle"}` + "\n", model.SessionIdle},
	} {
		path := filepath.Join(t.TempDir(), "log")
		appendTo(t, path, test.log)
		if got := sessionlog.New(path, harness.Sought{}, newFormat).Look(); got.State != test.want {
			t.Errorf("%s: %+v, want %s", name, got, test.want)
		}
	}
}

func TestATurnReadInOneGulpIsCounted(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "log")
	appendTo(t, path, busy+idle)
	log := sessionlog.New(path, harness.Sought{}, newFormat)
	var turns []int
	for _, more := range []string{"", busy + idle, idle, busy + idle + busy + idle, busy} {
		appendTo(t, path, more)
		turns = append(turns, log.Look().Turns)
	}
	if want := []int{0, 1, 1, 3, 3}; !slices.Equal(turns, want) {
		t.Errorf("turns = %v, want %v", turns, want)
	}
}

// BenchmarkAttach compares a 1 GB log with a 1 MB one. With the last status at
// the start, all of the log must be read.
func BenchmarkAttach(b *testing.B) {
	megabyte := strings.Repeat(`{"note":"`+strings.Repeat("x", 1012)+"\"}\n", 1024)
	small, large := filepath.Join(b.TempDir(), "small"), filepath.Join(b.TempDir(), "large")
	appendTo(b, small, idle+megabyte)
	appendTo(b, large, idle)
	for range 1024 {
		appendTo(b, large, megabyte)
	}
	compare := func(b *testing.B) {
		var took [2]time.Duration
		for b.Loop() {
			for i, path := range []string{small, large} {
				start := time.Now()
				ctx, stop := context.WithCancel(b.Context())
				Sessions{}.Observe(ctx, model.Session{Log: path}, harness.Sought{}, func(observation harness.Observation) {
					if stop(); observation.State != model.SessionIdle {
						b.Fatalf("read as %+v", observation)
					}
				})
				took[i] += time.Since(start)
			}
		}
		b.ReportMetric(float64(took[1])/float64(took[0]), "GB/MB")
	}
	b.Run("status at the start", compare)
	appendTo(b, small, busy+idle)
	appendTo(b, large, busy+idle)
	b.Run("status at the end", compare)
}
