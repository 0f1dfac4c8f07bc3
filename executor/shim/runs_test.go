package shim

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"go.uber.org/goleak"
)

func TestOutcomeDescribesTheProgram(t *testing.T) {
	f := newFixture(t)
	f.wantState(NeverStarted)
	if _, err := f.runs.Wait(t.Context(), id); !errors.Is(err, ErrNeverStarted) {
		t.Fatalf("Wait before Start = %v", err)
	}
	spec := f.script(`cat; ` + awaitGo + `echo oops >&2; exit 3`)
	spec.Stdin = []byte("hello\n")
	f.start(spec)
	f.until("output arrives while the program runs", func() bool { return f.output() == "hello\n" })
	f.wantState(Alive)
	f.write("go", "")
	exit := f.wait(Exited)
	if exit.OK() || exit.String() != "exit 3" || exit.Stdout != "hello\n" || exit.Stderr != "oops\n" ||
		exit.Tail != "hello\noops\n" || f.output() != exit.Tail || exit.StartedAt == 0 || exit.EndedAt < exit.StartedAt {
		t.Errorf("outcome is %#v", exit)
	}
	f.must(f.runs.Stop(id))
	f.wantState(Ended)
	f.wait(Exited)
}

func TestProgramsOwnSignalIsNotAnInterruption(t *testing.T) {
	for _, name := range []string{"KILL", "TERM", "HUP"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			if exit := f.run(f.script("kill -"+name+" 0"), Signalled); exit.String() != "killed by SIG"+name {
				t.Errorf("outcome is %s", exit)
			}
		})
	}
}

func TestUnstartableProgramIsAnOutcome(t *testing.T) {
	for want, spec := range map[string]Spec{
		"not found":        {Command: []string{"sh"}, Env: []string{"PATH=/nowhere"}},
		"no such file":     {Command: []string{"sh"}, Dir: "/nowhere"},
		"command is empty": {},
		"is a directory":   {Command: []string{"/etc"}},
		"too long":         {Command: []string{"sh", strings.Repeat("x", 4<<20)}},
	} {
		t.Run(want, func(t *testing.T) {
			if exit := newFixture(t).run(spec, Unstartable); !strings.Contains(exit.String(), want) {
				t.Errorf("outcome is %s", exit)
			}
		})
	}
}

func TestCommandIsFoundFromItsOwnFolderAndPath(t *testing.T) {
	for command, path := range map[string]string{"./tool": "/nowhere", "tool": "."} {
		t.Run(path, func(t *testing.T) {
			f := newFixture(t)
			f.must(os.Symlink("/bin/sh", filepath.Join(f.dir, "tool")))
			spec := Spec{Command: []string{command, "-c", "echo found"}, Dir: f.dir, Env: []string{"PATH=/bin", "PATH=" + path}}
			if exit := f.run(spec, Exited); exit.Stdout != "found\n" {
				t.Errorf("output is %q", exit.Tail)
			}
		})
	}
}

func TestEnvironmentArrivesExactlyAndStaysOffDisk(t *testing.T) {
	f := newFixture(t)
	spec := f.script(`printf %s "$KEY$1$GOMAXPROCS$HOME" >seen`)
	spec.Command = append(spec.Command, "sh", "\xfe$(id)")
	spec.Env = []string{"KEY=old", "KEY=s3cret\xff"}
	f.run(spec, Exited)
	if got := f.read("seen"); got != "s3cret\xff\xfe$(id)" {
		t.Errorf("the program saw %q", got)
	}
	f.must(filepath.Walk(f.runs.Dir, func(path string, info fs.FileInfo, err error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), "s3cret") || info.Mode()&0o077 != 0 {
			t.Errorf("%s (%s) is not private", path, info.Mode())
		}
		return err
	}))
}

func TestUnreadInputDoesNotHoldTheRun(t *testing.T) {
	f := newFixture(t)
	spec := f.script("true")
	spec.Stdin = make([]byte, 4<<20)
	if exit := f.run(spec, Exited); !exit.OK() {
		t.Errorf("outcome is %s", exit)
	}
}

func TestIDCannotLeaveTheFolder(t *testing.T) {
	for _, id := range []string{"", "..", "../x", "a/b"} {
		if path := (Runs{"/runs"}).Path(id); filepath.Dir(path) != "/runs" {
			t.Errorf("Path(%q) = %s", id, path)
		}
	}
}

func TestRacingStartsRunTheProgramOnce(t *testing.T) {
	f := newFixture(t)
	const script = "echo ran >>log"
	var racers sync.WaitGroup
	for range 6 {
		for _, start := range []func() error{f.host(script).Run, func() error { return f.runs.Start(id, f.script(script)) }} {
			racers.Go(func() {
				if err := start(); err != nil {
					t.Error(err)
				}
			})
		}
	}
	racers.Wait()
	f.wait(Exited)
	f.run(f.script(script), Exited)
	if got := f.read("log"); got != "ran\n" {
		t.Errorf("log is %q", got)
	}
}

func TestRunOutlivesItsHostAndHoldsNothingOfIt(t *testing.T) {
	f := newFixture(t)
	r, w, err := os.Pipe()
	f.must(err)
	defer r.Close()
	host := f.host(awaitGo + "echo done")
	host.Stdout, host.Stderr, host.ExtraFiles = w, w, []*os.File{w, w, w}
	host.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	f.must(host.Run())
	w.Close()
	if _, err := io.ReadAll(r); err != nil { // Ends only if no process holds w.
		t.Fatal(err)
	}
	if err := syscall.Kill(-host.Process.Pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("something stayed in the host's process group: %v", err)
	}
	f.signalShim(syscall.SIGHUP)
	f.write("go", "")
	if exit := f.wait(Exited); exit.Stdout != "done\n" {
		t.Errorf("output is %q", exit.Tail)
	}
}

func TestShimLeavesNoZombie(t *testing.T) {
	f := newFixture(t)
	f.start(f.script("echo $PPID >shim"))
	shim := f.pid("shim")
	f.until("the shim is reaped", func() bool { return syscall.Kill(shim, 0) != nil })
}

func TestCancelledWaitLeavesTheRunAlone(t *testing.T) {
	f := fixture{t, Runs{t.TempDir()}, t.TempDir()} // Not parallel, so that goroutines can be counted.
	f.must(f.host(awaitGo).Run())
	before := goleak.IgnoreCurrent()
	ctx, cancel := context.WithTimeout(t.Context(), patience/1000)
	defer cancel()
	if _, err := f.runs.Wait(ctx, id); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Wait = %v", err)
	}
	goleak.VerifyNone(t, before)
	f.write("go", "")
	f.wait(Exited)
}

func TestDeletedBinaryStillRunsItself(t *testing.T) {
	if Self() == testBinary {
		t.Skip("this system reaches a binary only by its path")
	}
	f := newFixture(t)
	binary := filepath.Join(f.dir, "copy")
	f.must(exec.Command("cp", testBinary, binary).Run())
	f.must(exec.Command(binary, "orphaned-host", f.runs.Dir).Run())
	if exit := f.wait(Exited); exit.Stdout != "rouse" {
		t.Errorf("output is %q", exit.Tail)
	}
}
