package worker

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAnAtticIsEmptiedButForWhatAnotherProcessIsDeleting(t *testing.T) {
	attic := t.TempDir()
	cache, taken := filepath.Join(attic, "a tree", "cache"), filepath.Join(attic, "taken")
	err := errors.Join(os.MkdirAll(filepath.Join(cache, "module"), 0o700), os.Chmod(cache, 0o500), os.Mkdir(taken, 0o700))
	lock, lockErr := os.Open(taken)
	if err := errors.Join(err, lockErr, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX)); err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	stuck, err := emptyAttic(attic)
	if left, _ := os.ReadDir(attic); stuck || err != nil || len(left) != 1 || left[0].Name() != "taken" {
		t.Errorf("left %v, stuck %v, error %v; want only taken", left, stuck, err)
	}
}
