package model

import "slices"

// Shipment is what a branch lacks of a graph's result.
type Shipment struct {
	Layers  []Layer
	WorkIDs []string
	// Outdated means that the branch has work which the result has since lost, or stated again.
	Outdated bool
	changes  []int
}

// ToLand returns the commits of the stack, less those that came with a landing
// which the target has. standing says that of each landing.
func (g *Graph) ToLand(standing []bool) (s Shipment, err error) {
	if err := g.Overview().CheckFinished(); err != nil {
		return s, err
	}
	s.Outdated = slices.ContainsFunc(g.changes, func(c *change) bool {
		return c.State != ChangeMerged && c.State != ChangeInBase && c.landed(standing)
	})
	for _, changes := range g.layers() {
		lacking := slices.DeleteFunc(slices.Clone(changes), func(c *change) bool { return c.landed(standing) })
		if len(lacking) == 0 {
			continue
		}
		l := g.layer(lacking)
		if len(lacking) == len(changes) {
			l.Patches = []Patch{{g.below(changes[0]), changes[0].Stacked}}
		}
		s.Layers, s.WorkIDs = append(s.Layers, l), append(s.WorkIDs, workIDsOf(lacking)...)
		for _, c := range lacking {
			s.changes = append(s.changes, c.Seq)
		}
	}
	return s, nil
}

// NoteLanding stores what a landing brings. It comes before the branch moves,
// and counts only once git says that it has.
func (g *Graph) NoteLanding(s Shipment, landing Landing) {
	for _, c := range g.changesAt(s.changes) {
		c.Landings = append(slices.Clip(c.Landings), len(g.header.Landings))
		g.saveChange(c)
	}
	g.header.Landings = append(slices.Clip(g.header.Landings), landing)
	g.saveHeader()
}

// Land records that the result is on one of the person's branches.
func (g *Graph) Land(branch, commit string) {
	if g.closing != nil {
		g.header.Landed = commit
		g.touched.noteAll()
	}
	g.saveHeader()
	g.emit(EventLanded, "", because(LandedOn, branch, commit))
}

// WhollyLanded reports whether the landings that a branch has brought every
// change of the stack, in the form that it has now.
func (g *Graph) WhollyLanded(standing []bool) bool {
	// A change that was stated again inherits landings, which brought its earlier form.
	type brought struct{ origin, landing int }
	earlier := map[brought]bool{}
	for _, c := range g.changes {
		for _, landing := range c.Landings {
			if c.State == ChangeWithdrawn {
				earlier[brought{c.Origin, landing}] = true
			}
		}
	}
	return len(g.stack) > 0 && !slices.ContainsFunc(g.stack, func(c *change) bool {
		return !slices.ContainsFunc(c.Landings, func(i int) bool { return standing[i] && !earlier[brought{c.Origin, i}] })
	})
}
