package worker

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"
)

// deleteScript also gets through read-only folders, such as Go's module cache.
const deleteScript = `rm -rf "$@" || { find "$@" -type d -exec chmod u+rwx {} \; ; rm -rf "$@"; }`

// overdue counts the deletions that have outlasted their wait, and still go on.
var overdue atomic.Int32

// emptyAttic deletes what is in an attic, in a process that goes on by itself
// if that takes long. stuck means that it ended, and could not delete it all.
func emptyAttic(attic string) (stuck bool, err error) {
	const patience = 2 * time.Second
	var paths []string
	var locks []*os.File
	entries, _ := os.ReadDir(attic) // there may be none
	for _, entry := range entries {
		// The process inherits a lock on each folder, which keeps a second one off it.
		path := filepath.Join(attic, entry.Name())
		if folder, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY, 0); err == nil {
			defer folder.Close()
			if errors.Is(syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
				continue
			}
			locks = append(locks, folder)
		}
		paths = append(paths, path)
	}
	defer os.Remove(attic) // it stays while it holds anything
	if len(paths) == 0 {
		return false, nil
	}
	cmd := exec.Command("sh", append([]string{"-c", deleteScript, "sh"}, paths...)...)
	cmd.Dir, cmd.ExtraFiles, cmd.SysProcAttr = "/", locks, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return false, err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	if overdue.Load() == 0 { // a gc of many large graphs waits only once
		select {
		case err := <-ended:
			return err != nil, nil
		case <-time.After(patience):
		}
	}
	overdue.Add(1)
	go func() {
		<-ended //nolint:errcheck // the next gc reports what is left
		overdue.Add(-1)
	}()
	return false, nil
}
