// Package fleettest runs a real hub and real workers for tests, each worker in a
// network namespace of its own, with its own HOME and no clone.
//
// Such tests need `ROUSE_TEST_NATS=PATH .ci/isolated go test`, with the path of
// a nats-server. Elsewhere they are skipped.
package fleettest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"rouse/harness"
	"rouse/internal/fleet/hub"
)

// ServerVar names the nats-server.
const ServerVar = "ROUSE_TEST_NATS"

// patience bounds each wait. It is never a measure of speed.
const patience = 90 * time.Second

// Hub is a hub of one node or three.
type Hub struct {
	t testing.TB
	// Dir has its files.
	Dir       string
	Addresses []string
	Nodes     []*Process
	// Key is the host's.
	Key hub.Key
	// rouse is the program, and env that of the person who made the hub.
	rouse string
	env   []string
}

// ports counts the addresses given out. Each has a loopback address to itself, so
// no other test or process can take its port while its server is down.
var ports atomic.Int32

// NewHub has rouse make a hub for the person whose variables are env, and does not start it.
func NewHub(t testing.TB, rouse string, env []string, nodes int) *Hub {
	t.Helper()
	server := os.Getenv(ServerVar)
	if server == "" {
		t.Skip("set " + ServerVar + " to a nats-server")
	}
	h := &Hub{t: t, Dir: t.TempDir(), rouse: rouse, env: env}
	for range nodes {
		h.Addresses = append(h.Addresses, fmt.Sprintf("127.%d.%d.%d:4222", 1+os.Getpid()/250%250, os.Getpid()%250, 1+ports.Add(1)%250))
	}
	h.Rouse(append([]string{"hub", "init"}, h.Addresses...)...)
	config := cmp.Or(harness.Getenv(env, "XDG_CONFIG_HOME"), filepath.Join(harness.Getenv(env, "HOME"), ".config"))
	key, err := os.ReadFile(filepath.Join(config, "rouse", "hub.json"))
	must(t, cmp.Or(err, json.Unmarshal(key, &h.Key)))
	confs, _ := filepath.Glob(filepath.Join(h.Dir, "*.conf"))
	for _, conf := range confs {
		h.Nodes = append(h.Nodes, newProcess(t, filepath.Base(conf), func() *exec.Cmd { return exec.Command(server, "-c", conf) }))
	}
	return h
}

// Rouse runs a command in the hub's folder, and returns its standard output.
func (h *Hub) Rouse(args ...string) string {
	h.t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(h.rouse, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = h.Dir, h.env, &stderr
	out, err := cmd.Output()
	if err != nil {
		h.t.Fatalf("rouse %v: %v\n%s", args, err, &stderr)
	}
	return string(out)
}

// Start starts each node that is not running, and waits until all listen.
func (h *Hub) Start() {
	h.t.Helper()
	for _, node := range h.Nodes {
		node.Start()
	}
	for _, address := range h.Addresses {
		Until(h.t, "the hub listens", func() bool {
			conn, err := net.Dial("tcp", address)
			return err == nil && conn.Close() == nil
		})
	}
}

// Store is the folder in which a hub of one node keeps what it stores.
func (h *Hub) Store() string { return filepath.Join(h.Dir, "hub-private", "hub") }

// Limit sets how much a hub of one node may store, from its next start.
func (h *Hub) Limit(size string) {
	path := filepath.Join(h.Dir, "hub.conf")
	conf, err := os.ReadFile(path)
	must(h.t, err)
	must(h.t, os.WriteFile(path, regexp.MustCompile(`(# )?max_file_store: .*`).ReplaceAll(conf, []byte("max_file_store: "+size)), 0o600))
}

// Parcels counts the objects that the hub holds for a worker.
func (h *Hub) Parcels(worker string) int {
	h.t.Helper()
	link, err := hub.Connect(h.t.Context(), h.Key)
	must(h.t, err)
	defer link.Close()
	store, err := link.JS.ObjectStore(h.t.Context(), hub.PacksPrefix+worker)
	must(h.t, err)
	objects, _ := store.List(h.t.Context()) // it fails if there are none
	return len(objects)
}

// Heal starts a hub of three, and waits until it could lose any node.
func (h *Hub) Heal() {
	h.t.Helper()
	h.Start()
	link, err := hub.Dial(h.Key)
	must(h.t, err)
	defer link.Close()
	whole := func(group *jetstream.ClusterInfo) bool {
		return group != nil && group.Leader != "" && len(group.Replicas) == 2 &&
			!slices.ContainsFunc(group.Replicas, func(peer *jetstream.PeerInfo) bool { return !peer.Current || peer.Active > time.Second })
	}
	Until(h.t, "each node has everything", func() bool {
		ctx, cancel := context.WithTimeout(h.t.Context(), 2*time.Second)
		defer cancel()
		streams, healed, count := link.JS.ListStreams(ctx), true, 0
		for info := range streams.Info() {
			healed, count = healed && whole(info.Cluster), count+1
			if info.Config.Retention == jetstream.WorkQueuePolicy {
				stream, err := link.JS.Stream(ctx, info.Config.Name)
				if err != nil {
					return false
				}
				listed := 0
				for queue := range stream.ListConsumers(ctx).Info() {
					healed, listed = healed && whole(queue.Cluster), listed+1
				}
				healed = healed && listed == info.State.Consumers
			}
		}
		return healed && streams.Err() == nil && count >= 3
	})
}

// Holds reports whether any file of the hub's has some text in it.
func (h *Hub) Holds(text string) bool {
	return exec.Command("grep", "-rqaF", "-e", text, h.Dir).Run() == nil
}

// Until waits for what can only be looked at.
func Until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > patience {
			t.Fatalf("it never came about that %s", what)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
