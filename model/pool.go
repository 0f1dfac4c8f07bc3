package model

import (
	"path"
	"slices"
	"strconv"
)

// pool decides which worktree an operator gets. The claims are its record: a
// tree belongs to the operator of the last claim that named it.
type pool struct {
	holder map[string]*operator
	// spare holds items that succeeded, oldest first.
	spare []*item
}

func (p *pool) assign(tree string, op *operator) {
	if tree == "" {
		return
	}
	if previous := p.holder[tree]; previous != nil {
		previous.tree = ""
	}
	p.holder[tree], op.tree = op, tree
}

func (p *pool) offer(it *item) {
	if it.operator.tree != "" {
		p.spare = append(p.spare, it)
	}
}

func (g *Graph) lease(it *item) string {
	if it.operator.tree != "" {
		return it.operator.tree
	}
	// A new version takes over the old one's tree, which has its branch checked out.
	if n := len(it.runs); n > 0 && it.runs[n-1].operator.first.ID == it.ID && it.runs[n-1].operator.tree != "" {
		return it.runs[n-1].operator.tree
	}
	for len(g.pool.holder) >= g.header.Settings.MaxTrees() && len(g.pool.spare) > 0 {
		done := g.pool.spare[0].operator
		g.pool.spare = g.pool.spare[1:]
		if done.tree != "" && !slices.ContainsFunc(done.items, func(it *item) bool { return it.status != Succeeded }) {
			g.noteItems(done)
			return done.tree
		}
	}
	return g.newTree()
}

func (g *Graph) newTree() string {
	for n := len(g.pool.holder) + 1; ; n++ {
		if tree := path.Join(g.header.Dir, "tree-"+strconv.Itoa(n)); g.pool.holder[tree] == nil {
			return tree
		}
	}
}

// LeaseAnother gives a claim a new tree, because the one it was to reuse holds
// work that could not be saved. That tree is left as it is.
func (g *Graph) LeaseAnother(claimID, why string) error {
	r, err := g.liveRun(claimID)
	if err != nil {
		return err
	}
	g.emit(EventFlagged, r.WorkID, "kept the tree "+r.Tree+": "+why)
	g.pool.assign(r.Tree, &operator{})
	r.Tree = g.newTree()
	g.pool.assign(r.Tree, r.operator)
	g.saveRun(r)
	return nil
}

// bound reports whether the operator still has the tree that was made ready for it.
func (op *operator) bound() bool {
	return op.binding != nil && op.tree != "" && op.binding.Path == op.tree
}
