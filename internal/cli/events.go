package cli

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"rouse/internal/api"
	"rouse/internal/daemon"
	"rouse/model"
)

func (a *app) eventsCommand() *cobra.Command {
	var asJSON, follow bool
	command := &cobra.Command{
		Use:   "events [GRAPH]",
		Short: "Print the timeline of a graph, or of all of them",
		Example: `  rouse events rename-api
  rouse events --follow --json`,
		Args:              arity,
		ValidArgsFunction: a.completeArgs,
		RunE: a.inRepo(func(ctx context.Context, args []string) error {
			t := timeline{app: a, out: a.out, graphID: workRef(args).GraphID, asJSON: asJSON, seen: map[string]int{}}
			if follow {
				return a.watch(ctx, t.graphID, func(graphs []model.Overview, _ model.Snapshot) error { return t.catchUp(ctx, graphs) })
			}
			graphs, err := a.graphsNamed(ctx, args)
			if err != nil {
				return err
			}
			return t.catchUp(ctx, graphs)
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object a line")
	command.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing new events, until interrupted")
	return command
}

// graphsNamed reads the graphs with the given ids, or with none all of them.
func (a *app) graphsNamed(ctx context.Context, ids []string) (graphs []model.Overview, err error) {
	if len(ids) == 0 {
		return list(ctx, a, api.Reader.Graphs)
	}
	graphs = make([]model.Overview, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		graphs[i], err = a.overview(ctx, ids[i])
	}
	return graphs, err
}

// timeline prints the events of one graph, or of all, once each.
type timeline struct {
	app     *app
	out     *printer
	graphID string
	asJSON  bool
	seen    map[string]int
}

func (t *timeline) catchUp(ctx context.Context, graphs []model.Overview) error {
	var events []model.Event
	if len(t.seen) > len(graphs) { // the name of a purged graph may be used again
		maps.DeleteFunc(t.seen, func(id string, _ int) bool {
			return !slices.ContainsFunc(graphs, func(g model.Overview) bool { return g.GraphID == id })
		})
	}
	graphs = slices.DeleteFunc(slices.Clone(graphs), func(g model.Overview) bool {
		return g.LastEvent <= t.seen[g.GraphID] || t.graphID != "" && g.GraphID != t.graphID
	})
	if len(graphs) == 0 {
		return t.out.err
	}
	pages, err := daemon.Read(ctx, t.app.daemon, func(r api.Reader) (pages []api.Events, err error) {
		pages = make([]api.Events, len(graphs))
		for i := 0; i < len(graphs) && err == nil; i++ {
			pages[i], err = allEvents(ctx, r, api.EventsRequest{GraphID: graphs[i].GraphID, After: t.seen[graphs[i].GraphID]})
		}
		return pages, err
	})
	if err != nil {
		return err
	}
	for _, page := range pages {
		events, t.seen[page.Graph.GraphID] = append(events, page.Events...), page.Graph.LastEvent
	}
	subject := func(e model.Event) string { return e.WorkID }
	if t.graphID == "" {
		slices.SortStableFunc(events, func(a, b model.Event) int { return int(a.At - b.At) })
		subject = func(e model.Event) string { return strings.TrimSpace(e.GraphID + " " + e.WorkID) }
	}
	out := t.out
	for _, e := range events {
		if t.asJSON {
			out.jsonLine(e)
		} else {
			out.event(e, "", subject(e))
		}
	}
	return out.err
}

func (a *app) readEvents(ctx context.Context, req api.EventsRequest) (api.Events, error) {
	return daemon.Read(ctx, a.daemon, func(r api.Reader) (api.Events, error) { return allEvents(ctx, r, req) })
}

// allEvents reads pages until the events and the graph's overview agree.
func allEvents(ctx context.Context, r api.Reader, req api.EventsRequest) (all api.Events, err error) {
	for {
		page, err := r.Events(ctx, req)
		all = api.Events{Events: append(all.Events, page.Events...), Graph: page.Graph}
		if err != nil || len(page.Events) == 0 {
			return all, err
		}
		if req.After = page.Events[len(page.Events)-1].Seq; req.After >= page.Graph.LastEvent {
			return all, nil
		}
	}
}

// event writes a line whose columns hold still: the name, which may be of any
// length, comes after them.
func (p *printer) event(e model.Event, counter, subject string) {
	kind, text := state(e.Kind), model.OneLine(e.Text, maxCellBytes)
	p.hanging([]span{faint(clock(e.At) + "  " + counter), kind, gap(kind, len(model.EventInterrupted))},
		bold(subject), plain(when(subject != "" && text != "", ": ")+text))
}
