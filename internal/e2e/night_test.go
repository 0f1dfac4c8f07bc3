package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"rouse/executor"
	"rouse/internal/api"
	"rouse/internal/environ"
	"rouse/internal/host"
	"rouse/internal/plan"
	"rouse/internal/worker"
	"rouse/model"
	"rouse/model/words"
)

// night is a host inside the test, with real runs and a clock that the test moves.
type night struct {
	*rig
	clock *nightClock
	// worker makes the worker of each host.
	worker func(*worker.Machine) worker.Worker
	host   *host.Host
	envs   environ.Saved
}

// newNight sets the test process's own environment, so its test cannot be parallel.
func newNight(t *testing.T) *night {
	n := &night{rig: newRig(t), clock: newNightClock(), worker: func(m *worker.Machine) worker.Worker { return m }}
	for _, entry := range append(n.Env, "XDG_STATE_HOME=", "XDG_CONFIG_HOME=") {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	t.Cleanup(n.close)
	return n
}

func (n *night) open() {
	n.Helper()
	repo, err := executor.Locate(n.Repo)
	n.must(err)
	n.host, err = host.Open(host.Options{Repo: repo, Clock: n.clock, Worker: n.worker(worker.NewMachine(repo)), Envs: n.envs})
	n.must(err)
}

func (n *night) close() {
	if n.host != nil {
		envs, err := n.host.Close()
		n.host, n.envs = nil, envs
		n.must(err)
	}
}

func (n *night) run(content string) {
	n.Helper()
	settings, err := plan.Settings(n.Repo)
	n.must(err)
	loaded, err := plan.Load(n.plan(content), settings)
	n.must(err)
	n.open()
	_, err = n.host.Run(n.Context(), api.RunRequest{Plan: loaded, Dir: n.Repo, Env: n.Env})
	n.must(err)
}

func (n *night) await(wanted func(status) bool) status {
	n.Helper()
	ctx, cancel := context.WithTimeout(n.Context(), patience)
	defer cancel()
	for {
		changed := n.host.Changed()
		snapshot, err := n.host.Status(ctx, model.WorkRef{GraphID: "g"})
		if n.must(err); wanted(status{snapshot}) {
			return status{snapshot}
		}
		select {
		case <-changed:
		case <-ctx.Done():
			n.Fatalf("the graph never came to the state wanted: %+v", snapshot)
		}
	}
}

// stalling has the first run of the item "stalled" hang, and cuts its allowance short.
type stalling struct {
	worker.Worker
	allowed *atomic.Int64
}

func (s stalling) Start(ctx context.Context, run worker.Run, launch worker.Launch) error {
	if slices.Contains(launch.Env, "ROUSE_WORK=stalled") && s.allowed.CompareAndSwap(0, int64(launch.Stall)) {
		launch.Stall, launch.Env = 300*time.Millisecond, append(launch.Env, "HANG=600")
	}
	return s.Worker.Start(ctx, run, launch)
}

// stageNight scripts twenty agents. The fourth of the plain ones uses up the quota.
func stageNight(n *night, reset model.Time) {
	n.sh("echo old >lib; mkdir calls; cp lib calls/first; git add .; git commit -qm lib")
	n.configure("check: for call in calls/*; do cmp lib $call || exit; done")
	part := func(id, script string) {
		n.part(id, fmt.Sprintf(`sleep ${HANG:-0}
if [ -e $T/limit ]; then touch begun.$ROUSE_WORK; report '{"end":"limit","resetAt":%d}'; exit; fi
while [ -e $T/hold ]; do sleep 0.02; done
if [ -e begun.$ROUSE_WORK ]; then rm begun.$ROUSE_WORK; echo $ROUSE_WORK >>$T/found-edits; fi
%s
echo $ROUSE_WORK >>$T/done`, reset, script))
	}
	for _, id := range []string{"left", "right"} {
		part(id, `if grep -q '^<<<<' README; then printf 'hello\nleft\nright\n' >README; else echo $ROUSE_WORK >>README; fi`)
	}
	part("renamer", "echo new | tee calls/* >lib")
	part("caller", "cp lib calls/second")
	part("stalled", "touch stalled")
	for i := 1; i <= 15; i++ {
		part(fmt.Sprint("plain-", i), "touch $ROUSE_WORK; [ $ROUSE_ITEM != 4 ] || touch $T/limit")
	}
}

func TestTwentyAgentsGetThroughANightToOneGreenBranch(t *testing.T) {
	n, allowed := newNight(t), new(atomic.Int64)
	n.worker = func(m *worker.Machine) worker.Worker { return stalling{m, allowed} }
	dusk := n.clock.Now()
	reset := dusk.Add(5 * time.Hour)
	stageNight(n, reset)
	before := n.checkoutState()
	n.run(`work:
- {id: left, prompt: Add a section.}
- {id: right, prompt: Add a section.}
- {id: renamer, prompt: Rename the function.}
- {id: caller, prompt: Call the function.}
- {id: stalled, prompt: Think.}
- {id: plain, each: [` + numbersTo(15) + `], prompt: "Write {{item}}."}`)

	held := n.await(func(s status) bool { return s.Tally.Running == 0 && strings.Contains(s.Reason, "limit") })
	equal(t, "stuck", held.Stuck, false)
	n.contains(held.item("plain-15").Reason, "limit")
	n.sh("rm $T/limit; touch $T/hold")
	n.clock.pass(2 * time.Hour)
	n.close()
	n.open()
	n.clock.suspend(3 * time.Hour)
	n.await(func(s status) bool { return s.Tally.Running == 1 })
	n.clock.pass(5 * time.Second)
	n.await(func(s status) bool { return s.Tally.Running == 2 })
	n.sh("rm $T/hold")
	s := n.await(func(s status) bool { return s.Status.Closed() || s.Stuck })
	n.close()

	equal(t, "tally", words.Tally(s.Tally), "20 succeeded")
	equal(t, "check", s.Result.Check, model.CheckPassed)
	equal(t, "default allowance for silence", time.Duration(allowed.Load()), model.DefaultSettings().Stall)
	outcomes, limited := map[model.Outcome]int{}, map[string]bool{}
	for _, claim := range s.Claims {
		outcomes[claim.Outcome]++
		if claim.Outcome == model.RunLimited {
			limited[claim.WorkID] = true
		}
		if claim.ClaimedAt > dusk && claim.ClaimedAt < reset {
			t.Errorf("%s was started during the limit", claim.WorkID)
		}
	}
	equal(t, "results sent back", len(strings.Fields(s.sentBack())), 2)
	equal(t, "stalls", outcomes[model.RunInterrupted], 1)
	equal(t, "turns done: one an item, and the repairs", strings.Count(n.scratch("done"), "\n"), 22)
	equal(t, "agents that found their edits after the limit", strings.Count(n.scratch("found-edits"), "\n"), len(limited))
	equal(t, "pauses", strings.Count(n.rouse("events", "g"), "paused"), 1)
	n.contains(n.flagsOf("left")+n.flagsOf("right"), "conflict in README")
	equal(t, "checkout", n.checkoutState(), before)

	n.contains(n.rouse("drop", "g", "plain-1"), "19 items", "check passed")
	n.rouse("land", "g")
	equal(t, "landed", n.sh("cat README lib calls/* | xargs; ls | grep -c plain; ls stalled; git status -s"), "hello left right new new new\n14\nstalled")
}

func TestATimeBudgetIsQuietIgnoresSleepAndSurvivesARestart(t *testing.T) {
	n := newNight(t)
	gate := n.gate("a")
	n.run("budget: {time: 1h}\nwork: [{id: a, run: 'touch half; read _ <$T/a'}]")
	gate.reached()
	time.Sleep(200 * time.Millisecond) // in which nothing is to happen
	equal(t, "the drive spins while it waits", n.clock.looks.Load() > 20, false)
	n.clock.suspend(6 * time.Hour)
	charged := n.host.Changed()
	n.clock.pass(40 * time.Minute)
	<-charged
	n.close()
	n.open()
	equal(t, "graph", n.await(func(status) bool { return true }).Status, model.GraphActive)
	n.poll("the rest of the hour to count", func() bool {
		n.clock.pass(time.Minute)
		return n.await(func(status) bool { return true }).Status == model.GraphPaused
	})
	s := n.await(func(s status) bool { return s.Stuck })
	equal(t, "over an hour and a half awake", n.clock.Awake() > 90*time.Minute, false)
	n.contains(s.Reason, "time budget of 1h")
	equal(t, "saved", n.filesOf("rouse/g/work/a"), "README half")
}
