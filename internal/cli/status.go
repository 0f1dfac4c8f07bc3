package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"rouse/internal/api"
	"rouse/model"
	"rouse/model/words"
)

func (a *app) statusCommand() *cobra.Command {
	var asJSON, follow bool
	command := &cobra.Command{
		Use:   "status [GRAPH] [WORK]",
		Short: "Show the graphs, one graph's items, or one item",
		Long: `Show the graphs, one graph's items, or one item. Each row that is not moving
says why, and a plan that --approve holds is shown with its prompts. With --json
--follow the whole value is printed again, one a line, whenever the graph changes.`,
		Example: `  rouse status
  rouse status rename-api core
  rouse status rename-api --json | jq '.work[] | select(.status == "failed")'`,
		Args:              arity,
		ValidArgsFunction: a.completeArgs,
		RunE: a.inRepo(func(ctx context.Context, args []string) error {
			if follow {
				return a.followStatus(ctx, workRef(args), asJSON)
			}
			return a.showStatus(ctx, workRef(args), asJSON)
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	command.Flags().BoolVarP(&follow, "follow", "f", false, "print again at each change, until interrupted")
	return command
}

// workRef reads the arguments [GRAPH] [WORK].
func workRef(args []string) model.WorkRef {
	args = append(slices.Clip(args), "", "")
	return model.WorkRef{GraphID: args[0], WorkID: args[1]}
}

// view is a value with a JSON form and one for people.
type view interface{ print(*printer) }

func (p *printer) show(v view, asJSON bool) {
	if asJSON {
		p.json(v)
	} else {
		v.print(p)
	}
}

func (a *app) showStatus(ctx context.Context, ref model.WorkRef, asJSON bool) error {
	v, err := a.readStatus(ctx, ref)
	if err == nil {
		a.out.show(v, asJSON)
	}
	return err
}

func (a *app) readStatus(ctx context.Context, ref model.WorkRef) (view, error) {
	if ref.GraphID == "" {
		graphs, err := list(ctx, a, api.Reader.Graphs)
		return a.graphsView(ctx, graphs, drifts{}), err
	}
	snapshot, err := ask(ctx, a, api.Reader.Status, ref)
	if err != nil {
		return nil, err
	}
	if ref.WorkID == "" {
		return a.graphView(ctx, snapshot, drifts{})
	}
	detail, err := ask(ctx, a, api.Reader.Detail, ref)
	return itemView{newGraphView(snapshot), detail}, err
}

func (a *app) followStatus(ctx context.Context, ref model.WorkRef, asJSON bool) error {
	var last string
	known := drifts{}
	return a.watch(ctx, ref.GraphID, func(graphs []model.Overview, snapshot model.Snapshot) (err error) {
		var v view
		switch {
		case ref.GraphID == "":
			v = a.graphsView(ctx, graphs, known)
		case ref.WorkID == "":
			v, err = a.graphView(ctx, snapshot, known)
		default:
			v, err = a.readStatus(ctx, ref)
		}
		if err != nil {
			return err
		}
		line := a.out.capture(func(p *printer) { p.jsonLine(v) })
		switch {
		case line == last:
		case asJSON:
			a.out.write(line)
		case a.out.colour:
			const clearScreen = "\x1b[H\x1b[J"
			a.out.write(clearScreen + a.out.capture(v.print))
		default:
			a.out.write(when(last != "", "\n") + a.out.capture(v.print))
		}
		last = line
		return a.out.err
	})
}

// drifts remembers what git said, so that following a graph does not ask at every change.
type drifts map[driftKey]int

type driftKey struct {
	graphID, base string
	status        model.GraphStatus
}

// behind is zero if git cannot tell, since the rest of a status is still worth showing.
func (a *app) behind(ctx context.Context, g model.Overview, known drifts) int {
	if !g.MayFallBehind() {
		return 0
	}
	key := driftKey{g.GraphID, g.Base, g.Status}
	if _, asked := known[key]; !asked {
		known[key], _ = ask(ctx, a, api.Reader.Behind, g.GraphID)
	}
	return known[key]
}

type graphsView []model.Overview

func (a *app) graphsView(ctx context.Context, graphs []model.Overview, known drifts) graphsView {
	for i, g := range graphs {
		graphs[i].Behind = a.behind(ctx, g, known)
	}
	return orEmpty(graphs)
}

func (graphs graphsView) print(p *printer) {
	if len(graphs) == 0 {
		p.linef("No graphs yet. Start one with `rouse run PLAN`, or see one with `rouse demo`.")
		return
	}
	t := newTable("GRAPH", "STATUS", "DONE", "STARTED", "TIME", "COST", "NOTE")
	for _, g := range graphs {
		t.add(plain(g.GraphID), state(words.GraphState(g)), plain(fmt.Sprintf("%d/%d", g.Tally.Succeeded, g.Tally.Total)),
			plain(clock(g.CreatedAt)), plain(elapsed(g.CreatedAt, g.ClosedAt)), plain(words.Cost(g.Usage)),
			plain(cmp.Or(g.Attention, strings.Trim(words.NotSucceeded(g.Tally, g.Queued)+"; "+g.Reason, "; "))+
				when(g.Behind > 0, " ("+words.Behind(g)+"; see "+model.Typed("sync", g.GraphID)+")")))
	}
	p.table(t)
}

type graphView struct {
	model.Snapshot
	// Proposed is the supervisor's plan, while it waits for the person's approval.
	Proposed []proposal `json:"proposed,omitempty"`
}

type proposal struct {
	WorkID string   `json:"workId"`
	Agent  string   `json:"agent"`
	Needs  []string `json:"needs,omitempty"`
	Prompt string   `json:"prompt"`
}

func (a *app) graphView(ctx context.Context, s model.Snapshot, known drifts) (graphView, error) {
	g := newGraphView(s)
	if g.Behind = a.behind(ctx, s.Overview, known); s.Why.Code != model.AwaitsApproval {
		return g, nil
	}
	for _, w := range s.Work {
		if w.Status != model.Waiting {
			continue
		}
		d, err := ask(ctx, a, api.Reader.Detail, model.WorkRef{GraphID: s.GraphID, WorkID: w.WorkID})
		if err != nil {
			return g, err
		}
		g.Proposed = append(g.Proposed, proposal{w.WorkID, w.Agent, w.Needs, d.Instruction})
	}
	return g, nil
}

func newGraphView(s model.Snapshot) graphView {
	s.Agents, s.Work, s.Claims, s.Wakes = orEmpty(s.Agents), orEmpty(s.Work), orEmpty(s.Claims), orEmpty(s.Wakes)
	s.Checks = orEmpty(s.Checks)
	return graphView{Snapshot: s}
}

func (g graphView) print(p *printer) {
	p.line(headline(g.Overview)...)
	p.facts(append(words.GraphFacts(g.Overview), words.Fact{Label: "Supervisor", Value: phrases(g.Root, string(g.Supervisor))},
		words.Fact{Label: "Workers", Value: words.Workers(g.Workers)}))
	items := newTable("ITEM", "STATUS", "AGENT", "WORKER", "TIME", "COST", "NOTE")
	for _, w := range g.Work {
		if isShown(w) {
			items.add(plain(w.WorkID), state(words.WorkState(w)), plain(w.Agent), plain(w.Worker), plain(elapsed(w.ClockStart(), w.EndedAt)),
				plain(words.Cost(w.Usage)), noteOf(g.GraphID, w))
		}
	}
	var wakes wakesView
	for _, w := range g.Wakes {
		if !w.Status.Final() || w.Status == model.WakeExhausted {
			wakes = append(wakes, graphWake{WakeView: w})
		}
	}
	p.block(span{}, items)
	for _, item := range g.Proposed {
		p.section(phrases(item.WorkID+" for "+item.Agent, when(len(item.Needs) > 0, "after "+strings.Join(item.Needs, ", "))), item.Prompt)
	}
	p.block(span{}, checksTable(g.Checks, func(c model.CheckView) bool { return c.Outcome == "" || c.Number == len(g.Checks) }))
	p.block(span{}, wakes.table())
	p.next(g.Overview, g.HostPID != 0)
}

// isShown is false for an item that was replaced. An attempt that lost can still be chosen.
func isShown(w model.WorkView) bool { return w.Status != model.Superseded || w.Lost() }

// noteOf puts a flag in place of the summary of an item that has succeeded.
func noteOf(graphID string, w model.WorkView) span {
	v := words.Voice{GraphID: graphID}
	if w.Flagged > 0 && w.Status == model.Succeeded && !w.Dropped {
		return yellow("! " + v.Flag(w))
	}
	return plain(v.Note(w))
}

func checksTable(checks []model.CheckView, shown func(model.CheckView) bool) *table {
	t := newTable("CHECK", "OUTCOME", "WORKER", "TIME", "COMMIT", "WHY", "ITEMS", "NOTE")
	for _, c := range checks {
		if shown(c) {
			t.add(plain(fmt.Sprint(c.Number)), state(words.CheckState(c)), plain(c.Worker), plain(elapsed(c.BeganAt, c.EndedAt)), plain(model.ShortCommit(c.Commit)),
				plain(words.CheckPurpose(c.Purpose)), plain(model.OneLine(model.List(c.WorkIDs), 40)), plain(c.Headline))
		}
	}
	return t
}

// itemView is a graph with only one item's rows, and that item in full.
type itemView struct {
	graphView
	Detail model.Detail `json:"detail"`
}

func (v itemView) print(p *printer) {
	d := v.Detail
	p.line(bold(d.WorkID), plain(" in "+v.GraphID+": "), state(words.WorkState(d.WorkView)))
	p.facts([]words.Fact{{Label: "Reason", Value: d.Reason}, {Label: "Activity", Value: d.Activity}})
	p.facts(append(words.WorkFacts(d.WorkView), words.Fact{Label: "Worktree", Value: d.Worktree}))
	p.section("Instruction", d.Instruction)
	p.section("Summary", d.Summary)
	for n, review := range d.Reviews {
		p.section(fmt.Sprintf("Review %d, %s", n+1, words.Review(review.Agent, review.Verdict)), review.Answer)
	}
	p.section("Files", d.Files...)
	p.section("Flags", d.Flags...)
	p.section("Refused tools", d.Denied...)
	p.section("Check output", d.CheckOutput)
	runs := newTable("RUN", "PURPOSE", "WORKER", "STARTED", "TIME", "OUTCOME", "NOTE")
	for _, c := range v.Claims {
		runs.add(plain(fmt.Sprint(c.Attempt)), plain(words.Purpose(c)), plain(c.Worker), plain(clock(c.ClaimedAt)), plain(elapsed(c.ClaimedAt, c.EndedAt)),
			state(words.ClaimState(c)), plain(c.Reason))
	}
	p.block(span{}, runs)
	p.block(span{}, checksTable(v.Checks, func(model.CheckView) bool { return true }))
}
