// Package sandbox gives in-process tests a real repository and a home of their own.
package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rouse/executor"
)

// Main runs a package's tests away from the person's home.
func Main(m *testing.M) {
	home, err := os.MkdirTemp("", "rouse-test-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(home)
	path := os.Getenv("PATH")
	os.Clearenv()
	for name, value := range map[string]string{"PATH": path, "HOME": home, "GIT_CONFIG_NOSYSTEM": "1"} {
		_ = os.Setenv(name, value) // the names are valid
	}
	m.Run()
}

// Repo is a checkout of main, with one commit.
type Repo struct {
	*executor.Repo
	// Aside is a folder outside the checkout, for what runs and tests tell each other.
	Aside string
	t     *testing.T
}

// NewRepo makes a repository that goes with the test.
func NewRepo(t *testing.T) Repo {
	t.Helper()
	r := Repo{Repo: &executor.Repo{Root: t.TempDir()}, Aside: t.TempDir(), t: t}
	r.Sh("git init -qb main && git config user.name test && git config user.email test@example.com && echo hi >README && git add . && git commit -qm first")
	var err error
	if r.Repo, err = executor.Locate(r.Root); err != nil {
		t.Fatal(err)
	}
	return r
}

// Env is for runs, which find Aside in $ASIDE.
func (r Repo) Env() []string { return append(os.Environ(), "ASIDE="+r.Aside) }

// Sh runs a script in the checkout, and returns its output without the last line end.
func (r Repo) Sh(script string) string {
	r.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = r.Root, r.Env()
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// Until is a script that waits for a file in Aside, or for the test's end.
func Until(name string) string {
	return fmt.Sprintf(`until [ -e "$ASIDE/%s" ] || [ ! -e "$ASIDE" ]; do sleep 0.02; done`, name)
}

// Signal ends each wait of [Until] for a name.
func (r Repo) Signal(name string) {
	r.t.Helper()
	if err := os.WriteFile(filepath.Join(r.Aside, name), nil, 0o600); err != nil {
		r.t.Fatal(err)
	}
}
