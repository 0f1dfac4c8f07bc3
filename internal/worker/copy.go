package worker

import (
	"os"
	"path/filepath"

	"rouse/executor/shim"
)

// A run on another machine has a copy of its output and its ending on the host,
// where a [Machine] reads them as those of a run of its own.

// CopyOutput writes a chunk where it belongs.
func (r Run) CopyOutput(chunk Chunk) error {
	if err := os.MkdirAll(r.Folder(), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(r.OutputPath(), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.WriteAt(chunk.Text, chunk.From)
	return err
}

// CopyExit ends the copy of a run.
func (r Run) CopyExit(exit shim.Exit) error { return r.runs().CopyExit(r.ID, exit) }

// CopyVerdict ends the copy of a check.
func (r Run) CopyVerdict(checked Checked) error { return r.writeJSON(verdictFile, checked) }

// IsAlive reports whether a run, or the setup of a check, has a process.
func (r Run) IsAlive() bool {
	_, alive := holder{Run: r, Setup: r.setup()}.alive()
	return alive
}

// RunsIn lists the runs that have a folder in a graph's.
func RunsIn(graphDir string) (runs []Run) {
	entries, _ := os.ReadDir(filepath.Join(graphDir, runsFolder)) // it may have had none
	for _, entry := range entries {
		runs = append(runs, Run{Dir: graphDir, ID: entry.Name()})
	}
	return runs
}
