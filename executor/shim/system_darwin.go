package shim

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"rouse/internal/sys"
	"rouse/model"
)

var executable, _ = os.Executable()

// Self returns a path by which a direct child, or a run's Command, executes this
// binary again. If the file has been replaced, it is the new one that runs.
func Self() string { return executable }

// adoptsOrphans is false: orphans go to launchd, so every run ends with a search for them.
const adoptsOrphans = false

// adoptOrphans has no counterpart on macOS.
func adoptOrphans() {}

// tagVariable carries a family's tag.
const tagVariable = "ROUSE_FAMILY"

// tagged returns the environment for a child that is to bear the family's tag.
func (f family) tagged(env []string) []string {
	return append(env, tagVariable+"="+strconv.FormatUint(f.Tag, 10))
}

// listProcesses also tags the run's session, since macOS may hide an environment.
// The session's id could have been reused, unless one in it is as old as the run.
func (f family) listProcesses() (map[sys.Process]uint64, error) {
	const startLag = 5 * time.Second
	infos, err := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	tags, session := map[sys.Process]uint64{}, map[sys.Process]uint64{}
	isOurs := f.isMine
	for _, info := range infos {
		p := sys.Lookup(int(info.Proc.P_pid))
		if p.ID.PID == 0 {
			continue
		}
		tags[p] = readTag(p.ID.PID)
		if id, _ := unix.Getsid(p.ID.PID); id == f.Shim {
			session[p] = f.Tag
			isOurs = isOurs || model.At(time.Unix(0, p.ID.Start)).Sub(f.Founded).Abs() < startLag
		}
	}
	if isOurs {
		maps.Copy(tags, session)
	}
	return tags, err
}

func readTag(pid int) uint64 {
	args, _ := unix.SysctlRaw("kern.procargs2", pid)
	_, rest, _ := bytes.Cut(args, []byte("\x00"+tagVariable+"="))
	value, _, _ := bytes.Cut(rest, []byte{0})
	tag, _ := strconv.ParseUint(string(value), 10, 64)
	return tag
}

// awaitExit pins a process and, if it is then the one meant, waits for its end.
func awaitExit(ctx context.Context, pid int, isMeant func() bool) error {
	queue, err := unix.Kqueue()
	if err != nil {
		return os.NewSyscallError("kqueue", err)
	}
	defer unix.Close(queue)
	cancelled, cancel, err := os.Pipe()
	if err != nil {
		return err
	}
	defer cancelled.Close()
	defer cancel.Close()
	_, err = unix.Kevent(queue, []unix.Kevent_t{
		{Ident: uint64(cancelled.Fd()), Filter: unix.EVFILT_READ, Flags: unix.EV_ADD},
		{Ident: uint64(pid), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD, Fflags: unix.NOTE_EXIT},
	}, nil, nil)
	if errors.Is(err, unix.ESRCH) || !isMeant() {
		return nil
	} else if err != nil {
		return os.NewSyscallError("kevent", err)
	}
	defer context.AfterFunc(ctx, func() { cancel.Close() })()
	if _, err := unix.Kevent(queue, nil, make([]unix.Kevent_t, 1), nil); err != nil && !errors.Is(err, unix.EINTR) {
		return os.NewSyscallError("kevent", err)
	}
	return ctx.Err()
}

func syncData(file *os.File) error { return file.Sync() }
