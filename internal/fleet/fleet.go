// Package fleet reaches workers on other machines through a hub, which is a
// stock nats-server with JetStream.
//
// The hub carries, and the host's store decides. Nothing that the hub holds is
// needed twice, so losing all of it only delays work:
//
//	placement   a work queue; see [Fleet.Place]
//	liveness    a key that expires; see [Fleet.Watch]
//	calls       plain messages, which alone carry prompts, variables and included files
//	commits     sealed packs in the object store, deleted after use
//
// This package is the host's side, and serve the worker's.
package fleet

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"sync"

	"rouse/executor"
	"rouse/internal/fleet/call"
	"rouse/internal/fleet/hub"
	"rouse/internal/fleet/packs"
	"rouse/internal/fleet/wire"
	"rouse/internal/sys"
	"rouse/internal/worker"
)

// Fleet implements [worker.Fleet].
type Fleet struct {
	repo *executor.Repo
	// header names the repository in each call.
	header wire.Header
	// id tells this host from the others on the hub.
	id     string
	link   *hub.Link
	caller *call.Caller
	// local reads the copies of output.
	local *worker.Machine

	stop      context.CancelFunc
	following sync.WaitGroup
	// changed is raised when the session or a worker has.
	changed sys.Signal

	mu sync.Mutex
	// session is nil until the hub is reached and set up, and fault then says why.
	session *session
	fault   string
	workers map[string]*sighting
	offers  map[string]*offer
	// supplying lets one call at a time send a worker what it lacks, which the others then need not.
	supplying map[string]chan struct{}
}

var _ worker.Fleet = (*Fleet)(nil)

// Open returns the fleet of the person's hub, or [hub.ErrNoHub]. It connects in
// the background, and again whenever it must.
func Open(repo *executor.Repo) (worker.Fleet, error) {
	key, err := hub.HostKey()
	if err != nil {
		return nil, err
	}
	f, err := Dial(key, repo)
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Dial is [Open] with a key. A fleet with no repository can only be watched.
func Dial(key hub.Key, repo *executor.Repo) (f *Fleet, err error) {
	f = &Fleet{
		repo: repo, id: rand.Text(), fault: "rouse is connecting to the hub",
		workers: map[string]*sighting{}, offers: map[string]*offer{}, supplying: map[string]chan struct{}{},
	}
	if repo != nil {
		f.local = worker.NewMachine(repo)
		if f.header.Repo, err = sys.RandomID(filepath.Join(repo.CommonDir, "rouse", "id")); err != nil {
			return nil, err
		}
		if f.header.ObjectFormat, err = f.objects().Git().Line(context.Background(), "rev-parse", "--show-object-format"); err != nil {
			return nil, err
		}
	}
	if f.link, err = hub.Dial(key); err != nil {
		return nil, err
	}
	if f.caller, err = call.NewCaller(f.link); err == nil {
		_, err = f.link.Subscribe(hub.Asks("*", f.id), f.hearAsk)
	}
	if err != nil {
		f.link.Close()
		return nil, err
	}
	var life context.Context
	life, f.stop = context.WithCancel(context.Background())
	f.following.Go(func() { f.follow(life) })
	return f, nil
}

func (f *Fleet) objects() packs.Repo { return packs.Repo{Dir: f.repo.CommonDir} }

// Close implements [worker.Fleet].
func (f *Fleet) Close() {
	f.stop()
	f.following.Wait()
	f.link.Close()
}
