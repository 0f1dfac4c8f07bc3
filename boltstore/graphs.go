package boltstore

import "rouse/model"

// Read returns a value taken from a graph, under the rules of [Store.View].
func Read[T any](s *Store, graphID string, read func(*model.Graph) (T, error)) (value T, err error) {
	err = s.View(graphID, func(g *model.Graph) error {
		value, err = read(g)
		return err
	})
	return value, err
}

// Header returns a graph's header.
func (s *Store) Header(graphID string) (model.Header, error) {
	return Read(s, graphID, func(g *model.Graph) (model.Header, error) { return g.Header(), nil })
}

// Change is [Store.Update] for a change that cannot be refused.
func (s *Store) Change(graphID string, change func(*model.Graph)) error {
	return s.Update(graphID, func(g *model.Graph) error {
		change(g)
		return nil
	})
}

// MeetLimit holds back an agent's provider in every open graph, after a turn
// in one of them ended in a limit or an expired login.
func (s *Store) MeetLimit(graphID, agent string, report model.TurnReport) error {
	var hold model.Hold
	err := s.Change(graphID, func(g *model.Graph) { hold = g.MeetLimit(agent, report) })
	for _, other := range s.Overviews() {
		if err == nil && other.Live && other.GraphID != graphID {
			err = s.Change(other.GraphID, func(g *model.Graph) { g.ShareHold(hold) })
		}
	}
	return err
}
