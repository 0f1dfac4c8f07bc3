package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"rouse/internal/testkit/quick"

	"rouse/internal/cli"
	"rouse/model"
)

// patience bounds each wait. It is never a measure of speed.
const patience = 90 * time.Second

// binDir holds a link named rouse to this binary.
var binDir string

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "rouse" || len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-test.") {
		os.Exit(cli.Main(os.Args[1:]))
	}
	self, err := os.Executable()
	if err == nil {
		binDir, err = os.MkdirTemp("", "rouse-bin-")
	}
	if err == nil {
		err = os.Symlink(self, filepath.Join(binDir, "rouse"))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(binDir)
	// Many tests mostly wait.
	_ = flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0)))
	m.Run()
}

// setting reads a number from the environment.
func setting(name string, otherwise int) int {
	if n, err := strconv.Atoi(os.Getenv(name)); err == nil {
		return n
	}
	return otherwise
}

// rig is a user with a repository. Scripts reach its scratch folder as $T.
type rig struct {
	testing.TB
	// T is the scratch folder, outside the repository.
	T    string
	Repo string
	Env  []string
}

// newRig makes a repository on the branch main with one commit, of README.
func newRig(t testing.TB) *rig {
	t.Helper()
	quick.SampleCases(t)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{TB: t, T: dir, Repo: filepath.Join(dir, "repo")}
	r.Env = []string{
		"T=" + dir, "HOME=" + filepath.Join(dir, "home"), "PATH=" + binDir + ":" + os.Getenv("PATH"),
		"LANG=C.UTF-8", "TERM=xterm-256color", "GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0",
	}
	r.write("../home/.gitconfig", "[user]\nname = user\nemail = user@example.com\n[maintenance]\nauto = false\n")
	r.write("README", "hello\n")
	r.sh("git init -q -b main && git add . && git commit -qm start")
	t.Cleanup(r.leave)
	return r
}

// leave ends whatever the test left going, through rouse itself.
func (r *rig) leave() {
	if r.Failed() {
		r.Log(r.try("events", "g"))
	}
	var graphs []model.Overview
	_ = json.Unmarshal([]byte(r.try("status", "--json").Stdout), &graphs) // a test may have ruined the store
	for _, g := range graphs {
		if g.Live {
			r.try("stop", g.GraphID)
		}
	}
	r.try("shutdown")
}

// write makes a file, relative to the repository.
func (r *rig) write(name, content string) {
	r.Helper()
	path := filepath.Join(r.Repo, name)
	r.must(os.MkdirAll(filepath.Dir(path), 0o755))
	r.must(os.WriteFile(path, []byte(content), 0o755))
}

// plan writes a plan for the graph g, outside the repository, and returns its path.
func (r *rig) plan(content string) string {
	r.write("../g.yaml", content)
	return filepath.Join(r.T, "g.yaml")
}

// scratch reads a file in $T; one that is missing reads as empty.
func (r *rig) scratch(name string) string {
	content, _ := os.ReadFile(filepath.Join(r.T, name))
	return string(content)
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// command prepares a program to run in the repository as the user.
func (r *rig) command(name string, args ...string) *exec.Cmd {
	if name == "rouse" {
		name = filepath.Join(binDir, name)
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	r.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.Repo, r.Env, time.Second
	return cmd
}

// sh runs a script that must succeed, and returns its trimmed output.
func (r *rig) sh(script string) string {
	r.Helper()
	output, err := r.command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// outcome is how a rouse command ended.
type outcome struct {
	Code           int
	Stdout, Stderr string
}

func (o outcome) String() string { return o.Stdout + o.Stderr }

// process is a rouse command that is under way.
type process struct {
	*exec.Cmd
	stdout, stderr strings.Builder
}

// start starts a rouse command, which is killed if the test ends first.
func (r *rig) start(args ...string) *process {
	r.Helper()
	p := &process{Cmd: r.command("rouse", args...)}
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	r.must(p.Start())
	return p
}

func (p *process) wait() outcome {
	_ = p.Wait() // the exit code says it all
	return outcome{p.ProcessState.ExitCode(), p.stdout.String(), p.stderr.String()}
}

func (r *rig) try(args ...string) outcome {
	r.Helper()
	return r.start(args...).wait()
}

// exits runs a rouse command that must end with code, and returns all its output.
func (r *rig) exits(code int, args ...string) string {
	r.Helper()
	got := r.try(args...)
	if got.Code != code {
		r.Fatalf("rouse %s: exit %d, want %d\n%s", strings.Join(args, " "), got.Code, code, got)
	}
	return got.String()
}

func (r *rig) rouse(args ...string) string {
	r.Helper()
	return r.exits(0, args...)
}

// status is `rouse status GRAPH --json`.
type status struct{ model.Snapshot }

// item is the zero view if there is no such item.
func (s status) item(id string) model.WorkView {
	if i := slices.IndexFunc(s.Work, func(w model.WorkView) bool { return w.WorkID == id }); i >= 0 {
		return s.Work[i]
	}
	return model.WorkView{}
}

func (r *rig) status(graphID string) (s status) {
	r.Helper()
	r.must(json.Unmarshal([]byte(r.rouse("status", graphID, "--json")), &s.Snapshot))
	return s
}

// until follows a graph, which must exist, to the first status that is wanted.
func (r *rig) until(graphID string, wanted func(status) bool) status {
	r.Helper()
	cmd := r.command("rouse", "status", graphID, "--json", "--follow")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	r.must(err)
	r.must(cmd.Start())
	defer cmd.Wait()         //nolint:errcheck // it is killed
	defer cmd.Process.Kill() //nolint:errcheck // it may have ended
	for lines := json.NewDecoder(bufio.NewReader(stdout)); ; {
		var next status
		if err := lines.Decode(&next.Snapshot); err != nil {
			r.Fatalf("graph %s never came to the state wanted: %v %s\n%s%s", graphID, err, &stderr, r.try("events", graphID), r.try("status", graphID))
		}
		if wanted(next) {
			return next
		}
	}
}

// untilItem waits for an item to have a status.
func (r *rig) untilItem(graphID, workID string, want model.WorkStatus) status {
	r.Helper()
	return r.until(graphID, func(s status) bool { return s.item(workID).Status == want })
}

// gate is a named pipe in $T, at which a script waits with `read _ <$T/NAME`.
type gate struct {
	rig  *rig
	path string
}

func (r *rig) gate(name string) gate {
	r.Helper()
	g := gate{r, filepath.Join(r.T, name)}
	r.must(syscall.Mkfifo(g.path, 0o600))
	return g
}

// reached waits for a script to be at the gate, and returns what lets it through.
func (g gate) reached() (open func()) {
	g.rig.Helper()
	opened := make(chan *os.File, 1)
	go func() {
		pipe, _ := os.OpenFile(g.path, os.O_WRONLY, 0)
		opened <- pipe
	}()
	select {
	case pipe := <-opened:
		g.rig.Cleanup(func() { pipe.Close() })
		return func() { fmt.Fprintln(pipe); pipe.Close() }
	case <-time.After(patience):
		g.rig.Fatalf("nothing came to the gate %s", g.path)
		return nil
	}
}

// open waits for a script to be at the gate, and lets it through.
func (g gate) open() {
	g.rig.Helper()
	g.reached()()
}

func (r *rig) contains(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.Errorf("missing %q in:\n%s", part, text)
		}
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
