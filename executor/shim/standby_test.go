package shim

import (
	"context"
	"fmt"
	"testing"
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

func TestASpareShimThatIsNotNeededEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	Standby(ctx) // it returns only once the process has been reaped
	select {
	case <-spares:
		t.Error("a spare is still on offer")
	default:
	}
}
