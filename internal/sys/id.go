package sys

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// RandomID returns the id in a file, which it makes if there is none.
func RandomID(path string) (string, error) {
	id, err := os.ReadFile(path)
	if len(id) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return string(id), err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	fresh := strings.ToLower(rand.Text())
	return fresh, ReplaceFileDurably(path, func(draft *os.File) error {
		_, err := draft.WriteString(fresh)
		return err
	})
}
