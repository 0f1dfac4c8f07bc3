package fleet_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"rouse/internal/fleet/hub"
	"rouse/internal/worker"
	"rouse/model"
)

// offer returns where the answer will come.
func (h *host) offer(run worker.Run, runsOn, program string) <-chan model.WorkerRef {
	placed := make(chan model.WorkerRef, 1)
	go func() {
		ref, _ := h.Place(h.ctx, worker.Offer{Run: run, RunsOn: runsOn, Program: program}) // it fails only with the test
		placed <- ref
	}()
	return placed
}

func TestAWorkerTakesOnlyWhatItHasRoomAndTheProgramFor(t *testing.T) {
	h := newSite(t, 1).newHost(":")
	plain, equipped := h.Invite("plain", 1), h.Invite("equipped", 1)
	equipped.Env = append(equipped.Env, "PATH="+equipped.Home+":"+os.Getenv("PATH"))
	h.ok(os.WriteFile(filepath.Join(equipped.Home, "my-agent"), nil, 0o700))

	// An offer outlasts a hub that is not there yet, and a worker that is not.
	first := h.run()
	needsAgent := h.offer(first, model.OnAny, "my-agent")
	h.join(plain)
	equipped.Start()
	ref := <-needsAgent
	h.equal(ref.Name, "equipped")
	h.equal(h.untilStatus(h.Fleet, "equipped", model.WorkerBusy).Programs, []string{"my-agent"})

	waits := h.offer(h.run(), model.OnAny, "my-agent")
	command := h.run()
	ref2 := <-h.offer(command, model.OnAny, "")
	h.equal(ref2.Name, "plain")
	h.Vacate(ref, first)
	h.equal((<-waits).Name, "equipped")

	// An offer that was withdrawn takes no room from the next.
	withdrawn, withdraw := context.WithTimeout(h.ctx, 50*time.Millisecond)
	defer withdraw()
	_, err := h.Place(withdrawn, worker.Offer{Run: h.run(), RunsOn: "nobody"})
	h.equal(errors.Is(err, context.DeadlineExceeded), true)
	named := h.offer(h.run(), "plain", "my-agent")
	h.Vacate(ref2, command)
	h.equal(<-named, ref2)
}

func TestAWorkerHearsOfAProgramThatWasFirstWantedDuringAShortOutage(t *testing.T) {
	h := newSite(t, 1).newHost(":")
	machine := h.Invite("box", 1)
	machine.Env = append(machine.Env, "PATH="+machine.Home+":"+os.Getenv("PATH"))
	h.ok(os.WriteFile(filepath.Join(machine.Home, "my-agent"), nil, 0o700))
	h.join(machine)
	link := must(hub.Connect(h.ctx, h.Key))
	defer link.Close()
	bells := must(link.SubscribeSync(hub.Bell(model.OnAny)))
	h.ok(link.Flush())

	heal := machine.Disconnect()
	placed := h.offer(h.run(), model.OnAny, "my-agent")
	must(bells.NextMsgWithContext(h.ctx))
	heal()
	h.equal((<-placed).Name, "box")
}

func TestHostsShareAWorkerWhoseRoomOutlastsItsRestart(t *testing.T) {
	s := newSite(t, 1)
	one, two, machine := s.newHost("echo one >a"), s.newHost("echo two >a"), s.Invite("box", 1)
	w := one.join(machine)
	req := one.request(one.base)
	ref := <-one.offer(req.Run, model.OnAny, "")
	gate := filepath.Join(machine.Home, "gate")
	s.ok(syscall.Mkfifo(gate, 0o600))
	must(w.Prepare(s.ctx, req))
	s.ok(w.Start(s.ctx, req.Run, worker.Launch{Script: `cat "$HOME/gate" a`, Tree: req.Tree}))

	other := two.request(two.base)
	placed := two.offer(other.Run, model.OnAny, "")
	machine.Signal(syscall.SIGTERM)
	s.equal(machine.Exit(), 0)
	s.untilStatus(two.Fleet, "box", model.WorkerUnreachable)
	machine.Start()
	s.equal(s.untilStatus(two.Fleet, "box", model.WorkerBusy).Load, 1)
	s.equal(len(placed), 0)

	s.ok(os.WriteFile(gate, nil, 0))
	s.equal(must(repeat(s.ctx, func() (worker.Ending, error) { return w.Wait(s.ctx, req.Run, nil) })).Stdout, "one\n")
	// The first host never gives its room back.
	s.equal(<-placed, ref)
	s.equal(two.play(two.Worker(ref), other, "cat a"), "two")
}

func TestAWorkerThatComesBackEmptyStartsNothingAgain(t *testing.T) {
	h := newSite(t, 1).newHost(":")
	machine := h.Invite("box", 1)
	w, req := h.join(machine), h.request(h.base)
	before := h.untilStatus(h.Fleet, "box", model.WorkerReady).WorkerRef
	h.play(w, req, `echo ran >>"$HOME/log"`)

	machine.Kill()
	gone := h.untilStatus(h.Fleet, "box", model.WorkerUnreachable)
	view, _ := h.View()
	h.equal(view.LostAt(before, time.Minute), gone.AbsentSince.Add(time.Minute))
	_, err := w.Wait(h.ctx, req.Run, nil)
	h.equal(err, worker.ErrUnreachable)

	h.ok(os.RemoveAll(machine.Disk()))
	h.join(machine)
	view, _ = h.View()
	h.equal(view.LostAt(before, time.Minute), view.ConnectedAt)
	_, err = w.Prepare(h.ctx, req)
	h.equal(err, worker.ErrForgotten)
	h.equal(w.Start(h.ctx, req.Run, worker.Launch{Script: `echo ran >>"$HOME/log"`, Tree: req.Tree}), worker.ErrForgotten)
	h.equal(w.Stop(h.ctx, req.Run), nil)
	h.equal(h.sh(machine.Home, "cat log"), "ran")

	// While the hub is away, nobody's absence counts.
	h.Nodes[0].Kill()
	view = h.until(h.Fleet, func(all model.Workers) bool { return all.ConnectedAt == 0 })
	h.equal(view.LostAt(before, 0), model.Time(0))
	h.mentions(view.Fault, "cannot be reached")
}

func TestASetupGoesOnThroughARestartOfTheHub(t *testing.T) {
	h := newSite(t, 1).newHost(":")
	machine := h.Invite("box", 1)
	w, req := h.join(machine), h.request(h.base)
	h.ok(syscall.Mkfifo(filepath.Join(machine.Home, "gate"), 0o600))
	req.Settings.Setup = `echo setup >>"$HOME/log"; cat "$HOME/gate"`
	failed := make(chan error, 1)
	go func() { _, err := w.Prepare(h.ctx, req); failed <- err }()
	gate := must(os.OpenFile(filepath.Join(machine.Home, "gate"), os.O_WRONLY, 0))
	defer gate.Close()
	h.Nodes[0].Kill()
	h.equal(<-failed, worker.ErrUnreachable)
	h.Start()
	h.untilStatus(h.Fleet, "box", model.WorkerBusy)
	gate.Close()
	h.equal(h.play(w, req, `cat "$HOME/log"`), "setup")
}

func TestAWorkerWhoseDiskIsFullLeavesWorkToOthers(t *testing.T) {
	h := newSite(t, 1).newHost(":")
	full := h.Invite("full", 1)
	h.sh(full.Home, "mount -t tmpfs -o size=100m none .")
	t.Cleanup(func() { full.Kill(); h.equal(exec.Command("umount", full.Home).Run(), nil) })
	h.Start()
	full.Start()
	h.mentions(h.untilStatus(h.Fleet, "full", model.WorkerBusy).Holdup, "less than 200 MiB of disk")
	placed := h.offer(h.run(), model.OnAny, "")
	h.join(h.Invite("other", 2))
	h.equal((<-placed).Name, "other")

	placed = h.offer(h.run(), "full", "")
	h.sh(full.Home, "mount -o remount,size=1g "+full.Home)
	h.equal((<-placed).Name, "full")
}

func TestAHubOfThreeGoesOnWithoutAnyOne(t *testing.T) {
	h := newSite(t, 3).newHost(":")
	h.join(h.Invite("box", 1))
	for _, node := range h.Nodes {
		h.Heal()
		node.Kill()
		req := h.request(h.base)
		ref := <-h.offer(req.Run, model.OnAny, "")
		h.play(h.Worker(ref), req, "echo $ROUSE_WORKER "+req.Run.ID+" >a")
		h.equal(h.git("show "+must(h.save(h.Worker(ref), saving(req))).Commit+":a"), "box "+req.Run.ID)
		h.Vacate(ref, req.Run)
	}
	h.Heal()
	// A worker that is new needs a bucket and a queue that are new.
	late := h.Invite("late", 1)
	h.Nodes[0].Kill()
	late.Start()
	req := h.request(h.base)
	ref := <-h.offer(req.Run, "late", "")
	if view, _ := h.View(); ref.Name != "late" {
		t.Fatalf("the new worker took no work: %+v", view)
	}
	h.equal(h.play(h.Worker(ref), req, "cat a"), "a")
}
