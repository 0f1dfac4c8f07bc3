package worker

import "path/filepath"

func slots() (numbers, error) {
	state, err := stateRoot()
	return numbers(filepath.Join(state, slotsFolder)), err
}

// takeSlot finds a ROUSE_SLOT that no live run of this user has.
func (m *Machine) takeSlot(h holder) (*number, error) {
	all, err := slots()
	if err != nil {
		return nil, err
	}
	m.numbering.Lock()
	defer m.numbering.Unlock()
	return all.take(h)
}

// reserve keeps a slot for the next run in a tree.
func (m *Machine) reserve(tree string, slot *number) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.reserved[tree].release()
	m.reserved[tree] = slot
}

// unreserve hands over the slot that was kept for a tree, if any.
func (m *Machine) unreserve(tree string) *number {
	m.mu.Lock()
	defer m.mu.Unlock()
	slot := m.reserved[tree]
	delete(m.reserved, tree)
	return slot
}

func (m *Machine) unreserveAll(unwanted func(holder) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for tree, slot := range m.reserved {
		if unwanted(slot.holder) {
			slot.release()
			delete(m.reserved, tree)
		}
	}
}

// resumeSlot is takeSlot for a check, which keeps the slot that its setup saw
// under an earlier host.
func (m *Machine) resumeSlot(h holder) (*number, error) {
	all, err := slots()
	if err != nil {
		return nil, err
	}
	m.numbering.Lock()
	defer m.numbering.Unlock()
	u, err := all.survey(h.Run)
	if err != nil || u.own != nil {
		return u.own, err
	}
	return all.take(h, u.used...)
}
