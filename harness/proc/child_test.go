package proc_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"rouse/harness"
	"rouse/harness/proc"
)

func TestAKeepAliveIsNoSignOfLife(t *testing.T) {
	for printed, want := range map[string]bool{"ping": false, "work": true} {
		record := &harness.TurnRecord{Dir: t.TempDir(), Stderr: io.Discard}
		record.Began("c1")
		report, longAgo := filepath.Join(record.Dir, harness.ReportFile), time.Unix(1e9, 0)
		if err := os.Chtimes(report, longAgo, longAgo); err != nil {
			t.Fatal(err)
		}
		child, err := proc.Spec{Argv: []string{"echo", printed}, Record: record, KeepAlive: "ping"}.Start(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, child.Stdout)
		if file, err := os.Stat(report); err != nil || file.ModTime().After(longAgo) != want {
			t.Errorf("%q counts as life: %v (%v), want %v", printed, !want, err, want)
		}
	}
}
