package host

import (
	"math"
	"sync"

	"rouse/model"
)

// sharedJobs holds the graphs to max_jobs together. The lowest cap of any graph
// with work counts, and a free job goes to the waiting graph that has fewest.
type sharedJobs struct {
	mu     sync.Mutex
	graphs map[string]jobUse
	poke   func(graphID string)
}

// jobUse is a graph's share. A waiting one has an item that only the cap holds back.
type jobUse struct {
	limit, used int
	waiting     bool
}

// note takes what a graph holds before its driver has run.
func (s *sharedJobs) note(g *model.Graph) {
	s.graphs[g.Header().ID] = jobUse{limit: g.Header().Settings.MaxJobs, used: g.JobsInUse()}
}

// admit claims what a graph may start. Its step may yet fail, but then the next pass counts again.
func (s *sharedJobs) admit(g *model.Graph) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, mine := g.Header().ID, jobUse{limit: g.Header().Settings.MaxJobs, used: g.JobsInUse()}
	before := s.graphs[id]
	delete(s.graphs, id)
	limit, room := s.room(mine)
	mine.waiting = g.AdmitWithin(room, limit)
	if mine.used = g.JobsInUse(); mine.used > 0 || mine.waiting {
		s.graphs[id] = mine
	}
	for other, use := range s.graphs {
		if use.waiting && other != id && s.graphs[id] != before {
			go s.poke(other) // it takes the host's lock, and this is inside a transaction
		}
	}
}

func (s *sharedJobs) room(mine jobUse) (limit, room int) {
	limit, used, fair := mine.limit, mine.used, math.MaxInt
	for _, other := range s.graphs {
		if used += other.used; other.limit > 0 && (limit == 0 || other.limit < limit) {
			limit = other.limit
		}
		if other.waiting {
			fair = min(fair, other.used+1-mine.used)
		}
	}
	if limit == 0 {
		return 0, math.MaxInt
	}
	return limit, min(limit-used, fair)
}
