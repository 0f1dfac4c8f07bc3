package shim

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"rouse/internal/sys/crashpoint"
	"rouse/model"
)

// shimArg is os.Args[1] of a shim process.
const shimArg = "__shim"

const (
	// discardArg, in place of a run's folder, makes a process that only empties a pipe.
	discardArg = "discard"
	// passedFD is the pipe for the reply to Start, or the one to empty.
	passedFD = 3
)

// Any binary that links this package can be a shim. One starts with every run, so
// it takes over here, before most of the libraries have spent time on setting up.
func init() {
	if len(os.Args) > 1 && os.Args[1] == shimArg {
		syscall.Exit(serve(os.Args[2:])) // os.Exit waits a second under the race detector.
	}
}

// serve is the shim process. It takes the arguments after [shimArg] and returns an exit code.
func serve(args []string) int {
	if len(args) != 1 {
		fmt.Fprintln(os.Stderr, "rouse starts this command itself; see rouse --help")
		return 2
	}
	closeInherited()
	passed := os.NewFile(passedFD, "pipe")
	if args[0] == discardArg {
		_, _ = io.Copy(io.Discard, passed)
		return 0
	}
	s := &shim{}
	err := s.commit()
	reply := accepted
	if err != nil && !errors.Is(err, errTaken) {
		reply = err.Error()
	}
	_, _ = passed.WriteString(reply) // The run goes on if the host has died.
	passed.Close()
	if err != nil || s.record.finish(s.run()) != nil {
		return 1
	}
	return 0
}

// shim is one run, as seen from inside its shim process.
type shim struct {
	dir     string
	spec    Spec
	mark    mark
	record  *recorder
	output  *output
	signals chan os.Signal
}

// commit does all that may fail without using up the run, and then marks it as started.
func (s *shim) commit() (err error) {
	var o order
	if err := gob.NewDecoder(os.Stdin).Decode(&o); err != nil {
		return fmt.Errorf("read what to run: %w", err)
	}
	s.dir, s.spec = o.Dir, o.Spec
	// One channel keeps a SIGTERM ahead of the child's exit that it brought about.
	// SIGHUP is caught and dropped, since the program would inherit ignoring it.
	s.signals = make(chan os.Signal, 1024)
	signal.Notify(s.signals, stopSignal, syscall.SIGCHLD, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	if s.record, err = lockRecord(s.dir); err != nil {
		return err
	}
	crashpoint.At("shim-locked")
	if s.output, err = openOutput(filepath.Join(s.dir, outputFile), s.spec.MoreStdout); err != nil {
		return err
	}
	s.mark = mark{StartedAt: model.At(time.Now()), Heartbeat: s.spec.Heartbeat, Family: newFamily()}
	// Until it has its own tag, the shim ends with any run that it was started from.
	s.spec.Env = s.mark.Family.tagged(s.spec.Env)
	if err := s.record.mark(s.mark); err != nil {
		return err
	}
	crashpoint.At("shim-marked")
	return nil
}

func (s *shim) run() Exit {
	exit := Exit{Cause: Stopped, Code: noCode}
	if changedAt(s.dir, stopFile) == 0 {
		exit = s.supervise()
	}
	exit.Stdout, exit.Stderr, exit.Tail = s.output.close()
	exit.StartedAt, exit.EndedAt = s.mark.StartedAt, model.At(time.Now())
	crashpoint.At("shim-exited")
	return exit
}

// closeInherited closes the descriptors that the host itself inherited and so
// passed on. Those that Go opens are all close-on-exec.
func closeInherited() {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0) // On macOS, ReadDir stops at a kqueue, which has no stat.
	for _, name := range names {
		fd, _ := strconv.Atoi(name)
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > passedFD && err == nil && flags&unix.FD_CLOEXEC == 0 {
			unix.Close(fd)
		}
	}
}
