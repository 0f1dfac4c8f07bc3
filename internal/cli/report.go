package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"rouse/internal/api"
	"rouse/internal/daemon"
	"rouse/model"
	"rouse/model/words"
)

func (a *app) reportCommand() *cobra.Command {
	format := newChoice("text", "markdown", "pr", "json")
	var asJSON bool
	command := &cobra.Command{
		Use:   "report GRAPH",
		Short: "Sum up a graph: what merged, what did not, and what to do next",
		Long: `Sum up a graph: what merged, what did not, and what to do next. --format pr
writes a pull request's text instead, for a reviewer who does not know rouse:
what changed and why, what was checked, and what deserves a look.`,
		Example: `  rouse report rename-api
  rouse report rename-api --format pr > pull-request.md`,
		Args:              arity,
		ValidArgsFunction: a.completeArgs,
		RunE: a.inRepo(func(ctx context.Context, args []string) error {
			r, err := daemon.Read(ctx, a.daemon, func(from api.Reader) (report, error) { return readReport(ctx, from, args[0]) })
			switch {
			case err != nil:
			case format.value == "markdown":
				r.printMarkdown(a.out)
			case format.value == "pr":
				err = a.printPullRequest(ctx, r)
			default:
				a.out.show(r, asJSON || format.value == "json")
			}
			return err
		}),
	}
	format.addTo(command, "format", "the report's `FORMAT`")
	command.Flags().BoolVar(&asJSON, "json", false, "the same as --format json")
	command.MarkFlagsMutuallyExclusive("format", "json")
	return command
}

type report struct {
	model.Overview
	ElapsedMs   int64             `json:"elapsedMs"`
	Repairs     int               `json:"repairs"`
	RepairUsage model.Usage       `json:"repairUsage,omitzero"`
	Work        []model.Detail    `json:"work"`
	Checks      []model.CheckView `json:"checks"`
	Next        []string          `json:"next"`
}

func readReport(ctx context.Context, from api.Reader, graphID string) (report, error) {
	s, err := from.Status(ctx, model.WorkRef{GraphID: graphID})
	if err != nil {
		return report{}, err
	}
	s.Behind, _ = from.Behind(ctx, graphID) // the rest is still worth showing
	r := report{
		Overview:  s.Overview,
		ElapsedMs: int64(cmp.Or(s.ClosedAt, now()) - s.CreatedAt),
		Work:      []model.Detail{},
		Checks:    orEmpty(s.Checks),
		Next:      orEmpty(nextSteps(s.Overview, s.HostPID != 0)),
	}
	for _, w := range s.Work {
		if r.RepairUsage = r.RepairUsage.Plus(w.RepairUsage); !isShown(w) {
			continue
		}
		detail, err := from.Detail(ctx, model.WorkRef{GraphID: graphID, WorkID: w.WorkID})
		if err != nil {
			return r, err
		}
		r.Work, r.Repairs = append(r.Work, detail), r.Repairs+w.Repairs
	}
	return r, nil
}

// The report's parts, in order: what needs the person comes first.
const (
	partFailed   = "Failed"
	partBlocked  = "Blocked"
	partStopped  = "Stopped or interrupted"
	partOpen     = "Still to end"
	partFlags    = "Worth a look"
	partMerged   = "Merged"
	partUnmerged = "Succeeded, not on the result branch"
	partJudged   = "Best of N"
	partListed   = "Lists"
)

var partOrder = []string{partFailed, partBlocked, partStopped, partOpen, partFlags, partMerged, partUnmerged, partJudged, partListed}

func partOf(w model.WorkView) string {
	switch w.Status {
	case model.Failed:
		return partFailed
	case model.Blocked:
		return partBlocked
	case model.Stopped, model.Interrupted:
		return partStopped
	case model.Waiting, model.Running:
		return partOpen
	}
	switch {
	case w.Lost() || w.BestOf > 0:
		return partJudged
	case w.StandsIn():
		return partListed
	case w.Merged && !w.Dropped:
		return partMerged
	}
	return partUnmerged
}

// parts yields each part that has rows, with its title.
func (r report) parts(yield func(string, *table) bool) {
	tables := map[string]*table{}
	add := func(part string, cells ...span) {
		if tables[part] == nil {
			tables[part] = newTable("ITEM", "NOTE")
			if part != partFlags {
				tables[part] = newTable("ITEM", "AGENT", "TIME", "COST", "CHANGED", "RUNS", "NOTE")
			}
		}
		tables[part].add(cells...)
	}
	reviews := newTable("ITEM", "REVIEW", "NOTE")
	for _, d := range r.Work {
		for _, review := range d.Reviews {
			reviews.add(plain(d.WorkID), plain(words.Review(review.Agent, review.Verdict)), plain(review.Finding))
		}
		add(partOf(d.WorkView), plain(d.WorkID), plain(d.Agent), plain(elapsed(d.ClockStart(), d.EndedAt)), plain(words.Cost(d.Usage)),
			plain(when(len(d.Files) > 0 && !d.StandsIn(), model.Count(len(d.Files), "file"))),
			plain(words.Runs(d.WorkView)), plain(words.Voice{GraphID: r.GraphID}.Note(d.WorkView)))
		for _, flag := range slices.Concat(d.Flags, []string{when(len(d.Denied) > 0, "refused tools: "+model.List(d.Denied))}) {
			if flag != "" && !d.Lost() {
				add(partFlags, plain(d.WorkID), yellow(flag))
			}
		}
	}
	for _, title := range partOrder {
		if t := tables[title]; t != nil && !yield(title, t) {
			return
		}
	}
	if len(reviews.rows) > 0 && !yield("Reviews", reviews) {
		return
	}
	if t := checksTable(r.Checks, func(c model.CheckView) bool { return c.Outcome == model.Fail }); len(t.rows) > 0 {
		yield("Checks that failed", t)
	}
}

func (r report) facts() []words.Fact {
	counts := map[string]int{}
	for _, c := range r.Checks {
		counts[words.CheckState(c)]++
	}
	var checks []string
	for _, state := range []string{"passed", "failed", "flake", "cancelled", "interrupted", "running", "waiting"} {
		checks = append(checks, when(counts[state] > 0, fmt.Sprint(counts[state], " ", state)))
	}
	return append(words.GraphFacts(r.Overview),
		words.Fact{Label: "Checks", Value: phrases(checks...)}, words.Fact{Label: "Repairs", Value: phrases(when(r.Repairs > 0, strconv.Itoa(r.Repairs)), words.Cost(r.RepairUsage))})
}

func (r report) print(p *printer) {
	p.line(headline(r.Overview)...)
	p.facts(r.facts())
	for title, t := range r.parts {
		p.block(bold(title), t)
	}
	p.section("Next", r.Next...)
}

func (r report) printMarkdown(p *printer) {
	p.linef("# %s\n", markdown(r.GraphID))
	p.linef("The graph is %s: %s.\n", r.Status, figures(r.Overview))
	for _, f := range r.facts() {
		if f.Value != "" {
			p.linef("- **%s:** %s", f.Label, markdown(f.Value))
		}
	}
	for title, t := range r.parts {
		p.linef("\n## %s\n", title)
		for i, row := range t.grid() {
			var line strings.Builder
			for _, cell := range row {
				if i == 0 {
					cell.text = cell.text[:1] + strings.ToLower(cell.text[1:])
				}
				line.WriteString("| " + markdown(cell.text) + " ")
			}
			p.linef("%s|%s", &line, when(i == 0, "\n"+strings.Repeat("|---", len(row))+"|"))
		}
	}
	if len(r.Next) > 0 {
		p.linef("\n## Next\n")
	}
	for _, step := range r.Next {
		p.linef("- %s", markdown(step))
	}
}
