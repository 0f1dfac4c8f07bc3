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

	"rouse/internal/testkit/quick"

	"go.uber.org/goleak"

	"rouse/model"
)

func TestMain(m *testing.M) {
	if name := os.Getenv(victimVariable); name != "" {
		playVictim(name)
	}
	// No test sees the user's configuration, and rouse sees no identity.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); name != "PATH" && name != "TMPDIR" && !strings.HasPrefix(name, "GIT_DEFAULT_") {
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
	quick.SampleCases(t)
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

// place makes a tree as good as new at a commit, which it returns.
func (f *fixture) place(t Tree, commit string) string {
	f.Helper()
	_, err := f.Place(f.ctx, t, Placement{Commit: commit, RescueRef: f.ref()})
	f.ok(err)
	return commit
}

func (f *fixture) fresh(t Tree) string { return f.place(t, f.base) }

// carryOn moves a tree that is in use to a commit, which it returns.
func (f *fixture) carryOn(t Tree, commit string) string {
	f.Helper()
	_, err := f.Place(f.ctx, t, Placement{Commit: commit, Continue: true, RescueRef: f.ref()})
	f.ok(err)
	return commit
}

func (f *fixture) ref() string { return fmt.Sprint("refs/rouse/g/runs/", f.serial.Add(1)) }

// run plays a script in a tree and saves it.
func (f *fixture) run(t Tree, start, script string) Saved {
	f.Helper()
	f.sh(t.Path, script)
	saved, err := f.Save(f.ctx, t, SaveRequest{Ref: f.ref(), Start: start, Message: "Save"})
	f.ok(err)
	return saved
}

// work is what an item leaves that plays script on the base.
func (f *fixture) work(name, script string) string {
	f.Helper()
	return f.run(f.tree(name), f.fresh(f.tree(name)), script).Commit
}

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
