package executor

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Clear frees a path. What this user may not delete there, such as the files
// that a container wrote as root, is moved into the folder attic, if one is named.
func Clear(path, attic string) (movedTo string, err error) {
	if err := RemoveAll(path); attic == "" || !errors.Is(err, fs.ErrPermission) {
		return "", err
	}
	return Shelve(path, attic)
}

// Shelve frees a path at once, by moving it into the folder attic.
func Shelve(path, attic string) (movedTo string, err error) {
	if err := os.MkdirAll(attic, 0o700); err != nil {
		return "", err
	}
	movedTo = filepath.Join(attic, filepath.Base(path)+"-"+strings.ToLower(rand.Text()[:8]))
	return movedTo, os.Rename(path, movedTo)
}

// RemoveAll also removes read-only folders, such as Go's module cache.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // what this cannot mend, RemoveAll reports
		}
		return nil
	})
	return os.RemoveAll(path)
}
