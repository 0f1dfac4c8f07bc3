// Package serve makes this machine a worker for the hosts of a hub. It is a
// [worker.Machine] for each host's repository, over a mirror of that repository.
package serve

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"rouse/internal/environ"
	"rouse/internal/fleet/call"
	"rouse/internal/fleet/hub"
	"rouse/internal/fleet/packs"
	"rouse/internal/sys"
	"rouse/model"
)

// Options configure a worker.
type Options struct {
	hub.Membership
	// Version is that of rouse.
	Version string
	// Joined is called when the hub has first let the worker in.
	Joined func() error
	// Say tells the person what is going on.
	Say func(string)
}

type server struct {
	Options
	life context.Context
	fail context.CancelCauseFunc
	link *hub.Link
	disk disk
	// env is what every run starts from.
	env   []string
	git   string
	seats seats
	// background has all that must end before the worker does.
	background sync.WaitGroup
	// bell is raised when a queue may have been made, and news when a host is to hear the facts.
	bell, news sys.Signal

	mu      sync.Mutex
	mirrors map[string]*mirror
	// programs says, of each that has been asked for, whether it is installed.
	programs map[string]bool
	bucket   packs.Bucket
}

// Run serves until ctx ends, or the hub refuses the worker. Its runs go on
// without it, and the next worker on this disk takes them up.
func Run(ctx context.Context, options Options) (err error) {
	s := &server{Options: options, env: environ.Unbind(os.Environ()), mirrors: map[string]*mirror{}, programs: map[string]bool{}}
	if s.git, err = gitVersion(ctx); err != nil {
		return err
	}
	if s.disk, err = openDisk(s.Worker); err != nil {
		return err
	}
	defer s.disk.lock.Close()
	s.seats = seats{jobs: s.Jobs, taken: s.disk.seatsInUse(), holdup: s.disk.shortage()}
	if s.link, err = hub.Dial(s.Key); err != nil {
		return err
	}
	defer s.link.Close()
	s.life, s.fail = context.WithCancelCause(ctx)
	joined := make(chan struct{})
	s.background.Go(func() { s.followLink(joined) })
	if sys.Await(s.life, joined) == nil {
		s.fail(s.serve())
	}
	s.background.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(s.life)
}

// followLink tells of each outage, and ends the worker when it is refused.
func (s *server) followLink(joined chan<- struct{}) {
	join := sync.OnceFunc(func() { close(joined) })
	for wasOut := false; ; {
		state, changed := s.link.State()
		switch {
		case model.CodeOf(state.Fault) == model.Refused:
			s.fail(state.Fault)
		case state.Session != nil:
			if join(); wasOut {
				s.Say("The hub is back.")
			}
			wasOut = false
			s.bell.Raise()
			s.news.Raise()
		case state.Fault != nil && !wasOut:
			s.Say("Waiting, since " + state.Fault.Error() + ".")
			wasOut = true
		}
		if sys.Await(s.life, changed) != nil {
			return
		}
	}
}

func (s *server) serve() error {
	if err := s.refuseTwin(); err != nil {
		return err
	}
	callee, err := call.Listen(s.life, s.link, s.handle)
	if err != nil {
		return err
	}
	defer callee.Close()
	defer s.fail(nil)
	for subject, hear := range map[string]nats.MsgHandler{
		hub.Twin(s.Worker):    func(m *nats.Msg) { _ = m.Respond(nil) },
		hub.Vacate(s.Worker):  func(m *nats.Msg) { s.seats.vacate(string(m.Data)) },
		hub.Bell(s.Worker):    s.hearBell,
		hub.Bell(model.OnAny): s.hearBell,
		hub.Roll:              func(*nats.Msg) { s.bell.Raise(); s.news.Raise() },
	} {
		_, subscribeErr := s.link.Subscribe(subject, hear)
		err = cmp.Or(err, subscribeErr)
	}
	if err = cmp.Or(err, s.Joined()); err != nil {
		s.fail(err)
		return err
	}
	s.Say(fmt.Sprintf("%s is ready for %s at a time.", s.Worker, model.Count(s.Jobs, "job")))
	s.takeOrders()
	s.announce()
	return nil
}

// refuseTwin keeps a key from being used on two machines at once.
func (s *server) refuseTwin() error {
	ctx, cancel := context.WithTimeout(s.life, 2*time.Second) // one that was cut off is listed for a while
	defer cancel()
	if _, err := s.link.RequestWithContext(ctx, hub.Twin(s.Worker), nil); err == nil {
		return model.Errorf(model.Refused, "this is the key of %s, which is running elsewhere; each worker needs its own, from `rouse hub invite NAME`", s.Worker)
	}
	return context.Cause(s.life)
}

// packs returns the worker's bucket, which a host has made before it calls.
func (s *server) packs(ctx context.Context) (packs.Bucket, error) {
	s.mu.Lock()
	bucket := s.bucket
	s.mu.Unlock()
	if bucket != (packs.Bucket{}) {
		return bucket, nil
	}
	bucket, err := packs.Open(ctx, s.link, s.Worker)
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.bucket = bucket
	}
	return bucket, err
}
