// Package git runs the git program, either as quiet plumbing or as the user.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"rouse/model"
)

// Runner is a way to call git. It is a value: each method returns a changed copy.
type Runner struct {
	dir     string
	env     []string
	options []string
	input   string
	held    []*os.File
	// residents, if set, answer queries.
	residents *Residents
}

// AsUser runs git in dir with the identity, signing and hooks of env. It
// starts nothing in the background, and syncs the objects and refs it writes.
func AsUser(dir string, env []string) Runner {
	return Runner{dir: dir, env: Unbind(env)}.syncing("batch", dir).Config(
		"gc.auto=0", "maintenance.auto=false", "core.fsmonitor=false",
		"core.fsync=objects,reference", "submodule.recurse=false",
		"reftable.lockTimeout=10000") // one lock guards all the refs of a reftable
}

// Plumbing runs git in dir as rouse: with no hooks, prompts or optional locks.
func Plumbing(dir string) Runner {
	return AsUser(dir, os.Environ()).
		Config("core.hooksPath="+os.DevNull, "core.safecrlf=false", "core.quotePath=false", "i18n.commitEncoding=UTF-8").
		Env("LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0",
			"GIT_AUTHOR_NAME=rouse", "GIT_AUTHOR_EMAIL=rouse@localhost",
			"GIT_COMMITTER_NAME=rouse", "GIT_COMMITTER_EMAIL=rouse@localhost")
}

// Options adds options that go before the subcommand.
func (g Runner) Options(options ...string) Runner {
	g.options = slices.Concat(g.options, options)
	return g
}

// Config overrides settings, each given as key=value.
func (g Runner) Config(settings ...string) Runner {
	for _, setting := range settings {
		g = g.Options("-c", setting)
	}
	return g
}

// Env sets variables, each given as NAME=value.
func (g Runner) Env(variables ...string) Runner {
	g.env = slices.Concat(g.env, variables)
	return g
}

// Input feeds records to git, each followed by end.
func (g Runner) Input(end string, records ...string) Runner {
	g.input = ""
	if len(records) > 0 {
		g.input = strings.Join(records, end) + end
	}
	return g
}

// Holding lets git inherit a locked file, so that the lock lasts as long as
// git does even if this process is killed.
func (g Runner) Holding(lock *os.File) Runner {
	g.held = slices.Concat(g.held, []*os.File{lock})
	return g
}

func (g Runner) command(ctx context.Context, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(g.options, args)...)
	cmd.Dir, cmd.Env, cmd.ExtraFiles = g.dir, g.env, g.held
	// In a session of its own, git is out of reach of Ctrl-C and cannot ask
	// questions on the console. SIGTERM lets it remove its lock files.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// Stream runs git with its output going to stdout, and returns its warnings.
func (g Runner) Stream(ctx context.Context, stdout io.Writer, args ...string) (warnings string, err error) {
	var stderr bytes.Buffer
	cmd := g.command(ctx, args)
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	if g.input != "" {
		cmd.Stdin = strings.NewReader(g.input)
	}
	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // a hook left a daemon holding the pipe
		return stderr.String(), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	default:
		return "", &Error{Command: args[0], Stderr: stderr.String(), cause: err}
	}
}

// Output returns what git printed, even if it failed.
func (g Runner) Output(ctx context.Context, args ...string) (string, error) {
	var stdout strings.Builder
	_, err := g.Stream(ctx, &stdout, args...)
	return stdout.String(), err
}

// Run runs git for its effect.
func (g Runner) Run(ctx context.Context, args ...string) error {
	_, err := g.Output(ctx, args...)
	return err
}

// Line returns git's output without the final newline.
func (g Runner) Line(ctx context.Context, args ...string) (string, error) {
	out, err := g.Output(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// Records returns the output of a command that was given -z.
func (g Runner) Records(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.Output(ctx, args...)
	return Split(out), err
}

// Matches is [Runner.Records] for a command that exits 1 when nothing matches.
func (g Runner) Matches(ctx context.Context, args ...string) ([]string, error) {
	records, err := g.Records(ctx, args...)
	if SaidNo(err) {
		return nil, nil
	}
	return records, err
}

// Split cuts NUL-terminated records apart.
func Split(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}

// Error is a call of git that failed.
type Error struct {
	Command, Stderr string
	cause           error
}

func (e *Error) Error() string {
	said := model.Tail(model.Printable(strings.TrimSpace(e.Stderr)), model.MaxEvidenceBytes)
	return "git " + e.Command + ": " + cmp.Or(said, e.cause.Error())
}

func (e *Error) Unwrap() error { return e.cause }

// SaidNo reports whether git exited 1, which is how its queries answer no.
func SaidNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}
