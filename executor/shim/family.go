package shim

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"syscall"
	"time"

	"rouse/internal/sys"
	"rouse/model"
)

const (
	termGrace = 3 * time.Second // from SIGTERM to SIGKILL
	killGrace = 2 * time.Second // from SIGKILL to giving up
	maxPause  = 100 * time.Millisecond
)

// family identifies the processes of one run, even after their shim has died:
// each inherits a random tag, which no unrelated process bears.
type family struct {
	Tag     uint64
	Shim    int // also the id of the run's session
	Founded model.Time

	isMine bool // this process is the shim
}

// tagBit is the highest bit of every tag.
const tagBit = 1 << 62

func newFamily() family {
	return family{Tag: tagBit | rand.Uint64N(tagBit), Shim: os.Getpid(), Founded: model.At(time.Now()), isMine: true}
}

// members lists the tagged processes and their untagged descendants.
// A descendant with another tag belongs to another run, and is spared.
func (f family) members() (members []sys.Process, err error) {
	tags, err := f.listProcesses()
	untagged := map[int][]sys.Process{}
	for p, tag := range tags {
		if tag == f.Tag && tag != 0 || f.isMine && p.ID.PID == f.Shim {
			members = append(members, p)
		} else if tag == 0 {
			untagged[p.Parent] = append(untagged[p.Parent], p)
		}
	}
	for i := 0; i < len(members); i++ {
		members = append(members, untagged[members[i].ID.PID]...)
	}
	// Oldest first, so that no parent sees its child die and carries on.
	slices.SortFunc(members, func(a, b sys.Process) int { return cmp.Or(cmp.Compare(a.ID.Start, b.ID.Start), a.ID.PID-b.ID.PID) })
	return slices.DeleteFunc(members, func(p sys.Process) bool { return p.ID.PID == os.Getpid() }), err
}

// end terminates the family, and returns those that outlast SIGKILL.
func (f family) end(ctx context.Context) (survivors []int, err error) {
	began := time.Now()
	warned := map[int]bool{}
	for pause := time.Millisecond; ; pause = min(2*pause, maxPause) {
		members, err := f.members()
		if len(members) == 0 {
			// One look can miss a child whose parent forked and exited during it.
			members, err = f.members()
		}
		switch elapsed := time.Since(began); {
		case len(members) == 0 || elapsed > termGrace+killGrace:
			for _, p := range members {
				survivors = append(survivors, p.ID.PID)
			}
			return survivors, err
		case elapsed > termGrace:
			_ = f.kill()
		default:
			warn(members, warned)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// warn sends one SIGTERM to each member, but leaves alone what a warned process
// has started since, in order to clean up, for as long as that process lives.
func warn(members []sys.Process, warned map[int]bool) {
	parents := map[int]int{}
	for _, p := range members {
		parents[p.ID.PID] = p.Parent
	}
	members = slices.DeleteFunc(members, func(p sys.Process) bool {
		for pid := p.ID.PID; pid != 0; pid = parents[pid] {
			if warned[pid] {
				return true
			}
		}
		return false
	})
	for _, p := range members {
		warned[p.ID.PID] = true
		send(p, syscall.SIGTERM)
		send(p, syscall.SIGCONT)
	}
}

func (f family) kill() error {
	members, err := f.members()
	for _, p := range members {
		send(p, syscall.SIGKILL)
	}
	return err
}

// send ignores a refusal: the process is then reported as a survivor.
func send(p sys.Process, sig syscall.Signal) { _ = signalIf(p.ID.PID, p.ID.Alive, sig) }

// signalIf pins the process before asking whether it is the one meant, so that
// on Linux its id cannot pass to another in between.
func signalIf(pid int, isMeant func() bool, sig syscall.Signal) error {
	pinned, err := os.FindProcess(pid)
	if err != nil {
		return err
	}
	defer func() { _ = pinned.Release() }()
	if !isMeant() {
		return nil
	}
	if err := pinned.Signal(sig); !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	return nil
}
