package shim

import (
	"os"
	"path/filepath"

	"rouse/internal/sys"
)

// CopyExit records how a run ended on another machine, for [Runs.Wait] to return.
func (r Runs) CopyExit(id string, exit Exit) error {
	if err := os.MkdirAll(r.Path(id), 0o700); err != nil {
		return err
	}
	return sys.ReplaceFile(filepath.Join(r.Path(id), recordFile), func(draft *os.File) error {
		_, err := draft.Write(record{Exit: &exit}.line())
		return err
	})
}
