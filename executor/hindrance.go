package executor

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"strings"
	"syscall"
)

// shortages are what the machine can run out of for a while, each with its cure.
var shortages = []struct {
	errno syscall.Errno
	text  string
}{
	{syscall.EMFILE, "too many files are open; raise `ulimit -n`, or lower jobs"},
	{syscall.EAGAIN, "no more processes can be started; raise `ulimit -u`, or lower jobs"},
	{syscall.ENOMEM, "memory has run out; free some, or lower jobs"},
	{syscall.ENOSPC, "the disk has no space or no inodes left; free some"},
	{syscall.EDQUOT, "the disk quota is used up; free some space"},
}

// shortage words what err says has run out, if anything. git has only text to say it with.
func shortage(err error) string {
	for _, s := range shortages {
		if err != nil && strings.Contains(strings.ToLower(err.Error()), s.errno.Error()) {
			return s.text
		}
	}
	return ""
}

// Hindrance says what, outside the work, has probably caused err and will pass.
// It is empty if there is no such thing, and the same from try to try.
func (r *Repo) Hindrance(err error) string {
	if why := shortage(err); why != "" || err == nil || !r.collecting() {
		return why
	}
	return "a `git gc` is at work in the repository"
}

// Room is what a disk has free.
type Room struct{ Bytes, Files int64 }

// RoomAt measures the disk of path, which need not exist yet.
func RoomAt(path string) (Room, error) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(path, &disk)
	if parent := filepath.Dir(path); errors.Is(err, fs.ErrNotExist) && parent != path {
		return RoomAt(parent)
	}
	if err != nil {
		return Room{}, fmt.Errorf("measure free space at %s: %w", path, err)
	}
	room := Room{Bytes: int64(disk.Bavail * uint64(disk.Bsize)), Files: math.MaxInt64}
	if disk.Files > 0 { // some file systems have no limit
		room.Files = int64(min(disk.Ffree, math.MaxInt64))
	}
	return room, nil
}
