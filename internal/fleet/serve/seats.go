package serve

import (
	"os"
	"path/filepath"
	"sync"
	"time"

	"rouse/internal/fleet/wire"
	"rouse/internal/sys"
	"rouse/internal/worker"
)

// idleFor frees a seat that its host has not given back.
const idleFor = 10 * time.Second

// seats counts the runs and checks that the worker has room for. Nothing needs to
// give a seat back, so none is lost with a host.
type seats struct {
	jobs    int
	changed sys.Signal

	mu    sync.Mutex
	taken map[string]*seat
	// holdup, unless empty, leaves no room at all.
	holdup string
}

type seat struct {
	// run is known from the first call about it.
	run    worker.Run
	calls  int
	usedAt time.Time
}

// seatsInUse finds the runs that an earlier worker left going.
func (d disk) seatsInUse() map[string]*seat {
	taken := map[string]*seat{}
	repos, _ := os.ReadDir(d.dir) // what cannot be read cannot be run in
	for _, repo := range repos {
		dir := filepath.Join(d.dir, repo.Name(), graphsFolder)
		graphs, _ := os.ReadDir(dir)
		for _, graph := range graphs {
			for _, run := range worker.RunsIn(filepath.Join(dir, graph.Name())) {
				if run.IsAlive() {
					taken[seatOf(repo.Name(), run)] = &seat{run: run, usedAt: time.Now()}
				}
			}
		}
	}
	return taken
}

func seatOf(repo string, run worker.Run) string {
	return wire.Seat(repo, worker.Run{Dir: filepath.Base(run.Dir), ID: run.ID})
}

func (s *seats) state() (load int, holdup string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.taken), s.holdup
}

func (s *seats) hasRoom() bool {
	load, holdup := s.state()
	return load < s.jobs && holdup == ""
}

func (s *seats) hold(holdup string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if holdup != s.holdup {
		s.holdup = holdup
		s.changed.Raise()
	}
}

// reserve reports whether there was room.
func (s *seats) reserve(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken[name] == nil && (len(s.taken) >= s.jobs || s.holdup != "") {
		return false
	}
	s.take(name)
	return true
}

func (s *seats) take(name string) *seat {
	if s.taken[name] == nil {
		s.taken[name] = &seat{}
		s.changed.Raise()
	}
	s.taken[name].usedAt = time.Now()
	return s.taken[name]
}

// use holds a run's seat during a call, whether or not there is room.
func (s *seats) use(repo string, run worker.Run) (done func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	used := s.take(seatOf(repo, run))
	used.run = run
	used.calls++
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		used.calls--
		used.usedAt = time.Now()
	}
}

// vacate frees a seat that is not in use.
func (s *seats) vacate(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free(name)
}

// withdraw frees a seat that no call has used. An order may come twice.
func (s *seats) withdraw(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if seat := s.taken[name]; seat != nil && seat.run.ID == "" {
		s.free(name)
	}
}

func (s *seats) free(name string) {
	if seat := s.taken[name]; seat != nil && seat.calls == 0 && (seat.run.ID == "" || !seat.run.IsAlive()) {
		delete(s.taken, name)
		s.changed.Raise()
	}
}

func (s *seats) sweep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, seat := range s.taken {
		if time.Since(seat.usedAt) > idleFor {
			s.free(name)
		}
	}
}
