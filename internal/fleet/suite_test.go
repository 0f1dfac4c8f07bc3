package fleet_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"rouse/executor"
	"rouse/internal/fleet/fleettest"
	"rouse/internal/worker"
	"rouse/internal/worker/workertest"
	"rouse/model"
)

// released is a worker as `rouse gc` uses it: the copies on the host go too.
type released struct {
	worker.Worker
	local worker.Worker
}

func (r released) Release(ctx context.Context, req worker.ReleaseRequest) (worker.Released, error) {
	result, err := r.Worker.Release(ctx, req)
	if err == nil {
		_, err = r.local.Release(ctx, req)
	}
	return result, err
}

// runSuite gives each case a machine of its own. Each next host calls restart first.
func runSuite(t *testing.T, restart func(*site, *fleettest.Worker)) {
	s := newSite(t, 1)
	s.Start()
	machines := map[*testing.T]*fleettest.Worker{}
	workertest.Run(t, func(t *testing.T, repo *executor.Repo) worker.Worker {
		own := &site{TB: t, Hub: s.Hub, ctx: t.Context()}
		if machines[t] == nil {
			machines[t] = s.Invite(fmt.Sprint("box", len(machines)), 100)
			machines[t].Start()
			t.Cleanup(machines[t].Kill)
		} else {
			restart(s, machines[t])
		}
		f := own.dial(repo)
		return released{f.Worker(own.untilStatus(f, machines[t].Name, model.WorkerReady).WorkerRef), worker.NewMachine(repo)}
	})
	if said := s.Nodes[0].Said(); strings.Contains(said, "Violation") {
		t.Errorf("a worker lacks a permission:\n%s", said)
	}
}

func TestAWorkerBehindAHub(t *testing.T) { runSuite(t, func(*site, *fleettest.Worker) {}) }

func TestAWorkerThatIsKilledWithEachHost(t *testing.T) {
	runSuite(t, func(_ *site, machine *fleettest.Worker) { machine.Kill(); machine.Start() })
}

func TestAHubThatLosesEverythingWithEachHost(t *testing.T) {
	runSuite(t, func(s *site, _ *fleettest.Worker) {
		s.Nodes[0].Kill()
		s.ok(os.RemoveAll(s.Store()))
		s.Start()
	})
}
