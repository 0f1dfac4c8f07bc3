// Package lab runs real agent programs against a scripted model. Only tests
// import it.
//
//	l := lab.New(t)
//	l.On("add a greeting", lab.Write("hello.txt", "hi\n"), lab.Say("Added."))
//	cmd.Env, cmd.Dir = l.Env, l.Repo("project")
//
// Install the programs with `.ci/agents DIR`, and run such tests with
// `ROUSE_TEST_AGENTS=DIR .ci/isolated go test ./...`. Elsewhere they are skipped.
package lab

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// AgentsVar names the folder that .ci/agents installed into.
const AgentsVar = "ROUSE_TEST_AGENTS"

// Lab is a user's machine on which every agent program talks to one [Model].
type Lab struct {
	*Model
	// Home is outside the system's temporary folder, which sandboxes let
	// agents write to.
	Home string
	// Env is the whole environment for a program, with dummy keys.
	Env []string

	t   testing.TB
	bin string
}

// New makes a lab that lasts as long as the test. It skips the test if no
// programs are installed, and fails it if they could reach a network.
func New(t testing.TB) *Lab {
	t.Helper()
	agents := os.Getenv(AgentsVar)
	if agents == "" {
		t.Skipf("needs real agent programs: see .ci/agents and set %s", AgentsVar)
	}
	interfaces, err := net.Interfaces()
	must(t, err)
	for _, found := range interfaces {
		if found.Flags&net.FlagLoopback == 0 {
			t.Fatalf("refusing to run agent programs beside the interface %s: use .ci/isolated", found.Name)
		}
	}
	// .ci/isolated removes its HOME last, with whatever a dying program still wrote.
	root, err := os.MkdirTemp(os.Getenv("HOME"), "lab") //nolint:usetesting // t.TempDir is writable from every sandbox
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(root) })

	l := &Lab{Model: NewModel(t), Home: filepath.Join(root, "home"), t: t, bin: filepath.Join(agents, "bin")}
	temp := filepath.Join(root, "tmp")
	must(t, os.Mkdir(temp, 0o700))
	l.Env = append(l.programEnv(),
		"HOME="+l.Home, "TMPDIR="+temp, "PATH="+l.bin+":/usr/sbin:/usr/bin:/sbin:/bin",
		"LANG=C.UTF-8", "TERM=xterm-256color", "SHELL=/bin/bash")
	l.WriteFile(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
	l.Trust()
	return l
}

// Bin is the path of an installed program.
func (l *Lab) Bin(name string) string { return filepath.Join(l.bin, name) }

// WriteFile writes a file under Home, with its folders.
func (l *Lab) WriteFile(name, content string) {
	l.t.Helper()
	path := filepath.Join(l.Home, name)
	must(l.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(l.t, os.WriteFile(path, []byte(content), 0o600))
}

// Repo makes a repository under Home, with one commit, and returns its path.
func (l *Lab) Repo(name string) string {
	l.t.Helper()
	l.WriteFile(filepath.Join(name, "README"), "A project.\n")
	dir := filepath.Join(l.Home, name)
	l.Git(dir, "init", "-q", "-b", "main")
	l.Git(dir, "add", ".")
	l.Git(dir, "commit", "-qm", "Start")
	return dir
}

// Git runs git in dir and returns its trimmed output.
func (l *Lab) Git(dir string, args ...string) string {
	l.t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = dir, l.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		l.t.Fatalf("git %v: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
