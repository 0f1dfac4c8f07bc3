package fleettest

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Worker is `rouse worker` on a machine whose network has only the hub in it.
type Worker struct {
	*Process
	Name, Home string
	// Token and Env count from its next start.
	Token string
	Env   []string

	network *network
	// cut is locked during a partition, which holds up each byte and each new connection.
	cut sync.RWMutex
	// lines has each connection to the outside.
	lines sync.Map
}

// Invite makes a machine with a key, and does not start its worker.
func (h *Hub) Invite(name string, jobs int) *Worker {
	h.t.Helper()
	return h.Machine(name, h.Rouse("hub", "invite", name), jobs)
}

// Machine is [Hub.Invite] with any token.
func (h *Hub) Machine(name, token string, jobs int) *Worker {
	h.t.Helper()
	home, err := filepath.EvalSymlinks(h.t.TempDir())
	must(h.t, err)
	w := &Worker{Name: name, Home: home, Token: token, network: newNetwork(h.t)}
	w.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0"}
	w.Process = newProcess(h.t, name, func() *exec.Cmd {
		cmd := exec.Command(h.rouse, "worker", "--join", "-", "--jobs", strconv.Itoa(jobs))
		cmd.Dir, cmd.Env, cmd.Stdin = "/", slices.Clone(w.Env), strings.NewReader(w.Token)
		return cmd
	})
	w.start = func(cmd *exec.Cmd) error { return w.network.do(cmd.Start) }
	for _, address := range h.Addresses {
		w.Route(address)
	}
	return w
}

// Route lets the machine reach one of the test's addresses.
func (w *Worker) Route(address string) {
	w.t.Helper()
	var listener net.Listener
	must(w.t, w.network.do(func() (err error) {
		listener, err = net.Listen("tcp", address)
		return err
	}))
	w.t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			inside, err := listener.Accept()
			if err != nil {
				return
			}
			go w.forward(inside, address)
		}
	}()
}

func (w *Worker) forward(inside net.Conn, address string) {
	defer inside.Close()
	w.lines.Store(inside, nil)
	defer w.lines.Delete(inside)
	outside, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer outside.Close()
	go func() { _, _ = io.Copy(across{w, outside}, inside); outside.Close() }()
	_, _ = io.Copy(across{w, inside}, outside)
}

type across struct {
	worker *Worker
	to     net.Conn
}

func (a across) Write(p []byte) (int, error) {
	a.worker.cut.RLock()
	a.worker.cut.RUnlock() //nolint:staticcheck // it only waits
	return a.to.Write(p)
}

// Partition cuts the machine off, with neither side told.
func (w *Worker) Partition() (heal func()) {
	w.cut.Lock()
	heal = sync.OnceFunc(w.cut.Unlock)
	w.t.Cleanup(heal)
	return heal
}

// Disconnect is a [Worker.Partition] that also breaks the connections, so what is sent meanwhile is lost.
func (w *Worker) Disconnect() (heal func()) {
	heal = w.Partition()
	for line := range w.lines.Range {
		line.(net.Conn).Close()
	}
	return heal
}

// Disk is the folder of the worker's id, mirrors, trees and runs.
func (w *Worker) Disk() string {
	return filepath.Join(w.Home, ".local", "state", "rouse", "workers", w.Name)
}
