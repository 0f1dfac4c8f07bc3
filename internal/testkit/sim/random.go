package sim

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// Random makes a night of any shape, in which every fault can be mended.
func Random(seed uint64) Night {
	r := rand.New(rand.NewPCG(seed, 0))
	chance := func(p float64) bool { return r.Float64() < p }
	n := Night{
		Jobs: 1 + r.IntN(8), Checks: []int{1, 1, 2, 4}[r.IntN(4)], Seed: seed,
		Setup: time.Duration(r.IntN(3)) * time.Minute, Check: time.Duration(1+r.IntN(8)) * time.Minute, Repair: 3 * time.Minute,
		RedBase: chance(0.1), Naming: Naming(r.IntN(4)), FirstOnly: chance(0.3),
	}
	if chance(0.3) {
		n.Crashes = 0.03
	}
	links, sharing := r.Float64(), r.Float64()*r.Float64()
	for i := range 1 + r.IntN(24) {
		it := Item{ID: fmt.Sprint("w", i), Takes: time.Duration(1+r.IntN(960)) * time.Second, Command: chance(0.15), Aside: chance(0.04)}
		for wanted := 1 + r.IntN(2)*r.IntN(5); i > 0 && wanted > 0 && chance(links); wanted-- {
			// Early items are the likeliest needs, which makes fans as well as chains.
			if need := n.Items[[]int{0, r.IntN(i), i - 1}[r.IntN(3)]].ID; !slices.Contains(it.Needs, need) {
				it.Needs = append(it.Needs, need)
			}
		}
		if it.Command {
			it.Formats = chance(0.5) && !it.Aside && !slices.ContainsFunc(n.Items, func(other Item) bool { return other.Formats })
		} else if !it.Aside {
			it.Bad, it.Typo = chance(0.12), chance(0.04)
			if chance(sharing) {
				it.Shares = fmt.Sprint("shared", r.IntN(2))
			}
			// An item has one partner at most, and so needs no more than its two repairs.
			if other := n.Items[:i]; i > 0 && chance(0.08) {
				partner := other[r.IntN(i)]
				taken := slices.ContainsFunc(other, func(o Item) bool { return o.Clashes == partner.ID })
				if !partner.Command && !partner.Aside && partner.Clashes == "" && !taken {
					it.Clashes = partner.ID
				}
			}
		}
		it.Renames = !it.Aside && chance([]float64{0.5, 0.1}[min(i, 1)])
		n.Items = append(n.Items, it)
	}
	// Only an agent can mend the base.
	n.RedBase = n.RedBase && slices.ContainsFunc(n.Items, func(it Item) bool { return !it.Command && !it.Aside })
	return n
}
