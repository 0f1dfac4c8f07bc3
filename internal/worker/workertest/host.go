package workertest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"rouse/internal/testkit/quick"

	"rouse/executor"
	"rouse/internal/worker"
	"rouse/model"
)

// A host is one test's repository, graph and worker. Scripts find its folder in $D.
type host struct {
	*testing.T
	ctx              context.Context
	newWorker        NewWorker
	worker           worker.Worker
	repo             *executor.Repo
	dir, graph, base string
	settings         model.Settings
	serial           int
}

func newHost(t *testing.T, newWorker NewWorker) *host {
	quick.SampleCases(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	h := &host{T: t, ctx: ctx, newWorker: newWorker, dir: must(filepath.EvalSymlinks(t.TempDir())), settings: model.DefaultSettings()}
	for name, value := range map[string]string{
		"D": h.dir, "HOME": h.dir, "XDG_STATE_HOME": filepath.Join(h.dir, "state"), "GIT_CONFIG_NOSYSTEM": "1",
		"GORACE":          "atexit_sleep_ms=0",
		"GIT_AUTHOR_NAME": "user", "GIT_AUTHOR_EMAIL": "user@example.com", "GIT_COMMITTER_NAME": "user", "GIT_COMMITTER_EMAIL": "user@example.com",
	} {
		t.Setenv(name, value)
	}
	h.base = h.sh(h.dir, `git init -q --template= -b main repo; cd repo; mkdir dir
		echo a >a; echo b >b; echo c >dir/c.go; echo 1 >dir/deps.lock; printf '*.log\ncache/\n' >.gitignore
		git add -A; git commit -qm base; git rev-parse HEAD`)
	h.repo = must(executor.Locate(filepath.Join(h.dir, "repo")))
	h.nextGraph()
	h.restart()
	return h
}

func (h *host) nextGraph() { h.graph = must(worker.NewGraphDir(h.repo.Root, "g")) }

func (h *host) restart() {
	h.repo = must(executor.Locate(h.repo.Root))
	h.worker = patient{h.newWorker(h.T, h.repo)}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (h *host) ok(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *host) equal(got, want any) {
	h.Helper()
	if !reflect.DeepEqual(got, want) {
		h.Errorf("got %#v, want %#v", got, want)
	}
}

func (h *host) mentions(text any, part string) {
	h.Helper()
	if !strings.Contains(fmt.Sprint(text), part) {
		h.Errorf("%q does not mention %q", fmt.Sprint(text), part)
	}
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// sh runs a script as the person, and returns the words that it printed.
func (h *host) sh(dir, script string) string {
	h.Helper()
	cmd := exec.CommandContext(h.ctx, "sh", "-ec", script)
	cmd.Dir, cmd.Stderr = dir, h.Output()
	out, err := cmd.Output()
	if err != nil {
		h.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

// commit makes a commit with no parents: the base as a script leaves it.
func (h *host) commit(script string) string {
	h.Helper()
	return h.sh(h.repo.Root, script+"; git add -A; git commit-tree -m other $(git write-tree); git reset -q --hard")
}

// files gives the lines of a commit's top files as "path:line path:line".
func (h *host) files(commit string) string {
	h.Helper()
	return strings.ReplaceAll(h.sh(h.repo.Root, "git grep -e '' "+commit+" -- ':!.gitignore' ':!dir'"), commit+":", "")
}

// logged returns, and clears, what scripts have added to $D/log.
func (h *host) logged() string { return h.sh(h.dir, "touch log; cat log; rm log") }

// gate returns a script that waits until it is let through. The function waits
// for that script to be reached, and returns what lets it through.
func (h *host) gate() (script string, reached func() (open func())) {
	path := filepath.Join(h.dir, h.run().ID)
	h.ok(syscall.Mkfifo(path, 0o600))
	return "cat " + model.Quote(path), func() func() {
		h.Helper()
		opened := async(func() (*os.File, error) { return os.OpenFile(path, os.O_WRONLY, 0) })
		select {
		case result := <-opened:
			h.ok(result.err)
			h.Cleanup(func() { result.value.Close() })
			return func() { result.value.Close() }
		case <-h.ctx.Done():
			h.Fatal("the gate was never reached")
			return nil
		}
	}
}

type result[T any] struct {
	value T
	err   error
}

func async[T any](call func() (T, error)) <-chan result[T] {
	done := make(chan result[T], 1)
	go func() {
		value, err := call()
		done <- result[T]{value, err}
	}()
	return done
}

func (h *host) run() worker.Run {
	h.serial++
	return worker.Run{Dir: h.graph, ID: fmt.Sprint("run-", h.serial)}
}

func (h *host) tree(name, item string) worker.Tree {
	return worker.Tree{Graph: h.graph, Name: name, Branch: model.WorkBranch("g", item)}
}

func (h *host) scratch() worker.Tree { return worker.Tree{Graph: h.graph, Name: "s", Scratch: true} }

func (h *host) setup() worker.Setup { return worker.Setup{Settings: h.settings, Env: os.Environ()} }

func rescueRef(run worker.Run) string { return "refs/rouse/g/rescued/" + run.ID }

func (h *host) request(tree worker.Tree, commit string, continued bool) worker.PrepareRequest {
	run := h.run()
	return worker.PrepareRequest{Tree: tree, Setup: h.setup(), Run: run, Commit: commit, Continue: continued, RescueRef: rescueRef(run)}
}

func (h *host) prepare(req worker.PrepareRequest) worker.Prepared {
	h.Helper()
	prepared, err := h.worker.Prepare(h.ctx, req)
	h.ok(err)
	return prepared
}

// scratchRun is a run that is ready to start in the scratch tree.
func (h *host) scratchRun() worker.Run {
	req := h.request(h.scratch(), "", false)
	h.prepare(req)
	return req.Run
}

func (h *host) start(run worker.Run, tree worker.Tree, script string) {
	h.Helper()
	h.ok(h.worker.Start(h.ctx, run, worker.Launch{Script: "set -e; " + script, Tree: tree, Env: os.Environ()}))
}

func (h *host) wait(run worker.Run) worker.Ending {
	h.Helper()
	ending, err := h.worker.Wait(h.ctx, run, nil)
	h.ok(err)
	return ending
}

// play runs a script in a prepared tree, and returns the words that it printed.
func (h *host) play(req worker.PrepareRequest, script string) string {
	h.Helper()
	h.start(req.Run, req.Tree, script)
	ending := h.wait(req.Run)
	if !ending.OK() {
		h.Fatalf("%s: %s\n%s", script, ending, ending.Tail)
	}
	return strings.Join(strings.Fields(ending.Stdout), " ")
}

func saving(req worker.PrepareRequest) worker.SaveRequest {
	return worker.SaveRequest{Tree: req.Tree, Ref: "refs/rouse/g/runs/" + req.Run.ID, Start: req.Commit, Base: req.Commit, Message: "Save"}
}

func (h *host) save(req worker.SaveRequest) worker.Saved {
	h.Helper()
	saved, err := h.worker.Save(h.ctx, req)
	h.ok(err)
	return saved
}

// work takes a script from its tree's preparation to its save.
func (h *host) work(req worker.PrepareRequest, script string) worker.Saved {
	h.Helper()
	h.prepare(req)
	h.play(req, script)
	return h.save(saving(req))
}

func (h *host) read(run worker.Run) string {
	return string(must(h.worker.Read(h.ctx, run, 0, false)).Text)
}
