// Package logtest has checks that every log format must pass. Only tests import it.
package logtest

import (
	"bytes"
	"os"
	"testing"

	"rouse/harness/sessionlog"
)

// FuzzUnknownRecords checks that an unknown record changes nothing, wherever it
// comes. It starts from the log that the calling package recorded.
func FuzzUnknownRecords(f *testing.F, begin func() sessionlog.Format) {
	recorded, err := os.ReadFile("testdata/logs/wakes.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(recorded)
	f.Fuzz(func(t *testing.T, log []byte) {
		format, seen := begin(), sessionlog.Transcript{Token: "cue002"}
		for line := range bytes.Lines(log) {
			format.Read(&seen, line)
			before := seen
			if format.Read(&seen, []byte(`{"type":"new"}`)); seen != before {
				t.Fatalf("after %s it turned %+v into %+v", line, before, seen)
			}
		}
	})
}
