package shim

import (
	"context"
	"errors"
	"os"
	"strconv"
	"time"

	"rouse/internal/sys"

	"golang.org/x/sys/unix"
)

// Self returns a path by which a direct child, or a run's Command, executes this
// binary again, even after its file has been replaced or deleted.
func Self() string { return "/proc/self/exe" }

// adoptsOrphans means that a shim with no children has no descendants either.
const adoptsOrphans = true

// tagLimit carries a family's tag. Linux has not enforced this limit since 2.4, and
// it passes to every descendant, whatever that does to its session or environment.
const tagLimit = unix.RLIMIT_LOCKS

// adoptOrphans and the tag each cover for the other, should a sandbox refuse one.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// tagged gives this process's next children the family's tag, and returns their environment.
func (f family) tagged(env []string) []string {
	_ = unix.Setrlimit(tagLimit, &unix.Rlimit{Cur: f.Tag, Max: unix.RLIM_INFINITY})
	return env
}

// listProcesses gives each live process its tag, or 0.
func (f family) listProcesses() (map[sys.Process]uint64, error) {
	tags := map[sys.Process]uint64{}
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		if p := sys.Lookup(pid); p.ID.PID != 0 {
			var limit unix.Rlimit
			if tags[p] = 0; unix.Prlimit(pid, tagLimit, nil, &limit) == nil && limit.Cur/tagBit == 1 {
				tags[p] = limit.Cur
			}
		}
	}
	return tags, err
}

// awaitExit pins a process and, if it is then the one meant, waits for its end.
func awaitExit(ctx context.Context, pid int, isMeant func() bool) error {
	fd, err := unix.PidfdOpen(pid, 0)
	if errors.Is(err, unix.ESRCH) || err != nil && !isMeant() {
		return nil
	} else if err != nil {
		return os.NewSyscallError("pidfd_open", err)
	}
	_ = unix.SetNonblock(fd, true) // so that Go's poller takes it
	pinned := os.NewFile(uintptr(fd), "pidfd")
	defer pinned.Close()
	conn, err := pinned.SyscallConn()
	if err != nil || !isMeant() {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = pinned.SetReadDeadline(time.Now()) })()
	err = conn.Read(func(uintptr) bool {
		ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		return ready != 0
	})
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return ctx.Err()
	}
	return err
}

func syncData(file *os.File) error {
	return os.NewSyscallError("fdatasync", unix.Fdatasync(int(file.Fd())))
}
