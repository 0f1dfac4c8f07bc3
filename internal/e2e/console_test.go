package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"rouse/internal/testkit/screentest"
	"rouse/model"
)

// screen is rouse on a terminal of 80 by 24.
type screen struct {
	*screentest.Terminal
	rig *rig
	pid int
}

func (r *rig) onScreen(args ...string) screen {
	r.Helper()
	cmd := r.command("rouse", args...)
	terminal, err := screentest.Start(cmd, screentest.Options{Timeout: patience})
	r.must(err)
	r.Cleanup(terminal.Close)
	return screen{terminal, r, cmd.Process.Pid}
}

func (s screen) press(keys ...string) {
	s.rig.Helper()
	s.rig.must(s.Press(keys...))
}

// see waits for all the texts at once, where any run of spaces counts as one.
func (s screen) see(texts ...string) {
	s.rig.Helper()
	s.rig.must(s.WaitUntil(fmt.Sprintf("%q", texts), func(shown string) bool {
		shown = strings.Join(strings.Fields(shown), " ")
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(shown, text) })
	}))
}

func (s screen) seeNo(text string) {
	s.rig.Helper()
	s.rig.must(s.WaitUntil("no "+text, func(shown string) bool { return !strings.Contains(shown, text) }))
}

func (s screen) exits(want int) {
	s.rig.Helper()
	code, err := s.Wait()
	s.rig.must(err)
	equal(s.rig, "the console's exit code", code, want)
}

// heldPlan has one item, which says a word and waits at the gate go.
const heldPlan = `work: [{id: held, run: 'echo held >>$T/started; echo listening; read _ <$T/go; echo done >held'}]`

func TestTheConsoleFiltersStopsRetriesFinishesAndLands(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.gate("never")
	s := r.onScreen("run", r.plan(`work:
  - {id: kept, run: touch kept}
  - {id: unwanted, run: touch unwanted}
  - {id: flaky, run: 'test -e $T/mended || { echo "no such package" >&2; exit 1; }; touch flaky'}
  - {id: slow, run: 'touch draft; echo thinking; read _ <$T/never'}`))
	s.see("2/4 done", "flaky failed: exit 1: no such package", "slow running", "thinking")

	s.press("/", "slow", "enter")
	s.seeNo("├─ flaky")
	s.press("s")
	s.see("Stop slow?")
	s.press("y")
	s.see("■ slow stopped", "/slow")
	r.until("g", func(g status) bool { return g.item("slow").Commit != "" })
	equal(t, "the stopped item's files", r.filesOf("rouse/g/work/slow"), "README draft")

	r.sh("touch $T/mended")
	s.press("n", "r")
	s.see("3/4 done", "flaky succeeded", "try 2")

	s.press("F", "j", "space")
	s.see("Finish g?", "[ ] unwanted", "keeps 2 of 3")
	s.press("y")
	s.see("rouse/g/result is ready", "not in the result")
	s.press("L", "y")
	s.see("landed 2 commits on main")
	equal(t, "files on main", r.filesOf("main"), "README flaky kept")
	s.press("q")
	s.exits(0)
}

func TestWorkOutlivesItsConsole(t *testing.T) {
	for how, leave := range map[string]func(screen){
		"quit": func(s screen) {
			s.press("q")
			s.see("Work is live in g")
			s.press("enter")
			s.see("It goes on in the background")
			s.exits(0)
		},
		"terminal closed": func(s screen) {
			s.HangUp()
			_, err := s.Wait()
			s.rig.must(err)
		},
	} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			gate := r.gate("go")
			first := r.onScreen("run", r.plan(heldPlan))
			first.see("host", "held running", "listening")
			leave(first)

			second := r.onScreen()
			second.see("attached", "held running", "listening")
			gate.open()
			second.see("rouse/g/result is ready")
			equal(t, "runs", r.timesStarted("held"), 1)
		})
	}
}

func TestTwoConsolesShareAGraphAndOneOutlivesTheHost(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	gate := r.gate("go")
	host := r.onScreen("run", r.plan(heldPlan))
	host.see("host", "listening")
	guest := r.onScreen()
	guest.see("attached", "listening")

	guest.press("p")
	host.see("◐ paused", "p resume")
	host.press("p")
	guest.see("p pause", "● active")
	guest.press("S")
	guest.see("Stop the graph g?", "This ends 1 running item")
	guest.press("esc")

	r.must(syscall.Kill(host.pid, syscall.SIGKILL))
	host.exits(-1)
	gate.open()
	guest.see("rouse/g/result is ready")
	equal(t, "runs", r.timesStarted("held"), 1)
}

func TestALostHostShowsAsStaleUntilThereIsAnother(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	gate := r.gate("go")
	r.rouse("run", "--detach", r.plan(heldPlan))
	s := r.onScreen()
	s.see("attached", "held running", "listening")

	r.rouse("shutdown")
	s.see("STALE", "held running")
	s.press("s")
	s.see("The host is lost")

	waiting := r.start("wait", "g")
	s.seeNo("STALE")
	gate.open()
	s.see("rouse/g/result is ready")
	equal(t, "the exit code of wait", waiting.wait().Code, 0)
}

func TestAnOpenDiffNeverTakesTheAgentsLocks(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	end := r.gate("end")
	r.configure("")
	r.part("busy", `set -e
echo "commit 0" >README
echo started >&2
read _ <$T/begin
for i in $(seq 200); do echo "commit $i" >README; git commit -qam "step $i"; done
touch $T/committed
read _ <$T/end`)
	begin := r.gate("begin")
	s := r.onScreen("run", r.plan("work: [{id: busy, agent: operator, prompt: Commit often.}]"))
	s.see("started")
	s.press("d")
	s.see("+commit 0")

	begin.open()
	// Each return to the page reads the diff again, far more often than the console would.
	for r.sh("test -e $T/committed || echo working") != "" {
		s.press("right")
		s.see("No check output", "1 running")
		s.press("left")
		s.see("README", "1 running")
	}
	end.open()
	s.see("1/1 done", "+commit 200")
	equal(t, "commits", r.sh("git log --format=%s main..rouse/g/work/busy | grep -c '^step'"), "200")
}

func TestAConsoleAtRestDrawsNothingAndStartsNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.rouse("run", r.plan("work: [{id: a, run: echo done >a}]"))
	git, err := exec.LookPath("git")
	r.must(err)
	r.write("../spy/git", "#!/bin/sh\necho \"$*\" >>$T/calls\nexec "+model.Quote(git)+" \"$@\"\n")
	r.Env = append(r.Env, "PATH="+r.T+"/spy:"+os.Getenv("PATH"))
	s := r.onScreen()
	s.see("rouse/g/result is ready")
	s.press("d")
	s.see("+done", "esc back")
	calls := r.scratch("calls")
	r.contains(calls, "diff")

	// The rest of the last frame may still be on its way. After that, two
	// seconds would hold any clock's tick.
	time.Sleep(300 * time.Millisecond)
	written := s.Written()
	time.Sleep(2 * time.Second)
	equal(t, "bytes drawn", s.Written(), written)
	equal(t, "git commands", r.scratch("calls"), calls)
	children, _ := r.command("pgrep", "-P", fmt.Sprint(s.pid)).Output() // pgrep fails when there is none
	equal(t, "child processes", string(children), "")
}

func TestTheConsoleFollowsTheQueueThenSyncsAndReopens(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	gate := r.gate("verdict")
	r.configure(`check: 'test -e $T/flaked || { touch $T/flaked; echo "--- FAIL: TestClock"; exit 1; }; if test -e a && mkdir $T/held; then echo testing a; read _ <$T/verdict; echo all well; fi'`)
	s := r.onScreen("run", r.plan("work: [{id: a, run: touch a}]"))
	s.see("1 queued", "a checking", "a batch: a")
	r.contains(r.rouse("status", "g"), "1 queued")
	s.press("7")
	s.see("● running", "testing a", "check 1 ~ flake")
	gate.open()
	s.see("✓ passed", "all well", "rouse/g/result is ready")
	s.press("G")
	s.see("~ flake: --- FAIL: TestClock")

	r.sh("touch theirs && git add theirs && git commit -qm theirs")
	s.press("U")
	s.see("Sync g with main?")
	s.press("y")
	s.see("moving graph g")
	r.rouse("wait", "g")
	s.see("check "+fmt.Sprint(len(r.status("g").Checks))+" ✓ passed", "rouse/g/result is ready, check passed")
	s.press("L", "y")
	s.see("landed 1 commit on main")

	s.press("a", "touch b", "tab", "left", "enter")
	s.see("reopened graph g", "2/2 done", "rouse/g/result is ready")
	s.press("L", "y")
	s.see("landed 1 commit on main")
	equal(t, "files on main", r.filesOf("main"), "README a b theirs")
}

func TestTheConsoleChecksARedBaseAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure(`check: 'test -e $T/mended || { echo "error: no database"; exit 1; }'`)
	s := r.onScreen("run", r.plan("work: [{id: a, run: touch a}]"))
	s.see("RED BASE", "a blocked", "R (retry)")
	r.sh("touch $T/mended")
	s.press("R")
	s.see("Check again?")
	s.press("y")
	s.see("rouse/g/result is ready, check passed")
	s.seeNo("RED BASE")
}
