package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"rouse/harness/programs"
	"rouse/internal/api"
	"rouse/internal/daemon"
	"rouse/internal/doctor"
	"rouse/internal/plan"
	"rouse/model"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init",
		Short:   "Find the installed agents and write a short " + plan.SettingsFile,
		Example: "  rouse init",
		Args:    arity,
		RunE: a.inRepo(func(context.Context, []string) error {
			installed := programs.Installed(os.Environ())
			path := filepath.Join(a.repo.Root, plan.SettingsFile)
			file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
			if errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s exists already; edit it, or remove it and run `rouse init` again", path)
			} else if err != nil {
				return err
			}
			_, err = file.Write(plan.Starter(a.repo.Root, installed))
			if err := errors.Join(err, file.Close()); err != nil {
				return err
			}
			a.out.linef("Wrote %s. Agents found: %s.", path, cmp.Or(model.List(slices.Sorted(maps.Keys(installed))), "none"))
			a.out.linef("Look it over, then try it with `rouse doctor`.")
			return nil
		}),
	}
}

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check that a long run would work: git, agents, setup, check and disk",
		Long: `Check that a long run would work: git, the agents, the disk, and the setup and
check of ` + plan.SettingsFile + `, which it runs in a fresh worktree.`,
		Example: "  rouse doctor && rouse run plan.yaml",
		Args:    arity,
		RunE: a.inRepo(func(ctx context.Context, _ []string) error {
			ctx, stop := untilSignal(ctx)
			defer stop()
			well := doctor.Examine(ctx, a.repo, a.daemon, os.Environ(), func(f doctor.Finding) {
				marks := [...]span{doctor.Sound: green("ok    "), doctor.Warning: bold("note  "), doctor.Fault: red("FAIL  ")}
				subject := bold(f.Subject)
				a.out.line(marks[f.Verdict], subject, gap(subject, 14), plain(f.Text))
			})
			if !well {
				return cmp.Or[error](context.Cause(ctx), exitFailed)
			}
			return nil
		}),
	}
}

func (a *app) storeCommand() *cobra.Command {
	check := &cobra.Command{
		Use:     "check",
		Short:   "Verify every page and row of the store",
		Example: "  rouse store check",
		Args:    arity,
		RunE: a.inRepo(func(ctx context.Context, _ []string) error {
			verdict, err := list(ctx, a, api.Reader.CheckStore)
			a.out.say(plain(verdict))
			return err
		}),
	}
	backup := &cobra.Command{
		Use:               "backup FILE",
		Short:             "Copy the store to a new file",
		Example:           "  rouse store backup ~/control.db",
		Args:              arity,
		ValidArgsFunction: completeFiles,
		RunE: a.inRepo(func(ctx context.Context, args []string) error {
			if _, err := os.Lstat(args[0]); err == nil {
				return model.Errorf(model.InvalidInput, "%s exists already; name a new file", args[0])
			}
			path, err := filepath.Abs(args[0])
			if err == nil {
				_, err = daemon.Read(ctx, a.daemon, func(r api.Reader) (string, error) { return path, r.BackUpStore(ctx, path) })
			}
			if err == nil {
				a.out.linef("Copied the store to %s.", path)
			}
			return err
		}),
	}
	return parent(&cobra.Command{
		Use:     "store",
		Short:   "Check or back up the store, even while a host runs",
		Example: "  rouse store check && rouse store backup ~/control.db",
	}, check, backup)
}

// version is set for a release with -ldflags "-X rouse/internal/cli.version=v1.2.3".
var version string

func describeVersion() string {
	name := version
	if build, ok := debug.ReadBuildInfo(); ok && name == "" {
		name = strings.Trim(build.Main.Version, "()")
	}
	return fmt.Sprintf("%s (%s, %s/%s)", name, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  rouse version",
		Args:    arity,
		RunE: a.anywhere(func(context.Context, []string) error {
			a.out.linef("rouse version %s", describeVersion())
			return nil
		}),
	}
}
