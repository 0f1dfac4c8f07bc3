package serve

import (
	"context"
	"errors"
	"maps"
	"slices"

	"rouse/internal/fleet/call"
	"rouse/internal/fleet/wire"
	"rouse/internal/sys"
	"rouse/internal/worker"
	"rouse/model"
)

// A preparation outlasts its call, until another has its result. So a long
// setup is not begun again each time that the connection is lost.
type preparation struct {
	// request is the same for a call that is repeated.
	request, path string
	run           worker.Run
	cancel        context.CancelFunc
	done          chan struct{}
	prepared      worker.Prepared
	err           error
}

func (c *request) prepare(ctx context.Context, asked wire.Preparing) (outcome wire.Outcome[worker.Prepared], err error) {
	req := asked.PrepareRequest
	req.Tree, req.Run, req.Env = c.tree(req.Graph, req.Tree), c.run(req.Run), c.env(req.Env)
	for i, handout := range req.Handouts {
		if handout.Log.ID == "" {
			continue
		}
		req.Handouts[i].Log = worker.Run{Dir: req.Graph, ID: "handout-" + handout.Log.ID}
		if text, has := asked.Logs[handout.Log.ID]; has {
			if err := req.Handouts[i].Log.CopyOutput(worker.Chunk{Text: text}); err != nil {
				return outcome, err
			}
		}
	}
	p, err := c.preparation(ctx, req)
	if err != nil {
		return outcome, err
	}
	if sys.Await(ctx, p.done) != nil {
		if errors.Is(context.Cause(ctx), call.ErrCancelled) {
			c.end(p)
		}
		return outcome, ctx.Err()
	}
	c.end(p)
	if errors.Is(p.err, context.Canceled) {
		return outcome, worker.ErrUnreachable // a call that came late has had the tree
	}
	if outcome.Result, err = p.prepared, p.err; err == nil && !req.Scratch {
		outcome.Refs, err = c.rescued(ctx, req.RescueRef)
	}
	return outcome, err
}

// preparation joins the one that is under way for the request, or ends any other and begins.
func (c *request) preparation(ctx context.Context, req worker.PrepareRequest) (*preparation, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	path, fingerprint := c.machine.Path(req.Tree), model.NewID("", req.Run.ID, req.Commit, req.Settings.Setup)
	if req.Scratch {
		path = req.Run.Folder() // runs may share such a tree
	}
	earlier := c.preparing[path]
	if earlier != nil && earlier.request == fingerprint {
		return earlier, nil
	}
	p := &preparation{request: fingerprint, path: path, run: req.Run, done: make(chan struct{})}
	ctx, p.cancel = context.WithCancel(c.server.life)
	c.preparing[path] = p
	c.server.background.Go(func() {
		defer close(p.done)
		defer p.cancel()
		defer c.sit(req.Run)()
		if earlier != nil {
			earlier.cancel()
			<-earlier.done
		}
		p.prepared, p.err = c.machine.Prepare(ctx, req)
	})
	return p, nil
}

func (m *mirror) end(p *preparation) {
	p.cancel()
	<-p.done
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.preparing[p.path] == p {
		delete(m.preparing, p.path)
	}
}

// endPreparations ends those whose run matches, and waits for them.
func (m *mirror) endPreparations(matches func(worker.Run) bool) {
	m.mu.Lock()
	all := slices.Collect(maps.Values(m.preparing))
	m.mu.Unlock()
	for _, p := range all {
		if matches(p.run) {
			m.end(p)
		}
	}
}

func (c *request) save(ctx context.Context, req worker.SaveRequest) (outcome wire.Outcome[worker.Saved], err error) {
	req.Tree = c.tree(req.Graph, req.Tree)
	if outcome.Result, err = c.machine.Save(ctx, req); err == nil {
		outcome.Refs, err = c.rescued(ctx, req.Ref)
	}
	return outcome, err
}

func (c *request) diff(ctx context.Context, asked wire.Diffing) (string, error) {
	return c.machine.Diff(ctx, c.tree(asked.Tree.Graph, asked.Tree), asked.From)
}

func (c *request) release(ctx context.Context, req worker.ReleaseRequest) (outcome wire.Outcome[worker.Released], err error) {
	if req.Graph != "" {
		req.Graph = within(c.graphs, req.Graph)
	}
	if !req.DryRun {
		c.endPreparations(func(run worker.Run) bool { return run.Dir == req.Graph })
	}
	if outcome.Result, err = c.machine.Release(ctx, req); err == nil && !req.DryRun && wire.GraphOf(req.RescueRefs) != "" {
		outcome.Refs, err = c.Refs(ctx, wire.GraphRefs(req.RescueRefs), wire.KeptRefs)
	}
	return outcome, err
}
