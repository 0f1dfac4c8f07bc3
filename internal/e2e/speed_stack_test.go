package e2e

import (
	"fmt"
	"strings"
	"testing"

	"rouse/model"
)

// newFiles is a plan whose items each add a file.
func newFiles(items int) string {
	var plan strings.Builder
	plan.WriteString("work:\n")
	for n := range items {
		fmt.Fprintf(&plan, "- {id: w%d, run: 'mkdir -p p%d; echo %[1]d >p%[2]d/w%[1]d'}\n", n, n%32)
	}
	return plan.String()
}

// ROUSE_BENCH_ITEMS is the size of the smaller graph.
func BenchmarkDropAndLandOfTenTimesTheItems(b *testing.B) {
	const rounds = 3
	var drops, lands []func()
	few := setting("ROUSE_BENCH_ITEMS", 100)
	for _, items := range []int{few, 10 * few} {
		r := newSpeedRig(b)
		r.rouse("run", "-d", r.plan(newFiles(items)))
		r.untilQuiet()
		for round := range rounds {
			r.sh(fmt.Sprint("git branch onto", round))
		}
		// The lowest commits go, so that all the rest are built again.
		lowest, landings := strings.Fields(r.sh("git log --reverse --format= --name-only main..rouse/g/result | cut -d/ -f2")), 0
		drops = append(drops, func() { r.rouse("drop", "g", lowest[0]); lowest = lowest[1:] })
		lands = append(lands, func() {
			r.contains(r.rouse("land", "g", "--onto", fmt.Sprint("onto", landings)), model.Count(items-rounds, "commit"))
			landings++
		})
	}
	report := func(name string, took []float64) {
		b.ReportMetric(took[1], name+"-s")
		b.ReportMetric(took[1]/took[0], name+"-x-slower")
	}
	report("drop", medians(rounds, drops...))
	report("land", medians(rounds, lands...))
}

// untilQuiet waits for g to finish or be stuck, however long that takes.
func (r *rig) untilQuiet() {
	for code := -1; code == -1; { // patience ran out
		code = r.try("wait", "g").Code
	}
}
