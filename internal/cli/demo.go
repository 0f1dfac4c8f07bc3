package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/spf13/cobra"

	"rouse/internal/api"
	"rouse/internal/daemon"
	"rouse/internal/demo"
	"rouse/model"
	"rouse/tui"
)

const demoBanner = "Demo: four scripted agents rename a function, and one of them misspells it. Watch callers-web."

func (a *app) demoCommand() *cobra.Command {
	var headless bool
	var turnIn string
	command := &cobra.Command{
		Use:   "demo",
		Short: "Watch a real graph on a throwaway repository; needs no agent or key",
		Long: `Run a real graph on a throwaway repository, in about 20 seconds. Four scripted
agents rename a function, and one misspells it. rouse finds which one, sends the
failure back to it, and merges the mended rename. A scripted supervisor is then
woken, once it is idle, and finishes the graph. Nothing is kept.`,
		Example: "  rouse demo\n  rouse demo --headless",
		Args:    arity,
		RunE: a.anywhere(func(ctx context.Context, _ []string) error {
			if turnIn == "" {
				return a.demo(ctx, headless || !a.interactive())
			}
			if err := a.open("."); err != nil {
				return err
			}
			return demo.Demo{Dir: turnIn}.TakeTurn(ctx, a.daemon.Present(), os.Stdin)
		}),
	}
	command.Flags().BoolVar(&headless, "headless", false, "print a line for each event, even on a terminal")
	command.Flags().StringVar(&turnIn, "take-turn", "", "")
	command.Flag("take-turn").Hidden = true
	return command
}

func (a *app) demo(ctx context.Context, headless bool) error {
	dir, err := os.MkdirTemp("", "rouse-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	d := demo.Demo{Dir: dir}
	self, err := os.Executable()
	if err = errors.Join(err, d.Create(), os.Setenv("XDG_STATE_HOME", filepath.Join(dir, "state"))); err != nil {
		return err
	}
	if err := a.open(d.Repo()); err != nil {
		return err
	}
	launch, err := a.launchOfRun(ctx, runFlags{}, []string{d.Plan()})
	if err != nil {
		return err
	}
	session := d.Session(model.Quote(self) + " demo --take-turn " + model.Quote(dir))
	launch.SessionID = session.ID
	return a.asMember(ctx, a.daemon.Embed, func(ctx context.Context, m *daemon.Member) error {
		if err := m.AddSession(ctx, api.SessionRequest{Session: session}); err != nil {
			return err
		}
		receipt, err := m.Run(ctx, launch.RunRequest)
		if err != nil {
			return err
		}
		defer endDemo(context.WithoutCancel(ctx), m)
		var supervisor sync.WaitGroup
		defer supervisor.Wait()
		busy, cancel := context.WithCancel(ctx)
		defer cancel()
		supervisor.Go(func() { _ = d.KeepBusy(busy, m) }) // If it fails, the wake says what it waits for.
		return a.showDemo(ctx, m, receipt.GraphID, headless)
	})
}

func (a *app) showDemo(ctx context.Context, m *daemon.Member, graphID string, headless bool) error {
	// The repository is about to go, so no next step in it is any use.
	a.throwaway = true
	defer a.out.linef("\nThe demo's repository is gone.\nIn your own, `rouse do \"TEXT\"` gives an agent a task, and `rouse run PLAN` runs many.")
	if headless {
		a.out.linef("%s\n", demoBanner)
		return a.follow(ctx, m, graphID, 0)
	}
	_, err := tui.Run(ctx, backend{m, a}, tui.Options{GraphID: graphID, Repo: filepath.Base(a.repo.Root), Banner: demoBanner})
	return err
}

// endDemo leaves no work to hand over to a background host.
func endDemo(ctx context.Context, m *daemon.Member) {
	graphs, _ := m.Graphs(ctx)
	for _, g := range graphs {
		_, _ = m.Do(ctx, model.Command{Verb: model.DoStop, GraphID: g.GraphID}) // A closed graph refuses.
	}
	_ = m.Shutdown(ctx)
}
