package shim

import (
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

// process is one live process.
type process struct {
	id     sys.ProcessID
	parent int
	tag    uint64 // 0 for none
}

// lookUp leaves the tag to its caller.
func lookUp(pid int) process {
	found := sys.Lookup(pid)
	return process{id: found.ID, parent: found.Parent}
}

// members lists the tagged processes and their untagged descendants.
// A descendant with another tag belongs to another run, and is spared.
func (f family) members() ([]process, error) {
	all, err := f.listProcesses()
	var found []process
	untagged := map[int][]process{}
	for _, p := range all {
		if p.tag == f.Tag && p.tag != 0 || f.isMine && p.id.PID == f.Shim {
			found = append(found, p)
		} else if p.tag == 0 {
			untagged[p.parent] = append(untagged[p.parent], p)
		}
	}
	var members []process
	for i := 0; i < len(found); i++ {
		found = append(found, untagged[found[i].id.PID]...)
		if found[i].id.PID != os.Getpid() {
			members = append(members, found[i])
		}
	}
	return members, err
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
				survivors = append(survivors, p.id.PID)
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
func warn(members []process, warned map[int]bool) {
	parents := map[int]int{}
	for _, p := range members {
		parents[p.id.PID] = p.parent
	}
	members = slices.DeleteFunc(members, func(p process) bool {
		for pid := p.id.PID; pid != 0; pid = parents[pid] {
			if warned[pid] {
				return true
			}
		}
		return false
	})
	for _, p := range members {
		warned[p.id.PID] = true
		p.signal(syscall.SIGTERM)
		p.signal(syscall.SIGCONT)
	}
}

func (f family) kill() error {
	members, err := f.members()
	for _, p := range members {
		p.signal(syscall.SIGKILL)
	}
	return err
}

// signal ignores a refusal: the process is then reported as a survivor.
func (p process) signal(sig syscall.Signal) { _ = signalIf(p.id.PID, p.id.Alive, sig) }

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
