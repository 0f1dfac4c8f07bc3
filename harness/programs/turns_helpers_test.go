package programs_test

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"rouse/harness/programs"
	"rouse/harness/tail"
	"rouse/model"
)

const (
	turnToolsArg = "__turn-tools"
	turnView     = "Nothing is scheduled."
)

// The test binary stands in for `rouse __turn`, and for the tools it attaches.
func init() {
	switch {
	case len(os.Args) > 1 && os.Args[1] == programs.TurnArg:
		os.Exit(programs.TurnMain(os.Args[2:]))
	case len(os.Args) > 1 && os.Args[1] == turnToolsArg:
		server := mcp.NewServer(&mcp.Implementation{Name: "rouse", Version: "1"}, nil)
		mcp.AddTool(server, &mcp.Tool{Name: "view_agent_graph", Description: "Shows the graph."},
			func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: turnView}}}, nil, nil
			})
		_ = server.Run(context.Background(), &mcp.StdioTransport{})
		os.Exit(0)
	}
}

// turnSite is where turns run.
type turnSite struct {
	t          *testing.T
	tree, home string
	env        []string
}

func newTurnSite(t *testing.T) turnSite {
	tree, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	// The race detector would otherwise sleep for a second at each exit.
	return turnSite{t, tree, t.TempDir(), []string{"PATH=/usr/bin:/bin", "HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}}
}

func (s turnSite) self() string {
	path, err := os.Executable()
	must(s.t, err)
	return path
}

func (s turnSite) has(name string) bool {
	_, err := os.Stat(filepath.Join(s.tree, name))
	return err == nil
}

// turnRun is one `rouse __turn`, in a process group of its own as under a shim.
type turnRun struct {
	t                  *testing.T
	dir                string
	cmd                *exec.Cmd
	exited             chan struct{}
	transcript, stderr bytes.Buffer
}

func (s turnSite) start(turn model.Turn) *turnRun {
	s.t.Helper()
	turn.Home = s.home
	input, err := json.Marshal(turn)
	must(s.t, err)
	r := &turnRun{t: s.t, dir: s.t.TempDir(), exited: make(chan struct{})}
	r.cmd = exec.Command(s.self(), programs.TurnArg, r.dir)
	r.cmd.Dir, r.cmd.Env, r.cmd.SysProcAttr = s.tree, s.env, &syscall.SysProcAttr{Setpgid: true}
	r.cmd.Stdin, r.cmd.Stdout, r.cmd.Stderr = bytes.NewReader(input), &r.transcript, &r.stderr
	must(s.t, r.cmd.Start())
	go func() {
		_ = r.cmd.Wait()
		close(r.exited)
	}()
	s.t.Cleanup(func() {
		r.signal(syscall.SIGKILL)
		<-r.exited
		if s.t.Failed() {
			s.t.Logf("transcript:\n%s\nstderr:\n%s", model.Tail(r.transcript.String(), 2000), model.Tail(r.stderr.String(), 2000))
		}
	})
	return r
}

func (s turnSite) run(turn model.Turn) model.TurnReport {
	s.t.Helper()
	return s.start(turn).end()
}

func (r *turnRun) signal(signal syscall.Signal) {
	select {
	case <-r.exited:
	default:
		_ = syscall.Kill(-r.cmd.Process.Pid, signal)
	}
}

const patience = 90 * time.Second

func (r *turnRun) await(event <-chan struct{}) {
	r.t.Helper()
	select {
	case <-event:
	case <-time.After(patience):
		r.t.Fatal("the turn hangs")
	}
}

// end waits for the process, whose exit code must agree with its report.
func (r *turnRun) end() model.TurnReport {
	r.t.Helper()
	r.await(r.exited)
	report, err := programs.ReadReport(r.dir)
	must(r.t, err)
	if r.cmd.ProcessState.Success() != (report.End == model.TurnCompleted) {
		r.t.Errorf("%v, with the report %+v", r.cmd.ProcessState, report)
	}
	return report
}

// until waits for a report that satisfies ready, while the turn still runs.
func (r *turnRun) until(ready func(model.TurnReport) bool) model.TurnReport {
	r.t.Helper()
	changed := tail.Changes(r.t.Context(), filepath.Join(r.dir, programs.ReportFile))
	for {
		report, err := programs.ReadReport(r.dir)
		must(r.t, err)
		if report.End != "" {
			r.t.Fatalf("the turn ended first: %+v", report)
		}
		if ready(report) {
			return report
		}
		r.await(changed)
	}
}

func (r *turnRun) untilWritten(path, text string) {
	r.t.Helper()
	for changed := tail.Changes(r.t.Context(), path); ; r.await(changed) {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), text) {
			return
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%s = %q, want it to contain %q", what, model.Head(got, 1000), want)
	}
}
