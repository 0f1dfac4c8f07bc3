package model

import (
	"slices"
	"strconv"
)

// pool decides which worktree an operator gets. The claims are its record: a
// tree belongs to the operator of the last claim that named it.
type pool struct {
	holder map[string]*operator
	// idle holds commands whose run has ended well, and spare holds agents that
	// have succeeded, each oldest first.
	idle, spare []*item
	// lent holds reviewers that have ended.
	lent []*operator
}

func (p *pool) assign(tree string, op *operator) {
	if tree == "" {
		return
	}
	if previous := p.holder[tree]; previous != nil && previous != op {
		previous.tree, previous.where, previous.here = "", "", nil
	}
	p.holder[tree], op.tree = op, tree
}

func (p *pool) offer(it *item) {
	switch {
	case it.operator.tree == "" || it.last == nil:
	case it.isAgent() && !it.judges():
		p.spare = append(p.spare, it)
	default:
		p.idle = append(p.idle, it)
	}
}

// take returns the first of some operators that is still done with its tree.
func take(offers *[]*item) *operator {
	inUse := func(it *item) bool { return it.status != Succeeded && !it.lost() && (it.isAgent() || it.offer != met) }
	for len(*offers) > 0 {
		op := (*offers)[0].operator
		if *offers = (*offers)[1:]; op.tree != "" && op.live == nil && !slices.ContainsFunc(op.items, inUse) {
			return op
		}
	}
	return nil
}

func (g *Graph) lease(it *item) string {
	if it.operator.tree != "" {
		return it.operator.tree
	}
	// A new version takes over the old one's tree, which has its branch checked out.
	if n := len(it.runs); n > 0 && it.runs[n-1].operator.first.ID == it.ID && it.runs[n-1].operator.tree != "" && it.runs[n-1].operator.live == nil {
		return it.runs[n-1].operator.tree
	}
	return g.spareTree()
}

func (g *Graph) spareTree() string {
	if g.pool.lent = slices.DeleteFunc(g.pool.lent, func(op *operator) bool { return op.tree == "" }); len(g.pool.lent) > 0 {
		return g.pool.lent[0].tree
	}
	done := take(&g.pool.idle)
	if done == nil && len(g.pool.holder) >= g.header.Settings.MaxTrees() {
		done = take(&g.pool.spare)
	}
	if done == nil {
		return g.newTree()
	}
	g.noteItems(done)
	return done.tree
}

func (g *Graph) newTree() string {
	for n := len(g.pool.holder) + 1; ; n++ {
		if tree := "tree-" + strconv.Itoa(n); g.pool.holder[tree] == nil {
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
	g.emit(EventFlagged, r.WorkID, because(KeptTree).saying(why))
	g.pool.assign(r.Tree, &operator{})
	r.Tree = g.newTree()
	g.pool.assign(r.Tree, r.operator)
	g.saveRun(r)
	return nil
}
