package cli

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"time"

	"rouse/executor"
	"rouse/executor/shim"
	"rouse/internal/api"
	"rouse/internal/daemon"
	"rouse/internal/environ"
	"rouse/internal/host"
	"rouse/model"
)

// linger is how long a background host stays with nothing to do.
const linger = 10 * time.Second

// open points the app at the repository that holds dir. It creates nothing.
func (a *app) open(dir string) error {
	repo, err := executor.Locate(dir)
	if err != nil {
		return err
	}
	a.repo = repo
	a.daemon = &daemon.Daemon{
		Dir:        host.Dir(repo),
		OpenHost:   func(memory json.RawMessage) (daemon.Host, error) { return openHost(repo, memory) },
		OpenStore:  func() (daemon.Store, error) { return openStore(repo) },
		Background: []string{shim.Self(), "-C", repo.Root, "serve", "--" + inheritFlag},
		Linger:     linger,
	}
	return nil
}

// tellOfUpgrade comes after the command, whose host may have been the one to upgrade.
func (a *app) tellOfUpgrade() {
	if backup, untold := host.TakeUpgradeNotice(a.repo); untold {
		a.errOut.linef("rouse: upgraded the store, which earlier versions can no longer read; the old one is kept as %s", backup)
	}
}

// hostMemory is what a host is told as it starts.
type hostMemory struct {
	Envs    environ.Saved
	Halting string
}

func openHost(repo *executor.Repo, encoded json.RawMessage) (daemon.Host, error) {
	var memory hostMemory
	if err := json.Unmarshal(encoded, &memory); err != nil {
		return nil, err
	}
	h, err := host.Open(host.Options{Repo: repo, Envs: memory.Envs, Halting: memory.Halting})
	return daemonHost{h}, err
}

// openDormant makes a host that leaves the open graphs as they are.
func (a *app) openDormant() (daemon.Host, error) {
	h, err := host.Open(host.Options{Repo: a.repo, Dormant: true})
	return daemonHost{h}, err
}

// daemonHost leaves its environments to the next host.
type daemonHost struct{ *host.Host }

func (h daemonHost) Close() (json.RawMessage, error) {
	envs, closeErr := h.Host.Close()
	memory, err := json.Marshal(hostMemory{Envs: envs})
	return memory, errors.Join(closeErr, err)
}

func openStore(repo *executor.Repo) (daemon.Store, error) {
	store, err := host.Read(repo)
	if errors.Is(err, host.ErrHeld) {
		return nil, daemon.ErrHeld
	}
	return store, err
}

// ask makes one call that only reads, such as api.Reader.Status.
func ask[In, Out any](ctx context.Context, a *app, method func(api.Reader, context.Context, In) (Out, error), in In) (Out, error) {
	return daemon.Read(ctx, a.daemon, func(r api.Reader) (Out, error) { return method(r, ctx, in) })
}

// list is ask for a call with no argument.
func list[Out any](ctx context.Context, a *app, method func(api.Reader, context.Context) (Out, error)) (Out, error) {
	return daemon.Read(ctx, a.daemon, func(r api.Reader) (Out, error) { return method(r, ctx) })
}

// overview reads one graph in brief, as the empty page at the end of its timeline.
func (a *app) overview(ctx context.Context, graphID string) (model.Overview, error) {
	page, err := ask(ctx, a, api.Reader.Events, api.EventsRequest{GraphID: graphID, After: math.MaxInt32})
	return page.Graph, err
}

// watch shows the graphs, and the one named in full, at once and after each
// change. It reads the store while there is no host, and starts none.
func (a *app) watch(ctx context.Context, graphID string, show func([]model.Overview, model.Snapshot) error) error {
	return a.daemon.Await(ctx, func() error {
		if err := watchHost(ctx, a.daemon.Present(), graphID, show); !errors.Is(err, api.ErrNoHost) {
			return err
		}
		var snapshot model.Snapshot
		graphs, err := list(ctx, a, api.Reader.Graphs)
		if err == nil && graphID != "" {
			snapshot, err = ask(ctx, a, api.Reader.Status, model.WorkRef{GraphID: graphID})
		}
		if err == nil {
			err = show(graphs, snapshot)
		}
		if err != nil {
			return err
		}
		return api.ErrNoHost
	})
}

// watchHost shows each frame until there is an error.
func watchHost(ctx context.Context, h api.Host, graphID string, show func([]model.Overview, model.Snapshot) error) error {
	var snapshot model.Snapshot
	for req := (model.WatchRequest{GraphID: graphID}); ; {
		frame, err := h.Watch(ctx, req)
		if err != nil {
			return err
		}
		req.Since = frame.Cursor
		if frame.Whole {
			snapshot = model.Snapshot{}
		}
		if frame.Graph != nil {
			snapshot.Merge(*frame.Graph)
		}
		if err := show(frame.Graphs, snapshot); err != nil {
			return err
		}
	}
}
