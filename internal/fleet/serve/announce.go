package serve

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"rouse/executor/git"
	"rouse/internal/fleet/hub"
	"rouse/internal/fleet/wire"
	"rouse/internal/sys"
	"rouse/model"
)

// announce renews the worker's key until the worker ends, and then takes it away.
func (s *server) announce() {
	// settle lets the load of a worker with short runs change many times for one message.
	const settle = 100 * time.Millisecond
	var alive jetstream.KeyValue
	beat := time.NewTicker(wire.Heartbeat)
	defer beat.Stop()
	for s.life.Err() == nil {
		news, seated := s.news.Next(), s.seats.changed.Next()
		ctx, done := s.link.Within(s.life)
		timer := time.AfterFunc(wire.Heartbeat, done)
		if alive == nil {
			alive, _ = s.link.JS.KeyValue(ctx, hub.Alive) // the first host makes it
		}
		if alive != nil {
			state, _ := s.link.State()
			facts, _ := json.Marshal(wire.Facts{Worker: s.describe(), Connection: state.ID})
			_, _ = alive.Put(ctx, s.Worker, facts) // the next may get through
		}
		timer.Stop()
		done()
		select {
		case <-news:
		case <-seated:
			sys.Pause(s.life, settle)
		case <-s.life.Done():
		case <-beat.C:
			s.seats.sweep()
			s.seats.hold(s.disk.shortage())
			s.lookForPrograms()
			if err := s.disk.check(); err != nil {
				s.fail(err)
			}
		}
	}
	if ctx, done := s.link.Within(context.Background()); alive != nil {
		defer time.AfterFunc(time.Second, done).Stop()
		_ = alive.Delete(ctx, s.Worker) // or it expires
	}
}

func (s *server) describe() model.Worker {
	s.mu.Lock()
	defer s.mu.Unlock()
	load, holdup := s.seats.state()
	return model.Worker{
		WorkerRef: model.WorkerRef{Name: s.Worker, Disk: s.disk.id}, Jobs: s.Jobs, Load: load, Holdup: holdup, Git: s.git, Version: s.Version,
		Programs: slices.DeleteFunc(slices.Sorted(maps.Keys(s.programs)), func(program string) bool { return !s.programs[program] }),
	}
}

func gitVersion(ctx context.Context) (string, error) {
	line, err := git.Plumbing("/").Line(ctx, "version")
	version := strings.TrimPrefix(line, "git version ")
	var major, minor int
	if _, scanErr := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || scanErr != nil || major < 2 || major == 2 && minor < 38 {
		return "", model.Errorf(model.Configuration, "a worker needs git 2.38 or later; install it, and put it on PATH")
	}
	return version, nil
}
