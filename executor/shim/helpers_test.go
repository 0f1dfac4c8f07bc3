package shim

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"rouse/internal/sys"

	"go.uber.org/goleak"
)

const (
	id       = "run"
	patience = 20 * time.Second
)

// roles are the parts that the test binary plays in other processes.
var roles = map[string]func(args []string) error{
	// host RUNS DIR COMMAND... starts a run and exits.
	"host": func(args []string) error {
		return Runs{args[0]}.Start(id, Spec{Dir: args[1], Command: args[2:], Env: testEnv})
	},
	// orphaned-host deletes its own binary first.
	"orphaned-host": func(args []string) error {
		if err := os.Remove(os.Args[0]); err != nil {
			return err
		}
		return Runs{args[0]}.Start(id, Spec{Command: []string{Self(), "name"}, Env: testEnv})
	},
	"name": func([]string) error {
		_, err := fmt.Print(os.Args[0])
		return err
	},
	// setsid COMMAND... leaves the session and drops its environment.
	"setsid": func(args []string) error {
		if _, err := syscall.Setsid(); err != nil {
			return err
		}
		return syscall.Exec("/bin/sh", append([]string{"sh"}, args...), nil)
	},
}

var testEnv = []string{"PATH=/usr/bin:/bin", "GORACE=atexit_sleep_ms=0", "TEST_BINARY=" + testBinary}

var testBinary, _ = os.Executable()

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		if err := roles[os.Args[1]](os.Args[2:]); err != nil {
			fmt.Print(err)
			os.Exit(1)
		}
		return
	}
	os.Setenv("GORACE", "atexit_sleep_ms=0") // or every shim built with -race sleeps for a second
	goleak.VerifyTestMain(m)
}

// fixture is one run, and the folder in which its program works.
type fixture struct {
	*testing.T
	runs Runs
	dir  string
}

func newFixture(t *testing.T) fixture {
	t.Parallel()
	f := fixture{t, Runs{filepath.Join(t.TempDir(), "runs")}, t.TempDir()}
	t.Cleanup(func() {
		_ = f.runs.Stop(id)
		_, _ = f.runs.Wait(context.WithoutCancel(t.Context()), id)
	})
	return f
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) script(text string) Spec {
	return Spec{Command: []string{"sh", "-c", text}, Dir: f.dir, Env: testEnv}
}

func (f fixture) start(spec Spec) {
	f.Helper()
	f.must(f.runs.Start(id, spec))
}

// host prepares another process that starts the run.
func (f fixture) host(script string, env ...string) *exec.Cmd {
	cmd := exec.Command(testBinary, "host", f.runs.Dir, f.dir, "sh", "-c", script)
	cmd.Env = slices.Concat(env, testEnv)
	return cmd
}

func (f fixture) wait(want Cause) Exit {
	f.Helper()
	ctx, cancel := context.WithTimeout(f.Context(), patience)
	defer cancel()
	exit, err := f.runs.Wait(ctx, id)
	if err != nil || exit.Cause != want {
		f.Fatalf("Wait = %s (%s), %v; want %s. Output: %.200s", exit.Cause, exit, err, want, exit.Tail)
	}
	return exit
}

func (f fixture) run(spec Spec, want Cause) Exit {
	f.Helper()
	f.start(spec)
	return f.wait(want)
}

func (f fixture) state() State {
	f.Helper()
	state, err := f.runs.Observe(id)
	f.must(err)
	return state
}

func (f fixture) wantState(want State) {
	f.Helper()
	if got := f.state(); got != want {
		f.Fatalf("state is %q, want %q", got, want)
	}
}

func (f fixture) until(what string, holds func() bool) {
	f.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("gave up waiting until %s", what)
		}
	}
}

// read returns a file of the program's, or nothing.
func (f fixture) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(f.dir, name))
	return string(content)
}

func (f fixture) write(name, content string) {
	f.Helper()
	f.must(os.WriteFile(filepath.Join(f.dir, name), []byte(content), 0o700))
}

func (f fixture) output() string {
	content, _ := os.ReadFile(f.runs.OutputPath(id))
	return string(content)
}

// pid waits for the program to write a process id to a file.
func (f fixture) pid(name string) int {
	f.Helper()
	f.until(name+" is written", func() bool { return strings.HasSuffix(f.read(name), "\n") })
	pid, err := strconv.Atoi(strings.TrimSpace(f.read(name)))
	f.must(err)
	return pid
}

func (f fixture) signalShim(sig syscall.Signal) {
	f.Helper()
	seen, err := inspect(f.runs.Path(id))
	if err != nil || seen.shim == 0 {
		f.Fatalf("no shim to signal: %v", err)
	}
	f.must(syscall.Kill(seen.shim, sig))
}

func (f fixture) wantEnded(names ...string) {
	f.Helper()
	for _, name := range names {
		if pid := f.pid(name); isRunning(pid) {
			f.Errorf("the %s process is still running", name)
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

func isRunning(pid int) bool { return sys.Lookup(pid).ID.Alive() }

// awaitGo is a script that waits for the test to write the file "go".
const awaitGo = `until [ -e go ]; do sleep 0.02; done; `
