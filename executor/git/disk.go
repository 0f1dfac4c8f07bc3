package git

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// Some file systems keep one journal, in order. There it is enough to write each
// file out to the disk, and then to sync the last name that was given. On any
// other, such as btrfs or an overlay, each file needs a sync of its own.

func (g Runner) syncing(method, dir string) Runner {
	if !keepsOrder(dir) {
		method = "fsync"
	}
	return g.Config("core.fsyncMethod=" + method)
}

// Unflushed has git write out each object and ref in gitDir before it gives that
// a name. They are sure to outlast a power cut only after the next [Flush].
func (g Runner) Unflushed(gitDir string) Runner { return g.syncing("writeout-only", gitDir) }

// WriteOut does the same for a file that another git wrote, unless that has been packed since.
func WriteOut(path string) error {
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	if keepsOrder(path) && writeOut(int(file.Fd())) == nil {
		return nil
	}
	return file.Sync()
}

// Flush syncs a file, or the folder in which the last name was given. If git has
// just packed that away, the folder above stands in.
func Flush(path string) error {
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return Flush(filepath.Dir(path))
	} else if err != nil {
		return err
	}
	defer file.Close()
	if err = file.Sync(); errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil // some shared drives sync only files
	}
	return err
}
