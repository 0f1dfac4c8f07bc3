package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"rouse/internal/fleet"
	"rouse/internal/fleet/hub"
	"rouse/internal/fleet/serve"
	"rouse/internal/sys/awake"
	"rouse/model"
	"rouse/tui"
)

func (a *app) workerCommand() *cobra.Command {
	var tokenFile string
	var jobs int
	command := &cobra.Command{
		Use:   "worker",
		Short: "Take work from a hub on this machine, until stopped",
		Long: `Take work from a hub on this machine, until stopped. It needs git and its own
agents, and no clone. The token and the number of jobs are remembered. Runs go
on when the worker is stopped, and it takes them up when it starts again.`,
		Example: "  rouse worker --join - --jobs 4 <box1.token\n  rouse worker",
		Args:    arity,
	}
	command.Flags().StringVar(&tokenFile, "join", "", "read the token of rouse hub invite from `FILE`, or with - from standard input")
	command.Flags().IntVar(&jobs, "jobs", 0, fmt.Sprintf("take at most `N` runs and checks at a time (at first %d)", model.DefaultSettings().Jobs))
	command.RunE = a.anywhere(func(ctx context.Context, _ []string) error {
		if command.Flags().Changed("jobs") && jobs < 1 {
			return usageError("--jobs must be at least 1")
		}
		member, err := a.membership(tokenFile)
		if err != nil {
			return err
		}
		member.Jobs = cmp.Or(jobs, member.Jobs, model.DefaultSettings().Jobs)
		ctx, stop := untilSignal(ctx)
		defer stop()
		go awake.Keep(ctx) //nolint:errcheck // a server has no need of it
		options := serve.Options{Membership: member, Version: releaseName(), Say: func(text string) { a.errOut.say(plain(text)) }}
		// A token that the hub refuses does not replace one that works.
		options.Joined = func() error { return nil }
		if tokenFile != "" || jobs != 0 {
			options.Joined = member.Save
		}
		return serve.Run(ctx, options)
	})
	return command
}

func (a *app) membership(tokenFile string) (member hub.Membership, err error) {
	source := os.Stdin
	switch {
	case tokenFile == "":
		return hub.Joined()
	case hub.IsToken(strings.TrimSpace(tokenFile)):
		return member, usageError("every user of this machine can read a command's arguments; give the token to `rouse worker --join -` on standard input")
	case tokenFile != "-":
		if source, err = os.Open(tokenFile); err != nil {
			return member, model.Errorf(model.InvalidInput, "the token cannot be read: %v", err)
		}
		defer source.Close()
	}
	typed := tui.IsTerminal(source)
	if typed {
		a.errOut.linef("Paste the token, and press enter.")
	}
	// A token may have been wrapped, and its pipe may stay open.
	const maxBytes = 16 << 10
	lines := bufio.NewScanner(io.LimitReader(source, maxBytes))
	for text := ""; ; {
		more := lines.Scan()
		text += lines.Text()
		if member.Key, err = hub.ParseToken(text); err == nil || !more || typed {
			return member, err
		}
	}
}

func releaseName() string {
	name, _, _ := strings.Cut(describeVersion(), " ")
	return name
}

func (a *app) workersCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "workers",
		Short:   "List the hub's workers, with their load and agents",
		Example: "  rouse workers\n  rouse workers --json",
		Args:    arity,
		RunE: a.anywhere(func(ctx context.Context, _ []string) error {
			key, err := hub.HostKey()
			if err != nil {
				return err
			}
			f, err := fleet.Dial(key, nil)
			if err != nil {
				return err
			}
			defer f.Close()
			workers, err := f.Survey(ctx)
			if err == nil {
				a.out.show(workersView(workers.All), asJSON)
			}
			return err
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

type workersView []model.Worker

func (workers workersView) print(p *printer) {
	if len(workers) == 0 {
		p.linef("No worker has joined yet; `rouse hub invite NAME` makes a token for one.")
		return
	}
	styles := map[model.WorkerStatus]func(string) span{model.WorkerReady: green, model.WorkerBusy: cyan, model.WorkerUnreachable: red}
	rows := newTable("WORKER", "STATUS", "LOAD", "GIT", "ROUSE", "AGENTS", "NOTE")
	for _, w := range workers {
		load := ""
		if w.Status != model.WorkerUnreachable {
			load = fmt.Sprintf("%d/%d", w.Load, w.Jobs)
		}
		rows.add(plain(w.Name), styles[w.Status](string(w.Status)), plain(load), plain(w.Git), plain(w.Version), plain(strings.Join(w.Programs, ", ")), yellow(w.Holdup))
	}
	p.table(rows)
}
