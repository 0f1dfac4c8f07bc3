package shim

import (
	"context"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"
)

// stranger starts a process that has nothing to do with the run.
func (f fixture) stranger() int {
	cmd := exec.Command("sleep", "60")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	f.must(cmd.Start())
	f.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return cmd.Process.Pid
}

func (f fixture) wantUntouched(pid int) {
	f.Helper()
	time.Sleep(20 * time.Millisecond) // A signal takes a moment to act.
	if !isRunning(pid) {
		f.Error("an unrelated process was ended")
	}
}

// startTree starts a program whose children hold its output open and are hard to find.
func (f fixture) startTree(prelude string) (names []string) {
	names = []string{"program", "child"}
	script := prelude + `echo $$ >program; sleep 60 & echo $! >child; `
	if adoptsOrphans {
		script += `("$TEST_BINARY" setsid -c 'echo $$ >daemon; exec sleep 60' &); `
		names = append(names, "daemon")
	}
	f.start(f.script(script + awaitGo))
	for _, name := range names {
		f.pid(name)
	}
	return names
}

var endings = map[Cause]func(fixture){
	Stopped: func(f fixture) { f.must(f.runs.Stop(id)) },
	Exited:  func(f fixture) { f.write("go", "") },
	Lost:    func(f fixture) { f.signalShim(syscall.SIGKILL) },
}

func TestEveryEndingEndsTheWholeTree(t *testing.T) {
	for cause, end := range endings {
		t.Run(string(cause), func(t *testing.T) {
			f := newFixture(t)
			stranger, names := f.stranger(), f.startTree("")
			end(f)
			if exit := f.wait(cause); len(exit.Survivors) > 0 {
				t.Errorf("outcome is %s", exit)
			}
			f.wantEnded(names...)
			f.wantUntouched(stranger)
		})
	}
}

func TestTreeThatIgnoresSIGTERMIsKilled(t *testing.T) {
	t.Parallel()
	var cases sync.WaitGroup // They sit out the grace together.
	for cause, end := range endings {
		cases.Go(func() {
			t.Run(string(cause), func(t *testing.T) {
				f := fixture{t, Runs{t.TempDir()}, t.TempDir()}
				names := f.startTree("trap '' TERM; ")
				end(f)
				f.wait(cause)
				f.wantEnded(names...)
			})
		})
	}
	cases.Wait()
}

func TestStopLetsTheProgramCleanUp(t *testing.T) {
	f := newFixture(t)
	f.start(f.script(`trap 'sh -c "sleep 0.1 && echo tidy"; exit 0' TERM; sleep 60 & echo $! >child; wait`))
	f.pid("child")
	f.must(f.runs.Stop(id))
	if exit := f.wait(Stopped); exit.Stdout != "tidy\n" || exit.OK() {
		t.Errorf("outcome is %#v", exit)
	}
}

func TestStopIsSafeAroundStart(t *testing.T) {
	f := newFixture(t)
	for delay := range 12 {
		f.runs.Dir = t.TempDir()
		stopped := make(chan error)
		time.AfterFunc(time.Duration(delay)*time.Millisecond/2, func() { stopped <- f.runs.Stop(id) })
		f.start(f.script("exec sleep 60"))
		f.must(<-stopped)
		f.wait(Stopped)
	}
}

func TestRunStoppedBeforehandNeverStarts(t *testing.T) {
	f := newFixture(t)
	f.must(f.runs.Stop(id))
	f.wantState(NeverStarted)
	if exit := f.run(f.script("echo ran >log"), Stopped); f.read("log") != "" || exit.Signal != "" {
		t.Errorf("the program ran: %#v", exit)
	}
}

func TestStopReachesTheSurvivorsOfADeadShim(t *testing.T) {
	f := newFixture(t)
	f.start(f.script("echo $$ >program; exec sleep 60"))
	program := f.pid("program")
	f.signalShim(syscall.SIGKILL)
	f.until("the shim dies", func() bool { return f.state() == Died })
	f.must(f.runs.Stop(id))
	f.until("the program ends", func() bool { return !isRunning(program) })
}

func TestRunStartedFromAnotherIsNotItsToEnd(t *testing.T) {
	f := newFixture(t)
	inner := fixture{t, Runs{filepath.Join(f.dir, "inner")}, f.dir}
	defer func() { _, _ = inner.runs.Wait(context.WithoutCancel(t.Context()), id) }()
	defer f.write("go", "")
	f.run(f.script(`"$TEST_BINARY" host inner . sh -c '`+awaitGo+`'`), Exited)
	f.write("go", "")
	inner.wait(Exited)
}

func TestLingeringChildOutlivesTheRunAndCanStillWrite(t *testing.T) {
	f := newFixture(t)
	spec := f.script(`(` + awaitGo + `head -c 300000 /dev/zero && echo x >&2 && echo wrote >log) & echo sent`)
	spec.Linger = true
	exit := f.run(spec, Exited)
	f.write("go", "")
	f.until("the child has written", func() bool { return f.read("log") != "" })
	if !exit.OK() || f.output() != "sent\n" {
		t.Errorf("outcome is %s, with output %.20q", exit, f.output())
	}
}

func TestTimeoutEndsEvenLingeringChildren(t *testing.T) {
	f := newFixture(t)
	spec := f.script("sleep 60 & echo $! >child; wait")
	spec.Timeout, spec.Linger = 300*time.Millisecond, true
	exit := f.run(spec, TimedOut)
	if exit.String() != "timed out after 300ms" || exit.EndedAt.Sub(exit.StartedAt) < spec.Timeout {
		t.Errorf("outcome is %#v", exit)
	}
	f.wantEnded("child")
}

func TestSilenceCountsFromTheLastSignOfLife(t *testing.T) {
	for name, sign := range map[string]string{"output": "echo .", "heartbeat": `echo . >>"$0"`} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			spec := f.script(`for i in 1 2 3 4 5 6 7; do ` + sign + `; sleep 0.1; done; echo done >log; exec sleep 60`)
			spec.Command = append(spec.Command, filepath.Join(f.runs.Path(id), "beat"))
			spec.Silence, spec.Heartbeat = 500*time.Millisecond, "beat"
			if exit := f.run(spec, Silent); exit.String() != "silent for 500ms" || f.read("log") == "" {
				t.Errorf("outcome is %s, and the log %q", exit, f.read("log"))
			}
		})
	}
}

func TestSuspendedTimeDoesNotCount(t *testing.T) {
	f := newFixture(t)
	spec := f.script("sleep 0.02; echo $$ >program; " + awaitGo + "sleep 0.05")
	spec.Timeout, spec.Silence = 700*time.Millisecond, 700*time.Millisecond
	f.start(spec)
	f.pid("program")
	f.signalShim(syscall.SIGSTOP)
	time.Sleep(spec.Timeout + 100*time.Millisecond)
	f.signalShim(syscall.SIGCONT)
	f.write("go", "")
	f.wait(Exited)
}
