package serve

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rouse/harness/programs"
	"rouse/internal/fleet/wire"
	"rouse/internal/worker"
	"rouse/model"
)

// A request is one call in hand.
type request struct {
	*mirror
	server   *server
	exchange *wire.Exchange
}

type handler struct {
	method string
	do     func(*request, context.Context) (any, error)
}

// on sees to it that the worker has what a call needs.
func on[Request, Result any](method wire.Method[Request, Result], do func(*request, context.Context, Request) (Result, error)) handler {
	return handler{string(method), func(c *request, ctx context.Context) (any, error) {
		asked, err := method.Request(c.exchange)
		if err != nil {
			return nil, err
		}
		if stock, err := c.lacks(ctx, wire.NeedsOf(asked)); err != nil {
			return nil, err
		} else if stock.LacksCheckout || len(stock.LacksCommits) > 0 {
			return nil, wire.ErrLacks
		}
		return do(c, ctx, asked)
	}}
}

func handlers() []handler {
	return []handler{
		on(wire.Prepare, (*request).prepare), on(wire.Start, (*request).start), on(wire.Wait, (*request).wait), on(wire.Stop, (*request).stop),
		on(wire.Read, (*request).read), on(wire.Answer, (*request).answer), on(wire.Steer, (*request).steer), on(wire.Save, (*request).save),
		on(wire.Check, (*request).check), on(wire.Diff, (*request).diff), on(wire.Release, (*request).release),
		on(wire.Survey, (*request).survey), on(wire.Take, (*request).take), on(wire.Furnish, (*request).furnish), on(wire.Give, (*request).give),
		on(wire.Forget, (*request).forget), on(wire.Probe, (*request).probe), on(wire.Clock, (*request).clock),
	}
}

func (s *server) handle(ctx context.Context, encoded []byte, answer io.Writer) []byte {
	exchange, err := wire.Receive(encoded, answer)
	if err != nil {
		return exchange.End(nil, err)
	}
	return exchange.End(s.dispatch(ctx, exchange))
}

func (s *server) dispatch(ctx context.Context, exchange *wire.Exchange) (any, error) {
	all := handlers()
	known := slices.IndexFunc(all, func(h handler) bool { return h.method == exchange.Method })
	switch {
	case exchange.Protocol != wire.Protocol || known < 0:
		return nil, worker.PassingError("its rouse, " + s.Version + ", cannot work with this one; install the same on both")
	case exchange.Disk != s.disk.id || s.disk.check() != nil:
		return nil, worker.ErrForgotten
	}
	mirror, err := s.mirror(ctx, exchange.Header)
	if err != nil {
		return nil, err
	}
	return all[known].do(&request{mirror, s, exchange}, ctx)
}

// These turn what a host names into what is on this machine.

func (c *request) run(run worker.Run) worker.Run {
	return worker.Run{Dir: within(c.graphs, run.Dir), ID: run.ID}
}

func (c *request) tree(graph string, tree worker.Tree) worker.Tree {
	tree.Graph, tree.Checkout = within(c.graphs, graph), c.checkout(graph, tree.Checkout)
	return tree
}

// env puts what the host has passed over the worker's own variables.
func (c *request) env(passed []string) []string {
	var env []string
	seen := map[string]bool{}
	for _, entry := range slices.Backward(slices.Concat(c.server.env, passed, []string{"ROUSE_WORKER=" + c.server.Worker})) {
		if name, _, _ := strings.Cut(entry, "="); !seen[name] {
			seen[name], env = true, append(env, entry)
		}
	}
	slices.Reverse(env)
	return env
}

// sit holds the run's seat until done.
func (c *request) sit(run worker.Run) (done func()) {
	if run.ID == "" {
		return func() {}
	}
	return c.server.seats.use(c.id, run)
}

func (*request) clock(context.Context, bool) (model.Time, error) { return model.At(time.Now()), nil }

func (c *request) probe(ctx context.Context, asked wire.Probing) (string, error) {
	trial, err := os.MkdirTemp(filepath.Dir(c.graphs), "probe-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(trial)
	scripts := filepath.Join(trial, "scripts")
	if err := install(scripts, asked.Scripts, asked.Agent.Command); err != nil {
		return "", err
	}
	version, err := programs.Probe(ctx, asked.Agent, filepath.Dir(c.Dir), c.server.env)
	return strings.ReplaceAll(version, scripts, "."), err
}
