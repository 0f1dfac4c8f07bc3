package shim

import (
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const (
	// processName is what ps shows in place of [Self].
	processName = "rouse"
	// accepted is a shim's reply once the run is in hand. Any other reply is an error's text.
	accepted = "ok"
)

// Spec says what to run. Time that the machine spends suspended counts toward
// neither of its limits.
type Spec struct {
	Command []string // looked up in Env's PATH; a relative path is relative to Dir
	Dir     string
	Env     []string // the whole environment, which is never written to disk
	Stdin   []byte

	Timeout   time.Duration // 0 for none
	Silence   time.Duration // the longest time with no output and no heartbeat; 0 for any
	Heartbeat string        // optional: a file in the run's folder, any change to which is a sign of life

	Linger bool // leave the program's descendants running if it exits by itself
}

// Start starts the program, unless this or any other process has ever started
// it under this id. A program that cannot be started is an outcome, Unstartable;
// an error here means that the run may be started again.
//
// One goroutine stays until the shim exits, to reap it.
func (r Runs) Start(id string, spec Spec) error {
	if state, err := r.Observe(id); state != NeverStarted {
		return err
	}
	err := launch(r.Path(id), spec)
	if err == nil {
		return nil
	}
	// A shim that died after its mark has used up the run's one start.
	if state, err := r.Observe(id); state != NeverStarted {
		return err
	}
	return fmt.Errorf("%w: %w", ErrNeverStarted, err)
}

// launch returns once a new shim has accepted the run, or has exited.
func launch(dir string, spec Spec) (err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if spec.Dir, err = filepath.Abs(spec.Dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	replies, replyEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer replies.Close()
	cmd := selfCommand(dir, replyEnd)
	request, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	replyEnd.Close()
	if err != nil {
		return err
	}
	// Unlike JSON, gob keeps bytes that are not UTF-8. If either pipe fails, the reply shows it.
	_ = gob.NewEncoder(request).Encode(spec)
	request.Close()
	reply, _ := io.ReadAll(replies)
	if string(reply) == accepted {
		go func() { _ = cmd.Wait() }()
		return nil
	}
	_ = cmd.Wait()
	if len(reply) == 0 {
		return fmt.Errorf("its shim ended with %s", cmd.ProcessState)
	}
	return fmt.Errorf("%s", reply)
}

// selfCommand prepares a detached process that runs [Main], with file as its passedFD.
func selfCommand(arg string, file *os.File) *exec.Cmd {
	return &exec.Cmd{
		Path: Self(),
		Args: []string{processName, Arg, arg},
		Dir:  "/",
		// A shim mostly waits, and starts faster with fewer threads.
		Env:         append(os.Environ(), "GOMAXPROCS=1"),
		ExtraFiles:  []*os.File{file},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
}
