package daemon

import (
	"context"
	"sync"

	"rouse/internal/api"
)

// Member is a process that needs a host for as long as it stays. Its calls
// start a background host after a crash, and return [api.ErrNoHost] after a
// shutdown. It goes through the socket even when it is the host itself.
type Member struct {
	*api.Client
	daemon   *Daemon
	leave    context.CancelFunc
	staying  sync.WaitGroup
	leaveErr error
}

// Embed joins as the host, or attaches if there is one.
func (s *Daemon) Embed(ctx context.Context) (*Member, error) {
	t, err := s.embed(ctx)
	if err != nil {
		return nil, err
	}
	if t == nil {
		return s.Attach(ctx)
	}
	m, stay := s.newMember(ctx)
	m.staying.Go(func() {
		m.leaveErr = t.hold(stay)
		m.keepAttached(stay)
	})
	return m, nil
}

// Attach joins the host, starting a background one if there is none.
func (s *Daemon) Attach(ctx context.Context) (*Member, error) {
	m, stay := s.newMember(ctx)
	defer context.AfterFunc(ctx, m.leave)()
	gone, err := s.OnDemand().Attach(stay)
	if err != nil {
		m.leave()
		return nil, err
	}
	m.staying.Go(func() {
		<-gone
		m.keepAttached(stay)
	})
	return m, nil
}

// newMember also returns a context that lasts until the member leaves.
func (s *Daemon) newMember(ctx context.Context) (*Member, context.Context) {
	stay, leave := context.WithCancel(context.WithoutCancel(ctx))
	return &Member{Client: s.starting(errCrashed), daemon: s, leave: leave}, stay
}

// keepAttached makes the member known to each later host.
func (m *Member) keepAttached(ctx context.Context) {
	m.daemon.keep(ctx, (*api.Client).Attach, memberGivesWay, func() { _ = m.Ping(ctx) })
}

// Reconnect waits, at no cost, until there is a host.
func (m *Member) Reconnect(ctx context.Context) error {
	return m.daemon.Await(ctx, func() error { return m.Ping(ctx) })
}

// Leave detaches. A member that is the host hands over if one is still needed.
func (m *Member) Leave() error {
	m.leave()
	m.staying.Wait()
	return m.leaveErr
}
