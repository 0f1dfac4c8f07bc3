package executor

import (
	"crypto/sha256"
	"fmt"
	"sync"

	"rouse/model"
)

// maxRemembered bounds a stackMemo to a few megabytes.
const maxRemembered = 1 << 15

// A stackMemo remembers the layers that applied. It holds no conflict, since
// the person may mend one with a merge attribute or a driver.
type stackMemo struct {
	mu      sync.Mutex
	commits map[layerKey]string
	parents map[string]string
}

type layerKey [sha256.Size]byte

func keyOf(below string, layer model.Layer) layerKey {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q %d", below, layer.Patches, layer.Message, layer.At))
}

// remember takes ids alone, so a name that can move is never recalled.
func (m *stackMemo) remember(below string, layer model.Layer, top string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.commits == nil || len(m.commits) >= maxRemembered {
		m.commits, m.parents = map[layerKey]string{}, map[string]string{}
	}
	if m.commits[keyOf(below, layer)] = top; top != below {
		m.parents[top] = below
	}
}

// forget is for when git may have pruned some of what a remembered commit holds.
func (m *stackMemo) forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.commits, m.parents = nil, nil
}

// recall returns the commits of as many of the first layers as it knows.
func (m *stackMemo) recall(below string, layers []model.Layer) (commits []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, layer := range layers {
		if below = m.commits[keyOf(below, layer)]; below == "" {
			break
		}
		commits = append(commits, below)
	}
	return commits
}

// builtOn reports whether top is known to descend from below.
func (m *stackMemo) builtOn(top, below string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	for top != below && top != "" {
		top = m.parents[top]
	}
	return top == below
}
