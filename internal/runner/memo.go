package runner

import "sync"

// memo remembers what git said of a commit, since all of a graph's items ask the same.
type memo[Key comparable] struct {
	mu    sync.Mutex
	known map[Key][]string
}

func (m *memo[Key]) of(key Key, find func() ([]string, error)) ([]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if found, known := m.known[key]; known {
		return found, nil
	}
	found, err := find()
	if m.known == nil {
		m.known = map[Key][]string{}
	}
	if err == nil {
		m.known[key] = found
	}
	return found, err
}
