package claude

import (
	"bytes"
	"os"
	"testing"

	"rouse/harness"
)

func FuzzAnUnknownRecordChangesNothing(f *testing.F) {
	recorded, err := os.ReadFile("testdata/logs/wakes.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(recorded)
	f.Fuzz(func(t *testing.T, log []byte) {
		format, seen := newLogFormat(), harness.Transcript{Token: "cue002"}
		for line := range bytes.Lines(log) {
			format.Read(&seen, line)
			before := seen
			if format.Read(&seen, []byte(`{"type":"new"}`)); seen != before {
				t.Fatalf("after %s it turned %+v into %+v", line, before, seen)
			}
		}
	})
}
