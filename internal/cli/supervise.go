package cli

import (
	"context"
	"crypto/rand"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"rouse/harness/programs"
	"rouse/internal/api"
	"rouse/model"
)

func (a *app) superviseCommand() *cobra.Command {
	var graphID string
	names := programs.Supervisors()
	command := &cobra.Command{
		Use:   "supervise " + strings.Join(names, "|") + " [-- ARGS...]",
		Short: "Start your own interactive agent, with the tools and wakes wired in",
		Long: `Start your own interactive agent, with rouse's tools registered for this launch
only. It plans, yields, and is woken when it is idle and there are results.
Arguments after -- go to the agent, and its exit code is rouse's.`,
		Example:   "  rouse supervise " + names[0] + "\n  rouse supervise " + names[0] + " --graph rename-api -- --model MODEL",
		ValidArgs: names,
		Args:      arity,
		RunE: a.inRepo(func(ctx context.Context, args []string) error {
			if !slices.Contains(names, args[0]) {
				return usageError("rouse cannot start " + args[0] + " as a supervisor; any other program can be one through `rouse session add`")
			}
			if err := model.CheckID("--graph", graphID); graphID != "" && err != nil {
				return usageError(err.Error())
			}
			return a.supervise(ctx, programs.Interactive{Program: args[0], Args: args[1:], Env: os.Environ()}, graphID)
		}),
	}
	command.Flags().StringVar(&graphID, "graph", "", "supervise the graph `ID`, which may exist already")
	completeFlag(command, "graph", a.completing(a.graphNames))
	return command
}

func (a *app) supervise(ctx context.Context, launch programs.Interactive, graphID string) error {
	id := launch.Program + "-" + strings.ToLower(rand.Text()[:8])
	if err := a.prepare(ctx, &launch, id); err != nil {
		return err
	}
	// Staying attached keeps a host, and with it the environment, for the whole session.
	a.daemon.Rejoined = func(ctx context.Context, h api.Host) { renewEnv(ctx, h, id) }
	m, err := a.daemon.Attach(ctx)
	if err != nil {
		return err
	}
	defer m.Leave() //nolint:errcheck // Only a member that is the host can fail to leave.
	launch.Bind = func(s model.Session) error {
		s.ID, s.GraphID, s.Dir = id, graphID, a.repo.Root
		return a.daemon.OnDemand().AddSession(ctx, api.SessionRequest{Session: s, Env: launch.Env})
	}
	if err := launch.Bind(model.Session{}); err != nil {
		return err
	}
	defer forgetIfUnused(ctx, m, id)

	code, err := programs.Supervise(ctx, launch)
	if err == nil && code != 0 {
		return exitCode(code)
	}
	return err
}

// prepare fills in what a launch takes from the repository.
func (a *app) prepare(ctx context.Context, launch *programs.Interactive, sessionID string) error {
	settings, err := a.settings()
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if launch.Dir, err = os.Getwd(); err != nil {
		return err
	}
	launch.Agent = settings.Agents[launch.Program]
	launch.Tools = []string{self, "-C", a.repo.Root, "mcp", "--session", sessionID}
	if _, err = a.repo.Resolve(ctx, a.repo.Root, ""); err != nil {
		return err
	}
	// The agent's args are for the program's interactive side here.
	return programs.CheckFit(ctx, model.Agent{Harness: launch.Agent.Harness, Command: launch.Agent.Command}, launch.Dir, launch.Env)
}

// renewEnv gives a new host the session's environment. The agent has the
// terminal, so a failure is left for its next tool call to report.
func renewEnv(ctx context.Context, h api.Host, sessionID string) {
	sessions, _ := h.Sessions(ctx)
	if i := slices.IndexFunc(sessions, func(s model.SessionView) bool { return s.ID == sessionID }); i >= 0 {
		_ = h.AddSession(ctx, api.SessionRequest{Session: sessions[i].Session, Env: os.Environ()})
	}
}

// forgetIfUnused removes a session that ended without supervising anything.
func forgetIfUnused(ctx context.Context, h api.Host, sessionID string) {
	graphs, err := h.Graphs(ctx)
	if err == nil && !slices.ContainsFunc(graphs, func(g model.Overview) bool { return g.Root == sessionID }) {
		_ = h.RemoveSession(ctx, sessionID) // If it stays, it is only a row in a list.
	}
}
