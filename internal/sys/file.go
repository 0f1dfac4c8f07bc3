package sys

import (
	"os"
	"path/filepath"
)

// ReplaceFile has fill write a private draft, which then becomes the file at path
// in one step. A kill leaves the old file or the new, and at most a draft beside it.
func ReplaceFile(path string, fill func(draft *os.File) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".rouse-draft")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if err := fill(draft); err != nil {
		return err
	}
	if err := draft.Close(); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// ReplaceFileDurably is a [ReplaceFile] that also holds through a power cut.
func ReplaceFileDurably(path string, fill func(draft *os.File) error) error {
	err := ReplaceFile(path, func(draft *os.File) error {
		if err := fill(draft); err != nil {
			return err
		}
		return draft.Sync()
	})
	if err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
