package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"rouse/internal/fleet/fleettest"
	"rouse/internal/testkit/quick"
	"rouse/model"
)

// A storm does harm to a host, its hub and its workers, and undoes each after a while.
type storm struct {
	*rig
	random  *rand.Rand
	hub     *fleettest.Hub
	workers []*fleettest.Worker
	host    *process
	// harms has those that last, by victim, and tally counts all by kind.
	harms map[string]harm
	tally map[string]int
}

type harm struct {
	until time.Time
	undo  func()
}

// ROUSE_TEST_FAULTS lengthens each storm, and ROUSE_TEST_SEED picks another.
func TestRandomFaultsAcrossMachinesNeverDoubleAStartOrLoseAResult(t *testing.T) {
	quick.SkipSlow(t)
	t.Parallel()
	for _, nodes := range []int{1, 3} {
		t.Run(fmt.Sprint("a hub of ", nodes), func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			s := &storm{rig: r, random: rand.New(rand.NewPCG(uint64(setting("ROUSE_TEST_SEED", 1)), uint64(nodes))), harms: map[string]harm{}, tally: map[string]int{}}
			s.hub, s.workers = r.withHub(nodes, 2, "box1", "box2", "box3")
			stageSoak(r)
			r.sh(`printf 'runs_on: any\nworker_lost_after: 1s\n' >>rouse.yaml`)
			before, plan := r.checkoutState(), r.plan(soakPlan)
			lost := 0
			for round, faults := 1, setting("ROUSE_TEST_FAULTS", 20); faults > 0 && !t.Failed(); round++ {
				graphID := fmt.Sprint("storm", round)
				r.sh(": >$T/runs; : >$T/checks")
				faults -= s.weather(faults, graphID, plan)
				result := r.isSound(graphID)
				r.ranEachClaimOnce(result)
				atMost(t, "starts of the check", r.lines("checks"), len(result.Checks))
				equal(t, "result", r.sh("for file in NEWS p1/call.txt p2/call.txt; do git show "+result.Result.Branch+":$file; done | xargs"), "news news-1 news-2 New New")
				r.passesAtEachCommit(result.Base + ".." + result.Result.Branch)
				for _, claim := range result.Claims {
					if claim.Why.Code == model.WorkerLost {
						lost++
					}
				}
				r.untilWorkers("box1 ready, box2 ready, box3 ready")
				r.rouse("shutdown")
			}
			equal(t, "checkout", r.checkoutState(), before)
			t.Logf("faults: %v; runs given up: %d", s.tally, lost)
		})
	}
}

// weather runs a plan to its end through at most so many faults, and leaves all well.
func (s *storm) weather(most int, graphID, plan string) (faults int) {
	ended := make(chan outcome, 1)
	startHost := func() {
		s.host = s.start("run", plan, "--graph", graphID)
		go func(p *process) { ended <- p.wait() }(s.host)
	}
	startHost()
	defer s.undo(time.Now().Add(time.Hour))
	for next := time.Now(); ; s.undo(time.Now()) {
		select {
		case outcome := <-ended:
			if outcome.Code != 0 {
				s.Fatalf("exit %d after %d faults:\n%s%s", outcome.Code, faults, outcome, s.try("status", graphID))
			}
			return faults
		case <-time.After(20 * time.Millisecond):
		}
		// A graph gets some peace, or a long storm would be one graph that never moves.
		if faults == min(most, 10) || time.Now().Before(next) {
			continue
		}
		next = time.Now().Add(time.Duration(s.random.IntN(600)) * time.Millisecond)
		victim, kind, inflict := s.choose(func() func() {
			_ = s.host.Process.Kill() // it may have just ended
			<-ended
			return startHost
		})
		if _, harmed := s.harms[victim]; harmed {
			continue
		}
		// One in six outlasts the key of a worker, and the patience of the host.
		lasts := time.Duration(s.random.IntN(800)) * time.Millisecond
		if s.random.IntN(6) == 0 {
			lasts += 12 * time.Second
		}
		s.Logf("%s %s: %s for %s", time.Now().Format("15:04:05.000"), victim, kind, lasts)
		s.harms[victim] = harm{time.Now().Add(lasts), inflict()}
		s.tally[kind]++
		faults++
	}
}

func (s *storm) undo(now time.Time) {
	for victim, h := range s.harms {
		if h.until.Before(now) {
			h.undo()
			delete(s.harms, victim)
		}
	}
}

func (s *storm) choose(killHost func() (undo func())) (victim, kind string, inflict func() (undo func())) {
	w, node := s.workers[s.random.IntN(len(s.workers))], s.hub.Nodes[s.random.IntN(len(s.hub.Nodes))]
	kill := func(p *fleettest.Process, then func()) func() func() {
		return func() func() { p.Kill(); then(); return p.Start }
	}
	freeze := func(p *os.Process) func() func() {
		return func() func() {
			_ = p.Signal(syscall.SIGSTOP) // it may have just ended
			return func() { _ = p.Signal(syscall.SIGCONT) }
		}
	}
	killRuns := func() { shims, children := s.shimsUnder(w.Home); killAll(slices.Concat(shims, children)...) }
	switch s.random.IntN(10) {
	case 0:
		return "host", "host killed", killHost
	case 1:
		return "host", "host frozen", freeze(s.host.Process)
	case 2:
		return w.Name, "worker killed", kill(w.Process, func() {})
	case 3:
		return w.Name, "worker killed with its runs", kill(w.Process, killRuns)
	case 4:
		return w.Name, "worker's disk emptied", kill(w.Process, func() {
			killRuns()
			s.must(os.Rename(w.Disk(), filepath.Join(s.TempDir(), "old")))
		})
	case 5:
		return w.Name, "worker frozen", freeze(w.Cmd.Process)
	case 6:
		return w.Name, "partition", w.Partition
	case 7:
		return "hub", "hub frozen", freeze(node.Cmd.Process)
	case 8:
		if len(s.hub.Nodes) == 1 {
			return "hub", "hub's store deleted", kill(node, func() { s.must(os.RemoveAll(s.hub.Store())) })
		}
	}
	return "hub", "hub killed", kill(node, func() {})
}
