package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"rouse/internal/api"
	"rouse/internal/daemon"
	"rouse/model"
	"rouse/model/words"
)

// supervisorGrace is how long a stuck graph's supervisor has to move it.
const supervisorGrace = 3 * time.Second

func (a *app) waitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "wait GRAPH",
		Short: "Follow a graph until it ends or needs you",
		Long: `Follow a graph until it ends or needs you, starting a background host if there
is none. The exit codes and Ctrl-C are those of run.`,
		Example:           "  rouse wait rename-api && rouse land rename-api",
		Args:              arity,
		ValidArgsFunction: a.completeArgs,
		RunE: a.inRepo(func(ctx context.Context, args []string) error {
			g, err := a.overview(ctx, args[0])
			if err != nil {
				return err
			}
			if ended(g) {
				return a.verdict(g, true)
			}
			return a.asMember(ctx, a.daemon.Attach, func(ctx context.Context, m *daemon.Member) error {
				return a.interruptible(ctx, m, g.GraphID, func() error {
					if !g.Stuck {
						a.out.line(headline(g)...)
						a.out.facts([]words.Fact{{Label: "Reason", Value: g.Reason}})
					}
					return a.follow(ctx, m, g.GraphID, g.LastEvent)
				})
			})
		}),
	}
}

// asMember joins a host for as long as stay takes. A signal ends stay's
// context, not the process, so that a member that is the host can hand over.
func (a *app) asMember(ctx context.Context, join func(context.Context) (*daemon.Member, error), stay func(context.Context, *daemon.Member) error) error {
	ctx, stop := untilSignal(ctx)
	defer stop()
	m, err := join(ctx)
	if err != nil {
		return err
	}
	err = stay(ctx, m)
	if leaveErr := m.Leave(); leaveErr != nil {
		return fmt.Errorf("the host did not end cleanly: %w\nRuns carry on, and `rouse serve` adopts them", leaveErr)
	}
	return err
}

// interruptible pauses the graph and saves its runs if show ends by Ctrl-C.
func (a *app) interruptible(ctx context.Context, m *daemon.Member, graphID string, show func() error) error {
	// Ctrl-C also ends the reader of a pipe, which show may be first to notice.
	if err := show(); !errors.Is(err, exitInterrupted) && !errors.Is(context.Cause(ctx), exitInterrupted) {
		return err
	}
	ctx, stop := untilSignal(context.WithoutCancel(ctx))
	defer stop()
	receipt, err := m.Do(ctx, model.Command{Verb: model.DoInterrupt, GraphID: graphID, Env: os.Environ()})
	if err == nil {
		a.errOut.say(plain(receipt.Message))
		a.errOut.linef("%s carries on; %s runs interrupted commands again.", model.Typed("resume", graphID), model.Typed("retry", graphID))
	} else if ctx.Err() == nil && model.CodeOf(err) != model.GraphClosed {
		a.errOut.linef("rouse: the graph was not paused: %v", err)
	}
	return exitInterrupted
}

func ended(g model.Overview) bool { return g.Status.Closed() && !g.Live }

// follow prints a graph's events until it is at rest or the host is shut down.
func (a *app) follow(ctx context.Context, m *daemon.Member, graphID string, after int) error {
	for {
		req := api.EventsRequest{GraphID: graphID, After: after, Wait: true}
		done := a.showTrees(ctx, m, graphID)
		page, err := allEvents(ctx, m, req)
		done()
		hosted := !errors.Is(err, api.ErrNoHost)
		if !hosted {
			req.Wait = false
			page, err = a.readEvents(ctx, req)
		}
		if err != nil {
			return err
		}
		printProgress(a.out, page)
		g := page.Graph
		switch after = g.LastEvent; {
		case a.out.err != nil:
			return a.out.err
		case ended(g), g.Stuck && (g.Root == "" || !moves(ctx, m, g)):
			return a.verdict(g, hosted)
		case !hosted:
			return model.Errorf(model.Unavailable, "the host was shut down, and its runs carry on; continue with %s", model.Typed("wait", graphID))
		}
	}
}

// moves reports whether a stuck graph changes within the grace.
func moves(ctx context.Context, h api.Host, stuck model.Overview) bool {
	limited, cancel := context.WithTimeout(ctx, supervisorGrace)
	defer cancel()
	moved := errors.New("moved")
	err := watchHost(limited, h, stuck.GraphID, func(_ []model.Overview, s model.Snapshot) error {
		if !s.Stuck || s.LastEvent != stuck.LastEvent {
			return moved
		}
		return nil
	})
	return errors.Is(err, moved) || ctx.Err() != nil
}

// printProgress shows on each line how many items had succeeded by then.
func printProgress(out *printer, page api.Events) {
	succeeded, total := page.Graph.Tally.Succeeded, fmt.Sprint(page.Graph.Tally.Total)
	for _, e := range page.Events {
		if e.Kind == model.EventSucceeded {
			succeeded--
		}
	}
	out.write(out.capture(func(p *printer) {
		for _, e := range page.Events {
			if e.Kind == model.EventSucceeded {
				succeeded++
			}
			p.event(e, fmt.Sprintf("[%*d/%s]  ", len(total), succeeded, total), e.WorkID)
		}
	}))
}

// verdict prints how a graph at rest stands, and returns the exit code.
func (a *app) verdict(g model.Overview, hosted bool) error {
	a.out.line()
	a.out.line(headline(g)...)
	a.out.facts(words.GraphFacts(g))
	if !a.throwaway {
		a.out.next(g, hosted)
	}
	if g.Status == model.GraphFinished && g.Result.Check != model.CheckFailed {
		return nil
	}
	return exitFailed
}
