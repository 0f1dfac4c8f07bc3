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
	stay, leave := context.WithCancel(context.WithoutCancel(ctx))
	return s.join(stay, leave, func() error { return t.hold(stay) }), nil
}

// Attach joins the host, starting a background one if there is none.
func (s *Daemon) Attach(ctx context.Context) (*Member, error) {
	stay, leave := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, leave)()
	gone, err := s.OnDemand().Attach(stay)
	if err != nil {
		leave()
		return nil, err
	}
	return s.join(stay, leave, func() error { <-gone; return nil }), nil
}

// join outlasts the first host, and then attaches to each later one.
func (s *Daemon) join(stay context.Context, leave context.CancelFunc, outlastFirst func() error) *Member {
	m := &Member{Client: s.starting(errCrashed), daemon: s, leave: leave}
	m.staying.Go(func() {
		m.leaveErr = outlastFirst()
		s.keep(stay, (*api.Client).Attach, memberGivesWay, func() { _ = m.Ping(stay) })
	})
	return m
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
