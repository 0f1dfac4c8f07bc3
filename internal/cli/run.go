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

// runFlags are the flags of run, most of which do takes too.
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
		if err := f.check(len(args) > 0); err != nil {
			return err
		}
		launch, err := a.launchOfRun(ctx, f, args)
		if err != nil {
			return err
		}
		return a.start(ctx, f, launch)
	})
	a.addRunFlags(command, &f)
	command.Flags().StringVar(&f.goal, "goal", "", "start a supervisor that plans and finishes `TEXT`")
	command.Flags().BoolVar(&f.approve, "approve", false, "hold the supervisor's first plan until you resume the graph")
	return command
}

func (a *app) addRunFlags(command *cobra.Command, f *runFlags) {
	flags := command.Flags()
	flags.StringVar(&f.graph, "graph", "", "name the graph `ID`")
	flags.IntVarP(&f.jobs, "jobs", "j", 0, "run at most `N` items at once")
	flags.StringVar(&f.session, "session", "", "wake the added session `ID` as the graph's supervisor")
	flags.BoolVar(&f.headless, "headless", false, "print a line for each event, even on a terminal")
	flags.BoolVarP(&f.detach, "detach", "d", false, "return once the plan is stored, and run it in the background")
	flags.BoolVar(&f.dryRun, "dry-run", false, "check the plan and print it in waves; store nothing")
	flags.BoolVar(&f.fresh, "fresh", false, "start a new graph from today's code, under the next free name")
	flags.StringVar(&f.supervisor, "supervisor", "", "the `AGENT` that supervises")
	command.MarkFlagsMutuallyExclusive("session", "supervisor")
	completeFlag(command, "graph", a.completing(a.graphNames))
	completeFlag(command, "session", a.completing(a.sessionNames))
	completeFlag(command, "supervisor", a.completing(a.agentNames))
	command.PreRunE = func(*cobra.Command, []string) error {
		switch {
		case flags.Changed("jobs") && (f.jobs < 1 || f.jobs > model.MaxJobs):
			return fmt.Errorf("--jobs must be from 1 to %d", model.MaxJobs)
		case f.graph != "":
			return model.CheckID("--graph", f.graph)
		}
		return nil
	}
}

// A launch is a request for the host, and what the person is to be told of it.
type launch struct {
	api.RunRequest
	notes []string
}

// start hands a launch to the host, and follows its graph unless told not to.
func (a *app) start(ctx context.Context, f runFlags, l launch) error {
	req := l.RunRequest
	for _, note := range l.notes {
		a.errOut.say(plain(note))
	}
	switch {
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
			return a.console(ctx, m, tui.Options{GraphID: receipt.GraphID, Banner: strings.Join(append(l.notes, receipt.Message), " ")})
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
	return nil
}

// launchOfRun finds what mistakes it can before there is a host or a store.
func (a *app) launchOfRun(ctx context.Context, f runFlags, args []string) (launch, error) {
	l, err := a.newLaunch(f)
	switch {
	case err != nil:
		return l, err
	case len(args) > 0:
		l.Plan, err = plan.Load(args[0], l.Plan.Settings)
		l.PlanFile = a.withinRepo(args[0])
	case f.goal == "":
		_, err = a.overview(ctx, f.graph)
		f.applyTo(&l.Plan)
		return l, err
	case f.supervisor == "":
		err = l.defaultAgent()
	}
	if err != nil {
		return l, err
	}
	f.applyTo(&l.Plan)
	return l, a.vet(ctx, l.RunRequest, f.dryRun)
}

// newLaunch has the checkout's settings, and no work yet.
func (a *app) newLaunch(f runFlags) (l launch, err error) {
	l.RunRequest = api.RunRequest{Dir: a.repo.Root, SessionID: f.session, Goal: f.goal, Supervisor: f.supervisor, Approve: f.approve, Fresh: f.fresh, Env: os.Environ()}
	if l.Plan.Settings, err = a.settings(); err != nil {
		return l, err
	}
	return l, l.admitAgent(f.supervisor)
}

func (f runFlags) applyTo(p *model.Plan) {
	p.GraphID = cmp.Or(f.graph, p.GraphID)
	p.Settings.Jobs = cmp.Or(f.jobs, p.Settings.Jobs)
}

// admitAgent accepts the agent that a flag names, if any. A known program
// needs no entry in the settings.
func (l *launch) admitAgent(name string) error {
	agents := l.Plan.Settings.Agents
	if _, configured := agents[name]; configured || name == "" {
		return nil
	}
	if agent, known := programs.Known()[name]; known {
		agents[name] = agent
		return nil
	}
	return model.Errorf(model.InvalidInput, "there is no agent %q; choose one of %s, or add it to %s",
		name, strings.Join(slices.Sorted(maps.Keys(agents)), ", "), plan.SettingsFile)
}

// defaultAgent takes the first agent installed if the settings name none.
func (l *launch) defaultAgent() error {
	if l.Plan.Settings.Agent != "" {
		return nil
	}
	installed := slices.Sorted(maps.Keys(programs.Installed(l.Env)))
	if len(installed) == 0 {
		return model.Errorf(model.Configuration, "no agent is named, and none of %s is on the PATH; install one, or name your own with agent: in %s",
			strings.Join(slices.Sorted(maps.Keys(programs.Known())), ", "), plan.SettingsFile)
	}
	l.Plan.Settings.Agent = installed[0]
	l.notes = append(l.notes, "Using "+installed[0]+", the first agent installed.")
	return l.admitAgent(installed[0])
}

// vet refuses work that could not start. A dry run tries no agent's program.
func (a *app) vet(ctx context.Context, req api.RunRequest, dryRun bool) error {
	if _, err := a.repo.Resolve(ctx, a.repo.Root, req.Plan.Base); err != nil {
		return err
	}
	req.Plan = localPart(req.Plan)
	if err := environ.Vet(a.repo.Checkouts(), a.repo.Root, req.Env, req.Plan.Settings, req.Plan.Work); err != nil || dryRun {
		return err
	}
	return checkAgentsFit(ctx, req)
}

// localPart leaves out what runs on workers, which have their own programs and installs.
func localPart(p model.Plan) model.Plan {
	settings := &p.Settings
	p.Work = slices.DeleteFunc(slices.Clone(p.Work), func(w model.Work) bool { return model.Remote(settings.RunsOnOf(w)) })
	if model.Remote(settings.RunsOn) {
		if settings.Check = ""; len(p.Work) == 0 {
			settings.Setup, settings.Review = "", ""
		}
	}
	return p
}

// checkAgentsFit tries the program of each agent that a run is known to need.
func checkAgentsFit(ctx context.Context, req api.RunRequest) error {
	settings, names := req.Plan.Settings, []string{req.Supervisor, req.Plan.Settings.Review}
	if req.Goal != "" && (req.Supervisor == "" || !model.Remote(settings.RunsOn)) {
		names = append(names, settings.Agent)
	}
	for _, w := range req.Plan.Work {
		names = append(names, w.Agents()...)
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
		t.add(plain(fmt.Sprint(waveOf(w.ID))), plain(w.ID), plain(whoDoes(w)), plain(model.List(w.Needs)), plain(whatIsDone(w)))
	}
	p.line(bold(plan.GraphID), plain(fmt.Sprintf(": %s in %s, up to %d at once", model.Count(len(plan.Work), "item"), model.Count(last, "wave"), plan.Settings.Jobs)))
	p.facts([]words.Fact{
		{Label: "Base", Value: plan.Base}, {Label: "Setup", Value: plan.Settings.Setup},
		{Label: "Check", Value: cmp.Or(plan.Settings.Check, "none, so the result branch will be untested")},
		{Label: "Review", Value: plan.Settings.Review}, {Label: "Runs on", Value: plan.Settings.RunsOn},
	})
	p.block(span{}, t)
	p.linef("\nNothing was stored or run.")
}

// whoDoes names an item's agents, and its reviewer if that is not the plan's.
func whoDoes(w model.Work) string {
	if w.Each != nil {
		return whoDoes(*w.Each)
	}
	who := w.Agent
	if len(w.BestOf) > 0 {
		who = fmt.Sprintf("best of %s, judged by %s", model.List(w.BestOf), w.Agent)
	}
	return words.Phrases(who, when(w.Review != "", "reviewed by "+w.Review), when(w.Unreviewed, "not reviewed"), when(w.RunsOn != "", "on "+w.RunsOn))
}

func whatIsDone(w model.Work) string {
	does := model.OneLine(cmp.Or(w.Prompt, "$ "+w.Run), 120)
	if w.Each != nil {
		return "for each line of " + does + ": " + whatIsDone(*w.Each)
	}
	return does
}
