package shim

import (
	"context"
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

	MoreStdout int // how many bytes Exit.Stdout may have beyond the usual

	Joined bool // give the program one pipe for both outputs, which keeps their order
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
	select {
	case spare := <-spares:
		// If it was killed as it waited, a new shim has its turn: no two can take one run.
		if spare.give(order{dir, spec}) == nil {
			return nil
		}
	default:
	}
	shim, err := spawn(dir)
	if err != nil {
		return err
	}
	return shim.give(order{dir, spec})
}

// spares passes a shim from [Standby] to the next launch.
var spares = make(chan *spawned)

// Standby keeps one shim waiting until a run takes it or ctx ends. That run
// starts in half the time, most of which goes on loading this binary.
func Standby(ctx context.Context) {
	spare, err := spawn("standby")
	if err != nil {
		return // a launch will meet the same error, and report it
	}
	select {
	case spares <- spare:
	case <-ctx.Done():
		spare.request.Close()
		spare.replies.Close()
		_ = spare.cmd.Wait()
	}
}

// order is what a shim reads on its standard input.
type order struct {
	Dir  string
	Spec Spec
}

// spawned is a shim that does nothing until it is given its order.
type spawned struct {
	cmd     *exec.Cmd
	request io.WriteCloser
	replies *os.File
}

// spawn starts a shim, which a list of processes shows with its label.
func spawn(label string) (*spawned, error) {
	replies, replyEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer replyEnd.Close()
	cmd := selfCommand(label, replyEnd)
	request, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		replies.Close()
		return nil, err
	}
	return &spawned{cmd, request, replies}, nil
}

func (s *spawned) give(o order) error {
	defer s.replies.Close()
	// Unlike JSON, gob keeps bytes that are not UTF-8. If either pipe fails, the reply shows it.
	_ = gob.NewEncoder(s.request).Encode(o)
	s.request.Close()
	reply, _ := io.ReadAll(s.replies)
	if string(reply) == accepted {
		go func() { _ = s.cmd.Wait() }()
		return nil
	}
	_ = s.cmd.Wait()
	if len(reply) == 0 {
		return fmt.Errorf("its shim ended with %s", s.cmd.ProcessState)
	}
	return fmt.Errorf("%s", reply)
}

// selfCommand prepares a detached process that runs [serve], with file as its passedFD.
func selfCommand(arg string, file *os.File) *exec.Cmd {
	return &exec.Cmd{
		Path: Self(),
		Args: []string{processName, shimArg, arg},
		Dir:  "/",
		// A shim mostly waits, and starts faster with fewer threads.
		Env:         append(os.Environ(), "GOMAXPROCS=1"),
		ExtraFiles:  []*os.File{file},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
}
