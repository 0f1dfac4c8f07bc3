package daemon

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"rouse/internal/api"
	"rouse/model"
)

// The test binary also plays the other processes: "role ROLE DIR LINGER".
func TestMain(m *testing.M) {
	if len(os.Args) == 5 && os.Args[1] == "role" {
		linger, _ := time.ParseDuration(os.Args[4])
		if err := play(os.Args[2], daemonAt(os.Args[3], linger)); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		syscall.Exit(0) // os.Exit waits a second under the race detector.
	}
	goleak.VerifyTestMain(m)
}

func play(role string, s *Daemon) error {
	ctx := context.Background()
	switch role {
	case "background":
		return s.Inherit(ctx)
	case "serve":
		return s.Serve(ctx, func(hosting bool) { fmt.Println("hosting:", hosting) })
	}
	snapshot, err := s.OnDemand().Status(ctx, model.WorkRef{})
	fmt.Println(snapshot.HostPID)
	return err
}

func daemonAt(dir string, linger time.Duration) *Daemon {
	self, _ := os.Executable()
	return &Daemon{
		Dir:        dir,
		OpenHost:   func(memory json.RawMessage) (Host, error) { return openToy(dir, memory) },
		OpenStore:  func() (Store, error) { return toyStore{}, nil },
		Background: []string{self, "role", "background", dir, linger.String()},
		Linger:     linger,
	}
}

// newDaemon makes a daemon whose path is too long for a socket address.
func newDaemon(t *testing.T, linger time.Duration) *Daemon {
	t.Parallel()
	s := daemonAt(filepath.Join(t.TempDir(), strings.Repeat("long", 30), "rouse"), linger)
	t.Cleanup(func() { _ = s.Present().Shutdown(context.Background()) })
	return s
}

// toy is a host whose state is its memory. It notes each opening in a file.
type toy struct {
	api.Host
	mu      sync.Mutex
	memory  toyMemory
	changed chan struct{}
}

type toyMemory struct {
	Live   bool
	Secret string
}

func openToy(dir string, memory json.RawMessage) (Host, error) {
	if _, err := os.Stat(filepath.Join(dir, "damaged")); err == nil {
		return nil, model.Errorf(model.MalformedState, "the store is damaged")
	}
	h := &toy{changed: make(chan struct{})}
	note, err := os.CreateTemp(dir, "opened")
	return h, errors.Join(err, note.Close(), json.Unmarshal(memory, &h.memory))
}

func (h *toy) state() (toyMemory, <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.memory, h.changed
}

func (h *toy) Live() bool                      { m, _ := h.state(); return m.Live }
func (h *toy) Changed() <-chan struct{}        { _, changed := h.state(); return changed }
func (h *toy) Close() (json.RawMessage, error) { m, _ := h.state(); return json.Marshal(m) }

func (h *toy) Status(context.Context, model.WorkRef) (model.Snapshot, error) {
	m, _ := h.state()
	return model.Snapshot{HostPID: os.Getpid(), Overview: model.Overview{Goal: m.Secret}}, nil
}

func (h *toy) Do(_ context.Context, c model.Command) (model.Receipt, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	close(h.changed)
	h.memory, h.changed = toyMemory{c.Verb == model.DoResume, c.Text}, make(chan struct{})
	return model.Receipt{}, nil
}

// Collect starts a child that outlives the host, as a run does.
func (h *toy) Collect(context.Context, api.CollectRequest) (api.Collected, error) {
	run := exec.Command("sleep", "60")
	if err := run.Start(); err != nil {
		return api.Collected{}, err
	}
	return api.Collected{Trees: run.Process.Pid}, nil
}

type toyStore struct{ api.Reader }

func (toyStore) Close() error { return nil }

func (toyStore) Status(context.Context, model.WorkRef) (model.Snapshot, error) {
	return model.Snapshot{Overview: model.Overview{Goal: "from the store"}}, nil
}

// process is another process that plays a role.
type process struct {
	*exec.Cmd
	lines *bufio.Scanner
}

func start(t *testing.T, s *Daemon, role string) process {
	cmd := exec.CommandContext(t.Context(), s.Background[0], "role", role, s.Dir, s.Linger.String())
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return process{cmd, bufio.NewScanner(out)}
}

func (p process) line() string {
	p.lines.Scan()
	return p.lines.Text()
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
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func status(t *testing.T, r api.Reader) model.Snapshot {
	t.Helper()
	snapshot, err := r.Status(t.Context(), model.WorkRef{})
	must(t, err)
	return snapshot
}

func do(t *testing.T, h api.Host, verb model.Verb, secret string) {
	t.Helper()
	_, err := h.Do(t.Context(), model.Command{Verb: verb, Text: secret})
	must(t, err)
}

func join(t *testing.T, how func(context.Context) (*Member, error)) *Member {
	t.Helper()
	m, err := how(t.Context())
	must(t, err)
	t.Cleanup(func() { must(t, m.Leave()) })
	return m
}

// crash kills the host and returns once its socket is dead.
func crash(t *testing.T, s *Daemon) {
	t.Helper()
	gone, err := s.Present().StandBy(t.Context())
	must(t, err)
	must(t, syscall.Kill(status(t, s.Present()).HostPID, syscall.SIGKILL))
	<-gone
	if err := s.Present().Ping(t.Context()); !errors.Is(err, errCrashed) {
		t.Fatalf("after a crash: %v", err)
	}
}

func openings(t *testing.T, s *Daemon) int {
	notes, err := filepath.Glob(filepath.Join(s.Dir, "opened*"))
	must(t, err)
	return len(notes)
}

func wantVacant(t *testing.T, s *Daemon) {
	t.Helper()
	if _, err := os.Lstat(s.socketPath()); !errors.Is(err, os.ErrNotExist) {
		t.Fatalf("the socket is still there: %v", err)
	}
	// A process that this one is starting holds the lock until it executes.
	must(t, s.contend(t.Context(), func() error {
		l, err := s.take()
		if err == nil {
			l.release()
		}
		return err
	}))
}
