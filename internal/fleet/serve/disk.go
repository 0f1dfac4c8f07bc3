package serve

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"rouse/executor"
	"rouse/internal/sys"
	"rouse/internal/worker"
	"rouse/model"
)

// A worker's folder holds:
//
//	disk                  its random id, which goes when the runs do
//	REPO/mirror/          the commits of one host's repository
//	REPO/graphs/GRAPH/    a graph's trees and runs, as on a host
const (
	diskFile     = "disk"
	mirrorFolder = "mirror"
	graphsFolder = "graphs"
)

// A disk is a worker's folder, locked.
type disk struct {
	dir, id string
	lock    *os.File
}

func openDisk(name string) (d disk, err error) {
	if d.dir, err = worker.DiskDir(name); err != nil {
		return d, err
	}
	if err := os.MkdirAll(d.dir, 0o700); err != nil {
		return d, err
	}
	if d.lock, err = os.Open(d.dir); err != nil {
		return d, err
	}
	if err = syscall.Flock(int(d.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		err = model.Errorf(model.Refused, "the worker %s is running on this machine already", name)
	} else if err == nil {
		d.id, err = sys.RandomID(filepath.Join(d.dir, diskFile))
	}
	if err != nil {
		d.lock.Close()
	}
	return d, err
}

// shortage keeps a worker whose disk is full from taking all work, only to hold it.
func (d disk) shortage() string {
	reserve := model.DefaultSettings().Worktrees.MinFreeBytes
	if free, err := executor.RoomAt(d.dir); err == nil && free.Bytes < reserve {
		return fmt.Sprintf("less than %d MiB of disk is free at %s", reserve>>20, d.dir)
	}
	return ""
}

// check fails if the folder was emptied under the running worker.
func (d disk) check() error {
	if id, err := os.ReadFile(filepath.Join(d.dir, diskFile)); errors.Is(err, os.ErrNotExist) || err == nil && string(id) != d.id {
		return model.Errorf(model.Unavailable, "the worker's folder %s was removed; start the worker again", d.dir)
	}
	return nil
}
