package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"rouse/harness/programs"
	"rouse/internal/api"
	"rouse/internal/daemon"
	"rouse/internal/environ"
	"rouse/internal/plan"
	"rouse/model"
	"rouse/model/words"
	"rouse/tui"
)

// runFlags are the flags of run.
type runFlags struct {
	graph, session, goal, supervisor         string
	jobs                                     int
	headless, detach, dryRun, approve, fresh bool
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	command := &cobra.Command{
		Use:   "run [PLAN]",
		Short: "Run a plan, or have a supervisor agent work towards a goal",
		Long: `Run a plan (YAML or JSON; - is standard input), or have a supervisor agent work
towards a goal. On a terminal it opens the console; otherwise it prints a line
for each event. Running a plan again continues its graph and repeats nothing.

Without the console it exits 0 when the graph has finished with a good result,
and 1 when it was stopped or can't go on without you. Ctrl-C pauses the graph
and saves its runs. Closing the terminal leaves it going in the background.`,
		Example: `  rouse run plan.yaml --jobs 8
  rouse run plan.yaml --dry-run
  rouse run --goal "Replace logrus with slog" --supervisor claude --approve
  rouse run --graph slog --supervisor codex    # a new supervisor takes over`,
		Args:              arity,
		ValidArgsFunction: cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt),
	}
	command.RunE = a.inRepo(func(ctx context.Context, args []string) error {
		if command.Flags().Changed("jobs") && (f.jobs < 1 || f.jobs > model.MaxJobs) {
			return usageError(fmt.Sprintf("--jobs must be from 1 to %d", model.MaxJobs))
		}
		return a.run(ctx, f, args)
	})
	flags := command.Flags()
	flags.StringVar(&f.graph, "graph", "", "the graph's `ID`, in place of the plan's")
	flags.IntVarP(&f.jobs, "jobs", "j", 0, "run at most `N` items at once")
	flags.StringVar(&f.session, "session", "", "wake the added session `ID` as the graph's supervisor")
	flags.BoolVar(&f.headless, "headless", false, "print a line for each event, even on a terminal")
	flags.BoolVarP(&f.detach, "detach", "d", false, "return once the plan is stored, and run it in the background")
	flags.BoolVar(&f.dryRun, "dry-run", false, "check the plan and print it in waves; store nothing")
	flags.BoolVar(&f.fresh, "fresh", false, "start a new graph from today's code, under the next free name")
	flags.StringVar(&f.goal, "goal", "", "start a supervisor that plans and finishes `TEXT`")
	flags.StringVar(&f.supervisor, "supervisor", "", "the `AGENT` that supervises")
	flags.BoolVar(&f.approve, "approve", false, "hold the supervisor's first plan until you resume the graph")
	command.MarkFlagsMutuallyExclusive("session", "supervisor")
	completeFlag(command, "graph", a.completing(a.graphNames))
	completeFlag(command, "session", a.completing(a.sessionNames))
	completeFlag(command, "supervisor", a.completing(a.agentNames))
	return command
}

func (a *app) run(ctx context.Context, f runFlags, args []string) error {
	req, err := a.runRequest(ctx, f, args)
	switch {
	case err != nil:
		return err
	case f.dryRun:
		printWaves(a.out, req.Plan)
		return nil
	case f.detach:
		receipt, err := a.daemon.OnDemand().Run(ctx, req)
		if err == nil {
			a.out.say(plain(receipt.Message))
			a.out.linef("Follow it with %s, or open the console with `rouse`.", model.Typed("wait", receipt.GraphID))
		}
		return err
	}
	return a.asMember(ctx, a.daemon.Embed, func(ctx context.Context, m *daemon.Member) error {
		// A signal must not leave it in doubt whether the graph was stored.
		receipt, err := m.Run(context.WithoutCancel(ctx), req)
		if err != nil {
			return err
		}
		return a.interruptible(ctx, m, receipt.GraphID, func() error {
			if f.headless || !a.interactive() {
				a.out.say(plain(receipt.Message))
				return a.follow(ctx, m, receipt.GraphID, receipt.LastEvent)
			}
			return a.console(ctx, m, tui.Options{GraphID: receipt.GraphID, Banner: receipt.Message})
		})
	})
}

func (f runFlags) check(hasPlan bool) error {
	switch {
	case hasPlan && f.goal != "":
		return usageError("give a plan or --goal, not both")
	case !hasPlan && f.goal == "" && (f.graph == "" || f.supervisor == ""):
		return usageError("give a plan file, or --goal TEXT")
	case !hasPlan && f.goal == "" && f.fresh:
		return usageError("--fresh needs a plan or a goal to start")
	case !hasPlan && f.dryRun:
		return usageError("--dry-run needs a plan; to see a supervisor's plan before it runs, use --approve")
	case f.approve && f.goal == "" && f.supervisor == "":
		return usageError("--approve holds a supervisor's plan; to see your own, use --dry-run")
	case f.goal != "":
		if err := model.CheckText("--goal", f.goal, model.MaxInstructionChars); err != nil {
			return usageError(err.Error())
		}
	}
	if err := model.CheckID("--graph", f.graph); f.graph != "" && err != nil {
		return usageError(err.Error())
	}
	return nil
}

// runRequest finds what mistakes it can before there is a host or a store.
func (a *app) runRequest(ctx context.Context, f runFlags, args []string) (req api.RunRequest, err error) {
	if err := f.check(len(args) > 0); err != nil {
		return req, err
	}
	req = api.RunRequest{Dir: a.repo.Root, SessionID: f.session, Goal: f.goal, Supervisor: f.supervisor, Approve: f.approve, Fresh: f.fresh, Env: os.Environ()}
	if req.Plan.Settings, err = a.settings(); err != nil {
		return req, err
	}
	if len(args) > 0 {
		if req.Plan, err = plan.Load(args[0], req.Plan.Settings); err != nil {
			return req, err
		}
		req.PlanFile = a.withinRepo(args[0])
	}
	req.Plan.GraphID = cmp.Or(f.graph, req.Plan.GraphID)
	req.Plan.Settings.Jobs = cmp.Or(f.jobs, req.Plan.Settings.Jobs)
	if agents := req.Plan.Settings.Agents; f.supervisor != "" && agents[f.supervisor].Harness == "" {
		return req, model.Errorf(model.InvalidInput, "there is no agent %q; choose one of %s, or add it to %s",
			f.supervisor, strings.Join(slices.Sorted(maps.Keys(agents)), ", "), plan.SettingsFile)
	}
	if len(args) == 0 && f.goal == "" {
		_, err = a.overview(ctx, f.graph)
		return req, err
	}
	if _, err = a.repo.Base(ctx, a.repo.Root, req.Plan.Base); err != nil {
		return req, err
	}
	if err := environ.Vet(a.repo.Checkouts(), a.repo.Root, req.Env, req.Plan.Settings, req.Plan.Work); err != nil || f.dryRun {
		return req, err
	}
	return req, checkAgentsFit(ctx, req)
}

// checkAgentsFit tries the program of each agent that a run is known to need.
func checkAgentsFit(ctx context.Context, req api.RunRequest) error {
	settings, names := req.Plan.Settings, []string{req.Supervisor}
	if req.Goal != "" {
		names = append(names, settings.Agent)
	}
	for _, w := range req.Plan.Work {
		names = append(names, w.Agent)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if err := programs.CheckFit(ctx, settings.Agents[name], req.Dir, environ.Unbind(req.Env)); err != nil {
			return fmt.Errorf("agent %s: %w", name, err)
		}
	}
	return nil
}

// settings reads those of the checkout, for a command that starts work.
func (a *app) settings() (model.Settings, error) {
	if err := plan.CheckStart(a.repo.Root, "."); err != nil {
		return model.Settings{}, err
	}
	return plan.Settings(a.repo.Root)
}

// withinRepo names a file as git does, or gives "" if it cannot.
func (a *app) withinRepo(path string) string {
	path, _ = filepath.Abs(path)
	path, _ = filepath.EvalSymlinks(path)
	path, _ = filepath.Rel(a.repo.Root, path)
	return path
}

// printWaves groups the items by the longest chain of needs behind each.
func printWaves(p *printer, plan model.Plan) {
	needs := make(map[string][]string, len(plan.Work))
	for _, w := range plan.Work {
		needs[w.ID] = w.Needs
	}
	waves, last := map[string]int{}, 0
	var waveOf func(id string) int
	waveOf = func(id string) int {
		if waves[id] == 0 {
			before := 0
			for _, need := range needs[id] {
				before = max(before, waveOf(need))
			}
			waves[id], last = before+1, max(last, before+1)
		}
		return waves[id]
	}
	t := newTable("WAVE", "ITEM", "AGENT", "NEEDS", "DOES")
	for _, w := range slices.SortedStableFunc(slices.Values(plan.Work), func(a, b model.Work) int { return waveOf(a.ID) - waveOf(b.ID) }) {
		t.add(plain(fmt.Sprint(waveOf(w.ID))), plain(w.ID), plain(w.Agent), plain(model.List(w.Needs)), plain(model.OneLine(cmp.Or(w.Prompt, "$ "+w.Run), 120)))
	}
	p.line(bold(plan.GraphID), plain(fmt.Sprintf(": %s in %s, up to %d at once", model.Count(len(plan.Work), "item"), model.Count(last, "wave"), plan.Settings.Jobs)))
	p.facts([]words.Fact{
		{Label: "Base", Value: plan.Base}, {Label: "Setup", Value: plan.Settings.Setup},
		{Label: "Check", Value: cmp.Or(plan.Settings.Check, "none, so the result branch will be untested")},
	})
	p.block(span{}, t)
	p.linef("\nNothing was stored or run.")
}
