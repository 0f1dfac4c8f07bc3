package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"rouse/model"
)

// The test binary is also rouse, for its tests and for the processes they start.
func TestMain(m *testing.M) {
	if os.Getenv("ROUSE_TEST_MAIN") != "" {
		syscall.Exit(Main(os.Args[1:])) // os.Exit waits a second under the race detector.
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got:\n%v\nwant:\n%v", got, want)
	}
}

// checkout is a repository with one commit and a plan, and a home of its own.
type checkout struct {
	*testing.T
	home, dir string
}

func newCheckout(t *testing.T, plan string) checkout {
	t.Parallel()
	home := t.TempDir()
	c := checkout{t, home, filepath.Join(home, "repo")}
	must(t, os.Mkdir(c.dir, 0o700))
	must(t, os.WriteFile(filepath.Join(c.dir, "g.yaml"), []byte(plan), 0o600))
	must(t, c.command("sh", "-c", "cd repo && git init -q && git add . && git commit -qm first").Run())
	t.Cleanup(func() { c.want(0, "", "shutdown") })
	return c
}

func (c checkout) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), name, args...)
	cmd.Dir = c.home
	cmd.Env = []string{
		"ROUSE_TEST_MAIN=1", "PATH=" + os.Getenv("PATH"), "HOME=" + c.home, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	return cmd
}

func (c checkout) rouse(args ...string) *exec.Cmd {
	self, err := os.Executable()
	must(c.T, err)
	return c.command(self, append([]string{"-C", "repo"}, args...)...)
}

// want runs rouse and checks its exit code and a part of its output.
func (c checkout) want(code int, text string, args ...string) string {
	c.Helper()
	cmd := c.rouse(args...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || !strings.Contains(string(out), text) {
		c.Fatalf("rouse %q exited %d, want %d and %q:\n%s", args, cmd.ProcessState.ExitCode(), code, text, out)
	}
	return string(out)
}

// startUntil starts rouse, and returns once it has printed a line with text.
func (c checkout) startUntil(text string, args ...string) (*exec.Cmd, *bufio.Scanner) {
	cmd := c.rouse(args...)
	out, err := cmd.StdoutPipe()
	must(c.T, err)
	cmd.Stderr = cmd.Stdout
	must(c.T, cmd.Start())
	c.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	lines := bufio.NewScanner(out)
	c.readUntil(lines, text)
	return cmd, lines
}

func (c checkout) readUntil(lines *bufio.Scanner, text string) {
	c.Helper()
	for !strings.Contains(lines.Text(), text) {
		if !lines.Scan() {
			c.Fatalf("the output ended with no %q", text)
		}
	}
}

func (c checkout) status() (s model.Snapshot) {
	must(c.T, json.Unmarshal([]byte(c.want(0, "", "status", "g", "--json")), &s))
	return s
}

func exitOf(cmd *exec.Cmd) int {
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode()
}

func TestBadInputAndLookingStoreNothing(t *testing.T) {
	c := newCheckout(t, "work: [{id: b, needs: [a], run: 'true'}, {id: a, run: 'true'}]")
	for line, text := range map[string]string{
		"stauts":                          "status",
		"status --jsno":                   "rouse status --help",
		"logs g":                          "name an item, or a check with --check",
		"pause g h":                       `unexpected argument "h"`,
		"wake":                            "choose one of add, list",
		"wake add g":                      `"id" not set`,
		"wake cancel g":                   "name one wake",
		"report g --format pdf":           "choose one of text, markdown, pr, json",
		"run":                             "give a plan file",
		"run missing.yaml":                "missing.yaml",
		"run g.yaml --jobs 0":             "--jobs must be",
		"run g.yaml --goal x":             "not both",
		"run --goal x --supervisor nope":  `"nope"`,
		"session add s --log x":           "needs --deliver",
		"supervise nope":                  "rouse session add",
		"stop nope":                       "nope",
		"wait nope":                       "nope",
		"-C . run repo/g.yaml":            "not a git repository",
		"-C missing status":               "cannot enter missing",
		"add g --prompt x --run y --id z": "prompt",
	} {
		c.want(2, text, strings.Fields(line)...)
	}
	c.want(0, "1     a            $ true\n2     b     a      $ true\n", "run", "g.yaml", "--dry-run")
	c.want(0, "No graphs yet")
	equal(t, c.want(0, "", "status", "--json"), "[]\n")
	for _, line := range []string{"events", "session list", "wake list", "gc", "shutdown", "version"} {
		c.want(0, "", strings.Fields(line)...)
	}
	_, err := os.Stat(filepath.Join(c.dir, ".git", "rouse"))
	equal(t, errors.Is(err, fs.ErrNotExist), true)
}

func TestAFinishedGraphIsReadWithNoHost(t *testing.T) {
	c := newCheckout(t, `work: [{id: latin, run: 'printf "caf\351\033[0m\n" | tee menu'}]`)
	c.want(0, "[1/1]  succeeded    latin", "run", "g.yaml")
	equal(t, c.want(0, "", "logs", "g", "latin", "-f"), "caf\xe9\x1b[0m\n")
	c.want(0, "+caf\xe9\x1b[0m\n", "diff", "g")
	c.want(0, "## Merged", "report", "g", "--format", "markdown")
	c.want(0, "rouse land g", "wait", "g")
	c.want(0, "g\tfinished\n", "__complete", "land", "")
	c.want(0, "latin\tsucceeded\n", "__complete", "logs", "g", "la")
	equal(t, c.status().HostPID, 0)
}

func TestAGraphThatNeedsSomeoneSaysWhatToDo(t *testing.T) {
	c := newCheckout(t, "work: [{id: a, run: 'exit 3'}, {id: b, needs: [a], run: 'true'}]")
	c.want(1, "rouse retry g", "run", "g.yaml")
	c.want(0, "Blocked", "report", "g")
	c.want(0, "", "stop", "g")
	c.want(1, "g is stopped", "wait", "g")
	c.want(1, "", "resume", "g")
}

// gated is a plan whose first item runs until the test opens its gate.
const gated = `work:
  - {id: a, run: 'echo waiting; until [ -e ~/gate ] || [ ! -e ~ ]; do sleep 0.02; done'}
  - {id: b, needs: [a], run: 'echo "$WORD" > b'}`

func (c checkout) openGate() { must(c.T, os.WriteFile(filepath.Join(c.home, "gate"), nil, 0o600)) }

func TestCtrlCPausesTheGraphAndSavesItsRuns(t *testing.T) {
	c := newCheckout(t, gated)
	run, _ := c.startUntil("started", "run", "g.yaml")
	c.startUntil("waiting", "logs", "g", "a", "-f")
	must(t, run.Process.Signal(syscall.SIGINT))
	equal(t, exitOf(run), 130)
	s := c.status()
	equal(t, s.Status, model.GraphPaused)
	equal(t, s.Tally.Running, 0)
}

func TestAClosedTerminalLeavesTheGraphGoing(t *testing.T) {
	c := newCheckout(t, gated)
	run, _ := c.startUntil("started", "run", "g.yaml")
	_, changes := c.startUntil(`"status":"active"`, "status", "g", "--json", "--follow")
	must(t, run.Process.Signal(syscall.SIGHUP))
	equal(t, exitOf(run), 129)
	c.openGate()
	c.readUntil(changes, `"status":"finished"`)
}

func TestAShutdownEndsRunAndWaitCarriesOn(t *testing.T) {
	c := newCheckout(t, gated)
	run, _ := c.startUntil("started", "run", "g.yaml")
	c.want(0, "has shut down", "shutdown")
	equal(t, exitOf(run), 1)
	c.want(0, "No host is running: `rouse wait g`", "status", "g")
	_, events := c.startUntil("started", "events", "--follow")
	c.openGate()
	c.want(0, "g is finished", "wait", "g")
	c.readUntil(events, "finished")
}

func TestGcAfterAShutdownStartsNothing(t *testing.T) {
	c := newCheckout(t, gated)
	must(t, os.WriteFile(filepath.Join(c.dir, "done.yaml"), []byte("work: [{id: a, run: touch a}]"), 0o600))
	c.want(0, "", "run", "done.yaml")
	c.want(0, "", "run", "g.yaml", "--detach")
	c.startUntil("waiting", "logs", "g", "a", "-f")
	c.want(0, "has shut down", "shutdown")
	c.openGate()
	before := c.status()

	c.want(0, "Removed 1 worktree and the run files of done", "gc")
	after := c.status()
	equal(t, after.HostPID, 0)
	equal(t, after.Rows, before.Rows)
	c.want(0, "g is finished", "wait", "g")
}

func TestAHandOverCarriesTheEnvironmentOfWhoeverStartedTheGraph(t *testing.T) {
	c := newCheckout(t, gated)
	serve, _ := c.startUntil("Serving", "serve")
	run := c.rouse("run", "g.yaml", "--detach")
	run.Env = append(run.Env, "WORD=carried")
	must(t, run.Run())
	must(t, serve.Process.Signal(syscall.SIGHUP))
	equal(t, exitOf(serve), 0)
	c.openGate()
	c.want(0, "", "wait", "g")
	c.want(0, "+carried", "diff", "g")
}
