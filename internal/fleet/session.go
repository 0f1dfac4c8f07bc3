package fleet

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"rouse/internal/fleet/hub"
	"rouse/internal/fleet/packs"
	"rouse/internal/fleet/wire"
	"rouse/internal/sys"
	"rouse/model"
)

// A session is one connection to a hub that has been set up. The hub may have
// lost everything since the last, so nothing is remembered from that.
type session struct {
	ctx      context.Context
	link     *hub.Link
	beganAt  model.Time
	replicas int
	alive    jetstream.KeyValue

	mu      sync.Mutex
	buckets map[string]packs.Bucket
	// queues has those that were made, with the program that each is for.
	queues map[queue]string
}

// follow keeps a session going until ctx ends.
func (f *Fleet) follow(ctx context.Context) {
	for ctx.Err() == nil {
		state, changed := f.link.State()
		if state.Session == nil {
			f.lose(state.Fault)
			_ = sys.Await(ctx, changed)
			continue
		}
		connected, done := f.link.Within(ctx)
		s, err := begin(connected, f.link)
		if err == nil {
			err = f.observe(s)
		}
		if connected.Err() == nil { // as while its nodes elect a leader
			f.lose(model.Errorf(model.Unavailable, "the hub is not ready: %v", err))
			sys.Pause(connected, time.Second)
		}
		done()
	}
}

func (f *Fleet) lose(fault error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.session = nil; fault != nil {
		f.fault = fault.Error()
	}
	f.changed.Raise()
}

// current also returns what is closed when that may have changed.
func (f *Fleet) current() (*session, <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.session, f.changed.Next()
}

// begin makes what the hub lacks.
func begin(ctx context.Context, link *hub.Link) (s *session, err error) {
	s = &session{ctx: ctx, link: link, replicas: len(link.Key.Addresses), buckets: map[string]packs.Bucket{}, queues: map[queue]string{}}
	// Memory goes on working on a full disk. But a node that came back with none could not vote.
	storage := jetstream.MemoryStorage
	if s.replicas > 1 {
		storage = jetstream.FileStorage
	}
	for name, subjects := range map[string]string{hub.Orders: "order.*.*", hub.Errands: "errand.*.*"} {
		if _, err = link.JS.Stream(ctx, name); errors.Is(err, jetstream.ErrStreamNotFound) {
			// An offer that is repeated is refused, and so keeps its place.
			_, err = link.JS.CreateStream(ctx, jetstream.StreamConfig{
				Name: name, Subjects: []string{subjects}, Retention: jetstream.WorkQueuePolicy, Storage: storage, Replicas: s.replicas,
				MaxMsgsPerSubject: 1, Discard: jetstream.DiscardNew, DiscardNewPerSubject: true, MaxAge: time.Hour,
			})
		}
		if err != nil {
			return nil, err
		}
	}
	if s.alive, err = link.JS.KeyValue(ctx, hub.Alive); errors.Is(err, jetstream.ErrBucketNotFound) {
		s.alive, err = link.JS.CreateKeyValue(ctx, jetstream.KeyValueConfig{
			Bucket: hub.Alive, TTL: wire.AliveFor, LimitMarkerTTL: time.Minute, MaxValueSize: 64 << 10, Storage: storage, Replicas: s.replicas,
		})
	}
	return s, err
}

// roster names the workers that have ever been seen, since each has a bucket.
func (s *session) roster() (names []string, err error) {
	buckets := s.link.JS.ObjectStoreNames(s.ctx)
	for bucket := range buckets.Name() {
		if name, ours := strings.CutPrefix(bucket, hub.PacksPrefix); ours {
			names = append(names, name)
		}
	}
	return names, buckets.Error()
}

func (s *session) bucket(ctx context.Context, name string) (packs.Bucket, error) {
	s.mu.Lock()
	bucket, known := s.buckets[name]
	s.mu.Unlock()
	if known {
		return bucket, nil
	}
	bucket, err := packs.Open(ctx, s.link, name)
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.buckets[name] = bucket
	}
	return bucket, err
}

// doubt forgets what was made for a worker, since it may be gone.
func (s *session) doubt(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.buckets, name)
	delete(s.queues, queue{hub.Errands, name})
}
