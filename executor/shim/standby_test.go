package shim

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"

	"rouse/internal/sys"
)

// It is not parallel, since any launch may take a spare.
func TestARunStartsOnceWhetherItsSpareShimIsAliveOrDead(t *testing.T) {
	for _, killed := range []bool{false, true} {
		go Standby(t.Context())
		spare := <-spares
		if killed {
			_ = spare.cmd.Process.Kill()
		}
		shared := spares
		spares = make(chan *spawned, 1)
		spares <- spare

		runs := Runs{t.TempDir()}
		err := runs.Start("run", Spec{Command: []string{"sh", "-c", "echo $PPID"}, Env: testEnv})
		spares = shared
		exit, waitErr := runs.Wait(t.Context(), "run")
		if err != nil || waitErr != nil || !exit.OK() {
			t.Fatalf("killed %t: %v, %v, %+v", killed, err, waitErr, exit)
		}
		if bySpare := exit.Stdout == fmt.Sprintln(spare.cmd.Process.Pid); bySpare == killed {
			t.Errorf("killed %t: the spare is %d, and the run's shim %s", killed, spare.cmd.Process.Pid, exit.Stdout)
		}
	}
}

// It is not parallel, so that the spare is this process's only new child.
func TestASpareShimThatIsNotNeededEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	returned := make(chan struct{})
	go func() { Standby(ctx); close(returned) }()
	var spare sys.ProcessID
	fixture{T: t}.until("there is a spare", func() bool {
		all, _ := family{}.listProcesses()
		for p := range all {
			if p.Parent == os.Getpid() && slices.Contains(p.ID.Argv(), "standby") {
				spare = p.ID
			}
		}
		return spare.Alive()
	})
	cancel()
	<-returned
	// Signal 0 also finds a process that has ended and was never reaped.
	if err := syscall.Kill(spare.PID, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the spare, %d, is still there", spare.PID)
	}
}
