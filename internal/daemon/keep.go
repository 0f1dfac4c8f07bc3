package daemon

import (
	"context"
	"errors"
	"slices"
	"time"

	"rouse/internal/api"
	"rouse/model"
)

// How long a crashed host is left for another client to replace. A guard goes
// last, because agents strip the keys from an MCP server's environment.
const (
	memberGivesWay = time.Second
	guardGivesWay  = 2 * time.Second
)

// Guard replaces, until ctx ends, each host that crashes with work to do. It keeps
// none from leaving.
func (s *Daemon) Guard(ctx context.Context) {
	s.keep(ctx, (*api.Client).StandBy, guardGivesWay, func() {
		graphs, _ := Read(ctx, s, func(r api.Reader) ([]model.Overview, error) { return r.Graphs(ctx) })
		if slices.ContainsFunc(graphs, func(g model.Overview) bool { return g.Live }) {
			_ = s.starting(errCrashed).Ping(ctx)
		}
	})
}

// keep parks a call with one host after another, and calls replace when one has
// crashed, since a supervisor that has yielded makes no call that would. It
// reports no failure: the process's next call meets the same one.
func (s *Daemon) keep(ctx context.Context, park func(*api.Client, context.Context) (<-chan bool, error), giveWay time.Duration, replace func()) {
	for ctx.Err() == nil {
		_ = s.Await(ctx, func() error {
			gone, err := park(s.Present(), ctx)
			switch {
			case err == nil:
				if s.Rejoined != nil {
					s.Rejoined(ctx, s.Present())
				}
				<-gone
			case errors.Is(err, errCrashed):
				waiting, cancel := context.WithTimeout(ctx, giveWay)
				defer cancel()
				if s.Await(waiting, func() error { return s.Present().Ping(waiting) }) != nil && ctx.Err() == nil {
					replace()
				}
			case !errors.Is(err, api.ErrNoHost): // It is suspended, or of another version.
				sleep(ctx, giveWay)
			}
			return err
		})
	}
}

// sleep reports whether ctx lasted.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
