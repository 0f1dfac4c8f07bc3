package worker_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rouse/executor"
	"rouse/internal/sys/crashpoint"
	"rouse/internal/worker"
	"rouse/model"
)

// playVictim acts as a host that prepares a tree, if the test binary was started
// with "prepare", a branch of the current repository and a setup script.
func playVictim() {
	if len(os.Args) != 4 || os.Args[1] != "prepare" {
		return
	}
	repo, err := executor.Locate(".")
	if err != nil {
		panic(err)
	}
	graph := filepath.Join(repo.Root, "../graph")
	req := worker.PrepareRequest{
		Tree: worker.Tree{Graph: graph, Name: "t", Branch: "rouse/g/work/one"}, Run: worker.Run{Dir: graph, ID: "run"},
		Setup:  worker.Setup{Settings: model.Settings{Setup: os.Args[3]}, Env: os.Environ()},
		Commit: os.Args[2], Continue: true, RescueRef: "refs/rouse/g/rescued",
	}
	prepared, err := worker.NewMachine(repo).Prepare(context.Background(), req)
	if err != nil {
		panic(err)
	}
	os.Stdout.WriteString(strings.Join(prepared.Flags, "\n"))
	os.Exit(0)
}

// story runs a script in a repository with the branches main and newer, and
// returns the words that it printed. `prepare` is a host that does only that.
func story(t *testing.T, script string) string {
	t.Parallel()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", `
		git config --global user.name user; git config --global user.email user@example.com
		git init -q -b main repo; cd repo; echo a >a; echo b >b; git add .; git commit -qm base
		git switch -qc newer; echo newer >a; echo n >new; git add .; git commit -qm newer
		prepare() { sh -c 'export HOST=$$; exec "$0" prepare "$@"' "$SELF" "$@"; }
		killed() { if env `+crashpoint.Variable+`="$1" "$SELF" prepare "$2" ""; then echo "survived $1"; fi; }
		tree=../graph/t; prepare main ""
		`+script)
	cmd.Dir, cmd.Stderr = t.TempDir(), t.Output()
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir, "SELF=" + self, "GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0"}
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

func TestEditsByHandSurviveACrashWhileTheyAreCarriedOver(t *testing.T) {
	got := story(t, `echo hand >$tree/b
		for point in save-committed tree-written tree-written tree-ref-moved; do killed $point newer; done
		prepare main ""; cd $tree; ls; cat a b; git status --porcelain`)
	if want := "a b a hand M b"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheSetupOfAKilledHostIsEndedAndIsNobodysWork(t *testing.T) {
	got := story(t, `echo hand >$tree/b
		prepare newer 'echo $$ >$HOME/pid; echo half >made; kill -9 $HOST; sleep 60' || true
		prepare newer '! kill -0 $(cat $HOME/pid)'; echo; git show refs/rouse/g/rescued:made; git -C $tree status --porcelain`)
	if want := "setup was interrupted; what changed in the worktree meanwhile is in refs/rouse/g/rescued half M b"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
