package sim

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"rouse/model"
	"rouse/model/words"
)

var (
	nights = flag.Int("nights", 300, "how many random nights each test plays")
	first  = flag.Uint64("seed", 1, "the seed of the first night")
)

// eachNight plays random nights, and stops at the first with something wrong.
func eachNight(t *testing.T, adjust func(*Night), judge func(Night, Outcome) []string) {
	t.Parallel()
	for seed := *first; seed < *first+uint64(*nights); seed++ {
		night := Random(seed)
		adjust(&night)
		outcome := Run(night)
		if wrongs := slices.Concat(outcome.Wrongs, judge(night, outcome)); len(wrongs) > 0 {
			t.Fatalf("-seed %d: %s\n%v%s", seed, strings.Join(wrongs, "\n"), night, strings.Join(outcome.Timeline[:min(len(outcome.Timeline), 400)], "\n"))
		}
	}
}

func unfinished(night Night, o Outcome) (wrongs []string) {
	for _, w := range o.Work {
		if w.Status != model.Succeeded {
			wrongs = append(wrongs, fmt.Sprintf("%s is %s: %s", w.WorkID, w.Status, words.Voice{}.Cause(w.Why)))
		}
		// A step that only items aside need may stay with them.
		isNeed := func(it Item) bool { return slices.Contains(it.Needs, w.WorkID) }
		if !w.Merged && !w.Optional && !slices.ContainsFunc(night.Items, func(it Item) bool { return it.Aside && isNeed(it) }) {
			wrongs = append(wrongs, w.WorkID+" has not merged")
		}
	}
	if o.Status != model.GraphFinished {
		wrongs = append(wrongs, "the graph is "+string(o.Status))
	}
	return wrongs
}

func waitingForEver(o Outcome) (wrongs []string) {
	for _, w := range o.Work {
		if w.Status == model.Running || w.Status == model.Waiting {
			wrongs = append(wrongs, w.WorkID+" waits for ever: "+words.Voice{}.Cause(w.Why))
		}
	}
	return wrongs
}

func TestWithAgentsThatMendWhatTheyAreShownEveryNightEndsMerged(t *testing.T) {
	var sharers, conflicts int
	t.Cleanup(func() { t.Logf("%d items shared a file, and %d turns resolved a conflict", sharers, conflicts) })
	eachNight(t, func(*Night) {}, func(night Night, o Outcome) []string {
		conflicts += o.Conflicts
		sharers += len(slices.DeleteFunc(slices.Clone(night.Items), func(it Item) bool { return it.Shares == "" }))
		if o.Needless > 0 {
			return []string{"an agent was sent back to a tree with nothing wrong"}
		}
		return unfinished(night, o)
	})
}

func TestFlakesSeldomCostARepair(t *testing.T) {
	var repairs, needless, spoilt int
	t.Cleanup(func() {
		if t.Logf("%d of %d repairs were needless, and %d nights did not end merged", needless, repairs, spoilt); needless*50 >= repairs || spoilt*100 > *nights {
			t.Error("want under 1 repair in 50, and 1 night in 100")
		}
	})
	eachNight(t, func(n *Night) { n.Flakes = 0.05 }, func(night Night, o Outcome) []string {
		repairs, needless = repairs+o.Repairs, needless+o.Needless
		if len(unfinished(night, o)) > 0 {
			spoilt++ // the same flake, time after time, cannot be told from a fault
		}
		return waitingForEver(o)
	})
}

func TestNoItemFailsForAnothersFault(t *testing.T) {
	stubborn := func(n *Night) {
		r := rand.New(rand.NewPCG(n.Seed, 2))
		for i := range n.Items {
			if it := &n.Items[i]; !it.Aside && r.IntN(10) == 0 {
				it.Bad, it.Stubborn = true, true
			}
		}
	}
	eachNight(t, stubborn, func(night Night, o Outcome) (wrongs []string) {
		for _, w := range o.Work {
			// A group that cannot be mended is charged to the last agent that tried.
			if w.Status == model.Failed && !night.item(w.WorkID).Stubborn && w.Why.Code != model.GroupFails {
				wrongs = append(wrongs, w.WorkID+" failed: "+words.Voice{}.Cause(w.Why))
			}
		}
		return append(wrongs, waitingForEver(o)...)
	})
}

func TestKnownNightsStayWithinTheirBudgets(t *testing.T) {
	minutes := []time.Duration{9, 4, 14, 7, 11, 5, 16, 8, 12, 6, 10, 15, 4, 13, 7, 9, 5, 11, 6, 8}
	some := func(prefix string, n int, adjust func(int, *Item)) (items []Item) {
		for i := range n {
			items = append(items, Item{ID: fmt.Sprint(prefix, i), Takes: minutes[i] * time.Minute})
			adjust(i, &items[i])
		}
		return items
	}
	good := func(int, *Item) {}
	twoBad := some("w", 20, func(i int, it *Item) { it.Bad = i == 4 || i == 13 })
	callers := some("w", 20, func(i int, it *Item) { it.Bad, it.Needs = i == 13, []string{"core"} })
	chain := some("s", 8, func(i int, it *Item) {
		if it.Takes = 6 * time.Minute; i > 0 {
			it.Needs = []string{fmt.Sprint("s", i-1)}
		}
	})
	for _, known := range []struct {
		name                          string
		items                         []Item
		slots, minutes, checks, turns int
	}{
		{"all good", some("w", 20, good), 1, 40, 8, 20},
		{"two bad", twoBad, 1, 60, 12, 22},
		{"two bad, four checks", twoBad, 4, 50, 24, 22},
		{"a rename with a bad caller", append([]Item{{ID: "core", Takes: 5 * time.Minute, Renames: true}}, callers...), 1, 65, 8, 22},
		{"a chain among forty", slices.Concat(some("w", 20, good), some("x", 12, good), chain), 1, 75, 15, 40},
		{"one shared file", some("w", 20, func(_ int, it *Item) { it.Shares = "CHANGELOG" }), 1, 85, 17, 39},
	} {
		night := Night{Items: known.items, Jobs: 8, Checks: known.slots, Setup: 2 * time.Minute, Check: 5 * time.Minute, Repair: 3 * time.Minute, Naming: NamesTheFile}
		o := Run(night)
		t.Logf("%s: %.0f minutes, %d checks, %d turns", known.name, o.Took.Minutes(), o.ChecksRun, o.Turns)
		wrongs := slices.Concat(o.Wrongs, unfinished(night, o))
		if len(wrongs) > 0 || o.Took > time.Duration(known.minutes)*time.Minute || o.ChecksRun > known.checks || o.Turns > known.turns {
			t.Errorf("want at most %d minutes, %d checks and %d turns: %v\n%s", known.minutes, known.checks, known.turns, wrongs, strings.Join(o.Timeline, "\n"))
		}
	}
}
