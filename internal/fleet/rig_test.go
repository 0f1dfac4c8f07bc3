package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"rouse/executor"
	"rouse/internal/cli"
	"rouse/internal/fleet"
	"rouse/internal/fleet/fleettest"
	"rouse/internal/worker"
	"rouse/model"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-test.") {
		os.Exit(cli.Main(os.Args[1:]))
	}
	m.Run()
}

// A site is a hub with its host's key.
type site struct {
	testing.TB
	*fleettest.Hub
	ctx context.Context
}

// newSite does not start the hub.
func newSite(t testing.TB, nodes int) *site {
	t.Helper()
	config := t.TempDir()
	s := &site{TB: t, Hub: fleettest.NewHub(t, must(os.Executable()), []string{"XDG_CONFIG_HOME=" + config, "GORACE=atexit_sleep_ms=0"}, nodes)}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	s.ctx = ctx
	return s
}

func (s *site) dial(repo *executor.Repo) *fleet.Fleet {
	f := must(fleet.Dial(s.Key, repo))
	s.Cleanup(f.Close)
	return f
}

// until waits for the workers to be as wanted.
func (s *site) until(f *fleet.Fleet, wanted func(model.Workers) bool) model.Workers {
	s.Helper()
	for {
		view, changed := f.View()
		if wanted(view) {
			return view
		}
		select {
		case <-changed:
		case <-s.ctx.Done():
			s.Fatalf("the workers never came to be as wanted: %+v", view)
		}
	}
}

func (s *site) untilStatus(f *fleet.Fleet, name string, status model.WorkerStatus) (found model.Worker) {
	s.Helper()
	s.until(f, func(all model.Workers) bool {
		found, _ = all.Find(name)
		return all.ConnectedAt != 0 && found.Status == status
	})
	return found
}

// A host has a repository with one commit, and a graph.
type host struct {
	*site
	*fleet.Fleet
	repo        *executor.Repo
	graph, base string
	serial      int
}

func (s *site) newHost(script string) *host {
	s.Helper()
	h := &host{site: s, graph: filepath.Join(s.TempDir(), "graph")}
	dir := must(filepath.EvalSymlinks(s.TempDir()))
	h.base = s.sh(dir, "git init -q -b main; echo a >a; "+script+"; git add -A; git commit -qm base --allow-empty; git rev-parse HEAD")
	h.repo = must(executor.Locate(dir))
	h.Fleet = s.dial(h.repo)
	return h
}

// join starts the hub and a worker, and returns that as the host sees it.
func (h *host) join(machine *fleettest.Worker) worker.Worker {
	h.Helper()
	h.Start()
	machine.Start()
	return h.Worker(h.untilStatus(h.Fleet, machine.Name, model.WorkerReady).WorkerRef)
}

func (h *host) run() worker.Run {
	h.serial++
	return worker.Run{Dir: h.graph, ID: fmt.Sprint("run-", h.serial)}
}

func (h *host) request(commit string) worker.PrepareRequest {
	run := h.run()
	return worker.PrepareRequest{
		Tree: worker.Tree{Graph: h.graph, Name: "t", Branch: model.WorkBranch("g", "item")}, Setup: worker.Setup{Settings: model.DefaultSettings()},
		Run: run, Commit: commit, RescueRef: model.RescueRef("g", run.ID, 1),
	}
}

// play prepares a tree, runs a script in it and returns the words that it printed.
func (h *host) play(w worker.Worker, req worker.PrepareRequest, script string) string {
	h.Helper()
	_, err := repeat(h.ctx, func() (worker.Prepared, error) { return w.Prepare(h.ctx, req) })
	h.ok(err)
	ending, err := repeat(h.ctx, func() (worker.Ending, error) {
		return worker.Finish(h.ctx, h.ctx, w, req.Run, worker.Launch{Script: script, Tree: req.Tree, Env: req.Env}, nil)
	})
	h.ok(err)
	if !ending.OK() {
		h.Fatalf("%s: %s\n%s", script, ending, ending.Tail)
	}
	return strings.Join(strings.Fields(ending.Stdout), " ")
}

func saving(req worker.PrepareRequest) worker.SaveRequest {
	return worker.SaveRequest{Tree: req.Tree, Ref: model.RunRef("g", req.Run.ID, 1), Start: req.Commit, Base: req.Commit, Message: "Save"}
}

func (h *host) save(w worker.Worker, req worker.SaveRequest) (worker.Saved, error) {
	return repeat(h.ctx, func() (worker.Saved, error) { return w.Save(h.ctx, req) })
}

func (h *host) git(args string) string { return h.sh(h.repo.Root, "git "+args) }

// repeat makes a call until the worker is reached.
func repeat[T any](ctx context.Context, call func() (T, error)) (T, error) {
	for {
		if value, err := call(); !errors.Is(err, worker.ErrUnreachable) || ctx.Err() != nil {
			return value, err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// sh returns the words that a script printed.
func (s *site) sh(dir, script string) string {
	s.Helper()
	cmd := exec.CommandContext(s.ctx, "sh", "-ec", script)
	cmd.Dir, cmd.Stderr = dir, s.Output()
	cmd.Env = append(os.Environ(), "GIT_AUTHOR_NAME=user", "GIT_AUTHOR_EMAIL=user@example.com", "GIT_COMMITTER_NAME=user", "GIT_COMMITTER_EMAIL=user@example.com")
	out, err := cmd.Output()
	if err != nil {
		s.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *site) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) equal(got, want any) {
	s.Helper()
	if !reflect.DeepEqual(got, want) {
		s.Errorf("got %#v, want %#v", got, want)
	}
}

func (s *site) mentions(text any, part string) {
	s.Helper()
	if !strings.Contains(fmt.Sprint(text), part) {
		s.Errorf("%q does not mention %q", fmt.Sprint(text), part)
	}
}
