package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"rouse/internal/testkit/quick"

	"rouse/model"
)

// The soak is a rename with a bad caller, two agents that conflict, and commands.
const soakPlan = `work:
- {id: core, prompt: Go., retries: 100}
- {id: call, each: [1, 2], needs: core, prompt: Go., retries: 100}
- {id: news, each: [1, 2], prompt: Go., retries: 100}
- &command
  id: first
  retries: 100
  run: echo $ROUSE_RUN >>$T/runs; sleep 0.05; echo $ROUSE_RUN >$ROUSE_WORK
- {<<: *command, id: last, needs: first}`

// stageSoak scripts agents that go by their tree and their prompt, since a kill may cut any turn short.
func stageSoak(r *rig) {
	r.commit("mkdir lib p1 p2; echo Old | tee p1/call.txt p2/call.txt >lib/name.txt; echo news >NEWS")
	r.checkWith(noMarkers+" || exit 1\n"+renameCheck, "repairs: 100\nchecks: 2")
	// A kill must not find a file half written.
	const put = `echo $ROUSE_RUN >>$T/runs; sleep 0.05
put() { cat >$T/put.$ROUSE_RUN && mv $T/put.$ROUSE_RUN $1; }
`
	r.part("core", put+"echo New | put lib/name.txt")
	r.part("call-1", put+"echo New | put p1/call.txt")
	r.part("call-2", put+"if grep -qs Nwe .rouse-repair/*.log; then echo New; else echo Nwe; fi | put p2/call.txt")
	for _, id := range []string{"news-1", "news-2"} {
		r.part(id, put+"(grep ^news NEWS; echo $ROUSE_WORK) | sort -u | put NEWS")
	}
}

// ROUSE_TEST_KILLS lengthens the soak, and ROUSE_TEST_SEED picks another.
func TestRandomKillsNeverDoubleAStartOrLoseAResult(t *testing.T) {
	quick.SkipSlow(t)
	t.Parallel()
	r := newRig(t)
	stageSoak(r)
	random := rand.New(rand.NewPCG(uint64(setting("ROUSE_TEST_SEED", 1)), 0))
	before, plan := r.checkoutState(), r.plan(soakPlan)
	for round, kills := 1, setting("ROUSE_TEST_KILLS", 12); kills > 0 && !t.Failed(); round++ {
		graphID := fmt.Sprint("soak", round)
		r.sh(": >$T/runs; : >$T/checks")
		kills -= r.runUnderFire(random, kills, "run", plan, "--graph", graphID)
		s := r.isSound(graphID)
		r.ranEachClaimOnce(s)
		atMost(t, "starts of the check", r.lines("checks"), len(s.Checks))
		equal(t, "result", r.sh("for file in NEWS p1/call.txt p2/call.txt; do git show "+s.Result.Branch+":$file; done | xargs"), "news news-1 news-2 New New")
		equal(t, "commits", r.sh("git rev-list --count main.."+s.Result.Branch), "5")
		r.passesAtEachCommit(s.Base + ".." + s.Result.Branch)
		r.rouse("gc")
		r.rouse("shutdown")
	}
	equal(t, "checkout", r.checkoutState(), before)
}

// runUnderFire runs a plan to its end, killing the host, a shim or everything up to most times.
func (r *rig) runUnderFire(random *rand.Rand, most int, args ...string) (kills int) {
	var host *process
	ended := make(chan outcome)
	for {
		if host == nil {
			host = r.start(args...)
			go func(p *process) { ended <- p.wait() }(host)
		}
		var fire <-chan time.Time
		if kills < most {
			fire = time.After(time.Duration(random.IntN(250)) * time.Millisecond)
		}
		select {
		case outcome := <-ended:
			if outcome.Code != 0 {
				r.Fatalf("exit %d after %d kills:\n%s", outcome.Code, kills, outcome)
			}
			return kills
		case <-fire:
		}
		shims, children := r.shimsAndChildren()
		victim := random.IntN(3)
		if kills++; victim == 0 && len(shims) > 0 {
			killAll(shims[random.IntN(len(shims))])
			continue
		}
		if _ = host.Process.Kill(); victim == 1 { // it may have just ended
			killAll(append(shims, children...)...)
		}
		<-ended
		host = nil
	}
}

func (r *rig) ranEachClaimOnce(s status) {
	r.Helper()
	starts := 0
	for _, claim := range s.Claims {
		times := strings.Count(r.scratch("runs"), claim.RunID)
		starts += times
		switch {
		case claim.Outcome == model.RunSucceeded:
			equal(r, "starts of "+claim.WorkID, times, 1)
			if s.item(claim.WorkID).Agent == "" {
				equal(r, "result of "+claim.WorkID, r.sh("git show "+s.Result.Branch+":"+claim.WorkID), claim.RunID)
			}
		case claim.Outcome == "" && times == 0: // its worker was lost before it began
		case times > 1 || claim.Outcome != model.RunInterrupted && !strings.Contains(claim.Reason, "SIGKILL"):
			r.Errorf("%s started %d times and ended %s: %s", claim.WorkID, times, claim.Outcome, claim.Reason)
		}
	}
	equal(r, "starts under a claim", starts, r.lines("runs"))
}
