package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rouse/internal/testkit/lab"
)

func TestEachTaskIsANewGraphAndItsTextStaysText(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("")
	const text = "--fix the {{item}} in \"$(touch $T/ran)\"\n'twice'"
	r.contains(r.exits(2, "do", text), "put -- before it")
	r.contains(r.rouse("do", "--", text), "There is no check", "`rouse land fix-item-touch`")
	r.contains(r.scratch("prompt.task.1"), text)
	r.sh("! test -e $T/ran")

	r.contains(r.rouse("do", "--", text), "`rouse land fix-item-touch-2`")
	equal(t, "runs", r.timesStarted("task"), 2)
	r.rouse("land", "fix-item-touch-2")
	equal(t, "landed", r.filesOf("main"), "README task")
}

func TestATaskDoesNotTakeOverThePlanWhoseNameItHas(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("check: 'true'")
	plan := r.plan("work: [{id: a, run: 'true'}]")
	r.rouse("run", plan)
	said := r.rouse("do", "G")
	r.contains(said, "`rouse land g-2`", "check passed")
	equal(t, "says that there is no check", strings.Contains(said, "no check"), false)
	r.contains(r.rouse("run", plan), "g has already finished")
}

func TestATaskTakesAttemptsAndAReviewer(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("")
	r.parts("task", "touch only", "echo 'WINNER: task-2'")
	r.parts("task-2", "touch second", "echo APPROVED")
	r.contains(r.rouse("do", "Try {{item}}", "--graph", "g", "--best-of", "2", "--review", "operator"), "approved by operator")
	equal(t, "result", r.filesOf("rouse/g/result"), "README second")
	r.contains(r.scratch("prompt.task-1.1"), "Try {{item}}")

	r.contains(r.exits(2, "do", "Try", "--best-of", "0"), "--best-of must be from 1")
	r.contains(r.exits(2, "do", "Try", "--review", "nobody"), `there is no agent "nobody"`)
	r.configure("review: operator")
	equal(t, "reviewed", strings.Contains(r.rouse("do", "Try", "--review", ""), "review"), false)
}

func TestADryRunShowsListsAttemptsAndReviewers(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.contains(r.rouse("run", "--dry-run", r.plan(`agent: claude
review: dsh
work:
- {id: a, each: {run: ls}, prompt: "Tidy {{item}}.", review: codex}
- {id: b, best_of: [claude, codex], prompt: Try.}`)),
		"claude, reviewed by codex", "for each line of $ ls: Tidy {{item}}.", "best of claude, codex, judged by dsh")
}

func TestOnlyWorkForThisMachineIsHeldToItsInstalls(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const remote = "runs_on: any\nsetup: pip install -e .\nwork:\n- {id: a, run: pip install -e .}\n"
	r.contains(r.rouse("run", "--dry-run", r.plan(remote)), "Runs on")
	r.contains(r.exits(2, "run", "--dry-run", r.plan(remote+"- {id: b, run: ls, runs_on: local}")), "your own Python environment")
}

func TestWithNoAgentNamedTheFirstOneInstalledIsTaken(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	git, err := exec.LookPath("git")
	r.must(err)
	r.write("../bin/opencode", "")
	r.must(os.Symlink(git, filepath.Join(r.T, "bin", "git")))
	r.Env = append(r.Env, "PATH="+filepath.Join(r.T, "bin"))
	r.contains(r.rouse("do", "tidy up", "--dry-run"), "Using opencode, the first agent installed", "tidy-up: 1 item")
	r.contains(r.exits(2, "do", "tidy up", "--agent", "nobody"), `there is no agent "nobody"`)
	r.contains(r.exits(2, "do", "tidy up", "--review", "codex"), "codex is not on PATH")
	r.contains(r.exits(2, "do", "tidy", "up"), "rouse do 'tidy up'")
	r.contains(r.exits(2, "do", " "), "the task is empty")

	r.must(os.Remove(filepath.Join(r.T, "bin", "opencode")))
	r.contains(r.exits(2, "do", "tidy up"), "none of claude, codex")
	r.contains(r.exits(2, "run", "--goal", "tidy up"), "none of claude, codex")
}

func TestRealClaudeCodeTakesATaskAndAGoalWithNoSettings(t *testing.T) {
	r := newRealRig(t)
	r.sh("rm rouse.yaml")
	r.On("fix the typo in the README", lab.Own("Read", `{"file_path":"README"}`), lab.Write("README", "One project.\n"), lab.Say("Fixed."))
	r.contains(r.rouse("do", "fix the typo in the README"), "Using claude", "There is no check", "`rouse land fix-typo-readme`")
	r.rouse("land", "fix-typo-readme")
	equal(t, "landed", r.sh("cat README; git log -1 --format=%s"), "One project.\nfix the typo in the README")

	r.On("Furnish the house", r.wave("chair")...)
	r.On("Made chair.", finishes...)
	r.contains(r.rouse("run", "--goal", "Furnish the house", "--graph", "g"), "Using claude", "supervised by claude")
	equal(t, "result", r.filesOf("rouse/g/result"), "README chair")
}
