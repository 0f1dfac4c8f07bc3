package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"rouse/model"
)

const soakPlan = `check: test -e README
work:
- &item
  id: first
  retries: 100
  run: echo $ROUSE_RUN >>$T/started; sleep 0.05; echo $ROUSE_RUN >$ROUSE_WORK
- {<<: *item, id: free, each: [1, 2, 3]}
- {<<: *item, id: middle, each: [1, 2, 3], needs: first}
- {<<: *item, id: last, needs: middle}`

// ROUSE_TEST_KILLS lengthens the soak, and ROUSE_TEST_SEED picks another.
func TestRandomKillsNeverDoubleAStartOrLoseAResult(t *testing.T) {
	t.Parallel()
	number := func(name string, otherwise int) int {
		if n, err := strconv.Atoi(os.Getenv(name)); err == nil {
			return n
		}
		return otherwise
	}
	r := newRig(t)
	random := rand.New(rand.NewPCG(uint64(number("ROUSE_TEST_SEED", 1)), 0))
	before, plan := r.checkoutState(), r.plan(soakPlan)
	for round, kills := 1, number("ROUSE_TEST_KILLS", 12); kills > 0 && !t.Failed(); round++ {
		graphID := fmt.Sprint("soak", round)
		r.sh(": >$T/started")
		kills -= r.runUnderFire(random, kills, "run", plan, "--graph", graphID)
		r.ranEachClaimOnce(r.isSound(graphID))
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
		times := r.timesStarted(claim.RunID)
		starts += times
		switch {
		case claim.Outcome == model.RunSucceeded:
			equal(r, "starts of "+claim.WorkID, times, 1)
			equal(r, "result of "+claim.WorkID, r.sh("git show "+s.Result.Branch+":"+claim.WorkID), claim.RunID)
		case times > 1 || claim.Outcome != model.RunInterrupted && !strings.Contains(claim.Reason, "SIGKILL"):
			r.Errorf("%s started %d times and ended %s: %s", claim.WorkID, times, claim.Outcome, claim.Reason)
		}
	}
	equal(r, "starts under a claim", starts, strings.Count(r.scratch("started"), "\n"))
}
