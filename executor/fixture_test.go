package executor

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"rouse/model"
)

func TestMain(m *testing.M) {
	if name := os.Getenv(victimVariable); name != "" {
		playVictim(name)
	}
	// No test sees the user's configuration, and rouse sees no identity.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); name != "PATH" && name != "TMPDIR" && name != "GIT_DEFAULT_REF_FORMAT" {
			os.Unsetenv(name)
		}
	}
	os.Setenv("HOME", os.DevNull)
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	goleak.VerifyTestMain(m)
}

// userEnv is the environment of the user and of their agents.
func userEnv() []string {
	return append(os.Environ(), "GIT_EDITOR=true", "GIT_AUTHOR_NAME=user", "GIT_AUTHOR_EMAIL=user@example.com",
		"GIT_COMMITTER_NAME=user", "GIT_COMMITTER_EMAIL=user@example.com")
}

const resultBranch = "rouse/g/result"

// A fixture is a repository with one commit on main.
type fixture struct {
	testing.TB
	*Repo
	ctx       context.Context
	dir, base string
	serial    atomic.Int32
}

// newFixture runs the setup scripts in the checkout before its first commit.
func newFixture(t *testing.T, setup ...string) *fixture {
	t.Parallel()
	return makeFixture(t, setup...)
}

func makeFixture(t testing.TB, setup ...string) *fixture {
	f := &fixture{TB: t, ctx: t.Context(), dir: must(filepath.EvalSymlinks(t.TempDir()))}
	f.base = f.sh(f.dir, `git init -q --template= -b main repo; cd repo
		mkdir dir; echo a >a; echo b >b; echo c >dir/c; printf '*.log\n.env\ncache/\n' >.gitignore
		`+strings.Join(setup, "\n")+`
		git add -A; git commit -qm base; git rev-parse HEAD`)
	f.Repo = must(Locate(filepath.Join(f.dir, "repo")))
	return f
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// sh runs a script as the user and returns what it printed.
func (f *fixture) sh(dir, script string) string {
	f.Helper()
	cmd := exec.Command("sh", "-ec", script)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = dir, userEnv(), &stderr
	out, err := cmd.Output()
	if err != nil {
		f.Fatalf("%s: %v\n%s%s", script, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// user runs a script in the checkout.
func (f *fixture) user(format string, args ...any) string {
	f.Helper()
	return f.sh(f.Root, fmt.Sprintf(format, args...))
}

func (f *fixture) tree(name string) Tree {
	return Tree{Path: filepath.Join(f.dir, "trees", name), Branch: model.WorkBranch("g", name)}
}

func (f *fixture) fresh(t Tree, commits ...string) Start {
	f.Helper()
	if len(commits) == 0 {
		commits = []string{f.base}
	}
	start, err := f.Fresh(f.ctx, t, commits)
	f.ok(err)
	return start
}

func (f *fixture) ref() string { return fmt.Sprint("refs/rouse/g/runs/", f.serial.Add(1)) }

// run plays a script in a tree and saves it.
func (f *fixture) run(t Tree, start Start, script string) Saved {
	f.Helper()
	f.sh(t.Path, script)
	saved, err := f.Save(f.ctx, t, SaveRequest{Ref: f.ref(), Start: start.Commit, Message: "Save"})
	f.ok(err)
	return saved
}

// piece is the result of an item that plays script after needs.
func (f *fixture) piece(name, script string, needs ...Piece) Piece {
	f.Helper()
	start := f.fresh(f.tree(name), commitsOf(needs)...)
	return Piece{Name: name, Base: start.Commit, Commit: f.run(f.tree(name), start, script).Commit, Message: "Do " + name}
}

// repair brings tip into a piece's tree and plays script there.
func (f *fixture) repair(p Piece, tip, script string) Piece {
	f.Helper()
	start, err := f.Bring(f.ctx, f.tree(p.Name), []string{tip})
	f.ok(err)
	p.Base, p.Commit = tip, f.run(f.tree(p.Name), start, script).Commit
	return p
}

// integrate returns the verdicts of merging pieces onto the result branch.
func (f *fixture) integrate(tested string, check Check, pieces ...Piece) (verdicts []Verdict) {
	f.Helper()
	f.ok(f.Integrate(f.ctx, resultBranch, f.base, tested, pieces, check, func(v Verdict) error {
		f.equal(v.Tip, f.result())
		verdicts = append(verdicts, v)
		return nil
	}))
	return verdicts
}

func (f *fixture) result() string { return must(f.Tip(f.ctx, resultBranch)) }

// files gives the lines of a commit's files as "path:line path:line", without dotfiles.
func (f *fixture) files(commit string) string {
	f.Helper()
	out := f.user(`git grep -e '' %s -- ':!.*' || true`, commit)
	return strings.Join(strings.Fields(strings.ReplaceAll(out, commit+":", "")), " ")
}

func (f *fixture) descends(newer, older string) bool {
	return must(isAncestor(f.ctx, f.git(), older, newer))
}

func (f *fixture) reachable(commit string) bool {
	return f.user("git for-each-ref --contains %s", commit) != ""
}

func (f *fixture) equal(got, want any) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Errorf("got %#v, want %#v", got, want)
	}
}

func (f *fixture) mentions(text, part string) {
	f.Helper()
	if !strings.Contains(text, part) {
		f.Errorf("%q does not mention %q", text, part)
	}
}

func (f *fixture) refused(err error, code model.Code, parts ...string) {
	f.Helper()
	if model.CodeOf(err) != code {
		f.Fatalf("got %v, want a refusal with the code %s", err, code)
	}
	for _, part := range parts {
		f.mentions(err.Error(), part)
	}
}

// A checker fails the commits that have all the given lines, and counts its calls.
type checker struct {
	f     *fixture
	bad   []string
	calls int
}

func (c *checker) check(_ context.Context, commit string) (Checked, error) {
	c.calls++
	lines := setOf(strings.Fields(c.f.files(commit)))
	for _, line := range c.bad {
		if !lines[line] {
			return Checked{Passed: true}, nil
		}
	}
	return Checked{Passed: len(c.bad) == 0, Output: "red"}, nil
}
