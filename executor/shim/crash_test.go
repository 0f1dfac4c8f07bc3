package shim

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"rouse/internal/sys"
	"rouse/internal/sys/crashpoint"
)

func TestCrashBeforeTheMarkLeavesTheRunStartable(t *testing.T) {
	f := newFixture(t)
	const script = "echo ran >>log"
	if out, _ := f.host(script, crashpoint.Variable+"=shim-locked").Output(); !strings.Contains(string(out), ErrNeverStarted.Error()) {
		t.Errorf("Start said %q", out)
	}
	f.wantState(NeverStarted)
	if _, err := f.runs.Wait(t.Context(), id); !errors.Is(err, ErrNeverStarted) {
		t.Errorf("Wait = %v", err)
	}
	f.run(f.script(script), Exited)
	if got := f.read("log"); got != "ran\n" {
		t.Errorf("log is %q", got)
	}
}

func TestCrashAfterTheMarkNeverStartsAgain(t *testing.T) {
	for point, c := range map[string]struct {
		script string
		runs   bool
	}{
		"shim-marked":  {"echo $$ >program", false},
		"shim-spawned": {"echo $$ >program; exec sleep 60", true},
		"shim-exited":  {"echo $$ >program", true},
	} {
		t.Run(point, func(t *testing.T) {
			f := newFixture(t)
			f.must(f.host(c.script, crashpoint.Variable+"="+point).Run())
			f.until("the shim dies", func() bool { return f.state() == Died })
			if c.runs {
				f.pid("program")
			}
			f.run(f.script("echo ran >again"), Lost)
			if c.runs {
				f.wantEnded("program")
			}
			if f.read("again") != "" || (f.read("program") != "") != c.runs {
				t.Errorf("first start wrote %q, second %q", f.read("program"), f.read("again"))
			}
		})
	}
}

func TestLostRunKeepsItsLastOutputAndSignOfLife(t *testing.T) {
	f := newFixture(t)
	f.start(f.script("sleep 0.05; echo working; exec sleep 60"))
	f.until("output arrives", func() bool { return f.output() != "" })
	f.signalShim(syscall.SIGKILL)
	exit := f.wait(Lost)
	if exit.Tail != "working\n" || exit.EndedAt <= exit.StartedAt || exit.EndedAt != changedAt(f.runs.Path(id), outputFile) {
		t.Errorf("outcome is %#v", exit)
	}
}

func TestShutdownIsAnInterruption(t *testing.T) {
	for name, script := range map[string]string{
		"shim alone":    `kill $PPID; exec sleep 60`,
		"clean exit":    `kill $PPID; exit 0`,
		"program first": `(sleep 0.01; kill $PPID) & kill $$`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.run(f.script("echo $$ >program; "+script), Lost)
			f.wantState(Died)
			f.wantEnded("program")
		})
	}
}

func TestTornRecordIsLostAndNeverStartsAgain(t *testing.T) {
	f := newFixture(t)
	f.run(f.script("echo ran >>log"), Exited)
	path := filepath.Join(f.runs.Path(id), recordFile)
	whole, err := os.ReadFile(path)
	f.must(err)
	f.until("the shim has gone", func() bool { return isShim(f.runs.Path(id), 0) })
	for size := strings.LastIndexByte(string(whole), '}'); size > 0; size -= 37 {
		f.must(os.Truncate(path, int64(size)))
		f.run(f.script("echo ran >>log"), Lost)
	}
	if got := f.read("log"); got != "ran\n" {
		t.Errorf("log is %q", got)
	}
}

func TestReusedProcessIDIsNotSignalled(t *testing.T) {
	f := newFixture(t)
	stranger := f.stranger()
	f.must(os.MkdirAll(f.runs.Path(id), 0o700))
	old := record{Mark: mark{StartedAt: 1, Family: family{Tag: newFamily().Tag, Shim: stranger, Founded: 1}}}
	f.must(os.WriteFile(filepath.Join(f.runs.Path(id), recordFile), old.line(), 0o600))
	f.must(f.runs.Stop(id))
	f.wait(Lost)
	send(sys.Process{ID: sys.ProcessID{PID: stranger, Start: 1}}, syscall.SIGKILL)
	f.wantUntouched(stranger)
}

// limitedHost starts the run with a cap on file size, in blocks of 512 bytes. Writes fail as on a full disk.
func (f fixture) limitedHost(blocks, script string) *exec.Cmd {
	cmd := f.host(script)
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f ` + blocks + `; exec "$@"`, "sh"}, cmd.Args...)
	return cmd
}

func TestFullDiskKeepsTheOutcome(t *testing.T) {
	f := newFixture(t)
	f.must(f.limitedHost("8", "head -c 1000000 /dev/zero; head -c 9000 /dev/zero >&2; exit 7").Run())
	if exit := f.wait(Exited); exit.Code != 7 || !strings.Contains(exit.Error, "cut short") {
		t.Errorf("outcome is %s, with error %q", exit, exit.Error)
	}
}

func TestFullDiskRefusesToStartUnrecorded(t *testing.T) {
	f := newFixture(t)
	if out, _ := f.limitedHost("1", "echo ran >>log").Output(); !strings.Contains(string(out), "file too large") {
		t.Errorf("Start said %q", out)
	}
	f.run(f.script("echo ran >>log"), Exited)
	if got := f.read("log"); got != "ran\n" {
		t.Errorf("log is %q", got)
	}
}
